"""Settings of the policy that chooses the arms."""

import difflib
import re
from pathlib import Path
from typing import Any, Literal

from pydantic import field_validator

from beluga_mab.common.errors import InputError
from beluga_mab.common.kernels import Kernel
from beluga_mab.common.settings import Settings, param

POLICIES = ("adaptive_ucl", "ucl", "ucl_independent", "ucb", "thompson", "lawnmower", "sequence")
DEFAULT_POLICY = "adaptive_ucl"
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
        5.0, "m", "Assumed length scale; adaptive_ucl learns its own", gt=0
    )
    kernel: Kernel = param("exponential", "", "Assumed form of the correlation")
    noise_sd: float | None = param(
        30.0, "field", "Assumed SD of a sample's noise; null lets adaptive_ucl learn it", ge=0
    )
    prior_mean: float | None = param(75.0, "field", "Expected level; may be null for adaptive_ucl")
    prior_sd: float | None = param(
        20.0, "field", "Expected SD of the field; may be null for adaptive_ucl", gt=0
    )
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

    def search_options(self) -> dict[str, Any]:
        """These settings as keyword arguments of `Search`, but for the sequence's file."""
        return {
            name: getattr(self, name) for name in PolicySettings.model_fields.keys() - {"sequence"}
        }
