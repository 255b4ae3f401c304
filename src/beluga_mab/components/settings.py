"""What each component takes. These are its node's ROS parameters, and part of a search's."""

import difflib
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import field_validator, model_validator

from beluga_mab.common.node_settings import NodeSettings, SeededSettings
from beluga_mab.common.settings import param, section
from beluga_mab.field.settings import FieldSettings
from beluga_mab.link.settings import LinkSettings
from beluga_mab.perception.settings import EstimatorSettings, TrackerSettings
from beluga_mab.planning.settings import PlannerNodeSettings
from beluga_mab.sensing.settings import FIELD_TRUTH, SensorNodeSettings, SensorSettings
from beluga_mab.sim.fault_settings import Fault
from beluga_mab.sim.vision_settings import VisionSettings
from beluga_mab.sim.world_settings import WorldSettings
from beluga_mab.vehicle.settings import (
    ControlSettings,
    LawName,
    Profile,
    SafetySettings,
    load_profile,
)

DEFAULT_CAMERAS = 4


class _WithCameras(NodeSettings):
    tracker: TrackerSettings = section(TrackerSettings, "cameras")

    @property
    def cameras(self) -> int:
        """How many cameras there are."""
        return len(self.tracker.cameras) or DEFAULT_CAMERAS


class _WithModel(_WithCameras):
    profile: Path | None = param(None, "", "Vehicle model from `identify`; null for the lab's")

    @cached_property
    def model(self) -> Profile:
        """The vehicle model."""
        return load_profile(self.profile) if self.profile else Profile()


class TrackerNodeSettings(_WithCameras):
    """The cameras, and what counts as a hull."""

    own_section: ClassVar[str] = "tracker"

    tracker: TrackerSettings = section(TrackerSettings)


class EstimatorNodeSettings(_WithModel):
    """The filter, and what it needs to know where no camera can see."""

    own_section: ClassVar[str] = "estimator"

    estimator: EstimatorSettings = section(EstimatorSettings)
    field: FieldSettings = section(FieldSettings, "heights")


class PerceptionSettings(TrackerNodeSettings, EstimatorNodeSettings):
    """Those of the tracker and the estimator together, for tracking a bag's images afresh."""


class ControllerNodeSettings(_WithModel):
    """The law and its gains, and where the vehicle may go."""

    own_section: ClassVar[str] = "control"

    controller: LawName = param("compensated", "", "Control law")
    control: ControlSettings = section(ControlSettings)
    safety: SafetySettings = section(SafetySettings)
    estimator: EstimatorSettings = section(EstimatorSettings, "pose_timeout")
    field: FieldSettings = section(FieldSettings, "heights", "keep_out")


class BridgeNodeSettings(NodeSettings):
    """The serial port and the link on it."""

    own_section: ClassVar[str] = "link"

    port: tuple[str, ...] = param((), "", "On the tank, each vehicle's serial port, with commas")
    link: LinkSettings = section(LinkSettings)

    @field_validator("port", mode="before")
    @classmethod
    def _split_ports(cls, value: Any) -> Any:
        return [port.strip() for port in value.split(",")] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_port(self) -> Self:
        if self.port and self.backend == "sim":
            raise ValueError("port: is for the real vehicle; add backend:=tank")
        return self


class SimulatorNodeSettings(_WithModel, SeededSettings):
    """What is true in the simulated tank, and what goes wrong there."""

    vision: Literal["images", "ideal"] = param(
        "images", "", "In simulation: rendered frames, or noisy detections without rendering"
    )
    faults: tuple[Fault, ...] = param((), "", "Faults for the simulator to suffer", max_length=1000)
    world: WorldSettings = section(
        WorldSettings, *(key for key in WorldSettings.model_fields if key not in FIELD_TRUTH)
    )
    rendering: VisionSettings = section(VisionSettings)
    field: FieldSettings = section(FieldSettings, "keep_out")


class VisualizerNodeSettings(_WithCameras):
    """What there is to draw."""

    field: FieldSettings = section(FieldSettings, "keep_out")


class RecorderNodeSettings(VisualizerNodeSettings):
    """What goes into the bag, and how long a silent planner is waited for."""

    record_images: bool = param(False, "", "Put the cameras' frames in the bag")
    patience: float = PlannerNodeSettings.declared("patience")
    sensor: SensorSettings = section(SensorSettings, "topic")


class ConsoleNodeSettings(_WithCameras):
    """Where the page is served, and what there is to show."""

    console_port: int = param(0, "", "The console's TCP port; 0 for any free one", ge=0, le=65535)
    browser: bool | None = param(
        None, "", "Open the console in a browser; by default if there is a screen and no rviz"
    )
    field: FieldSettings = section(FieldSettings, "heights", "keep_out")
    sensor: SensorSettings = section(SensorSettings, "topic")


SETTINGS_OF: dict[str, type[NodeSettings]] = {
    "tracker": TrackerNodeSettings,
    "estimator": EstimatorNodeSettings,
    "controller": ControllerNodeSettings,
    "bridge": BridgeNodeSettings,
    "planner": PlannerNodeSettings,
    "sensor": SensorNodeSettings,
    "simulator": SimulatorNodeSettings,
    "recorder": RecorderNodeSettings,
    "visualizer": VisualizerNodeSettings,
    "console": ConsoleNodeSettings,
}

OF_EACH_VEHICLE = ("estimator", "controller", "bridge")
"""The nodes that run once for each vehicle, in its namespace."""


def key_of(kind: type[NodeSettings], name: str) -> str | None:
    """The key that a ROS parameter stands for in a node, if the node takes it.

    `max_speed` and `control.max_speed` mean the same, so that one line can serve every node.
    """
    sections = (each.own_section for each in (kind, *SETTINGS_OF.values()))
    name, keys = name.strip().lower(), kind.declarations()
    spellings = name, *(f"{section}.{name}" for section in sections)
    return next((key for key in spellings if key in keys), None)


def name_of(kind: type[NodeSettings], key: str) -> str:
    """The name under which a node declares a key."""
    return key.removeprefix(f"{kind.own_section}.")


def no_such_parameter(name: str, *kinds: type[NodeSettings]) -> str:
    """The complaint about a name that none of these nodes takes."""
    known = [name_of(kind, key) for kind in kinds for key in kind.declarations()]
    close = difflib.get_close_matches(name.lower(), known, n=1)
    cure = f"did you mean {close[0]!r}?" if close else "docs/reference.md lists each node's"
    return f"there is no parameter {name!r}; {cure}"
