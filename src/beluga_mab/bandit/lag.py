"""Learn a probe's time constant from the readings, by the evidence for each candidate."""

import math

import numpy as np

from beluga_mab.bandit.evidence import Guesses, ScaledKernel, log_total, weigh
from beluga_mab.bandit.layout import ArmLayout
from beluga_mab.bandit.observations import VALUE, ProbePath, direct
from beluga_mab.bandit.readings import ProbeReadings
from beluga_mab.common.kernels import Floats

WINDOW = 80
"""The lag is learnt from so many readings in a row: those that vary most."""

CANDIDATES = np.array([0.5, 1.4, 4.0, 11.0])
"""In units of the mean time from one reading to the next."""

LOG_ODDS_NEEDED = 7.0
PATH_ERROR = 0.004
"""The share of the range below which errors do not count, since the path is only roughly known."""


def learn_lag(
    readings: ProbeReadings,
    layout: ArmLayout,
    columns: Floats,
    weight: Floats,
    shapes: list[ScaledKernel],
    guesses: Guesses,
) -> float:
    """The lag in seconds, or 0 if the readings do not show one. All must have a time."""
    if len(weight) > WINDOW:
        values = np.where(weight > 0, columns[:, VALUE], np.median(columns[:, VALUE]))
        sums, squares = (np.convolve(values**n, np.ones(WINDOW), "valid") for n in (1, 2))
        start = int(np.argmax(squares - sums**2 / WINDOW))
        window = slice(start, start + WINDOW)
        readings, columns, weight = readings.take(window), columns[window], weight[window]
    interval = np.ptp(readings.time) * len(np.unique(readings.vehicle)) / len(weight)
    if not interval or not weight.any():
        return 0.0
    path, fewer = ProbePath(readings, layout), shapes[2::3] if len(shapes) > 6 else shapes
    guesses = guesses._replace(least_noise=max(guesses.least_noise, PATH_ERROR))

    def support(log_lag: float, path: ProbePath = path, order: slice = slice(None)) -> float:
        seen = path.observations(math.exp(log_lag), columns[order], weight[order])
        return log_total(weigh(seen, fewer, guesses).log_odds)

    without = log_total(weigh(direct(readings, layout, columns, weight), shapes, guesses).log_odds)
    tried = {log_lag: support(log_lag) for log_lag in np.log(interval * CANDIDATES).tolist()}
    for step in (0.5, 0.25, 0.12, 0.06):
        best = max(tried, key=tried.__getitem__)
        if tried[best] < without + (0.0 if step > 0.3 else LOG_ODDS_NEEDED):
            return 0.0
        tried |= {log_lag: support(log_lag) for log_lag in (best - step, best + step)}
    # A front, or a field that runs along the lanes, suits a lag as well if played backwards.
    best, backwards = max(tried, key=tried.__getitem__), slice(None, None, -1)
    mirrored = readings._replace(time=readings.duration - readings.time).take(backwards)
    is_causal = (
        tried[best] > support(best, ProbePath(mirrored, layout), backwards) + LOG_ODDS_NEEDED / 2
    )
    return math.exp(best) if is_causal else 0.0
