"""A user's ROS parameter file, checked and written again in the plain YAML that rcl can parse."""

import re
from pathlib import Path
from typing import Any

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import dump_yaml, read_yaml
from beluga_mab.common.topics import vehicle_name
from beluga_mab.mission.config import Config
from beluga_mab.vehicle.settings import ControlSettings

_PARAMETERS = "ros__parameters"
_OF_EVERY_NODE = ("use_sim_time", "start_type_description_service")


def plain_params(path: Path, config: Config) -> str:
    """The text to give the nodes. Gains that a controller would refuse or miss are refused."""
    sections = _sections(read_yaml(path), "", path)
    if not sections:
        raise InputError(f"params_file: {path} is empty")
    controllers = [f"{config.root}/{vehicle_name(v)}/controller" for v in range(config.vehicles)]
    for node, values in sections.items():
        if any(_matches(node, name) for name in controllers):
            own = {key: values.pop(key) for key in list(values) if key not in _OF_EVERY_NODE}
            gains = ControlSettings.parse(own, source=f"{path}: {node}")
            values |= gains.model_dump(exclude_unset=True)
        elif node.lower().endswith("/controller"):
            raise InputError(
                f"{path}: no node is called {node}; write /**/controller, or {controllers[0]}"
            )
    plain = {node: {_PARAMETERS: values} for node, values in sections.items()}
    return dump_yaml(plain, compact=False)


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
