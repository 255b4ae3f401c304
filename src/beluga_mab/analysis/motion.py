"""Figures of how vehicles moved and how well they were tracked."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from beluga_mab.analysis.log import Array, Rows, RunLog, as_rows, columns, stored
from beluga_mab.analysis.timeline import NO_CLOCK_YET_S, Timeline
from beluga_mab.common.records import MOTOR_LIMIT, Sample
from beluga_mab.common.topics import BELIEF, COMMAND, ODOMETRY, SAMPLES, STATUS, TRUTH, Topic

PATH_STEP = 0.2
"""Seconds between the points of a path, so that an estimate's jitter is not counted as travel."""

_MAX_GAP = 0.5
_POSE = ("x", "y", "z", "yaw")


def poses(log: RunLog, topic: Topic, vehicle: int) -> Rows:
    """Rows of stamp, x, y, z and yaw."""
    return log.rows(topic, vehicle, *_POSE)


def positions(rows: Rows) -> Array:
    """The points (x, y, z) of some poses."""
    return columns(rows, "x", "y", "z")


def track(log: RunLog, vehicle: int) -> Rows:
    """The true poses where they are known, and otherwise the estimated ones."""
    truth = poses(log, TRUTH, vehicle)
    return truth if len(truth) else poses(log, ODOMETRY, vehicle)


def extent(log: RunLog) -> tuple[float, float]:
    """The first and the last stamp of a run. The report and the film count time from the first.

    The wait for a first pose is part of it only if no sample followed.
    """
    stamps = [track(log, vehicle)["stamp"] for vehicle in range(log.vehicles)]
    stamps.append(np.ravel(Timeline(log).parts))
    if not log.records(SAMPLES):
        waited = log.rows(STATUS, 0)["stamp"]
        stamps.append(waited[waited > NO_CLOCK_YET_S])
    known = np.concatenate([*stamps, log.rows(SAMPLES, 0)["stamp"]])
    if not len(known):
        return 0.0, 0.0
    return float(known.min()), float(log.rows(BELIEF, 0)["stamp"].max(initial=known.max()))


def thinned(rows: Rows, step: float) -> Rows:
    """The first row of each `step` seconds, and the last row."""
    keep = np.diff(np.floor(rows["stamp"] / step), prepend=np.inf) != 0
    keep[-1:] = True
    return np.asarray(rows[keep])


def in_order(rows: Rows) -> Rows:
    """Rows by rising stamp."""
    return rows[np.argsort(rows["stamp"], kind="stable")]


def odometer(rows: Rows, first: float, last: float) -> Rows:
    """Rows of stamp and the distance travelled from the stamp `first` up to `last`."""
    within = (rows["stamp"] >= first - 1e-6) & (rows["stamp"] <= last + 1e-6)
    path = thinned(rows[within], PATH_STEP)
    points = positions(path)
    legs = np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1)
    return as_rows(stamp=path["stamp"], distance=np.cumsum(legs))


def travelled(tracks: Sequence[Rows], first: float, last: float) -> float:
    """The distance along all these tracks between two stamps."""
    return float(sum(odometer(rows, first, last)["distance"].max(initial=0) for rows in tracks))


def twists(rows: Rows) -> Array:
    """The net turns, either way, that are in the tether at each pose of a track."""
    heading = np.unwrap(rows["yaw"])
    return np.asarray(np.abs(heading - heading[:1]) / (2 * np.pi))


def twist(rows: Rows) -> float:
    """The most turns, net and either way, that a track ever puts in its tether."""
    return float(twists(rows).max(initial=0.0))


def speeds(log: RunLog, vehicle: int) -> Array:
    """The horizontal speed at each pose of `track`."""
    rows = log.rows(TRUTH if log.records(TRUTH, vehicle) else ODOMETRY, vehicle, "surge", "sway")
    return np.asarray(np.hypot(rows["surge"], rows["sway"]))


