"""From `name:=value` arguments and YAML files to a `Config`."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import absolute_path, parse_yaml, read_yaml
from beluga_mab.common.migration import migrate
from beluga_mab.common.named_files import CODE_PARAMETERS, map_files, named_files
from beluga_mab.common.settings import FILE, FILES, Settings
from beluga_mab.common.share import SHARE
from beluga_mab.mission.config import CONFIG, Config, split_per_vehicle

SHORTHANDS = {
    "field": "field.table",
    "field_length_scale": "field.length_scale",
    "minimise": "field.minimise",
    "sensor": "sensor.topic",
}

FREE_ON_RESUME = {
    *("steps", "time_budget", "stop_probability", "patience", "port", "speed", "rviz", "network"),
    *("namespace", "autostart", "respawn", "log_level", "params_file", "record_images", "resume"),
    *("control", "safety", "tracker", "estimator", "link", "faults", "vision", "pass_radius"),
    *("without", "per_vehicle", "console", "console_port", "browser"),
}
"""What may differ when a run goes on. The rest defines the experiment."""

_CONFIG_MEANING = (
    "A YAML file of these parameters, or the name of one in config/. "
    "Its sections' keys are arguments too, such as control.max_speed"
)

Tree = dict[str, Any]


def load_config(
    arguments: Iterable[str], *, defaults: Tree | None = None, within: str = ""
) -> Config:
    """The defaults, overridden in turn by a `config` file or resumed run, by a `params_file`, and
    by the arguments. A relative namespace lies `within` another.
    """
    given: Tree = {}
    for argument in arguments:
        name, separator, text = argument.partition(":=")
        if not (name and separator):
            raise InputError(f"{argument!r} is not of the form name:=value")
        _merge(given, _nest(name, parse_value(name, text)))
    file = given.pop("config", None)
    values = _read(_find(str(file))) if file else dict(defaults or {})
    anchor(given, Path.cwd())
    _override(values, given)
    launch = _stored(values) | values
    if within and not str(launch.get("namespace")).startswith("/"):
        inner = launch.get("namespace") or str(launch.get("backend", "sim")).lower()
        launch["namespace"] = values["namespace"] = f"{within.rstrip('/')}/{inner}"
    if launch.get("params_file"):
        for overrides in (_from_params_file(launch), given, {"params_file": None}):
            _override(values, overrides)
        if within:
            values["namespace"] = launch["namespace"]
    config = settle(values)
    ported = config.backend == "tank" and config.board == "rosserial"
    if ported and not len(config.port) == len(set(config.port)) == config.vehicles:
        raise InputError(
            f"port: give {config.vehicles} different serial port(s), such as port:=/dev/ttyACM0"
        )
    return config


def settle(values: Tree) -> Config:
    """The configuration that has these values, over those of the run that they resume, if any."""
    return _resumed(values) if values.get("resume") else Config.parse(values)


def read_config(name: str | Path) -> Config:
    """The configuration in a file, in a run's folder, or among those that the package ships."""
    return Config.parse(_read(path := _find(str(name))), source=path)


def _from_params_file(launch: Tree) -> Tree:
    from beluga_mab.mission.params_file import read_params

    keys = launch.keys() & {"params_file", "namespace", "backend", "vehicles"}
    config = Config.parse({key: launch[key] for key in keys})
    assert config.params_file
    values: Tree = {}
    for key, value in read_params(config.params_file, config).items():
        _merge(values, _nest(key, parse_value(key, value) if isinstance(value, str) else value))
    anchor(values, config.params_file.parent if config.params_file.is_file() else Path.cwd())
    return values


def _read(path: Path) -> Tree:
    values: Tree = {}
    for name, value in read_yaml(path).items():
        _merge(values, _nest(str(name), value))
    if not values:
        raise InputError(f"{path}: is empty")
    values = migrate(values)
    anchor(values, path.parent if path.is_file() else Path.cwd())  # a pipe is in no folder
    return values


def _stored(changes: Tree) -> Tree:
    """The values of the run that `changes` resume, if they do."""
    if not (folder := changes.get("resume")):
        return {}
    if not (isinstance(folder, Path) and (folder / CONFIG).is_file()):
        raise InputError(f"resume: {folder} is not a run's folder: it has no {CONFIG}")
    return _read(folder / CONFIG) | {"out": folder}


