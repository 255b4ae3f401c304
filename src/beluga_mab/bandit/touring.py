"""Plan a route that gains the most within a time: greedy insertion, shortened by 2-opt.

A reading gains the weighted variance that it removes from the places of interest, and the share of
hidden peaks that it would reveal. Both diminish as the route's other readings are counted.
"""

import math
from typing import NamedTuple

import numpy as np

from beluga_mab.bandit.belief import Ints
from beluga_mab.bandit.compiled import compiled
from beluga_mab.common.kernels import Floats

MOST_STOPS = 160


class Gains(NamedTuple):
    """What readings at the candidate places would teach. Planning uses these arrays up."""

    covariance: Floats  # (places, places)
    interest: Floats  # (quantities, places): weighted covariances with what is to be learnt
    noise: Floats  # (places,): of one reading; infinite where none may be taken
    hidden: Floats  # (peaks,): the worth of finding each
    surprises: Floats  # (peaks, places): what each would add to a reading


class Costs(NamedTuple):
    """Seconds. The vehicle's own place is the last row and column of `travel`."""

    travel: Floats
    dwell: float
    allowance: float
    reading_on_the_way: float  # the most travel that counts as reading a place; 0 if none does
    least_rate: float  # the route ends when a stop would gain less than this share of its rate


def plan_route(gains: Gains, costs: Costs, *, pending: Ints) -> Ints:
    """Places in order, after counting the readings under way at the places `pending`."""
    route = np.zeros(MOST_STOPS + 1, np.int64)
    route[0] = len(gains.noise)
    stops = _plan(gains, costs, pending, route, np.zeros((5, len(gains.noise))))
    return route[1:stops]


@compiled
def _revealed(surprise: float, variance: float) -> float:
    """The chance that a reading shows up a peak: a half where the peak adds three of its SDs."""
    return surprise * surprise / (surprise * surprise + 9 * variance)


@compiled
def _read(gains: Gains, place: int, noise: float, row: Floats) -> None:
    """Count one reading, by a Kalman step."""
    covariance, interest = gains.covariance, gains.interest
    shrink = 1 / (max(covariance[place, place], 0.0) + noise)
    for i in range(len(row)):
        row[i] = covariance[place, i]
    for k in range(len(gains.hidden)):
        gains.hidden[k] *= 1 - _revealed(gains.surprises[k, place], 1 / shrink)
    for matrix in (interest, gains.surprises, covariance):
        for k in range(len(matrix)):
            factor = matrix[k, place] * shrink
            for i in range(len(row)):
                matrix[k, i] -= factor * row[i]


@compiled
def _shorten(route: Ints, stops: int, travel: Floats) -> float:
    """Reverse stretches while that saves time, and return the time of travel. Croes, 1958."""
    improved = True
    while improved:
        improved = False
        for i in range(1, stops - 1):
            for j in range(i + 1, stops):
                saving = travel[route[i - 1], route[i]] - travel[route[i - 1], route[j]]
                scale = travel[route[i - 1], route[i]]
                if j + 1 < stops:
                    saving += travel[route[j], route[j + 1]] - travel[route[i], route[j + 1]]
                    scale += travel[route[j], route[j + 1]]
                if saving > 1e-9 * scale:
                    for k in range((j - i + 1) // 2):
                        route[i + k], route[j - k] = route[j - k], route[i + k]
                    improved = True
    total = 0.0
    for i in range(1, stops):
        total += travel[route[i - 1], route[i]]
    return total


@compiled
def _detour(route: Ints, stops: int, travel: Floats, slot: int, place: int) -> float:
    """The time added by visiting a place after the stop `slot`."""
    added = travel[route[slot], place]
    if slot + 1 < stops:
        added += travel[route[slot + 1], place] - travel[route[slot], route[slot + 1]]
    return float(added)


@compiled
def _price(gains: Gains, costs: Costs, route: Ints, stops: int, work: Floats) -> None:
    """For each place, what it would add to the route: detour, cost, noise and gain."""
    detour, cost, noise, gain, spread = work[0], work[1], work[2], work[3], work[4]
    for i in range(len(gain)):
        detour[i], gain[i] = math.inf, 0.0
    for slot in range(stops):
        for i in range(len(gain)):
            detour[i] = min(detour[i], _detour(route, stops, costs.travel, slot, i))
    for i in range(len(gain)):
        cost[i], noise[i] = detour[i] + costs.dwell, gains.noise[i]
        if costs.reading_on_the_way:
            cost[i] = max(detour[i], costs.dwell)
            noise[i] *= costs.dwell / max(min(cost[i], costs.reading_on_the_way), costs.dwell)
        spread[i] = max(gains.covariance[i, i], 0.0) + noise[i]
    for k in range(len(gains.interest)):
        for i in range(len(gain)):
            gain[i] += gains.interest[k, i] ** 2
    for i in range(len(gain)):
        gain[i] /= spread[i]
    for k in range(len(gains.hidden)):
        for i in range(len(gain)):
            gain[i] += gains.hidden[k] * _revealed(gains.surprises[k, i], spread[i])


@compiled
def _plan(gains: Gains, costs: Costs, pending: Ints, route: Ints, work: Floats) -> int:
    detour, cost, noise, gain, spare = work[0], work[1], work[2], work[3], work[4]
    for place in pending:
        _read(gains, place, gains.noise[place], spare)
    stops, spent, standing, gained = 1, 0.0, 0.0, 0.0
    while stops < len(route):
        _price(gains, costs, route, stops, work)
        best, top = -1, -math.inf
        for i in range(len(gain)):
            fits = spent + cost[i] <= costs.allowance
            worth = gain[i] / cost[i] if fits else -cost[i]
            if noise[i] < math.inf and (fits or stops == 1) and worth - 1e-9 * abs(worth) > top:
                best, top = i, worth
        if best < 0 or gain[best] * spent < costs.least_rate * gained * cost[best]:
            break
        slot = 0
        while _detour(route, stops, costs.travel, slot, best) > detour[best]:
            slot += 1
        for k in range(stops, slot + 1, -1):
            route[k] = route[k - 1]
        route[slot + 1] = best
        stops, standing = stops + 1, standing + cost[best] - detour[best]
        gained += gain[best]
        _read(gains, best, noise[best], spare)
        spent = standing + _shorten(route, stops, costs.travel)
    return stops
