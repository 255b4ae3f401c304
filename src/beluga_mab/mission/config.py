"""Every parameter of a search, as one validated and immutable tree."""

import json
import math
import zlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from beluga_mab.bandit.settings import (
    DEFAULT_ALLOCATION,
    ROUTE_POLICIES,
    Allocation,
    PolicySettings,
)
from beluga_mab.common.settings import Settings, param
from beluga_mab.common.tank import MAX_VEHICLES, Tank
from beluga_mab.common.topics import vehicle_name
from beluga_mab.field.settings import FieldSettings
from beluga_mab.link.settings import LinkSettings
from beluga_mab.perception.settings import EstimatorSettings, TrackerSettings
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

if TYPE_CHECKING:
    import numpy as np

CONFIG = "config.yaml"
"""The configuration's name in a run's folder."""

MAX_STEPS = 100_000
DEFAULT_CAMERAS = 4
_NAME = r"/?([A-Za-z_{][\w{}]*(/[A-Za-z_{][\w{}]*)*)?"


class SensorSettings(Settings):
    """What answers for the field: a real sensor's topic, or else the virtual field."""

    topic: str | None = param(
        None, "", "A real sensor's topic; `{vehicle}` stands for beluga1...", pattern=f"^{_NAME}$"
    )
    timeout: float = param(5.0, "s", "Silence after which a real sensor is missing", gt=0, le=3600)
    noise_sd: float | None = param(
        None, "field", "Noise of the virtual sensor; null for the policy's noise_sd", ge=0
    )
    unit: str | None = param(
        None, "", "For the report; by default a table's, or its message type's", max_length=40
    )
    window: float = param(
        1.0, "s", "With find and map, the stretch of the stream in one sample", ge=0.1, le=60
    )
    on_the_way: bool = param(False, "", "Also read each arm that a vehicle passes over")
    reach: float = param(0.25, "m", "How near to an arm such a reading is taken", gt=0, le=5)

    def topic_of(self, vehicle: int) -> str:
        """The full name of one vehicle's sensor topic."""
        return "/" + (self.topic or "").replace("{vehicle}", vehicle_name(vehicle)).lstrip("/")


