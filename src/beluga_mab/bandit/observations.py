"""Readings as linear observations of the field at a limited number of sites.

A probe with a lag of τ obeys τ·ds/dt = f(place) - s, so each reading is a weighted mean of the
field along the path before it. Without lag it is the field at one place.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, solve_triangular

from beluga_mab.bandit.belief import Ints
from beluga_mab.bandit.compiled import compiled
from beluga_mab.bandit.layout import ArmLayout
from beluga_mab.bandit.readings import ProbeReadings
from beluga_mab.common.kernels import Floats

MAX_SITES, MAX_PATH_SITES = 512, 288
KEPT_APART = 64
"""So many of the best places stay sites of their own when the others are merged."""

PATH_STEP = 0.03
"""Places on the path that are closer than this share of the layout's extent make one site."""

VALUE, LEVEL, TIME = range(3)


class Observations(NamedTuple):
    """`columns[:, VALUE]` is `operator` times the field at the sites, plus noise of one reading."""

    sites: Floats
    operator: Floats  # (rows, sites), or its diagonal
    columns: Floats  # (rows, 3): the values, and what a unit of level or of drift adds to them
    scatter: Floats  # (3, 3): products of what is left of those columns, which no field explains
    readings: int

    def apply(self, at_sites: Floats) -> Floats:
        """What the rows see of each column of values at the sites."""
        if self.operator.ndim == 1:
            return self.operator[:, None] * at_sites
        return self.operator @ at_sites

    def thinned(self, rows: int) -> "Observations":
        """Fewer rows, evenly chosen, with all of the scatter."""
        have = len(self.columns)
        kept = np.linspace(0, have - 1, rows).astype(int)
        sites = self.sites[kept] if self.operator.ndim == 1 else self.sites
        count = self.readings - have + rows
        return Observations(sites, self.operator[kept], self.columns[kept], self.scatter, count)


def direct(
    readings: ProbeReadings,
    layout: ArmLayout,
    columns: Floats,
    weight: Floats,
    most_worth: Floats | float = np.inf,
) -> Observations:
    """For a probe without lag. A reading's weight is its precision, and 0 leaves it out.

    `most_worth` limits the precision of the site of each reading that is left in.
    """
    used = weight > 0
    places, columns, weight = readings.place[used], columns[used], weight[used]
    if readings.at_arm(layout)[used].all():
        arms, site = np.unique(readings.arm[used], return_inverse=True)
        if len(arms) > MAX_SITES:
            best = np.argsort(-np.bincount(site, columns[:, VALUE]) / np.bincount(site))
            merged = np.empty(len(arms), np.int64)
            merged[best] = _sites(layout.places[arms[best]], layout.spacing, MAX_SITES, KEPT_APART)
            site = merged[site]
    else:
        site = _sites(places, PATH_STEP * layout.extent, MAX_PATH_SITES)
    share = np.minimum(most_worth / np.bincount(site, weight)[site], 1.0)
    root, means = np.sqrt(np.bincount(site, share * weight)), _means(site, columns, weight)
    left, sites = columns - means[site], _means(site, places, weight)
    return Observations(sites, root, root[:, None] * means, (left.T * weight) @ left, len(site))