def _resumed(changes: Tree) -> Config:
    """The stored configuration with `changes`, which may repeat the experiment but not alter it."""
    from beluga_mab.mission.copies import same_contents

    folder, values = changes["resume"], _stored(changes)
    stored = Config.parse(values, source=folder / CONFIG)
    _override(values, changes)
    config, copies = Config.parse(values), named_files(stored)

    def copy_of(key: str, path: Path) -> Path:
        """The stored file, if this is the same, or is given anew for one that is gone."""
        copy = copies.get(key, path)
        return copy if not copy.exists() or same_contents(path, copy) else path

    for name, value in map_files(config, copy_of):
        if name not in FREE_ON_RESUME and value != getattr(stored, name):
            raise InputError(f"{name}: cannot be changed when a run is resumed")
    return config


def describe_arguments() -> dict[str, tuple[str, str]]:
    """The default and the meaning of each argument that has no dot in its name."""
    described, left_open = {"config": ("null", _CONFIG_MEANING)}, Config().left_open
    for name, path in ({name: name for name in Config.model_fields} | SHORTHANDS).items():
        info = _declaration(path)
        if info and info.description and name != "format":
            default, meaning = json.dumps(info.default).strip('"'), info.description
            if name in left_open:
                default, meaning = "null", f"{meaning}. The other policies assume {default}"
            described[name] = default, meaning
    return described


def _declaration(name: str) -> FieldInfo | None:
    """That of a parameter such as `tank.radius`, if there is one."""
    info: FieldInfo | None = None
    model: Any = Config
    for key in name.split("."):
        info = getattr(model, "model_fields", {}).get(key)
        model = info.annotation if info else None
    return info


def _find(name: str) -> Path:
    """The file itself, a run's own, or one of those that the package ships."""
    path = absolute_path(name)
    for shipped in (SHARE / "config").glob("*.yaml"):
        if name.removeprefix("config/") in (shipped.name, shipped.stem) and not path.is_file():
            return shipped
    if (path / CONFIG).is_file():
        return path / CONFIG
    return Path(name).expanduser()


def parse_value(name: str, text: str) -> Any:
    """Lists and mappings are YAML. Other text is left for the parameter's own type to read."""
    key, start = name.strip().lower(), text.lstrip()[:1]
    info = _declaration(key if start == "{" else SHORTHANDS.get(key, key))
    is_name = key in ("config", *CODE_PARAMETERS) or (info and info.annotation in FILE)
    if start in ("[", "{") and not (is_name or text.startswith("{vehicle}")):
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


def _override(values: Tree, layer: Tree) -> None:
    """As `_merge`, and a value for the whole team also replaces those of single vehicles."""

    def is_replaced(path: str) -> bool:
        _, group, key = split_per_vehicle(path)
        return isinstance(layer.get(group), dict) and key in (str(k).lower() for k in layer[group])

    if isinstance(own := values.get("per_vehicle"), dict):
        values["per_vehicle"] = {path: own[path] for path in own if not is_replaced(path)}
    _merge(values, layer)


def _merge(into: Tree, other: Mapping[str, Any]) -> None:
    for key, value in other.items():
        if isinstance(value, Mapping) and isinstance(into.get(key), dict):
            section = {str(name).lower(): item for name, item in into[key].items()}
            into[key] = section | {str(name).lower(): item for name, item in value.items()}
        else:
            into[key] = value


def anchor(values: Tree, folder: Path, model: type[Settings] = Config) -> None:
    """Make file names absolute, so that they mean the same to every node and on resuming."""

    def absolute(name: Any) -> Any:
        return absolute_path(name, folder) if isinstance(name, str) else name

    for key, value in values.items():
        info = model.model_fields.get(str(key).strip().lower())
        kind = info.annotation if info else None
        if isinstance(value, dict) and isinstance(kind, type) and issubclass(kind, Settings):
            anchor(value, folder, kind)
        elif kind in FILE:
            values[key] = absolute(value)
        elif kind == FILES and isinstance(value, str):
            values[key] = [absolute(name.strip()) for name in value.split(",")]
        elif kind == FILES and isinstance(value, list):
            values[key] = [absolute(name) for name in value]
        elif key in CODE_PARAMETERS and isinstance(value, str) and ".py:" in value:
            file, _, function = value.rpartition(":")
            values[key] = f"{absolute(file)}:{function}"