class Config(PolicySettings):
    """A search, on the tank or in simulation."""

    format: Literal[3] = param(3, "", "Version of this file's format")
    steps: int | None = param(
        None, "", "Samples to take: 120, unless a time budget or sequence says", ge=1, le=MAX_STEPS
    )
    time_budget: float | None = param(None, "s", "End after this much flying", gt=0, le=86_400)
    stop_probability: float | None = param(
        None, "", "End once the answer is the best arm with this probability", gt=0, lt=1
    )
    prior: Path | None = param(None, "", "An earlier run's folder, or a table of measurements")
    seed: int = param(0, "", "Seeds the field, the noise and the simulator", ge=0, lt=2**32)
    dwell: float = param(1.0, "s", "Time at an arm for each sample", ge=0, le=3600)
    pass_radius: float = param(
        0.35, "m", "With find and map, how near to a goal the next is chosen", ge=0, le=5
    )
    controller: LawName = param("compensated", "", "Control law")
    profile: Path | None = param(None, "", "Vehicle model from `identify`; null for the lab's")
    vehicles: int = param(1, "", "Vehicles that search together", ge=1, le=MAX_VEHICLES)
    allocation: Allocation = param(DEFAULT_ALLOCATION, "", "How a team shares out the arms")
    patience: float = param(60.0, "s", "Wait for a fault to clear before failing", ge=1, le=86_400)

    backend: Literal["sim", "tank"] = param("sim", "", "The simulator or the real tank")
    port: tuple[str, ...] = param((), "", "On the tank, each vehicle's serial port, with commas")
    board: Literal["rosserial", "micro_ros"] = param(
        "rosserial", "", "With micro_ros no bridge is started: the board serves its topics"
    )
    vision: Literal["images", "ideal"] = param(
        "images", "", "In simulation: rendered frames, or noisy detections without rendering"
    )
    speed: Annotated[float, Field(ge=0.05, le=1000)] | Literal["max"] = param(
        1.0, "", "Simulated seconds for each real one in `search`, or max"
    )
    rviz: bool | None = param(None, "", "Open rviz; by default if it is installed and can be shown")
    network: Literal["localhost", "subnet"] = param("localhost", "", "Who can reach the graph")
    namespace: str | None = param(
        None,
        "",
        "Of every node and topic: /sim or /tank by default",
        pattern=r"^(/?[A-Za-z][A-Za-z0-9_]*(/[A-Za-z][A-Za-z0-9_]*)*|/)$",
        max_length=200,
    )
    autostart: bool | None = param(None, "", "Start when ready; only in simulation, by default")
    respawn: bool = param(False, "", "Restart a node that dies, in place of ending the search")
    log_level: Literal["debug", "info", "warn", "error", "fatal"] = param(
        "info", "", "Of the nodes"
    )
    params_file: Path | None = param(None, "", "ROS parameter file for the nodes, such as gains")
    record_images: bool = param(False, "", "Put the cameras' frames in the bag")
    out: Path | None = param(None, "", "A new folder for the run; by default one under runs/")
    resume: Path | None = param(None, "", "An unfinished run's folder, to go on with")

    tank: Tank = param(Tank(), "", "")
    field: FieldSettings = param(FieldSettings(), "", "")
    sensor: SensorSettings = param(SensorSettings(), "", "")
    control: ControlSettings = param(ControlSettings(), "", "")
    safety: SafetySettings = param(SafetySettings(), "", "")
    tracker: TrackerSettings = param(TrackerSettings(), "", "")
    estimator: EstimatorSettings = param(EstimatorSettings(), "", "")
    link: LinkSettings = param(LinkSettings(), "", "")
    world: WorldSettings = param(WorldSettings(), "", "")
    rendering: VisionSettings = param(VisionSettings(), "", "")
    faults: tuple[Fault, ...] = param((), "", "Faults for the simulator to suffer", max_length=1000)

    @field_validator("speed", mode="wrap")
    @classmethod
    def _one_message(cls, value: Any, validate: Callable[[Any], Any]) -> Any:
        try:
            return validate(value)
        except ValueError:
            raise ValueError(
                f"should be a factor from 0.05 to 1000 or max, not {value!r}"
            ) from None

    @field_validator("port", mode="before")
    @classmethod
    def _split_ports(cls, value: Any) -> Any:
        return [port.strip() for port in value.split(",")] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        on_tank = self.backend == "tank"
        ported = on_tank and self.board == "rosserial"
        shared_sensor = self.sensor.topic and "{vehicle}" not in self.sensor.topic
        for wrong, problem in (
            (
                ported and not len(self.port) == len(set(self.port)) == self.vehicles,
                f"port: give {self.vehicles} different serial port(s), such as port:=/dev/ttyACM0",
            ),
            (self.port and not on_tank, "port: is for the real vehicle; add backend:=tank"),
            (on_tank and self.autostart, "autostart: on the tank, call the start service"),
            (on_tank and self.speed != 1, "speed: the tank runs only at 1"),
            (on_tank and self.vision != "images", "vision: the tank has only images"),
            (on_tank and self.faults, "faults: only the simulator can suffer them"),
            (
                self.world.field_change and (on_tank or self.sensor.topic),
                "world.field_change: only the virtual field of a simulation can change",
            ),
            (
                self.sensor.topic and not self.world.probe_is_sound,
                "sensor: world.probe_lag and the like are the virtual probe's; to state a real "
                "one's, use probe_lag and probe_drift",
            ),
            (not on_tank and self.board != "rosserial", "board: micro_ros needs backend:=tank"),
            (
                self.record_images and self.vision != "images",
                "record_images: there are none with vision:=ideal",
            ),
            (
                (self.policy == "sequence") != bool(self.sequence),
                "sequence: policy:=sequence and sequence:=FILE go together",
            ),
            (
                shared_sensor and self.vehicles > 1,
                "sensor.topic: write {vehicle} in it, so that each vehicle has its own",
            ),
        ):
            if wrong:
                raise ValueError(problem)
        return self

    @property
    def pace(self) -> float:
        """`speed` as a number."""
        return math.inf if self.speed == "max" else self.speed

    @property
    def follows_routes(self) -> bool:
        """Whether the probe is read all along the path, and arms are flown through."""
        return self.policy in ROUTE_POLICIES

    @property
    def reads_between_arms(self) -> bool:
        """Whether a virtual probe reads the field where it is, and not only an arm's value."""
        return not self.sensor.topic and (self.follows_routes or not self.world.probe_is_sound)

    @property
    def starts_itself(self) -> bool:
        """Whether the search starts without a call."""
        return self.backend == "sim" and self.autostart is not False

    @property
    def root(self) -> str:
        """The namespace, with a slash before it and none after; empty for the global one."""
        return f"/{(self.namespace or self.backend).strip('/')}".rstrip("/")

    @property
    def cameras(self) -> int:
        """How many cameras there are."""
        return len(self.tracker.cameras) or DEFAULT_CAMERAS

    @cached_property
    def model(self) -> Profile:
        """The vehicle model."""
        return load_profile(self.profile) if self.profile else Profile()

    def rng(self, purpose: str, *keys: int) -> "np.random.Generator":
        """The seed's own stream for a purpose, which no other use of the seed disturbs."""
        from numpy.random import default_rng

        return default_rng([self.seed, zlib.crc32(purpose.encode()), *keys])

    def as_json(self, **selection: Any) -> str:
        """Without the settings that are left to the policy, so that they suit any policy."""
        exclude = selection.pop("exclude", set()) | self.left_open
        return super().as_json(exclude=exclude, **selection)

    def as_yaml(self) -> str:
        """Every value, as a file for `config:=`."""
        from beluga_mab.common.files import dump_yaml

        return dump_yaml(json.loads(self.as_json(exclude={"out", "resume"})), compact=False)


def read_resolved(path: Path) -> Config:
    """The configuration that a launch has written for its nodes."""
    return Config.parse(json.loads(path.read_bytes()), source=path)
