"""Every parameter of a search, as one validated and immutable tree."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from beluga_mab.common.errors import InputError
from beluga_mab.common.named_files import OUTPUTS
from beluga_mab.common.node_settings import NodeSettings
from beluga_mab.common.settings import nested, param, section
from beluga_mab.common.topics import vehicle_name
from beluga_mab.components.settings import (
    BridgeNodeSettings,
    ConsoleNodeSettings,
    ControllerNodeSettings,
    PerceptionSettings,
    RecorderNodeSettings,
    SimulatorNodeSettings,
)
from beluga_mab.field.settings import FieldSettings
from beluga_mab.perception.settings import EstimatorSettings, TrackerSettings
from beluga_mab.planning.settings import PlannerNodeSettings
from beluga_mab.sensing.settings import SensorSettings
from beluga_mab.sim.world_settings import WorldSettings
from beluga_mab.vehicle.settings import ControlSettings

CONFIG = "config.yaml"
"""The configuration's name in a run's folder."""

Replaceable = Literal[
    "tracker", "estimator", "controller", "bridge", "sensor", "simulator", "visualizer"
]

PER_VEHICLE = ("control", "estimator", "link")
"""The sections in which one vehicle may differ from another."""


def split_per_vehicle(path: object) -> tuple[str, str, str]:
    """The vehicle, section and key in a path such as beluga2.control.max_speed."""
    name, _, rest = str(path).strip().lower().partition(".")
    group, _, key = rest.partition(".")
    return name, group, key


class Config(
    ConsoleNodeSettings,
    RecorderNodeSettings,
    SimulatorNodeSettings,
    BridgeNodeSettings,
    PerceptionSettings,
    ControllerNodeSettings,
    PlannerNodeSettings,
):
    """A search, on the tank or in simulation: the settings of every node, and of the launch."""

    format: Literal[3] = param(3, "", "Version of this file's format")
    rviz: bool | None = param(None, "", "Open rviz; by default if it is installed and can be shown")
    console: bool = param(True, "", "Serve the console, a live page with the controls")
    network: Literal["localhost", "subnet"] = param("localhost", "", "Who can reach the graph")
    namespace: str | None = param(
        None,
        "",
        "Of every node and topic: /sim or /tank by default",
        pattern=r"^(/?[A-Za-z][A-Za-z0-9_]*(/[A-Za-z][A-Za-z0-9_]*)*|/)$",
        max_length=200,
    )
    respawn: bool = param(False, "", "Restart a node that dies, in place of ending the search")
    log_level: Literal["debug", "info", "warn", "error", "fatal"] = param(
        "info", "", "Of the nodes"
    )
    params_file: Path | None = param(None, "", "A ROS parameter file for any of the nodes")
    without: tuple[Replaceable, ...] = param(
        (), "", "Nodes not to start, with commas: the visualizer, or those that you start yourself"
    )
    per_vehicle: dict[str, float | int | str | bool] = param(
        {}, "", "One vehicle's own values, such as {beluga2.control.max_speed: 0.1}"
    )

    field: FieldSettings = section(FieldSettings)
    sensor: SensorSettings = section(SensorSettings)
    control: ControlSettings = section(ControlSettings)
    tracker: TrackerSettings = section(TrackerSettings)
    estimator: EstimatorSettings = section(EstimatorSettings)
    world: WorldSettings = section(WorldSettings)

    @field_validator("without", mode="before")
    @classmethod
    def _split_names(cls, value: Any) -> Any:
        return value.lower().replace(",", " ").split() if isinstance(value, str) else value or ()

    @model_validator(mode="after")
    def _check_launch(self) -> Self:
        if self.backend == "tank" and self.vision != "images":
            raise ValueError("vision: the tank has only images")
        if self.backend == "tank" and self.faults:
            raise ValueError("faults: only the simulator can suffer them")
        if self.record_images and self.vision != "images":
            raise ValueError("record_images: there are none with vision:=ideal")
        for index in range(self.vehicles if self.per_vehicle else 0):
            self.of_vehicle(index)
        return self

    def of_vehicle(self, index: int) -> Self:
        """The configuration with one vehicle's own values in place."""
        names = [*map(vehicle_name, range(self.vehicles))]
        update: dict[str, Any] = {}
        for path, value in self.per_vehicle.items():
            name, group, key = split_per_vehicle(path)
            if name not in names or group not in PER_VEHICLE:
                raise InputError(
                    f"per_vehicle: {path} should name one of {', '.join(names)} and then a key of "
                    f"{', '.join(PER_VEHICLE)}. All else is the same for every vehicle"
                )
            if name == names[index]:
                before = update.get(group) or getattr(self, group)
                source = f"per_vehicle: {name}.{group}"
                update[group] = before.parse(dict(before) | {key: value}, source=source)
        return self.model_copy(update=update)

    @property
    def root(self) -> str:
        """The namespace, with a slash before it and none after; empty for the global one."""
        return f"/{(self.namespace or self.backend).strip('/')}".rstrip("/")

    def as_yaml(self, kind: type[NodeSettings] | None = None) -> str:
        """Every value, or those of one `kind` of node, as a file for `config:=`."""
        from beluga_mab.common.files import dump_yaml

        values = self.values(kind)
        if kind:  # the gains that are flown are the controller's own, whatever this node assumes
            values = {key: values[key] for key in values if not key.startswith("control.")}
        values["namespace"] = self.namespace
        keys = sorted(values.keys() - OUTPUTS, key=lambda key: ("." in key, [*values].index(key)))
        tree = nested({"format": self.format} | {key: values[key] for key in keys})
        return dump_yaml(tree, compact=False)
