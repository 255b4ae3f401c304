"""`find` and `map`, which plan a route against the clock and take its first step.

docs/planners.md gives the method, and says on which fields the constants were chosen.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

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

EDGE_POWER = 2.5
"""A long length scale puts the maximum on the rim more often than sources are found there.

A field that is stated to be faint is taken to be Gaussian, as the thesis's is, rim and all.
"""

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


def next_stop(field: LearntField, trip: Trip, *, finding: bool) -> int:
    """The first arm of the best route that is found."""
    layout = field.layout
    arms = _candidates(field, trip, finding=finding)
    places = np.concatenate([layout.places[arms], trip.place[None]])
    travel, pending = cdist(places, places), np.searchsorted(arms, trip.pending)
    apart, away = travel[:-1, :-1], travel[-1, :-1]
    mean, covariance = field.posterior.moments(places[:-1])
    mean = np.where(trip.in_play[arms], mean + field.prior_at(arms), -np.inf)
    care = np.where(apart[pending].min(axis=0, initial=np.inf) < away, OTHERS_SHARE, 1.0)
    hidden = field.hidden_peaks(arms, (mean.max() - mean).clip(0, 1e3))
    odds = hidden.odds / (1 + hidden.odds.sum())
    if finding:
        inside = np.exp(-((apart / (0.12 * layout.extent)) ** 2).clip(0, 50)).sum(axis=1)
        faint = field.assumptions.settings.faint
        care *= trip.in_play[arms] * (inside / inside.max()) ** (0 if faint else EDGE_POWER)
        crossings = trip.seconds * trip.speed / layout.extent
        reach = min(crossings / CLOSING_CROSSINGS, 1.0) ** 0.5
        live, chance = _contenders(mean / reach, covariance)
        if chance[0] * (1 - odds.sum()) > SURE and _is_due(field, trip, lead := int(arms[live[0]])):
            return lead
        interest = _contrasts(covariance, live, chance, care)
        worth = _urgency(field, trip, mean) * care * odds
    else:
        interest = np.sqrt(care / len(arms))[:, None] * covariance
        worth = MAP_PEAK_WORTH * care * odds
    peaks = _least(-worth, int((worth > 1e-3 * worth.max()).sum()))
    noise = np.where(trip.open_arms[arms], field.noise_at(arms, covariance.diagonal()), np.inf)
    gains = Gains(covariance, interest, noise, worth[peaks], hidden.surprises(peaks, apart))
    hop = max(layout.spacing, layout.extent / 12) / trip.speed
    costs = Costs(
        travel=travel / trip.speed,
        dwell=trip.dwell or hop / 10,
        allowance=trip.seconds,
        reading_on_the_way=hop * trip.continuous,
        least_rate=FIND_LEAST_RATE if finding else MAP_LEAST_RATE,
    )
    return int(arms[plan_route(gains, costs, pending=pending)[0]])


def _candidates(field: LearntField, trip: Trip, *, finding: bool) -> Ints:
    """Every arm, or else a spread of them and those around the vehicle and the best so far."""
    layout = field.layout
    if len(layout) <= MAX_CANDIDATES:
        return np.arange(len(layout))
    open_arms = np.flatnonzero(trip.open_arms)
    nearest = open_arms[_least(layout.away(trip.place)[open_arms], 1)]
    arms = [layout.spread, trip.pending, nearest, open_arms[:: len(open_arms) // 16 + 1]]
    if finding:
        readings = field.readings
        known = np.union1d(layout.spread, readings.arm[_least(-readings.value, 32)])
        mean = field.posterior.marginals(layout.places[known])[0] + field.prior_at(known)
        best = known[_least(np.where(trip.in_play[known], -mean, np.inf), 4)]
        for arm, around in zip(best, (37, 9, 9, 9), strict=False):
            arms.append(_least(layout.away(layout.places[arm]), around))
    return np.unique(np.concatenate(arms))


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
    weight = care[live] * chance**0.7 / (spread.clip(1e-3 * usual) ** 0.2 * usual**0.3)
    return np.asarray(np.sqrt(weight / (chance**0.7).sum())[:, None] * (covariance[live] - centre))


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
