"""Tests of whether arms that were read more than once have kept their values."""

import math

import numpy as np

from beluga_mab.bandit.belief import Ints
from beluga_mab.common.kernels import Floats

LEAST_CHANGE = 0.25
"""The share of the readings' range by which an arm must have changed."""

CUTS = 48
NEARLY = 10.0
"""A moment with this much less support than the best one still fits about as well."""


def _about_arms(arm: Ints, values: Floats) -> Floats:
    return np.asarray(values - (np.bincount(arm, values) / np.bincount(arm).clip(1))[arm])


def is_unsteady(arm: Ints, values: Floats) -> bool:
    """Whether the readings follow the clock, or each one's error resembles the last.

    A lag, a drift or a change does one or the other.
    """
    if len(values) >= 10 and np.ptp(values):
        scaled = (values - values[0]) / np.ptp(values)
        if abs(np.corrcoef(scaled, np.arange(len(values)))[0, 1]) > 0.85:
            return True
    errors = _about_arms(arm, values - values[0])[np.bincount(arm)[arm] > 1]
    errors[np.abs(errors) < 1e-9 * np.ptp(values)] = 0.0
    return bool(errors[1:] @ errors[:-1] * math.sqrt(len(errors)) > 3 * (errors @ errors))


def likeliest_change(
    arm: Ints, time: Floats, values: Floats, least_noise: float
) -> tuple[int, float]:
    """How many readings came before the likeliest change of the field, and the support for it.

    That is twice the log odds of a step at each arm, against one drift at all of them. Of moments
    that fit about as well it takes the last, since to forget too much is the safer mistake.
    """
    arm = np.unique(arm, return_inverse=True)[1]
    errors, times, visits = _about_arms(arm, values), _about_arms(arm, time), np.bincount(arm)
    freedom, floor = len(arm) - len(visits), len(arm) * least_noise**2
    drifting = errors @ errors - (errors @ times) ** 2 / (times @ times or 1.0) + floor

    def support(cut: int) -> float:
        before = np.bincount(arm[:cut], minlength=len(visits))
        both = (before > 0) & (before < visits)
        share = (before * (visits - before) / visits)[both]
        steps = np.bincount(arm[:cut], errors[:cut], len(visits))[both] / share
        left = max(float(errors @ errors - share @ steps**2), 0.0) + floor
        if freedom - len(steps) < 4 or share[np.abs(steps) > LEAST_CHANGE].sum() < 1:
            return -math.inf
        return (freedom - len(steps)) * math.log(drifting / left) - 2.5 * len(steps)

    stride = len(arm) // CUTS + 1
    tried = {cut: support(cut) for cut in range(1, len(arm), stride)}

    def last_likely() -> int:
        least = max(tried.values()) - NEARLY
        return max(cut for cut, found in tried.items() if found >= least)

    for near in max(tried, key=tried.__getitem__), last_likely():
        around = range(max(near - stride + 1, 1), min(near + stride, len(arm)))
        tried |= {cut: support(cut) for cut in around if cut not in tried}
    return last_likely(), max(tried.values())
