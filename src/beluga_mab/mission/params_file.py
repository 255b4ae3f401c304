"""A user's ROS parameter file, as the values of a search's configuration that it stands for.

The nodes are then given that configuration, so config.yaml holds what was flown.
"""

import difflib
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import read_yaml
from beluga_mab.common.tank import MAX_VEHICLES
from beluga_mab.common.topics import vehicle_name
from beluga_mab.components.settings import OF_EACH_VEHICLE, SETTINGS_OF, key_of, no_such_parameter
from beluga_mab.mission.config import PER_VEHICLE, Config

_PARAMETERS = "ros__parameters"
_NO_SETTINGS = ("use_sim_time", "start_type_description_service", "vehicle", "config")
"""The other parameters in a `ros2 param dump`."""

_OF_THE_LAUNCH = ("backend", "vehicles", "resume")
"""These decide which nodes there are, and so which of the file's sections apply."""


def read_params(path: Path, config: Config) -> dict[str, Any]:
    """The values by their keys. As in ROS, a later section overrides an earlier one for a node."""
    sections = _sections(read_yaml(path), "", path)
    if not sections:
        raise InputError(f"params_file: {path} is empty")
    given: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for pattern, values in sections.items():
        nodes = _nodes_meant(pattern, config, path)
        for name, value in values.items() if nodes else ():
            keys = {node: key_of(SETTINGS_OF[Path(node).name], name) for node in nodes}
            if name == "use_sim_time":
                check_sim_time(value, config)
            if name == "config" and value:
                raise InputError(f"{path}: config shapes the launch; give it as config:={value}")
            if not (any(keys.values()) or name in _NO_SETTINGS):
                kinds = (SETTINGS_OF[Path(node).name] for node in nodes)
                raise InputError(f"{path}: {pattern}: {no_such_parameter(name, *kinds)}")
            for node, key in keys.items():
                if key in _OF_THE_LAUNCH and value not in (getattr(config, key), None):
                    raise InputError(f"{path}: {key} shapes the launch; give it as {key}:={value}")
                if key:
                    given[key][node] = value
    return {k: v for key in given for k, v in _agreed(key, given[key], config, path).items()}


def check_sim_time(use_sim_time: object, config: Config) -> None:
    """Time follows the backend. Nobody must think that `use_sim_time` keeps real motors still."""
    wanted = str(use_sim_time).lower()
    if wanted == "true" and config.backend == "tank":
        raise InputError("use_sim_time: the tank runs on real time; leave it out, or false")
    if wanted == "false" and config.backend == "sim":
        print("warning: use_sim_time is false, but a simulation needs it", file=sys.stderr)


def _nodes_meant(pattern: str, config: Config, path: Path) -> list[str]:
    if meant := _matching(pattern, config.root, config.vehicles):
        return meant
    name = Path(pattern).name.lower()
    similar = [node for node in SETTINGS_OF if abs(len(node) - len(name)) <= 1]
    close = difflib.get_close_matches(name, similar, 1, 0.8)
    if close and not _matching(pattern, config.root, MAX_VEHICLES):
        raise InputError(f"{path}: no node is called {pattern}; write /**/{close[0]}")
    print(f"warning: {path}: {pattern} is no node of this search, and is ignored", file=sys.stderr)
    return []


def _matching(pattern: str, root: str, vehicles: int) -> list[str]:
    """A pattern may have a node's full name, its name within the search, or its bare name."""
    fleet = [f"{vehicle_name(vehicle)}/" for vehicle in range(vehicles)]
    ours = (prefix + n for n in SETTINGS_OF for prefix in (fleet if n in OF_EACH_VEHICLE else [""]))
    return [
        node
        for node in ours
        if any(_matches(pattern, n) for n in (f"{root}/{node}", f"/{node}", f"/{Path(node).name}"))
    ]


def _agreed(key: str, given: dict[str, Any], config: Config, path: Path) -> dict[str, Any]:
    """One value for the whole search and, where the vehicles' nodes differ, those of each."""
    group = key.partition(".")[0]
    owners = {
        str(Path(node).parent): given[node]
        for node in sorted(given)
        if key == "port"
        or (group in PER_VEHICLE and SETTINGS_OF[Path(node).name].own_section == group)
    }
    first, *others = (owners or given).values()
    agree = all(other == first for other in others)
    places = owners or {str(Path(node).parent) for node in given}
    whole = "." in places or len(places) == config.vehicles
    if whole and agree:
        return {key: first}
    if whole and key == "port":
        return {key: list(owners.values())}
    if group not in PER_VEHICLE or not owners:
        raise InputError(
            f"{path}: {key} is the same for every node, but is given for only some vehicles or "
            f"with different values, under {', '.join(given)}; give it once, under /**"
        )
    own = {f"per_vehicle.{name}.{key}": v for name, v in owners.items() if v != first or not whole}
    return ({key: first} if whole else {}) | own


def _sections(content: dict[Any, Any], node: str, path: Path) -> dict[str, dict[str, Any]]:
    """The parameters under each node's full name, which may have wildcards."""
    sections = {}
    for key, value in content.items():
        is_parameters = str(key).strip().lower() == _PARAMETERS
        if not isinstance(value, dict) or (is_parameters and not node):
            raise InputError(
                f"{path}: {key}: expected a node's name such as `/**/controller:`, then "
                f"`{_PARAMETERS}:`, and under that the parameters"
            )
        if is_parameters:
            sections[node] = _parameters(value, "", path)
        else:
            sections |= _sections(value, f"{node}/{str(key).strip().strip('/')}", path)
    return {name: values for name, values in sections.items() if values}


def _parameters(content: dict[Any, Any], prefix: str, path: Path) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in content.items():
        if key == _PARAMETERS:
            raise InputError(f"{path}: {prefix}{key} is inside another {_PARAMETERS}")
        if isinstance(value, dict):
            values |= _parameters(value, f"{prefix}{key}.", path)
        else:
            values[f"{prefix}{key}"] = list(value) if isinstance(value, list) else value
    return values


def _matches(pattern: str, node: str) -> bool:
    """`*` stands for one part of a name, and `**` for any number."""
    wildcards = {"*": "/[^/]+", "**": "(?:/.+)?"}
    parts = re.sub(r"(/\*\*)+", "/**", pattern).split("/")[1:]
    return bool(re.fullmatch("".join(wildcards.get(p, f"/{re.escape(p)}") for p in parts), node))
