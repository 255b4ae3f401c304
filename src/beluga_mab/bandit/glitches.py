"""Wild readings, and the resolution of a probe that rounds.

A glitch and the first touch of a narrow peak look alike. What tells them apart is whether other
readings, at that arm or beside it, bear the reading out.
"""

from typing import NamedTuple

import numpy as np

from beluga_mab.bandit.belief import Ints
from beluga_mab.bandit.layout import Layout
from beluga_mab.bandit.readings import Flags, Readings
from beluga_mab.common.kernels import Floats, distances

FEWEST_READINGS = 5
NOISE_SDS = 5.0
WITNESSES = 6
MOST_SUSPECTS = 2000

UNCONFIRMED, UNSUPPORTED = 0.5, 0.85
"""Factors on the answer's probability, for a high reading that is kept or is left out in doubt."""


class Screening(NamedTuple):
    """What was made of the readings."""

    wild: Flags
    recheck: list[int]  # arms at which one more reading would settle a doubt
    credence: float  # that the readings in doubt were judged rightly


def resolution(values: Floats) -> float:
    """The step to which the values are rounded, or 0."""
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) in (0, 1, len(values)):
        return 0.0
    gaps = np.diff(levels)
    step = float(gaps.min())
    if len(levels) == 2 and counts.min() == 1 and step > 0.02 * np.abs(levels).max():
        return 0.0  # one stray value shows no step
    steps = gaps[gaps < 20 * step] / step
    return step if np.abs(steps - steps.round()).max() < 0.02 else 0.0


def screen(readings: Readings, layout: Layout) -> Screening:
    """Find the readings that stand far outside their neighbours in time and space."""
    values, count = readings.value, len(readings.value)
    wild, credence = np.zeros(count, bool), 1.0
    recheck: list[int] = []
    if count < FEWEST_READINGS:
        return Screening(wild, recheck, credence)
    order = np.argsort(readings.vehicle, kind="stable")
    series, ranked = values[order], np.sort(values)
    bulk = ranked[-2 - count // 10] - ranked[1 + count // 10]
    noise = np.sort(np.abs(np.diff(series)))[(count - 2) // 2] * (1.05 + 12 / count)
    margin = max(NOISE_SDS * noise, bulk / 2)
    turns = np.arange(count)[:, None] + np.array([-2, -1, 1, 2])
    turns = np.where((turns < 0) | (turns >= count), turns + 5 * np.sign(1 - turns), turns)
    around = np.sort(series[turns], axis=1)
    excess = np.maximum(series - around[:, -2], around[:, 1] - series)
    if excess.max() <= margin:
        return Screening(wild, recheck, credence)
    suspects = np.flatnonzero(excess > max(margin, 2.5 * resolution(values)))
    for turn in suspects[np.argsort(-excess[suspects], kind="stable")[:MOST_SUSPECTS]]:
        index = int(order[turn])
        verdict = _judge(readings, layout, index, order[turns[turn]], margin, bulk)
        wild[index], credence = verdict.wild, min(credence, verdict.credence)
        if verdict.recheck:
            recheck.append(int(readings.arm[index]))
    return Screening(wild, recheck, credence)


class _Verdict(NamedTuple):
    wild: bool = False
    recheck: bool = False
    credence: float = 1.0


def _judge(
    readings: Readings, layout: Layout, index: int, in_time: Ints, margin: float, bulk: float
) -> _Verdict:
    values, value = readings.value, readings.value[index]
    away = distances(readings.place[[index]], readings.place)[0]
    away[index] = np.inf
    most = min(WITNESSES, len(values) - 1)
    lateness = 1e-9 * layout.extent * np.abs(np.arange(len(values)) - index) / len(values)
    in_space = np.argpartition(away + lateness, most - 1)[:most]
    witnesses = np.sort(values[np.union1d(in_space, in_time)])
    low, high = witnesses[1], witnesses[-2]
    better, latest = bool(value > high), index == len(values) - 1
    edge = high if better else low
    if low <= value <= high or abs(value - edge) <= max(margin, 2 * (high - low)):
        return _Verdict()
    share = (values[in_space] - edge) / (value - edge)  # of the leap, seen by each neighbour
    twins = share[readings.arm[in_space] == readings.arm[index]]
    if len(twins):
        alone = bool((twins > 0.5).sum() < len(twins) / 2)
        return _Verdict(wild=alone, recheck=latest or (len(twins) == 1 and not alone))
    beside = share[away[in_space] <= 1.5 * max(layout.spacing, 0.04 * layout.extent)]
    if len(beside) and beside.max() > 0.1:
        return _Verdict()
    unsupported = len(beside) >= 2
    if better:
        return _Verdict(unsupported, True, UNSUPPORTED if unsupported else UNCONFIRMED)
    return _Verdict(unsupported or edge - value > 3 * bulk, latest)
