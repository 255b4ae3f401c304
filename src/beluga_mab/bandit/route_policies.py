"""`find` and `map`, which plan a route against the clock and take its first step.

docs/planners.md gives the method, and says on which fields the constants were chosen.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy

from beluga_mab.bandit.answer import square_root
from beluga_mab.bandit.belief import Ints
from beluga_mab.bandit.hidden_peaks import peak_width
from beluga_mab.bandit.learnt_field import LearntField
from beluga_mab.bandit.readings import Flags
from beluga_mab.bandit.touring import Costs, Gains, plan_route
from beluga_mab.common.kernels import Floats

MAX_CANDIDATES = 256
DRAWS, CONTENDERS = 384, 96

FIND_PEAK_WORTH, BLANK_PEAK_WORTH, MAP_PEAK_WORTH = 1.3, 13.0, 1.3 / 225
"""The worth of revealing a hidden peak: as shortfall for find, and as mean variance for map."""

FIND_LEAST_RATE, MAP_LEAST_RATE = 0.35, 0.2
"""See `Costs.least_rate`. Without it, find would take poor readings first and good ones later."""

SURROUNDINGS = 0.12
"""The share of the extent within which other arms count as lying around an arm."""

CHANCE_POWER, SPREAD_POWER = 0.7, 0.2
"""A contender counts by this power of its chance, and over this power of its lead's variance."""

CLOSING_CROSSINGS = 4.0
"""With less time left than it takes to cross so often, arms that are far behind are given up."""

OTHERS_SHARE = 0.3
"""Factor on the worth of places that are nearer to another vehicle's goal."""

SURE = 0.9
"""So sure, find reads its answer again after each quarter of the time, to notice a change."""


class Trip(NamedTuple):
    """Where a vehicle stands, and what it can still do."""

    place: Floats
    seconds: float  # left
    speed: float
    dwell: float
    continuous: bool
    open_arms: Flags  # to which it may go now
    in_play: Flags
    pending: Ints  # where the other vehicles are bound


def find_stop(field: LearntField, trip: Trip) -> int:
    """The first arm of the route that does most to tell the best arm from the others."""
    layout, stops = field.layout, _Stops(field, trip, _around_the_best)
    around = np.exp(-((stops.apart / (SURROUNDINGS * layout.extent)) ** 2).clip(0, 50)).sum(axis=1)
    inland = (around / around.max()) ** field.assumptions.outlook.rim_power
    care = stops.care * (trip.in_play[stops.arms] * inland)
    reach = min(trip.seconds * trip.speed / layout.extent / CLOSING_CROSSINGS, 1.0) ** 0.5
    live, chance = _contenders(stops.mean / reach, stops.covariance)
    lead = int(stops.arms[live[0]])
    if chance[0] * (1 - stops.odds.sum()) > SURE and _is_due(field, trip, lead):
        return lead
    interest = _contrasts(stops.covariance, live, chance, care)
    return stops.first(interest, _urgency(field, trip, stops.mean) * care, FIND_LEAST_RATE)


def map_stop(field: LearntField, trip: Trip) -> int:
    """The first arm of the route that removes the most variance from all arms."""
    stops = _Stops(field, trip, lambda *_: [])
    interest = np.sqrt(stops.care / len(stops.arms))[:, None] * stops.covariance
    return stops.first(interest, MAP_PEAK_WORTH * stops.care, MAP_LEAST_RATE)


class _Stops:
    """The arms that a route may take in, and the belief about them.

    That is every arm, or else a spread of them, those by the vehicles and some `favourites`.
    """

    def __init__(
        self, field: LearntField, trip: Trip, favourites: Callable[[LearntField, Trip], list[Ints]]
    ) -> None:
        layout, arms = field.layout, np.arange(len(field.layout))
        if len(arms) > MAX_CANDIDATES:
            free = arms[trip.open_arms]
            nearest, few = free[_least(layout.away(trip.place)[free], 1)], len(free) // 16 + 1
            some = [layout.spread, trip.pending, nearest, free[::few], *favourites(field, trip)]
            arms = np.unique(np.concatenate(some))
        self._field, self._trip, self.arms = field, trip, arms
        places = np.concatenate([layout.places[arms], trip.place[None]])
        self._travel = scipy.spatial.distance.cdist(places, places)
        self._pending, self.apart = np.searchsorted(arms, trip.pending), self._travel[:-1, :-1]
        theirs = self.apart[self._pending].min(axis=0, initial=np.inf) < self._travel[-1, :-1]
        self.care = np.where(theirs, OTHERS_SHARE, 1.0)
        mean, self.covariance = field.posterior.moments(places[:-1])
        self.mean = np.where(trip.in_play[arms], mean + field.prior_at(arms), -np.inf)
        self._hidden = field.hidden_peaks(arms, (self.mean.max() - self.mean).clip(0, 1e3))
        self.odds = self._hidden.odds / (1 + self._hidden.odds.sum())

    def first(self, interest: Floats, peak_worth: Floats, least_rate: float) -> int:
        """The first arm of the best route that is found. `Gains` and `Costs` explain the terms."""
        field, trip, covariance = self._field, self._trip, self.covariance
        worth, noise = peak_worth * self.odds, field.noise_at(self.arms, covariance.diagonal())
        noise[~trip.open_arms[self.arms]] = np.inf
        peaks = _least(-worth, int((worth > 1e-3 * worth.max()).sum()))
        surprises = self._hidden.surprises(peaks, self.apart)
        gains = Gains(covariance, interest, noise, worth[peaks], surprises)
        hop = max(field.layout.spacing, field.layout.extent / 12) / trip.speed
        costs = Costs(
            travel=self._travel / trip.speed,
            dwell=trip.dwell or hop / 10,
            allowance=trip.seconds,
            reading_on_the_way=hop * trip.continuous,
            least_rate=least_rate,
        )
        return int(self.arms[plan_route(gains, costs, pending=self._pending)[0]])


