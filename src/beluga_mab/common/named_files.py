"""The files that settings name, found by the parameters' types so that none is overlooked."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from beluga_mab.common.settings import Settings

CODE_PARAMETERS = ("policy",)
"""Those that may hold `FILE.py:NAME`."""

OUTPUTS = ("out", "resume")
"""Parameters that name where a run is written, and not something that it reads."""


def map_files[AnySettings: Settings](
    settings: AnySettings, change: Callable[[str, Path], Path], prefix: str = ""
) -> AnySettings:
    """The settings with `change(key, path)` for each file. A key is such as `tracker.cameras.0`."""

    def changed(key: str, value: Any) -> Any:
        if isinstance(value, Settings):
            return map_files(value, change, f"{key}.")
        if isinstance(value, tuple):
            return tuple(changed(f"{key}.{index}", item) for index, item in enumerate(value))
        if isinstance(value, Path) and key not in OUTPUTS:
            return change(key, value)
        if key in CODE_PARAMETERS and ".py:" in value:
            file, _, name = value.rpartition(":")
            return f"{change(key, Path(file))}:{name}"
        return value

    update = {name: new for name, old in settings if (new := changed(prefix + name, old)) != old}
    return settings.model_copy(update=update)


def named_files(settings: Settings) -> dict[str, Path]:
    """Each file or folder that the settings name, by its key."""
    found: dict[str, Path] = {}
    map_files(settings, found.setdefault)
    return found
