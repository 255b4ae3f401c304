"""Settings of the policy that chooses the arms."""

import difflib
import re
from pathlib import Path
from typing import Any, Literal

from pydantic import field_validator

from beluga_mab.common.errors import InputError
from beluga_mab.common.kernels import Kernel
from beluga_mab.common.settings import Settings, param

DEFAULT_POLICY = "adaptive_ucl"
ROUTE_POLICIES = ("find", "map")
LEARNING_POLICIES = (DEFAULT_POLICY, *ROUTE_POLICIES)
NEEDS = {
    "ucb": ("noise_sd",),
    "ucl_independent": ("noise_sd", "prior_mean", "prior_sd"),
    "ucl": ("noise_sd", "prior_mean", "prior_sd", "length_scale"),
    "thompson": ("noise_sd", "prior_mean", "prior_sd", "length_scale"),
}
"""What the policies with a fixed belief must be told."""

POLICIES = (
    *LEARNING_POLICIES,
    *("ucl", "ucl_independent", "ucb", "thompson", "lawnmower", "sequence"),
)
MAX_ARMS = 1_000_000

Allocation = Literal["free", "regions"]
DEFAULT_ALLOCATION: Allocation = "free"


def check_policy(name: str) -> str:
    """Return the name of a built-in policy, or a reference to a user's, or say what is wrong."""
    if name.lower() in POLICIES:
        return name.lower()
    if re.fullmatch(r".+\.py:\w+", name):
        return name
    close = difflib.get_close_matches(name.lower(), POLICIES, n=1)
    cure = f"did you mean {close[0]!r}?" if close else f"use one of {', '.join(POLICIES)}"
    raise InputError(f"no policy {name!r}; {cure} (or FILE.py:FUNCTION for your own)")


class PolicySettings(Settings):
    """The policy and what it assumes about the field."""

    policy: str = param(DEFAULT_POLICY, "", f"One of {', '.join(POLICIES)}, or FILE.py:FUNCTION")
    length_scale: float | None = param(
        5.0, "m", "Assumed length scale; adaptive_ucl, find and map learn it unless it is set", gt=0
    )
    kernel: Kernel | None = param(
        "exponential", "", "Assumed form of the correlation; those three learn it unless it is set"
    )
    noise_sd: float | None = param(
        30.0, "field", "Assumed SD of a sample's noise; null to learn it", ge=0
    )
    prior_mean: float | None = param(75.0, "field", "Expected level; null to learn it")
    prior_sd: float | None = param(
        20.0, "field", "Expected SD of the field; null to learn it", gt=0
    )
    probe_lag: float | None = param(
        None, "s", "The probe's time constant; null to learn it", ge=0, le=3600
    )
    probe_drift: float | None = param(None, "field/s", "The probe's drift; null to learn it")
    travel_weight: float = param(
        1.0, "", "Price that adaptive_ucl puts on distance; 0 for least regret", ge=0, le=1000
    )
    exploration: float = param(
        1.0, "", "Factor on the bonus for uncertainty in ucb and the UCLs", ge=0, le=100
    )
    sequence: Path | None = param(None, "", "Arms for the sequence policy: a CSV or .mat file")
    options: dict[str, float | int | str | bool] = param(
        {}, "", "Keyword arguments for a policy of your own"
    )

    _known_policy = field_validator("policy")(check_policy)

    @property
    def learns(self) -> bool:
        """Whether the belief is learnt. It then learns a length scale and kernel that are unset."""
        untold = any(getattr(self, name) is None for name in NEEDS["ucl"])
        return self.policy in LEARNING_POLICIES or (untold and self.policy not in NEEDS)

    @property
    def left_open(self) -> set[str]:
        """The unset ones of those settings that a learnt belief learns, and a fixed one assumes."""
        return {"length_scale", "kernel"} - self.model_fields_set

    def search_options(self) -> dict[str, Any]:
        """These settings as keyword arguments of `Search`, but for the sequence's file."""
        names = PolicySettings.model_fields.keys() - {"sequence"}
        learnt = self.left_open if self.learns else ()
        return {name: None if name in learnt else getattr(self, name) for name in names}
