"""Rows of a log in which tracking was lost, found by leaps that no vehicle can make."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_LASTING = 2.5  # s after which a leap is taken for a new origin, and not for a false sighting
_BREAK = 0.3  # s left out at a new origin: a gap that no prediction spans

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


class Track(NamedTuple):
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


def tracks(time: Floats, pose: Floats) -> dict[str, Track]:
    """The place, the height and the heading, which is a point on the unit circle."""
    return {
        "x or y": Track(time, pose[:, 0] + 1j * pose[:, 1], noise=0.08, top_speed=1.0),
        "z": Track(time, pose[:, 2], noise=0.08, top_speed=1.0),
        "yaw": Track(time, np.exp(1j * pose[:, 3]), noise=0.5, top_speed=3.0),
    }


def lost_rows(time: Floats, pose: Floats) -> Flags:
    """Zeros and no-data codes, poses that were held until a leap, and false sightings."""
    parts = tracks(time, pose)
    lost = _held(parts["x or y"])
    for track in parts.values():
        rows = np.flatnonzero(~lost)
        for stray in _strays(track._replace(time=time[rows], values=track.values[rows])):
            lost[rows[stray]] = True
    return lost


def _held(track: Track) -> Flags:
    """Rows that repeat one value exactly, just before or after a leap."""
    spell = np.cumsum(np.append(False, np.diff(track.values) != 0))
    leaps = track.leaps()
    beside_a_leap = np.isin(spell, [spell[:-1][leaps], spell[1:][leaps]])
    held = beside_a_leap & (np.bincount(spell)[spell] > 1)
    return np.asarray(held & ~held.all())


def _strays(track: Track) -> Iterator[NDArray[np.intp]]:
    """Cut the track at its leaps, and follow it both ways from the longest piece that moves."""
    pieces = np.split(np.arange(len(track.time)), np.flatnonzero(track.leaps()) + 1)
    moves = [(track.values[rows] != track.values[rows[0]]).any() for rows in pieces]
    best = max(range(len(pieces)), key=lambda number: (moves[number], len(pieces[number])))
    for step, end in ((1, len(pieces)), (-1, -1)):
        last = pieces[best][::step][-1]
        for number in range(best + step, end, step):
            rows = pieces[number][::step]
            age = np.abs(track.time[rows] - track.time[rows[0]])
            leaps = track.leaps(*sorted((last, rows[0])))
            is_still = len(rows) > 1 and not moves[number]
            is_stuck = is_still and track.values[rows[0]] != track.values[last]
            if is_stuck or (leaps and age[-1] < _LASTING):
                yield rows
                continue
            if leaps:
                yield rows[age < _BREAK]
            last = rows[-1]
