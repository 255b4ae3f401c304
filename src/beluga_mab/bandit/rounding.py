"""A probe that rounds its readings."""

import numpy as np

from beluga_mab.bandit.readings import ProbeReadings, spans_by_arm
from beluga_mab.common.kernels import Floats
from beluga_mab.common.spikes import least_step


def resolution(values: Floats) -> float:
    """The step to which the values are rounded, or 0."""
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) in (0, 1, len(values)):
        return 0.0
    gaps, step = np.diff(levels), least_step(levels)
    if len(levels) == 2 and counts.min() == 1 and step > 0.02 * np.abs(levels).max():
        return 0.0  # one stray value shows no step
    steps = gaps[gaps < 20 * step] / step
    return step if np.abs(steps - steps.round()).max() < 0.02 else 0.0


def most_worth(readings: ProbeReadings, step: float) -> Floats:
    """For each reading, how many independent ones all those at its arm can be worth.

    Rounding errors repeat, and do not average out, unless the noise spans several steps.
    """
    spans = spans_by_arm(readings.arm, readings.value)[readings.arm]
    yes_or_no = np.ptp(readings.value) < 1.5 * step and spans.any()
    if not step or yes_or_no:
        return np.full(len(spans), np.inf)
    return np.select([spans < 0.5 * step, spans < 1.5 * step], [1.0, 4.0], np.inf)