def _around_the_best(field: LearntField, trip: Trip) -> list[Ints]:
    layout, readings = field.layout, field.readings
    known = np.union1d(layout.spread, readings.arm[_least(-readings.value, 32)])
    mean = field.posterior.marginals(layout.places[known])[0] + field.prior_at(known)
    best = layout.places[known[_least(np.where(trip.in_play[known], -mean, np.inf), 4)]]
    return list(map(_least, map(layout.away, best), (37, 9, 9, 9)))


def _least(values: Floats, count: int) -> Ints:
    return np.argsort(values, kind="stable")[:count]


def _contenders(mean: Floats, covariance: Floats) -> tuple[Ints, Floats]:
    """The arms that might be the best, likeliest first, and their chances in posterior draws."""
    variance, lead = covariance.diagonal(), int(mean.argmax())
    gap_sd = np.sqrt((variance + variance[lead] - 2 * covariance[lead]).clip(1e-30))
    behind = (mean[lead] - mean) / gap_sd
    live = _least(behind, min(int((behind <= 4).sum()), MAX_CANDIDATES))
    errors = _normals()[:, : len(live)] @ square_root(covariance[live][:, live]).T
    winners = np.append((mean[live] + errors).argmax(axis=1), (mean[live] - errors).argmax(axis=1))
    wins = np.bincount(winners, minlength=len(live)) + np.exp(-(behind[live] ** 2) / 2) / 2
    top = _least(-wins, CONTENDERS)
    return live[top], wins[top] / wins[top].sum()


def _contrasts(covariance: Floats, live: Ints, chance: Floats, care: Floats) -> Floats:
    """Each contender's lead over their mean, weighted so that variance removed is shortfall saved.

    The expected maximum grows with the SD of such a lead, and so with its variance over that SD.
    """
    centre = chance @ covariance[live]
    spread = covariance.diagonal()[live] - 2 * centre[live] + chance @ centre[live]
    usual = max(float(chance @ spread), 1e-30)
    sd = spread.clip(1e-3 * usual) ** SPREAD_POWER * usual ** (0.5 - SPREAD_POWER)
    weight = care[live] * chance**CHANCE_POWER / sd / (chance**CHANCE_POWER).sum()
    return np.asarray(np.sqrt(weight)[:, None] * (covariance[live] - centre))


def _urgency(field: LearntField, trip: Trip, mean: Floats) -> float:
    """The worth of a hidden peak. It is high while there is time to look, and nothing has shown."""
    pitch, noise = 3 * peak_width(field.layout), field.posterior.noise
    looks = np.prod(np.ptp(field.layout.places, axis=0).clip(0, field.layout.extent) / pitch + 1)
    sweep = looks * (pitch / trip.speed) / (len(trip.pending) + 1)
    blank = noise / (noise + 10 * mean[np.isfinite(mean)].var())
    return float(min(trip.seconds / sweep, 3.0) * (FIND_PEAK_WORTH + BLANK_PEAK_WORTH * blank**2))


def _is_due(field: LearntField, trip: Trip, arm: int) -> bool:
    """Whether an arm can be read now, and has not been for a quarter of the search."""
    elapsed = field.readings.elapsed
    last = elapsed[field.readings.arm == arm].max(initial=0.0)
    return bool(trip.open_arms[arm] and last < 0.75 * elapsed.max(initial=0.0))


@cache
def _normals() -> Floats:
    return np.random.default_rng(0).standard_normal((DRAWS // 2, MAX_CANDIDATES))
