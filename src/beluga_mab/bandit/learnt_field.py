"""The belief of the policies that learn: field, noise and probe, fitted to all readings at once.

It depends only on the readings, and not on when it was asked for.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from beluga_mab.bandit.answer import Gaussian
from beluga_mab.bandit.assumptions import Assumptions
from beluga_mab.bandit.belief import Ints
from beluga_mab.bandit.changes import likeliest_change
from beluga_mab.bandit.evidence import Guesses
from beluga_mab.bandit.glitches import screen
from beluga_mab.bandit.hidden_peaks import HiddenPeaks
from beluga_mab.bandit.lag import Stretch, learn_lag
from beluga_mab.bandit.observations import VALUE, Observations, ProbePath, direct
from beluga_mab.bandit.posterior import Posterior, clarity
from beluga_mab.bandit.readings import ProbeReadings, spans_by_arm
from beluga_mab.bandit.rounding import most_worth, resolution
from beluga_mab.common.kernels import Floats

NOISE_FLOOR = 1e-4
"""The least noise assumed, as a share of the readings' range."""

MAX_LAGGED_READINGS = 5000
FEWEST_FOR_FAULTS = 10
CHANGE_SUPPORT = 25.0
"""The support that a change needs is twice its log odds."""

MOST_HIDING_PLACES = 900


class Faults(NamedTuple):
    """The probe's lag in seconds, and how many readings came before the field last changed."""

    lag: float = 0.0
    forgotten: int = 0


