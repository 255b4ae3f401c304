"""`find` and `map`, which plan a route against the clock and take its first step."""

from functools import cache
from typing import NamedTuple

import numpy as np

from beluga_mab.bandit import hidden_peaks
from beluga_mab.bandit.answer import square_root
from beluga_mab.bandit.belief import Ints
from beluga_mab.bandit.learning import LearntField
from beluga_mab.bandit.readings import Flags
from beluga_mab.bandit.touring import Costs, Gains, plan_route
from beluga_mab.common.kernels import Floats, distances

MAX_CANDIDATES = 256
DRAWS = 384
CONTENDERS = 96
T = {"share": 0.5, "thrift": 1.0, "hid": 1.0, "mthrift": 1.0, "pw": 1.0, "sd": 1.0}
T |= {"mshare": 1.0, "infl": 1.0, "least": 0.0}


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
    apart = distances(places, places)
    mean, covariance = field.posterior.moments(places[:-1], apart[:-1, :-1])
    mean += field.prior_at(arms)
    pending = np.searchsorted(arms, trip.pending)
    # The others will see to the places that are nearer to them.
    care = np.where(apart[pending, :-1].min(axis=0, initial=np.inf) < apart[-1, :-1], 0.3, 1.0)
    noise = np.full(len(arms), field.posterior.noise)
    if finding:
        gains = _finding(field, arms, mean, covariance, apart, care * trip.in_play[arms])
    else:
        gains = Gains(covariance, np.sqrt(care)[:, None] * covariance, noise, noise[:0], apart[:0])
    noise[field.spent[arms] > 0] *= 1e6
    noise[~trip.open_arms[arms]] = np.inf
    gains = gains._replace(noise=noise, reveals=np.ascontiguousarray(gains.reveals))
    hop = max(layout.spacing, layout.extent / 12) / trip.speed
    dwell = trip.dwell or hop / 10
    share = T["share"] if finding else T["mshare"]
    allowance = min(max(share * trip.seconds, T["least"]), trip.seconds)
    costs = Costs(
        apart / trip.speed,
        dwell,
        allowance,
        hop * trip.continuous,
        T["thrift" if finding else "mthrift"],
    )
    return int(arms[plan_route(gains, costs, pending=pending)[0]])


def _candidates(field: LearntField, trip: Trip, *, finding: bool) -> Ints:
    """Every arm, or else a spread of them and those around the vehicle and the best so far."""
    layout = field.layout
    if len(layout) <= MAX_CANDIDATES:
        return np.arange(len(layout))
    open_arms = np.flatnonzero(trip.open_arms)
    arms = [layout.spread, trip.pending, open_arms[_least(layout.away(trip.place)[open_arms], 1)]]
    arms.append(open_arms[:: len(open_arms) // 16 + 1])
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


def _finding(
    field: LearntField, arms: Ints, mean: Floats, covariance: Floats, apart: Floats, care: Floats
) -> Gains:
    """Interest lies in the differences between the arms that might be the best."""
    mean = np.where(care > 0, mean, -np.inf)
    variance = covariance.diagonal().clip(1e-300)
    lead = int(mean.argmax())
    gap_sd = np.sqrt((variance + variance[lead] - 2 * covariance[lead]).clip(1e-300))
    live = np.flatnonzero(mean[lead] - mean <= 4 * gap_sd)
    noise = square_root(covariance[np.ix_(live, live)]) @ _normals()[: len(live)]
    draws = mean[live, None] + T["infl"] * np.hstack([noise, -noise])
    chance = np.bincount(draws.argmax(axis=0), minlength=len(live)) / draws.shape[1]
    chance += 0.5 * np.exp(-(((mean[lead] - mean[live]) / gap_sd[live]) ** 2) / 2) / DRAWS
    top = _least(-chance, CONTENDERS)
    live, chance = live[top], chance[top] / chance[top].sum()
    centre = chance @ covariance[live]
    spread = variance[live] - 2 * centre[live] + chance @ centre[live]
    typical = max(chance @ spread, 1e-300)
    weight = (
        care[live]
        * chance ** T["pw"]
        / (spread.clip(1e-3 * typical) ** T["sd"] * typical ** (1 - T["sd"])) ** 0.5
    )
    interest = np.sqrt(weight)[:, None] * (covariance[live] - centre)

    odds, height = field.hidden_peaks(arms, (mean[lead] - mean).clip(0, 1e3))
    worth = T["hid"] * 0.3 * care * odds / (1 + odds.sum())
    peaks = _least(-worth, int((worth > 1e-3 * worth.max()).sum()))
    trace = np.exp(-np.minimum((apart[peaks, :-1] / hidden_peaks.width(field.layout)) ** 2, 50))
    signal = height[peaks, None] ** 2 * trace / (field.posterior.noise + variance / 4 + 1e-4)
    return Gains(covariance, interest, variance, worth[peaks], signal / (signal + 9))


@cache
def _normals() -> Floats:
    return np.random.default_rng(0).standard_normal((2 * MAX_CANDIDATES, DRAWS // 2))