class ProbePath:
    """Where each vehicle's probe has been: straight lines between its readings."""

    def __init__(self, readings: ProbeReadings, layout: ArmLayout) -> None:
        count, timed = len(readings.value), readings.timed
        self._order = order = np.lexsort((readings.vehicle, timed))
        _, _, vehicle, time, duration, place = readings.take(order)
        before = np.maximum(np.arange(count) - 1, 0)
        first = (vehicle != vehicle[before]) | ~timed[order][before] | (np.arange(count) == 0)
        travel = np.where(first, 0.0, np.maximum(time - duration - time[before], 0.0))
        leg = place - place[before]
        step = max(2 * PATH_STEP * layout.extent, min(layout.spacing, 0.1 * layout.extent))
        pieces = (travel > 0) * np.maximum(np.linalg.norm(leg, axis=1) / step + 1.5, 1).astype(int)
        self._ends = np.cumsum(pieces)
        reading = np.repeat(np.arange(count), pieces)
        # The trapezium rule, so that the pieces at a leg's ends fall on its readings' own sites.
        spans = np.maximum(pieces[reading] - 1, 1)
        along = (np.arange(len(reading)) - (self._ends - pieces)[reading]) / spans
        halved = ((along == 0) | (along == 1)) & (pieces[reading] > 1)
        self._seconds = travel[reading] / spans * np.where(halved, 0.5, 1.0)
        places = np.concatenate([place, place[before][reading] + along[:, None] * leg[reading]])
        site = _sites(places, min(PATH_STEP * layout.extent, step), MAX_PATH_SITES)
        pull = np.where(np.arange(len(places)) < count, 1.0, 1e-6)
        self.sites = _means(site, places, pull)
        self._site, self._passed = site[:count], site[count:]
        # What a probe shows at first is unknown, like the field at a place far from any other.
        starts = np.flatnonzero(first & timed[order])
        self._start = np.where(timed[order], -1, self._site)
        self._start[starts] = len(self.sites) + np.arange(len(starts))
        far = (
            layout.places[0] + 1e3 * layout.longest_side * np.arange(1.0, len(starts) + 1)[:, None]
        )
        self.sites, self._duration = np.concatenate([self.sites, far]), duration

    def weights(self, lag: float) -> Floats:
        """The share of each site in each reading, as (readings, sites)."""
        weights, state = np.zeros((len(self._order), len(self.sites))), np.zeros(len(self.sites))
        legs, stops = (self._ends, self._passed, self._seconds), (self._site, self._duration)
        _follow(lag, self._order, self._start, *legs, *stops, state, weights)
        return weights

    def observations(self, lag: float, columns: Floats, weight: Floats) -> Observations:
        """As `direct`, for a probe with a lag."""
        used = weight > 0
        root = np.sqrt(weight[used])[:, None]
        operator, columns, count = root * self.weights(lag)[used], root * columns[used], len(root)
        if count <= len(self.sites):
            return Observations(self.sites, operator, columns, np.zeros((3, 3)), count)
        factor, pivots, rank, _ = lapack.dpstrf(operator.T @ operator, tol=1e-9)
        factor, pivots = np.triu(factor[:rank]), pivots - 1
        rows = solve_triangular(factor[:, :rank], operator[:, pivots[:rank]].T @ columns, trans="T")
        scatter = columns.T @ columns - rows.T @ rows
        return Observations(self.sites, factor[:, np.argsort(pivots)], rows, scatter, count)


def _means(site: Ints, table: Floats, weight: Floats) -> Floats:
    sums = [np.bincount(site, weight * column) for column in table.T]
    return np.asarray(np.transpose(sums / np.bincount(site, weight)))


def _sites(places: Floats, radius: float, most: int, apart: int = 0) -> Ints:
    """A site for each place, with the radius raised until there are no more than `most`."""
    site, leaders = np.zeros(len(places), np.int64), np.zeros((most, 3))
    while not _gather(np.ascontiguousarray(places), radius, apart, leaders, site):
        radius *= 1.2
    return site


@compiled
def _gather(places: Floats, radius: float, apart: int, leaders: Floats, site: Ints) -> bool:
    """Hartigan's leader algorithm. The first `apart` places take in no others."""
    count = 0
    for i in range(len(places)):
        nearest, least = -1, radius * radius
        for k in range(apart, count):
            gap = 0.0
            for axis in range(3):
                gap += (places[i, axis] - leaders[k, axis]) ** 2
            if gap < least:
                nearest, least = k, gap
        if nearest < 0:
            if count == len(leaders):
                return False
            for axis in range(3):
                leaders[count, axis] = places[i, axis]
            nearest, count = count, count + 1
        site[i] = nearest
    return True


@compiled
def _follow(
    lag: float,
    order: Ints,
    start: Ints,
    ends: Ints,
    passed: Ints,
    seconds: Floats,
    site: Ints,
    duration: Floats,
    state: Floats,
    weights: Floats,
) -> None:
    for k in range(len(order)):
        if start[k] >= 0:
            for i in range(len(state)):
                state[i] = i == start[k]
        for piece in range(ends[k - 1] if k else 0, ends[k]):
            _relax(state, passed[piece], math.exp(-seconds[piece] / lag), state)
        kept = math.exp(-duration[k] / lag)
        mean_kept = (1 - kept) * lag / duration[k] if duration[k] > 1e-6 * lag else 1.0
        _relax(state, site[k], mean_kept, weights[order[k]])
        _relax(state, site[k], kept, state)


@compiled
def _relax(state: Floats, site: int, kept: float, out: Floats) -> None:
    for i in range(len(state)):
        out[i] = kept * state[i] if state[i] > 1e-12 else 0.0
    out[site] += 1 - kept