class LearntField:
    """The belief after some readings, given the faults."""

    def __init__(self, readings: ProbeReadings, assumptions: Assumptions, faults: Faults) -> None:
        self.assumptions, self.faults = assumptions, faults
        self.layout, settings = assumptions.layout, assumptions.settings
        oldest = max(faults.forgotten, len(readings.arm) - MAX_LAGGED_READINGS if faults.lag else 0)
        drifted = assumptions.sign * (settings.probe_drift or 0.0) * readings.elapsed[oldest:]
        self.readings = readings = readings.take(slice(oldest, None))
        self.screening = screen(readings, self.layout)
        values = readings.value - assumptions.prior_mean[readings.arm] - drifted
        sound = ~self.screening.wild
        kept = values[sound] if sound.any() else np.zeros(1)
        self._centre = float(np.median(kept))
        # Readings that fit the prior mean do not show that the field has little to hide.
        sizes = float(np.ptp(kept)), float(np.ptp(assumptions.prior_mean)), settings.prior_sd or 0.0
        self.unit = max(sizes) or 100 * abs(self._centre) or 1.0
        """All but `marginals` and `mixture` count in this, which is about the field's range."""
        self._span = float(readings.elapsed.max(initial=0.0))
        moment = readings.elapsed / (self._span or 1.0) * (settings.probe_drift is None)
        scaled = np.where(sound, values - self._centre, 0.0) / self.unit
        self._columns = np.column_stack([scaled, np.ones(len(values)), moment])
        step, dwell = resolution(readings.value[sound]), assumptions.dwell
        dwells = readings.duration / dwell if dwell else np.zeros(len(values))
        self._weight: Floats = np.where(sound, np.where(dwells > 0, dwells, 1.0), 0.0)
        self._step = step
        noise_sd, prior_sd = settings.noise_sd, settings.prior_sd
        self._guesses = Guesses(
            noise_sd and noise_sd / self.unit,
            prior_sd and prior_sd / self.unit,
            max(NOISE_FLOOR, step / self.unit / math.sqrt(12)),
            assumptions.dome,
        )

    @cached_property
    def revisited(self) -> Ints:
        """The arms whose readings can tell a drift from the field."""
        used = (self._weight > 0) & self.readings.timed
        if not (used.any() and self._span):
            return np.zeros(0, np.int64)
        spans = spans_by_arm(self.readings.arm[used], self.readings.elapsed[used])
        return np.flatnonzero(spans > self._span / 4)

    @cached_property
    def posterior(self) -> Posterior:
        """Of the field less its prior mean."""
        return self._fit(self.readings)

    def _fit(self, readings: ProbeReadings) -> Posterior:
        layout, columns, weight = self.layout, self._columns, self._weight
        if not weight.any():  # the prior, as if its mean had been read somewhere far away
            far = layout.places[:1] + 1e3 * layout.longest_side
            seen = Observations(far, np.ones(1), np.array([[0.0, 1.0, 0.0]]), np.zeros((3, 3)), 1)
        elif self.faults.lag:
            seen = ProbePath(readings, layout).observations(self.faults.lag, columns, weight)
        else:
            worth = most_worth(readings.take(weight > 0), self._step)
            seen = direct(readings, layout, columns, weight, worth)
        shapes = self.assumptions.shapes()
        return Posterior(seen, shapes, self._guesses, revisited=len(self.revisited) > 0)

    @property
    def noise_sd(self) -> float:
        """Of one reading."""
        return self.unit * math.sqrt(self.posterior.noise)

    @property
    def drift(self) -> float:
        """Units a second, where the readings leave little doubt of a drift that matters; else 0."""
        size = self.posterior.drift
        sure = self.posterior.drift_probability > 0.95 and abs(size) > 0.02
        return self.unit * size / self._span if sure else 0.0

    @cached_property
    def marginals(self) -> tuple[Floats, Floats]:
        """Each arm's mean and variance."""
        mean, variance = self.posterior.marginals(self.layout.places)
        return self._restore(mean, slice(None)), self.unit**2 * variance

    def stated_sd(self) -> Floats:
        """Each arm's SD, widened far from all readings: smooth kernels extrapolate too boldly."""
        if not self._weight.any():
            return np.sqrt(self.marginals[1])
        gaps, _ = scipy.spatial.KDTree(self.posterior.seen.sites).query(self.layout.places)
        far = np.minimum(gaps / self.layout.extent, 0.5)
        bend = 2 * self.unit * far**2 * clarity(self.posterior.noise)
        return np.asarray(np.sqrt(self.marginals[1] + bend**2))

    def mixture(self, arms: Ints) -> Iterator[Gaussian]:
        """The joint distribution of some arms."""
        for weight, mean, covariance in self.posterior.mixture(self.layout.places[arms]):
            yield Gaussian(weight, self._restore(mean, arms), self.unit**2 * covariance)

    def credence(self, best: int, rivals: Ints) -> float:
        """The probability that no hidden peak or misjudged reading overturns the answer."""
        mean, some = self.marginals[0], rivals[:: len(rivals) // MOST_HIDING_PLACES + 1]
        odds = self.hidden_peaks(some, (mean[best] - mean[some]).clip(0) / self.unit).odds
        doubt = len(rivals) / len(self.layout) * float(odds.sum())
        # While much is unseen, the field may differ from the belief in other ways too.
        return self.screening.credence * math.exp(-doubt * (1 + doubt / 2))

    def expect(self, pending: Ints) -> Floats:
        """Each arm's variance once the readings under way are in, by the mixture's moments."""
        variance = self.marginals[1].copy()
        rows = self.unit**2 * self.posterior.rows(self.layout.places[pending], self.layout.places)
        for k, arm in enumerate(pending):
            gain = rows[k] / (max(rows[k, arm], 0.0) + self.noise_sd**2)
            variance -= gain * rows[k]
            rows = rows - np.outer(rows[:, arm], gain)
        return variance.clip(1e-6 * self.marginals[1])

    def noise_at(self, arms: Ints, variance: Floats) -> Floats:
        """The noise to expect of another reading at each arm, from how little the last ones taught.

        Rounding, or a vehicle that hovers beside the arm, can keep its variance from falling. A lag
        only delays that, so the readings within one lag count as one.
        """
        readings, layout, noise = self.readings, self.layout, self.posterior.noise
        close = readings.at_arm(layout, layout.spacing / 4) & ~self.screening.wild
        each = 1 / (1 + self.faults.lag / (self.assumptions.dwell or 1.0))
        visits = each * np.bincount(readings.arm[close], minlength=len(layout))[arms]
        return np.asarray(noise + (visits - 1).clip(0) * (variance * visits / 2 - noise).clip(0))

    def prior_at(self, arms: Ints) -> Floats:
        """What the prior mean adds to `posterior`, but for a constant."""
        prior = self.assumptions.prior_mean
        return np.asarray((prior[arms] - prior[0]) / self.unit)

    def hidden_peaks(self, arms: Ints, behind: Floats) -> HiddenPeaks:
        """At arms that cover the layout, and whose means are so far `behind` the answer's."""
        places, prior_sd = self.layout.places[arms], self._guesses.prior_sd
        return HiddenPeaks(self.posterior, self.layout, places, behind, prior_sd)

    def _restore(self, mean: Floats, arms: Ints | slice) -> Floats:
        return self._centre + self.unit * mean + self.assumptions.prior_mean[arms]

    def learn_lag(self) -> float:
        """The lag that the readings show, or that the user has stated."""
        if (stated := self.assumptions.settings.probe_lag) is not None:
            return stated
        timed = self.readings.timed
        if timed.sum() < FEWEST_FOR_FAULTS:
            return 0.0
        data = self.readings.take(timed), self.layout, self._columns[timed], self._weight[timed]
        return learn_lag(Stretch(*data, self._guesses), self.assumptions.shapes(as_stated=False))

    def change_point(self) -> int:
        """How many of these readings came before a change of the field, or 0."""
        used = np.flatnonzero(self._weight > 0)[-MAX_LAGGED_READINGS:]
        readings, values = self.readings.take(used), self._columns[used, VALUE]
        if len(used) < FEWEST_FOR_FAULTS:
            return 0
        moment = readings.elapsed / (self._span or 1.0)
        cut, support = likeliest_change(readings.arm, moment, values, self._guesses.least_noise)
        if not self.faults.lag and readings.at_arm(self.layout).all():
            return int(used[cut]) if support > CHANGE_SUPPORT else 0
        # A lag, or a reading beside its arm, can also make a step. The field's model must decide.
        if support < 0:
            return 0
        later = np.arange(len(self._weight)) >= used[cut]
        vehicle, place = self.readings.vehicle, self.readings.place.copy()
        steady = self.readings._replace(vehicle=2 * vehicle + later)
        place[later, 1] += 1e3 * self.layout.longest_side  # so far that the fields are unrelated
        changed, same = (self._fit(r).log_evidence for r in (steady._replace(place=place), steady))
        return int(used[cut]) if changed - same > CHANGE_SUPPORT / 2 else 0