def unwatched(rows: Rows, samples: Sequence[Sample]) -> int:
    """How many of one vehicle's samples have no pose near their time."""
    stamps = np.sort(rows["stamp"])
    taken = np.array([sample.stamp for sample in samples])
    early, late = np.searchsorted(stamps, [taken - _MAX_GAP, taken + _MAX_GAP])
    return int((early == late).sum())


def interpolate(rows: Rows, stamps: Array) -> Rows:
    """Poses at the given stamps. NaN in a gap, beyond the rows, or where the clock ran twice."""
    result = as_rows(stamp=stamps, **dict.fromkeys(_POSE, np.full(len(stamps), np.nan)))
    if len(rows):
        times = rows["stamp"]
        reached = np.maximum.accumulate(times)
        jumps = np.flatnonzero(np.diff(times) < -_MAX_GAP / 2) + 1
        repeated = list(zip(times[jumps] - _MAX_GAP, reached[jumps] + _MAX_GAP, strict=True))
        rows = in_order(rows)
        rows["yaw"] = np.unwrap(rows["yaw"])
        times = np.concatenate([[-np.inf], rows["stamp"], [np.inf]])
        before = times[np.searchsorted(times, stamps, side="right") - 1]
        known = times[np.searchsorted(times, stamps)] - before <= _MAX_GAP
        for first, last in repeated:
            known &= (stamps < first) | (stamps > last)
        for name in _POSE:
            result[name][known] = np.interp(stamps[known], rows["stamp"], rows[name])
    return result


def differences(rows: Rows, reference: Rows) -> Rows:
    """Rows of stamp, distance (m) and turn (degrees) from `reference`, where both have a pose."""
    other = interpolate(reference, rows["stamp"])
    turn = np.degrees((rows["yaw"] - other["yaw"] + np.pi) % (2 * np.pi) - np.pi)
    distance = np.linalg.norm(positions(rows) - positions(other), axis=1)
    return as_rows(stamp=rows["stamp"], distance=distance, turn=turn).compress(np.isfinite(turn))


def errors(log: RunLog, vehicle: int) -> Rows:
    """The `differences` of a vehicle's estimate from its true pose."""
    return differences(poses(log, ODOMETRY, vehicle), poses(log, TRUTH, vehicle))


def separation(tracks: Sequence[Rows]) -> Rows:
    """Rows of stamp and the horizontal distance between two vehicles, for every pair."""
    result = [as_rows(stamp=[], distance=[])]
    for first, second in combinations(tracks, 2):
        other = interpolate(second, first["stamp"])
        distance = np.hypot(first["x"] - other["x"], first["y"] - other["y"])
        result.append(as_rows(stamp=first["stamp"], distance=distance)[np.isfinite(distance)])
    return in_order(np.concatenate(result))


def station_errors(rows: Rows, samples: Sequence[Sample], points: Array) -> Array:
    """The distance from the arm, for every pose during the dwells of one vehicle's samples."""
    rows = in_order(rows)
    starts = np.searchsorted(rows["stamp"], [sample.arrived - 1e-6 for sample in samples])
    ends = np.searchsorted(rows["stamp"], stored([sample.stamp for sample in samples]) + 1e-6)
    offsets = [
        positions(rows[first:last]) - points[sample.arm]
        for sample, first, last in zip(samples, starts, ends, strict=True)
    ]
    return np.asarray(np.linalg.norm(np.concatenate([np.empty((0, 3)), *offsets]), axis=1))


def commands(log: RunLog, vehicle: int) -> Rows:
    """Rows of stamp, thrust, tail and vertical."""
    return log.rows(COMMAND, vehicle, "thrust", "tail", "vertical")


def saturated(rows: Rows) -> Array:
    """For each of `commands`, 1 if a motor is at its limit, else 0."""
    most = np.abs(columns(rows, "thrust", "vertical")).max(axis=1)
    return np.asarray(most >= MOTOR_LIMIT - 0.5, np.float64)


def rms(values: Array) -> float | None:
    """The root mean square, or None of nothing."""
    return float(np.sqrt(np.mean(np.square(values)))) if len(values) else None
