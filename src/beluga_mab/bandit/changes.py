"""Tests of whether arms that were read more than once have kept their values."""

import math

import numpy as np

from beluga_mab.bandit.belief import Ints
from beluga_mab.common.kernels import Floats

LEAST_CHANGE = 0.25
"""The share of the readings' range by which an arm must have changed."""

CLEAR_STEP = 3.0
"""The SDs by which an arm must have changed, to help in dating the change."""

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

    # Moving the cut past a reading changes only its arm's term, so every cut is tried at once.
    order = np.argsort(arm, kind="stable")
    first = np.repeat(np.cumsum(visits) - visits, visits)
    before, total = np.arange(len(arm)) - first + 1, visits[arm[order]]
    share = before * (total - before) / total
    steps = np.cumsum(errors[order]) / np.where(share > 0, share, np.inf)  # each arm's sum to 0

    def at_each_cut(terms: Floats) -> Floats:
        """The sum over the arms of a term that is 0 after an arm's last reading."""
        return np.cumsum(np.diff(terms, prepend=0.0)[np.argsort(order)])

    explained, split = share * steps**2, at_each_cut(np.sign(share))
    left = (errors @ errors - at_each_cut(explained)).clip(0) + floor
    possible = (freedom - split >= 4) & (at_each_cut(share * (abs(steps) > LEAST_CHANGE)) > 0.999)
    if not possible.any():
        return 0, -math.inf
    support = np.where(possible, (freedom - split) * np.log(drifting / left) - 2.5 * split, -np.inf)
    best = int(support.argmax())
    # Arms whose steps are mere noise say nothing of the moment.
    noise = left[best] / (freedom - split[best])
    fit = np.where(possible, at_each_cut((explained / noise - CLEAR_STEP**2).clip(0)), -np.inf)
    return int(np.flatnonzero(fit >= fit.max() - NEARLY)[-1]) + 1, float(support[best])
