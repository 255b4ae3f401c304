"""Rows of a log in which tracking was lost: the pose leaps, or stands still under power."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beluga_mab.vehicle.columns import THRUST, VERTICAL, YAW, X, Y, Z

_HAND_OVER, _LASTING = 0.6, 2.5  # m and s: a smaller leap that lasts longer is a change of camera
_BREAK = 0.3  # s left out there: a gap that no prediction spans
_POWER = 50.0  # counts that move any vehicle
_FROZEN_PLACE, _FROZEN_HEIGHT = 1.5, 5.0  # s under power in which even a coarse reading changes
_USUAL_STEPS = 7.0  # times the median step that is no leap; for pure noise, nearly five SDs

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


class PoseSeries(NamedTuple):
    """One part of a pose over time, and how far noise and the vehicle can move it."""

    time: Floats
    values: NDArray[Any]
    noise: float
    top_speed: float

    def leaps(self, start: Any = slice(-1), end: Any = slice(1, None)) -> Flags:
        """Whether rows are out of each other's reach; by default, each row and the next."""
        seconds = self.time[end] - self.time[start]
        distance = np.abs(self.values[end] - self.values[start])
        return np.asarray((seconds > 0) & (distance > self.noise + self.top_speed * seconds))

    def as_logged(self, rows: NDArray[np.intp]) -> "PoseSeries":
        """These rows, allowing for a sensor that is noisy, coarse or slower than the log."""
        steps = np.abs(np.diff(self.values[rows]))
        usual = float(np.median(steps[steps > 0])) if steps.any() else 0.0
        noise = max(self.noise, _USUAL_STEPS * usual)
        return PoseSeries(self.time[rows], self.values[rows], noise, self.top_speed)


def tracks(time: Floats, pose: Floats) -> dict[str, PoseSeries]:
    """The place, the height and the heading, which is a point on the unit circle."""
    return {
        "x or y": PoseSeries(time, pose[:, X] + 1j * pose[:, Y], noise=0.08, top_speed=1.0),
        "z": PoseSeries(time, pose[:, Z], noise=0.08, top_speed=1.0),
        "yaw": PoseSeries(time, np.exp(1j * pose[:, YAW]), noise=0.5, top_speed=3.0),
    }


def lost_rows(time: Floats, pose: Floats, inputs: Floats) -> Flags:
    """Zeros and no-data codes, poses that were held, and false sightings."""
    parts = tracks(time, pose)
    lost = _repeated(parts["x or y"]) | _frozen(parts["x or y"], inputs[:, THRUST], _FROZEN_PLACE)
    lost |= _frozen(parts["z"], inputs[:, VERTICAL], _FROZEN_HEIGHT)
    lost &= not lost.all()  # a column that is dead throughout is for the fit to doubt
    for track in parts.values():
        rows = np.flatnonzero(~lost)
        for stray in _strays(track.as_logged(rows)):
            lost[rows[stray]] = True
    return lost


def _frozen(track: PoseSeries, command: Floats, seconds: float) -> Flags:
    """Spells of one exact value, in which its motor pushes for over so many seconds."""
    unchanged, steps = np.diff(track.values) == 0, np.diff(track.time)
    spell = np.cumsum(np.append(False, ~unchanged))
    pushed = np.clip(steps, 0, 0.25) * (unchanged & (np.abs(command[:-1]) >= _POWER))
    return np.asarray((np.bincount(spell, np.append(0.0, pushed)) > seconds)[spell])


def _repeated(track: PoseSeries) -> Flags:
    """Rows whose value is repeated exactly, and is often reached or left by a leap."""
    _, firsts, value = np.unique(track.values, return_index=True, return_inverse=True)
    counts = np.bincount(value)
    leaps = track._replace(noise=track.as_logged(np.sort(firsts)).noise).leaps()
    leaps_beside, changes_beside = (
        np.bincount(np.append(value[:-1][steps], value[1:][steps]), minlength=len(counts))
        for steps in (leaps, np.diff(value) != 0)
    )
    return np.asarray(((counts > 1) & (3 * leaps_beside > changes_beside))[value])


def _strays(track: PoseSeries) -> Iterator[NDArray[np.intp]]:
    """Cut the track at its leaps, and follow it both ways from the longest piece that moves."""
    pieces = np.split(np.arange(len(track.time)), np.flatnonzero(track.leaps()) + 1)
    moves = [(track.values[rows] != track.values[rows[0]]).any() for rows in pieces]
    best = max(range(len(pieces)), key=lambda number: (moves[number], len(pieces[number])))
    for step, end in ((1, len(pieces)), (-1, -1)):
        last = pieces[best][::step][-1]
        for number in range(best + step, end, step):
            rows = pieces[number][::step]
            is_still = len(rows) > 1 and not moves[number]
            is_stuck = is_still and track.values[rows[0]] != track.values[last]
            ends, age = sorted((last, rows[0])), np.abs(track.time[rows] - track.time[rows[0]])
            allowed = track._replace(noise=max(track.noise, _HAND_OVER * (age[-1] > _LASTING)))
            if is_stuck or allowed.leaps(*ends):
                yield rows
                continue
            if track.leaps(*ends):
                yield rows[age < _BREAK]
            last = rows[-1]
