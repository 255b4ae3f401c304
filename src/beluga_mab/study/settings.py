"""One cell of a study: a policy, the problem that it meets, and how often."""

import difflib
import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from beluga_mab.bandit.settings import DEFAULT_ALLOCATION, Allocation, PolicySettings
from beluga_mab.common.kernels import Kernel
from beluga_mab.common.settings import Settings, param
from beluga_mab.field.functions import FAMILIES
from beluga_mab.field.settings import TableSettings
from beluga_mab.sim.probe_settings import ProbeSettings

MAX_STEPS = 100_000
MAX_TRIALS = 100_000
MAX_CELLS = 10_000
MAX_CHECKPOINTS = 100

_OWN_FUNCTION = r".+\.py:\w+"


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
    """The field: random, a function of place, or a measured one at its own places."""

    length_scale: float = param(5.0, "m", "True length scale of a random field", gt=0)
    kernel: Kernel = param("exponential", "", "Form of a random field's correlation")
    table: Path | None = param(None, "", "Table or ESRI grid of places and values")
    function: str | None = param(None, "", "A family of test field, or FILE.py:FUNCTION")
    options: dict[str, float | int | str | bool] = param(
        {}, "", "Keyword arguments for a function of your own"
    )

    @field_validator("function")
    @classmethod
    def _known_function(cls, name: str | None) -> str | None:
        if name is None or re.fullmatch(_OWN_FUNCTION, name):
            return name
        if name.lower() not in FAMILIES:
            raise ValueError(f"no field {name!r}; use {', '.join(FAMILIES)} or FILE.py:FUNCTION")
        return name.lower()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.options and ":" not in (self.function or ""):
            raise ValueError("`options` are for a function of your own")
        if self.function:
            used = {"function", "options", "minimise", "standardise"}
            used |= {"mean", "sd"} if self.standardise else set()
            if unused := sorted(self.model_fields_set - used):
                cure = "add `standardise: true`" if unused[0] in ("mean", "sd") else "leave it out"
                raise ValueError(f"`{unused[0]}` has no effect on a function's field; {cure}")
        return self

    @property
    def random(self) -> bool:
        """Whether it is a Gaussian random field, with a true length scale and kernel."""
        return not (self.table or self.function)


class ContenderSettings(PolicySettings):
    """A policy in a study. By default it is given the true noise, mean and correlation."""

    label: str = param("", "", "Its name in tables and figures", max_length=200)
    length_scale_ratio: float = param(1.0, "", "Factor on the length scale that it is given", gt=0)
    prior: Literal["master", "specific"] = param(
        "master", "", "One prior mean for all arms, or each true mean plus noise of prior_sd"
    )
    knows_horizon: bool = param(
        True, "", "Whether it is told the number of steps and the time budget"
    )


class Cell(ProbeSettings):
    """One point of a study's grid."""

    policy: ContenderSettings = param({}, "", "", validate_default=True)
    layout: LayoutSettings = param({}, "", "", validate_default=True)
    field: TruthSettings = param({}, "", "", validate_default=True)
    noise_sd: float = param(30.0, "field", "True SD of a sample's noise", ge=0)
    noise_share: float | None = param(
        None, "", "That SD as a share of the field's range over the arms", ge=0, le=1000
    )
    steps: int | None = param(
        1000, "", "Samples in a trial, by all vehicles together", ge=1, le=MAX_STEPS
    )
    time_budget: float | None = param(None, "s", "Time for a trial", gt=0, le=86_400)
    stop_probability: float | None = param(
        None, "", "End once the answer is the best arm with this probability", gt=0, lt=1
    )
    checkpoints: int = param(
        0, "", "Times in a trial at which its answer is scored", ge=0, le=MAX_CHECKPOINTS
    )
    trials: int = param(1000, "", "Trials in each cell", ge=1, le=MAX_TRIALS)
    seed: int = param(0, "", "Seeds the fields and the noise", ge=0, lt=2**32)
    answers: bool = param(True, "", "Whether the answer is scored at all; slow if it is learnt")
    vehicles: int = param(1, "", "Vehicles that search together", ge=1, le=64)
    allocation: Allocation = param(DEFAULT_ALLOCATION, "", "How a team shares out the arms")
    separation: float = param(0.75, "m", "Least distance between two vehicles' goals", ge=0)
    speed: float = param(0.25, "m/s", "Along straight lines, in trials that are not flown", gt=0)
    dwell: float = param(1.0, "s", "Time at an arm for each sample", ge=0)
    fly: bool | Literal["replay"] = param(
        False, "", "Fly each trial in the simulator: planning live, or replaying its arms"
    )
    mission: dict[str, Any] = param({}, "", "Further arguments of `simulate`, for flown trials")

    @model_validator(mode="before")
    @classmethod
    def _time_in_place_of_steps(cls, values: Any) -> Any:
        has_budget = isinstance(values, dict) and values.get("time_budget")
        return {"steps": None, **values} if has_budget else values

    @field_validator("policy", "layout", mode="before")
    @classmethod
    def _name_alone(cls, value: Any, info: Any) -> Any:
        key = "policy" if info.field_name == "policy" else "shape"
        return {key: value} if isinstance(value, str) else value

    @field_validator("field", mode="before")
    @classmethod
    def _source_alone(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        is_family = value.isidentifier() and difflib.get_close_matches(value.lower(), FAMILIES)
        is_function = is_family or re.fullmatch(_OWN_FUNCTION, value)
        return {"function" if is_function else "table": value}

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
        if self.noise_share is not None and "noise_sd" in self.model_fields_set:
            raise ValueError("give `noise_sd` or `noise_share`, not both")
        if self.time_budget and self.time_budget < self.dwell:
            raise ValueError(f"time_budget: is too short for one dwell of {self.dwell:g} s")
        if self.checkpoints and not self.answers:
            raise ValueError("`checkpoints` cannot go with `answers: false`")
        if not (self.steps or self.time_budget):
            raise ValueError("a trial needs `steps` or a `time_budget`")
        if self.max_steps > MAX_STEPS and not self.fly:
            raise ValueError(
                f"time_budget: has room for over {MAX_STEPS:,} samples of {self.dwell:g} s; "
                "give `steps` too, or a longer `dwell`"
            )
        return self

    @property
    def max_steps(self) -> int:
        """The most samples that a trial can take."""
        if self.steps:
            return self.steps
        assert self.time_budget
        dwells = self.time_budget / max(self.dwell, 1e-30) + 1e-9
        return min(self.vehicles * int(dwells), MAX_STEPS + 1)

    @property
    def timed(self) -> bool:
        """Whether trials race the clock, and so start from one place and differ in length."""
        return bool(self.time_budget or self.stop_probability)

    @property
    def probe_faults(self) -> dict[str, float]:
        """Whatever is wrong with the probe."""
        return self.model_dump(include=set(ProbeSettings.model_fields), exclude_defaults=True)
