"""From `name:=value` arguments and YAML files to a `Config`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import parse_yaml, read_yaml
from beluga_mab.common.migration import migrate
from beluga_mab.common.settings import Settings
from beluga_mab.common.share import SHARE
from beluga_mab.mission.config import Config

SHORTHANDS = {
    "field": "field.table",
    "field_length_scale": "field.length_scale",
    "minimise": "field.minimise",
    "sensor": "sensor.topic",
}

FREE_ON_RESUME = {
    *("steps", "time_budget", "stop_probability", "patience", "port", "speed", "rviz", "network"),
    *("namespace", "autostart", "respawn", "log_level", "params_file", "record_images", "resume"),
    *("control", "safety", "tracker", "estimator", "link", "faults", "vision"),
}
"""What may differ when a run goes on. The rest defines the experiment."""

Tree = dict[str, Any]


def load_config(arguments: Iterable[str]) -> Config:
    """The defaults, overridden by the `config` file or resumed run, and then by the arguments."""
    given: Tree = {}
    for argument in arguments:
        name, separator, text = argument.partition(":=")
        if not (name and separator):
            raise InputError(f"{argument!r} is not of the form name:=value")
        _merge(given, _nest(name, _value(name, text)))
    file = given.pop("config", None)
    values = _read(_find(str(file))) if file else {}
    _anchor(given, Config, Path.cwd())
    _merge(values, given)
    return _resumed(values) if values.get("resume") else Config.parse(values)


def _read(path: Path) -> Tree:
    values: Tree = {}
    for name, value in read_yaml(path).items():
        _merge(values, _nest(str(name), value))
    if not values:
        raise InputError(f"{path}: is empty")
    values = migrate(values)
    _anchor(values, Config, path.parent)
    return values


def _resumed(changes: Tree) -> Config:
    """The stored configuration with `changes`, which may repeat the experiment but not alter it."""
    folder = Path(changes["resume"])
    if not (folder / "config.yaml").is_file():
        raise InputError(f"resume: {folder} is not a run's folder: it has no config.yaml")
    values = _read(folder / "config.yaml") | {"out": folder}
    stored = Config.parse(values, source=folder / "config.yaml")
    _merge(values, changes)
    config = Config.parse(values)
    for name, value in config:
        if name not in FREE_ON_RESUME and value != getattr(stored, name):
            raise InputError(f"{name}: cannot be changed when a run is resumed")
    return config


def describe_arguments() -> dict[str, tuple[str, str]]:
    """The default and the meaning of each argument that has no dot in its name."""
    described = {"config": ("", "A YAML file of these parameters, or the name of one in config/")}
    for name, path in ({name: name for name in Config.model_fields} | SHORTHANDS).items():
        info = None
        model: Any = Config
        for key in path.split("."):
            info = model.model_fields[key]
            model = info.annotation
        if info and info.description and name != "format":
            default = "" if info.default in (None, (), {}) else str(info.default).lower()
            described[name] = default, info.description
    return described


def _find(name: str) -> Path:
    path = Path(name).expanduser()
    shipped = SHARE / "config" / Path(name.removeprefix("config/")).with_suffix(".yaml")
    return shipped if not path.is_file() and shipped.is_file() else path


def _value(name: str, text: str) -> Any:
    """Lists and mappings are YAML. Other text is left for the parameter's own type to read."""
    if text.lstrip().startswith(("[", "{")) and not text.startswith("{vehicle}"):
        return parse_yaml(text, source=name)
    return None if text.strip().lower() in ("", "null", "none") else text


def _nest(name: str, value: Any) -> Tree:
    name = name.strip().lower()
    if isinstance(value, Mapping):
        value = dict(value)
    else:
        name = SHORTHANDS.get(name, name)
    first, dot, rest = name.partition(".")
    return {first: {rest: value} if dot else value}


def _merge(into: Tree, other: Mapping[str, Any]) -> None:
    for key, value in other.items():
        if isinstance(value, Mapping) and isinstance(into.get(key), dict):
            section = {str(name).lower(): item for name, item in into[key].items()}
            into[key] = section | {str(name).lower(): item for name, item in value.items()}
        else:
            into[key] = value


def _anchor(values: Tree, model: type[Settings], folder: Path) -> None:
    """Make file names absolute, so that they mean the same to every node and on resuming."""

    def absolute(name: Any) -> Any:
        return str((folder / Path(name).expanduser()).resolve()) if isinstance(name, str) else name

    for key, value in values.items():
        info = model.model_fields.get(str(key).lower())
        kind = info.annotation if info else None
        if isinstance(value, dict) and isinstance(kind, type) and issubclass(kind, Settings):
            _anchor(value, kind, folder)
        elif kind == Path | None:
            values[key] = absolute(value)
        elif kind == tuple[Path, ...] and isinstance(value, str | list):
            names = value.split(",") if isinstance(value, str) else value
            values[key] = [absolute(name) for name in names]
        elif key == "policy" and isinstance(value, str) and ".py:" in value:
            file, _, function = value.rpartition(":")
            values[key] = f"{absolute(file)}:{function}"
