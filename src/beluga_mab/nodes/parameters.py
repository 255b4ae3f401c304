"""A node's settings as ROS parameters, with the descriptions and ranges of their declarations."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

from pydantic.fields import FieldInfo
from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from beluga_mab.bringup.parameter_values import from_ros, to_ros
from beluga_mab.common.errors import InputError
from beluga_mab.common.node_settings import NodeSettings
from beluga_mab.common.settings import MAX_MAGNITUDE, nested, notes_of
from beluga_mab.common.tank import MAX_VEHICLES
from beluga_mab.common.topics import vehicle_name
from beluga_mab.components.settings import SETTINGS_OF, key_of, name_of, no_such_parameter
from beluga_mab.mission.arguments import anchor, read_config

_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}


def fixed_parameter(node: Node, name: str, default: Any, meaning: str) -> Any:
    """Declare a parameter that is no setting, and return its value."""
    override = node._parameter_overrides.get(name)
    value = override.value if override else default
    if type(value) is not type(default):
        raise InputError(f"{name}: should be of the type {type(default).__name__}, not {value!r}")
    node.declare_parameter(name, value, ParameterDescriptor(description=meaning, read_only=True))
    return value


def find_vehicle(node: Node) -> tuple[str, int]:
    """The search's namespace and the vehicle, for a node that runs once for each.

    A namespace that ends in a vehicle's name lies inside the search's.
    """
    names = [*map(vehicle_name, range(MAX_VEHICLES))]
    root, vehicle = node.get_namespace().rstrip("/"), 0
    parent, _, last = root.rpartition("/")
    if last in names:
        root, vehicle = parent, names.index(last)
    meaning = "The vehicle, counted from 0; by default the one that the namespace names"
    vehicle = fixed_parameter(node, "vehicle", vehicle, meaning)
    if not 0 <= vehicle < MAX_VEHICLES:
        raise InputError(f"vehicle: should be from 0 to {MAX_VEHICLES - 1}")
    return root, vehicle


def backend_of(node: Node, given: dict[str, Any], *, owns_clock: bool) -> str:
    """`use_sim_time` and `backend` say the same thing, and either will do."""
    stated = node._parameter_overrides.get("use_sim_time")
    implied = "sim" if owns_clock or (stated and stated.value) else "tank"
    backend = str(given.get("backend", implied)).strip().lower()
    if owns_clock and backend == "tank":
        raise InputError(
            "backend: this node publishes /clock, and cannot be part of the tank's run"
        )
    if stated and {backend, implied} == {"sim", "tank"}:
        raise InputError(f"backend: {backend} is at odds with use_sim_time; give only one of them")
    return backend


def given_values(
    node: Node, kind: type[NodeSettings], vehicle: int, *, strict: bool
) -> dict[str, Any]:
    """The values in the file that `config` names, overridden by the node's own parameters.

    Those of our other nodes are passed over, so that one `/**` section can serve them all. Any
    other name is refused or, unless `strict`, ignored: a parent launch may set it for everyone.
    """
    values = {}
    if file := fixed_parameter(node, "config", "", "A search's YAML file, or a run's folder"):
        config = read_config(file)
        values = config.of_vehicle(min(vehicle, config.vehicles - 1)).stated(kind)
    for name, parameter in node._parameter_overrides.items():
        if key := key_of(kind, name):
            values[key] = from_ros(key, parameter.value)
        elif strict and not (
            node.has_parameter(name)
            or name == "vehicle"
            or name.startswith("qos_overrides.")
            or any(key_of(other, name) for other in SETTINGS_OF.values())
        ):
            raise InputError(no_such_parameter(name, kind))
    anchor(tree := nested(values), Path.cwd(), kind)
    return tree


def declare(
    node: Node, kind: type[NodeSettings], values: dict[str, Any], *, changeable: bool
) -> None:
    """Declare every setting. Only those of the node's own section can be `changeable`."""
    parameters = []
    for key, info in kind.declarations().items():
        name, value = name_of(kind, key), values.get(key)
        descriptor = _describe(info)
        descriptor.read_only = not (changeable and name != key)
        parameters.append((name, None if value is None else to_ros(value), descriptor))
    node.declare_parameters("", parameters, ignore_override=True)


def on_change(
    node: Node,
    kind: type[NodeSettings],
    current: Callable[[], NodeSettings],
    apply: Callable[[Any], None],
) -> None:
    """Refuse changes that the settings would refuse, and `apply` the new settings for the rest."""

    def changed(changes: list[Parameter]) -> NodeSettings:
        values = current().values(kind)
        for change in changes:
            if not (key := key_of(kind, change.name)):
                raise InputError(f"{change.name}: cannot be changed while the node runs")
            values[key] = from_ros(key, change.value)
        return kind.parse(nested(values))

    def check(changes: list[Parameter]) -> SetParametersResult:
        try:
            changed(changes)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(check)
    node.add_post_set_parameters_callback(lambda changes: apply(changed(changes)))


def _describe(info: FieldInfo) -> ParameterDescriptor:
    unit = notes_of(info)["unit"]
    text = f"{info.description} ({unit})" if unit else str(info.description)
    # Dynamic typing lets `600` stand for 600.0, and a parameter be unset, as in a config file.
    descriptor = ParameterDescriptor(description=text, dynamic_typing=True)
    limits = {key: getattr(x, key) for x in info.metadata for key in _BOUNDS if hasattr(x, key)}
    parts = info.annotation, *get_args(info.annotation)
    choices = [word for part in parts for word in get_args(part) if isinstance(word, str)]
    constraints = [f"{_BOUNDS[key]} {limit:g}" for key, limit in limits.items()]
    descriptor.additional_constraints = ", ".join(constraints) or " or ".join(choices)
    low, high = limits.get("ge", limits.get("gt")), limits.get("le", limits.get("lt"))
    if limits and int in parts:
        low, high = -(2**63) if low is None else low, 2**63 - 1 if high is None else high
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
    elif limits:
        low, high = -MAX_MAGNITUDE if low is None else low, MAX_MAGNITUDE if high is None else high
        descriptor.floating_point_range = [
            FloatingPointRange(from_value=float(low), to_value=float(high))
        ]
    return descriptor
