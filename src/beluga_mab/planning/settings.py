"""Settings of the planner."""

from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import model_validator

from beluga_mab.bandit.settings import DEFAULT_ALLOCATION, Allocation, PolicySettings
from beluga_mab.common.settings import param, section
from beluga_mab.perception.settings import TrackerSettings
from beluga_mab.sensing.settings import SensorNodeSettings, SensorSettings
from beluga_mab.sim.world_settings import WorldSettings
from beluga_mab.vehicle.settings import ControlSettings, SafetySettings

MAX_STEPS = 100_000


class PlannerNodeSettings(SensorNodeSettings, PolicySettings):
    """The experiment: its field, policy and budget, and the folder that keeps it."""

    own_section: ClassVar[str] = ""

    steps: int | None = param(
        None, "", "Samples to take: 120, unless a time budget or sequence says", ge=1, le=MAX_STEPS
    )
    time_budget: float | None = param(None, "s", "End after this much flying", gt=0, le=86_400)
    stop_probability: float | None = param(
        None, "", "End once the answer is the best arm with this probability", gt=0, lt=1
    )
    prior: Path | None = param(None, "", "An earlier run's folder, or a table of measurements")
    pass_radius: float = param(
        0.35, "m", "With find and map, how near to a goal the next is chosen", ge=0, le=5
    )
    allocation: Allocation = param(DEFAULT_ALLOCATION, "", "How a team shares out the arms")
    patience: float = param(60.0, "s", "Wait for a fault to clear before failing", ge=1, le=86_400)
    board: Literal["rosserial", "micro_ros"] = param(
        "rosserial", "", "With micro_ros no bridge is started: the board serves its topics"
    )
    autostart: bool | None = param(None, "", "Start when ready; only in simulation, by default")
    out: Path | None = param(None, "", "A new folder for the run; by default one under runs/")
    resume: Path | None = param(None, "", "An unfinished run's folder, to go on with")
    sensor: SensorSettings = section(SensorSettings, "topic", "noise_sd", "unit", "window")
    world: WorldSettings = section(WorldSettings, "field_change")
    control: ControlSettings = section(
        ControlSettings, "max_speed", "arrival_radius", "arrival_height", "hold_factor"
    )
    safety: SafetySettings = section(SafetySettings)
    tracker: TrackerSettings = section(TrackerSettings, "cameras")

    @model_validator(mode="after")
    def _check_experiment(self) -> Self:
        if self.backend == "tank" and self.autostart:
            raise ValueError("autostart: on the tank, call the start service")
        if self.backend == "sim" and self.board != "rosserial":
            raise ValueError("board: micro_ros needs backend:=tank")
        if (self.policy == "sequence") != bool(self.sequence):
            raise ValueError("sequence: policy:=sequence and sequence:=FILE go together")
        return self

    @property
    def starts_itself(self) -> bool:
        """Whether the search starts without a call."""
        return self.backend == "sim" and self.autostart is not False

    def as_json(self, **selection: Any) -> str:
        """Without the settings that are left to the policy, so that they suit any policy."""
        exclude = selection.pop("exclude", set()) | self.left_open
        return super().as_json(exclude=exclude, **selection)
