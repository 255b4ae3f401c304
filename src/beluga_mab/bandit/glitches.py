"""Wild readings.

A glitch and the first touch of a narrow peak look alike. What tells them apart is whether other
readings, at that arm or beside it, bear the reading out.
"""

from typing import NamedTuple

import numpy as np

from beluga_mab.bandit.belief import Ints
from beluga_mab.bandit.bursts import bursts
from beluga_mab.bandit.layout import ArmLayout
from beluga_mab.bandit.readings import Flags, ProbeReadings
from beluga_mab.bandit.rounding import resolution
from beluga_mab.common.kernels import Floats, distances
from beluga_mab.common.spikes import beyond_gap

FEWEST_READINGS = 5
NOISE_SDS = 5.0
GAP = 8.0
"""A far reading is this many times as far from the median as any that is not."""

WITNESSES, RECENT = 6, 200
"""How many readings bear witness, and from how many before and after they are taken."""

MOST_SUSPECTS = 2000

UNCONFIRMED, UNSUPPORTED = 0.5, 0.85
"""Factors on the answer's probability, for a high reading that is kept or is left out in doubt."""


class Screening(NamedTuple):
    """What was made of the readings."""

    wild: Flags
    recheck: list[int]  # arms at which one more reading would settle a doubt; the gravest first
    unsettled: list[int]  # arms whose last two readings are far apart, though neither is wild
    credence: float  # that the readings in doubt were judged rightly


def screen(readings: ProbeReadings, layout: ArmLayout) -> Screening:
    """Find the readings that stand far outside their neighbours in time and space."""
    values, count = readings.value, len(readings.value)
    wild, credence = np.zeros(count, bool), 1.0
    recheck: list[int] = []
    if count < FEWEST_READINGS:
        return Screening(wild, recheck, [], credence)
    order = np.argsort(readings.vehicle, kind="stable")
    series, firsts = values[order], np.unique(readings.arm, return_index=True)[1]
    bulk = max(_bulk(values), _bulk(values[firsts]))
    noise = np.sort(np.abs(np.diff(series)))[(count - 2) // 2] * (1.05 + 12 / count)
    margin = max(NOISE_SDS * noise, bulk / 2, 2.5 * resolution(values))
    turns = np.arange(count)[:, None] + np.array([-2, -1, 1, 2])
    turns = np.where((turns < 0) | (turns >= count), turns + 5 * np.sign(1 - turns), turns)
    around = np.sort(series[turns], axis=1)
    excess = np.maximum(series - around[:, -2], around[:, 1] - series)
    suspects, far = np.flatnonzero(excess > margin), beyond_gap(values, GAP, 2 * margin)
    verdicts: list[tuple[Ints | int, _Ruling]] = []
    for turn in suspects[np.argsort(-excess[suspects], kind="stable")[:MOST_SUSPECTS]]:
        index = int(order[turn])
        pool = np.union1d(firsts, np.arange(max(index - RECENT, 0), min(index + RECENT, count)))
        witnesses = _witnesses(readings, index, pool[pool != index], order[turns[turn]])
        verdicts.append((index, _judge(readings, layout, index, witnesses, margin, far[index])))
    for run, is_wild, in_doubt in bursts(readings, far, order):
        high, over = values[run].max() > np.median(values), run[-1] < count - 1
        doubt = (UNSUPPORTED if is_wild else UNCONFIRMED) if in_doubt and high and over else 1.0
        verdicts.append((run, _Ruling(is_wild, in_doubt and bool(over or is_wild), doubt)))
    for which, verdict in sorted(verdicts, key=lambda entry: entry[1].credence):
        wild[which] |= verdict.wild
        credence = min(credence, verdict.credence)
        if verdict.recheck:
            recheck.append(int(np.ravel(readings.arm[which])[0]))
    at_arms = ~wild & readings.timed & readings.at_arm(layout)
    return Screening(wild, recheck, _unsettled(readings.take(at_arms), margin), credence)


def _unsettled(readings: ProbeReadings, margin: float) -> list[int]:
    order = np.argsort(readings.arm, kind="stable")
    arm, leaps = readings.arm[order], np.abs(np.diff(readings.value[order])) > margin
    last_pair = (arm[1:] == arm[:-1]) & (np.diff(arm, append=-1)[1:] != 0)
    return list(arm[1:][last_pair & leaps].tolist())


def _bulk(values: Floats) -> float:
    """The range without its extremes."""
    ranked, cut = np.sort(values), min(1 + len(values) // 10, len(values) // 2)
    return float(ranked[-1 - cut] - ranked[cut])


class _Witnesses(NamedTuple):
    in_time: Ints
    twins: Ints  # at the same arm
    nearby: Ints  # one at each of the nearest other arms
    away: Floats  # of those


class _Ruling(NamedTuple):
    wild: bool = False
    recheck: bool = False
    credence: float = 1.0


def _witnesses(readings: ProbeReadings, index: int, pool: Ints, in_time: Ints) -> _Witnesses:
    away = distances(readings.place[[index]], readings.place[pool])[0]
    ranked = np.lexsort((np.abs(pool - index), away))
    pool, away = pool[ranked], away[ranked]
    same = readings.arm[pool] == readings.arm[index]
    others = np.sort(np.unique(readings.arm[pool], return_index=True)[1])
    others = others[~same[others]][:WITNESSES]
    return _Witnesses(in_time, pool[same][:WITNESSES], pool[others], away[others])


def _judge(
    readings: ProbeReadings, layout: ArmLayout, index: int, by: _Witnesses, margin: float, far: bool
) -> _Ruling:
    values, value = readings.value, readings.value[index]
    heard = np.concatenate([by.in_time, by.twins, by.nearby[: WITNESSES * (len(by.twins) < 3)]])
    low, high = np.sort(values[np.unique(heard)])[[1, -2]]
    better, latest = bool(value > high), index == len(values) - 1
    edge = high if better else low
    if low <= value <= high or abs(value - edge) <= max(margin, 2 * (high - low)):
        return _Ruling()
    if len(by.twins):
        agreeing = (values[by.twins] - edge) / (value - edge) > 0.5
        alone = bool(agreeing.mean() < 0.5)
        return _Ruling(wild=alone, recheck=latest and (alone or len(by.twins) == 1))
    beside = by.nearby[by.away <= 1.5 * max(layout.spacing, 0.04 * layout.extent)]
    if ((values[beside] - edge) / (value - edge) > 0.1).any():
        return _Ruling()
    unsupported = len(beside) >= 3
    if better:
        return _Ruling(unsupported, True, UNSUPPORTED if unsupported else UNCONFIRMED)
    return _Ruling(unsupported or bool(far), latest)
