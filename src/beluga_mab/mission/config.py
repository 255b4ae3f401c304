"""Every parameter of a search, as one validated and immutable tree."""

import json
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import model_validator

from beluga_mab.common.settings import param, section
from beluga_mab.components.settings import (
    BridgeNodeSettings,
    ControllerNodeSettings,
    EstimatorNodeSettings,
    RecorderNodeSettings,
    SimulatorNodeSettings,
    TrackerNodeSettings,
)
from beluga_mab.field.settings import FieldSettings
from beluga_mab.perception.settings import EstimatorSettings, TrackerSettings
from beluga_mab.planning.settings import PlannerNodeSettings
from beluga_mab.sensing.settings import SensorSettings
from beluga_mab.sim.world_settings import WorldSettings
from beluga_mab.vehicle.settings import ControlSettings

CONFIG = "config.yaml"
"""The configuration's name in a run's folder."""


class Config(
    RecorderNodeSettings,
    SimulatorNodeSettings,
    BridgeNodeSettings,
    TrackerNodeSettings,
    EstimatorNodeSettings,
    ControllerNodeSettings,
    PlannerNodeSettings,
):
    """A search, on the tank or in simulation: the settings of every node, and of the launch."""

    format: Literal[3] = param(3, "", "Version of this file's format")
    rviz: bool | None = param(None, "", "Open rviz; by default if it is installed and can be shown")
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
    params_file: Path | None = param(None, "", "ROS parameter file for the nodes, such as gains")

    field: FieldSettings = section(FieldSettings)
    sensor: SensorSettings = section(SensorSettings)
    control: ControlSettings = section(ControlSettings)
    tracker: TrackerSettings = section(TrackerSettings)
    estimator: EstimatorSettings = section(EstimatorSettings)
    world: WorldSettings = section(WorldSettings)

    @model_validator(mode="after")
    def _check_launch(self) -> Self:
        if self.backend == "tank" and self.vision != "images":
            raise ValueError("vision: the tank has only images")
        if self.backend == "tank" and self.faults:
            raise ValueError("faults: only the simulator can suffer them")
        if self.record_images and self.vision != "images":
            raise ValueError("record_images: there are none with vision:=ideal")
        ported = self.backend == "tank" and self.board == "rosserial"
        if ported and not len(self.port) == len(set(self.port)) == self.vehicles:
            raise ValueError(
                f"port: give {self.vehicles} different serial port(s), such as port:=/dev/ttyACM0"
            )
        return self

    @property
    def root(self) -> str:
        """The namespace, with a slash before it and none after; empty for the global one."""
        return f"/{(self.namespace or self.backend).strip('/')}".rstrip("/")

    def as_json(self, **selection: Any) -> str:
        """Without the settings that are left to the policy, so that they suit any policy."""
        exclude = selection.pop("exclude", set()) | self.left_open
        return super().as_json(exclude=exclude, **selection)

    def as_yaml(self) -> str:
        """Every value, as a file for `config:=`. The format comes first, and the sections last."""
        from beluga_mab.common.files import dump_yaml

        values = json.loads(self.as_json(exclude={"out", "resume"}))
        keys = sorted(values, key=lambda key: (key != "format", isinstance(values[key], dict)))
        return dump_yaml({key: values[key] for key in keys}, compact=False)


def read_resolved(path: Path) -> Config:
    """The configuration that a launch has written for its nodes."""
    return Config.parse(json.loads(path.read_bytes()), source=path)
