"""Figures of how vehicles moved and how well they were tracked."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from beluga_mab.analysis.log import Array, RunLog, stored
from beluga_mab.common.records import MOTOR_LIMIT, Sample
from beluga_mab.common.topics import COMMAND, ODOMETRY, TRUTH, Topic

PATH_STEP = 0.2
"""Seconds between the points of a path, so that an estimate's jitter is not counted as travel."""

_MAX_GAP = 0.5


def poses(log: RunLog, topic: Topic, vehicle: int) -> Array:
    """Rows of stamp, x, y, z and yaw."""
    return log.table(topic, vehicle, "x", "y", "z", "yaw")


def track(log: RunLog, vehicle: int) -> Array:
    """The true poses where they are known, and otherwise the estimated ones."""
    truth = poses(log, TRUTH, vehicle)
    return truth if len(truth) else poses(log, ODOMETRY, vehicle)


def start(log: RunLog) -> float:
    """The stamp of the first pose, from which the report and the film count time."""
    stamps = np.concatenate([track(log, vehicle)[:, 0] for vehicle in range(log.vehicles)])
    return float(stamps.min() if len(stamps) else min((s.arrived for s in log.samples), default=0))


def thinned(rows: Array, step: float) -> Array:
    """The first row of each `step` seconds, and the last row."""
    keep = np.diff(np.floor(rows[:, 0] / step), prepend=np.inf) != 0
    keep[-1:] = True
    return np.asarray(rows[keep])


def in_order(rows: Array) -> Array:
    """Rows by rising stamp."""
    return rows[np.argsort(rows[:, 0], kind="stable")]


def odometer(rows: Array, first: float, last: float) -> Array:
    """Rows of stamp and metres travelled from the stamp `first` up to `last`."""
    path = thinned(rows[(rows[:, 0] >= first - 1e-6) & (rows[:, 0] <= last + 1e-6)], PATH_STEP)
    legs = np.linalg.norm(np.diff(path[:, 1:4], axis=0, prepend=path[:1, 1:4]), axis=1)
    return np.column_stack([path[:, 0], np.cumsum(legs)])


def twist(rows: Array) -> float:
    """The most turns, net and either way, that a track ever puts in its tether."""
    heading = np.unwrap(rows[:, 4])
    return float(np.abs(heading - heading[:1]).max(initial=0.0) / (2 * np.pi))


def speeds(log: RunLog, vehicle: int) -> Array:
    """The horizontal speed at each pose of `track`."""
    rows = log.table(TRUTH if log.records(TRUTH, vehicle) else ODOMETRY, vehicle, "surge", "sway")
    return np.asarray(np.hypot(rows[:, 1], rows[:, 2]))


def unwatched(rows: Array, samples: Sequence[Sample]) -> int:
    """How many of one vehicle's samples have no pose near their time."""
    stamps = np.sort(rows[:, 0])
    taken = np.array([sample.stamp for sample in samples])
    early, late = np.searchsorted(stamps, [taken - _MAX_GAP, taken + _MAX_GAP])
    return int((early == late).sum())


def interpolate(rows: Array, stamps: Array) -> Array:
    """Poses at the given stamps. NaN in a gap, beyond the rows, or where the clock ran twice."""
    result = np.full((len(stamps), 5), np.nan)
    result[:, 0] = stamps
    if len(rows):
        reached = np.maximum.accumulate(rows[:, 0])
        jumps = np.flatnonzero(np.diff(rows[:, 0]) < -_MAX_GAP / 2) + 1
        repeated = list(zip(rows[jumps, 0] - _MAX_GAP, reached[jumps] + _MAX_GAP, strict=True))
        rows = in_order(rows)
        rows[:, 4] = np.unwrap(rows[:, 4])
        times = np.concatenate([[-np.inf], rows[:, 0], [np.inf]])
        before = times[np.searchsorted(times, stamps, side="right") - 1]
        known = times[np.searchsorted(times, stamps)] - before <= _MAX_GAP
        for first, last in repeated:
            known &= (stamps < first) | (stamps > last)
        for column in range(1, 5):
            result[known, column] = np.interp(stamps[known], rows[:, 0], rows[:, column])
    return result


def differences(rows: Array, reference: Array) -> Array:
    """Rows of stamp, distance (m) and turn (degrees) from `reference`, where both have a pose."""
    offset = rows - interpolate(reference, rows[:, 0])
    turn = np.degrees((offset[:, 4] + np.pi) % (2 * np.pi) - np.pi)
    result = np.column_stack([rows[:, 0], np.linalg.norm(offset[:, 1:4], axis=1), turn])
    return result[np.isfinite(turn)]


def errors(log: RunLog, vehicle: int) -> Array:
    """The `differences` of a vehicle's estimate from its true pose."""
    return differences(poses(log, ODOMETRY, vehicle), poses(log, TRUTH, vehicle))


def separation(tracks: Sequence[Array]) -> Array:
    """Rows of stamp and the horizontal distance between two vehicles, for every pair."""
    result = [np.empty((0, 2))]
    for first, second in combinations(tracks, 2):
        offset = first - interpolate(second, first[:, 0])
        result.append(np.column_stack([first[:, 0], np.hypot(offset[:, 1], offset[:, 2])]))
    rows = np.concatenate(result)
    return in_order(rows[np.isfinite(rows[:, 1])])


def station_errors(rows: Array, samples: Sequence[Sample], points: Array) -> Array:
    """The distance from the arm, for every pose during the dwells of one vehicle's samples."""
    rows = in_order(rows)
    starts = np.searchsorted(rows[:, 0], [sample.arrived - 1e-6 for sample in samples])
    ends = np.searchsorted(rows[:, 0], stored([sample.stamp for sample in samples]) + 1e-6)
    offsets = [
        rows[first:last, 1:4] - points[sample.arm]
        for sample, first, last in zip(samples, starts, ends, strict=True)
    ]
    return np.asarray(np.linalg.norm(np.concatenate([np.empty((0, 3)), *offsets]), axis=1))


def commands(log: RunLog, vehicle: int) -> Array:
    """Rows of stamp, thrust, tail and vertical."""
    return log.table(COMMAND, vehicle, "thrust", "tail", "vertical")


def saturated(rows: Array) -> Array:
    """For each of `commands`, 1 if a motor is at its limit, else 0."""
    return np.asarray(np.abs(rows[:, [1, 3]]).max(axis=1) >= MOTOR_LIMIT - 0.5, np.float64)


def rms(values: Array) -> float | None:
    """The root mean square, or None of nothing."""
    return float(np.sqrt(np.mean(np.square(values)))) if len(values) else None
