"""Learn a probe's time constant from the readings, by the evidence for each candidate."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from beluga_mab.bandit.evidence import Guesses, ScaledKernel, log_total, weigh
from beluga_mab.bandit.layout import ArmLayout
from beluga_mab.bandit.observations import VALUE, ProbePath, direct
from beluga_mab.bandit.readings import ProbeReadings
from beluga_mab.common.kernels import Floats

WINDOW, LONG_WINDOW = 120, 320
"""A lag is looked for in so many readings in a row, and then measured in so many."""

STRIDE = 6
"""Readings this many apart show how fast the probe's value moves."""

CANDIDATES = np.array([0.5, 1.4, 4.0, 11.0])
"""In units of the mean time from one reading to the next."""

LOG_ODDS_NEEDED = 7.0
PATH_ERROR = 0.004
"""The share of the range below which errors do not count, since the path is only roughly known."""


@dataclass(frozen=True)
class Stretch:
    """Readings in a row, which all have a time, with the arguments of `direct` and `weigh`."""

    readings: ProbeReadings
    layout: ArmLayout
    columns: Floats
    weight: Floats
    guesses: Guesses

    def liveliest(self, count: int) -> "Stretch":
        """So many in a row, over which the values move most. Only then does a lag show."""
        if len(self.weight) <= count:
            return self
        used = np.flatnonzero(self.weight)
        values = np.interp(np.arange(len(self.weight)), used, self.columns[used, VALUE])
        moves = (values[STRIDE:] - values[:-STRIDE]) ** 2
        start = int(np.convolve(moves, np.ones(count - STRIDE), "valid").argmax())
        return self._take(self.readings, slice(start, start + count))

    def backwards(self) -> "Stretch":
        """With time reversed."""
        mirrored = self.readings._replace(time=self.readings.duration - self.readings.time)
        return self._take(mirrored, slice(None, None, -1))

    def support(self, lag: float, shapes: list[ScaledKernel]) -> list[float]:
        """The log evidence for a lag, which may be 0, under each kernel."""
        if lag:
            seen = self._path.observations(lag, self.columns, self.weight)
        else:
            seen = direct(self.readings, self.layout, self.columns, self.weight)
        guesses = self.guesses._replace(least_noise=max(self.guesses.least_noise, PATH_ERROR))
        return list(map(log_total, weigh(seen, shapes, guesses).log_odds))

    @cached_property
    def _path(self) -> ProbePath:
        return ProbePath(self.readings, self.layout)

    def _take(self, readings: ProbeReadings, part: slice) -> "Stretch":
        columns, weight = self.columns[part], self.weight[part]
        return replace(self, readings=readings.take(part), columns=columns, weight=weight)


def learn_lag(whole: Stretch, shapes: list[ScaledKernel]) -> float:
    """The lag in seconds, or 0 if the readings do not show one."""
    if not whole.weight.any():
        return 0.0
    some, fewer = whole.liveliest(WINDOW), shapes[2::3] if len(shapes) > 6 else shapes
    interval = np.ptp(some.readings.time) * len(np.unique(some.readings.vehicle)) / len(some.weight)
    if not interval or not some.weight.any():
        return 0.0
    total, without = np.logaddexp.reduce, some.support(0.0, shapes)
    tried = {lag: some.support(lag, fewer) for lag in (interval * CANDIDATES).tolist()}
    for factor, needed in ((1.65, 0.0), (1.28, LOG_ODDS_NEEDED)):
        best = max(tried, key=lambda lag: total(tried[lag]))
        if total(tried[best]) < total(without) + needed:
            return 0.0
        tried |= {lag: some.support(lag, fewer) for lag in (best / factor, best * factor)}
    # A front, or a field that runs along the lanes, suits a lag as well if played backwards.
    best = max(tried, key=lambda lag: total(tried[lag]))
    if total(tried[best]) < total(some.backwards().support(best, fewer)) + LOG_ODDS_NEEDED / 2:
        return 0.0
    return _refine(whole.liveliest(LONG_WINDOW), fewer[np.argmax(tried[best])], best)


def _refine(stretch: Stretch, shape: ScaledKernel, lag: float, step: float = 0.3) -> float:
    """The top of a parabola through three lags, in their logarithm; at most two steps away."""
    low, middle, high = (stretch.support(lag * math.exp(k * step), [shape])[0] for k in (-1, 0, 1))
    bend = max(2 * (2 * middle - low - high), abs(high - low) / 2, 1e-9)
    return lag * math.exp(step * (high - low) / bend)
