"""One cell of a study: a policy, the problem that it meets, and how often."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from beluga_mab.bandit.settings import DEFAULT_ALLOCATION, Allocation, PolicySettings
from beluga_mab.common.kernels import Kernel
from beluga_mab.common.settings import Settings, param
from beluga_mab.field.settings import TableSettings

MAX_STEPS = 100_000
MAX_TRIALS = 100_000
MAX_CELLS = 10_000


class LayoutSettings(Settings):
    """Where the arms lie. The default is the tank's grid."""

    shape: Literal["disc", "line", "rectangle", "volume", "table"] = param(
        "disc", "", "A grid of this shape, or the points of `table`"
    )
    spacing: float = param(0.8, "m", "Edge of the grid", gt=0)
    radius: float = param(2.7, "m", "Of a disc; a measured field is fitted into it too", gt=0)
    length: float = param(4.8, "m", "Of a line, rectangle or volume, along x", ge=0)
    width: float = param(4.8, "m", "Of a rectangle or volume, along y", ge=0)
    height: float = param(1.6, "m", "Of a volume, along z", ge=0)
    table: Path | None = param(None, "", "CSV with x and, optionally, y and z")

    @model_validator(mode="before")
    @classmethod
    def _table_is_a_shape(cls, values: Any) -> Any:
        has_table = isinstance(values, dict) and values.get("table")
        return {"shape": "table", **values} if has_table else values

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.shape == "table") != bool(self.table):
            raise ValueError("`shape: table` and `table: FILE` go together")
        return self


class TruthSettings(TableSettings):
    """The field: a new random one for each trial, or a measured one at its own places."""

    length_scale: float = param(5.0, "m", "True length scale of a random field", gt=0)
    kernel: Kernel = param("exponential", "", "Form of a random field's correlation")
    table: Path | None = param(None, "", "Table or ESRI grid of places and values")


class ContenderSettings(PolicySettings):
    """A policy in a study. By default it is given the true noise, mean and correlation."""

    label: str = param("", "", "Its name in tables and figures", max_length=200)
    length_scale_ratio: float = param(1.0, "", "Factor on the length scale that it is given", gt=0)
    prior: Literal["master", "specific"] = param(
        "master", "", "One prior mean for all arms, or each true mean plus noise of prior_sd"
    )
    knows_horizon: bool = param(True, "", "Whether it is told the number of steps")


class Cell(Settings):
    """One point of a study's grid."""

    policy: ContenderSettings = param({}, "", "", validate_default=True)
    layout: LayoutSettings = param({}, "", "", validate_default=True)
    field: TruthSettings = param({}, "", "", validate_default=True)
    noise_sd: float = param(30.0, "field", "True SD of a sample's noise", ge=0)
    steps: int = param(1000, "", "Samples in a trial, by all vehicles together", ge=1, le=MAX_STEPS)
    trials: int = param(1000, "", "Trials in each cell", ge=1, le=MAX_TRIALS)
    seed: int = param(0, "", "Seeds the fields and the noise", ge=0, lt=2**32)
    vehicles: int = param(1, "", "Vehicles that search together", ge=1, le=64)
    allocation: Allocation = param(DEFAULT_ALLOCATION, "", "How a team shares out the arms")
    separation: float = param(0.75, "m", "Least distance between two vehicles' goals", ge=0)
    speed: float = param(0.25, "m/s", "Along straight lines, in trials that are not flown", gt=0)
    dwell: float = param(1.0, "s", "Time at an arm for each sample", ge=0)
    fly: bool | Literal["replay"] = param(
        False, "", "Fly each trial in the simulator: planning live, or replaying its arms"
    )
    mission: dict[str, Any] = param({}, "", "Further arguments of `simulate`, for flown trials")

    @field_validator("policy", "layout", mode="before")
    @classmethod
    def _name_alone(cls, value: Any, info: Any) -> Any:
        key = "policy" if info.field_name == "policy" else "shape"
        return {key: value} if isinstance(value, str) else value

    @field_validator("field", mode="before")
    @classmethod
    def _table_alone(cls, value: Any) -> Any:
        return {"table": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        policy = self.policy
        if self.field.table and self.layout.shape != "disc":
            raise ValueError("a measured field brings its own places; leave out the layout's shape")
        if (policy.policy == "sequence") != bool(policy.sequence):
            raise ValueError("`policy: sequence` and `sequence: FILE` go together")
        if policy.prior == "specific" and policy.prior_sd is None:
            raise ValueError("`prior: specific` needs a prior_sd")
        if self.mission and not self.fly:
            raise ValueError("`mission` is for flown trials; add `fly: true`")
        return self

    def assumptions(self) -> ContenderSettings:
        """The policy's settings, with the truth wherever the study file says nothing."""
        truth: dict[str, Any] = {
            "noise_sd": self.noise_sd,
            "prior_mean": self.field.mean,
            "prior_sd": 0.8 * self.field.sd or 1.0,
            "kernel": self.field.kernel,
            "length_scale": self.field.length_scale,
        }
        filled = truth | self.policy.model_dump(exclude_unset=True)
        if filled["length_scale"]:
            filled["length_scale"] *= self.policy.length_scale_ratio
        return ContenderSettings.parse(filled)
