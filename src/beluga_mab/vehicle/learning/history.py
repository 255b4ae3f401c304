"""The last seconds of one vehicle's commands and measured velocities, on one even time base."""

import math
from array import array
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.records import MOTOR_LIMIT, RATE, Command
from beluga_mab.vehicle.dynamics import COMMAND_LIFE

Array = NDArray[Any]

TICKS = 420
"""Control steps that a `Trace` holds."""

SURGE, SWAY, HEAVE, TURN = range(4)
"""The rows of a trace's velocities."""

_LONGEST_GAP = 0.25  # s between two measurements that is still bridged
_ABSURD = 1e6
_COMMAND_LIMITS = np.array([MOTOR_LIMIT, math.pi / 2, MOTOR_LIMIT])


class Trace(NamedTuple):
    """Means over each of `TICKS` control steps. The last ends at the time `end` / RATE.

    `commands` are thrust, tail and vertical. `velocity` is in the hull's frame, raw and so very
    noisy; where it was not `seen` it is zero.
    """

    end: int
    commands: Array
    velocity: Array
    seen: Array
    height: Array


class History:
    """Collects commands, poses and heights as they come, in any order."""

    def __init__(self) -> None:
        self._commands = _Series(4)
        self._heights = _Series(2)
        self._poses: dict[int, _Series] = {}

    def add_command(self, command: Command) -> None:
        """Note a command, which acts from its stamp."""
        self._commands.add((command.stamp, command.thrust, command.tail, command.vertical))

    def add_height(self, stamp: float, z: float) -> None:
        """Note a height."""
        self._heights.add((stamp, z))

    def add_pose(self, camera: int, stamp: float, x: float, y: float, yaw: float) -> None:
        """Note one camera's pose."""
        if camera not in self._poses:
            self._poses[camera] = _Series(4)
        self._poses[camera].add((stamp, x, y, yaw))

    def trace(self, end: int) -> Trace:
        """The steps up to `end`. All that is older is dropped."""
        edges = np.arange(end - TICKS, end + 1) / RATE
        velocity, weights = np.zeros((4, TICKS)), np.zeros((4, TICKS))
        # Each camera has an offset of its own, so only its own poses are subtracted.
        for series in self._poses.values():
            stamps, x, y, yaw = series.since(edges[0])
            if len(stamps) > 1:
                x, y, yaw = (np.interp(edges, stamps, part) for part in (x, y, np.unwrap(yaw)))
                heading = np.exp(-0.5j * (yaw[1:] + yaw[:-1]))
                moved = np.diff(x + 1j * y) * heading
                seen = _bridged(stamps, edges)
                weight = seen * smooth(seen * 1.0) ** 6  # one camera fades into the next
                velocity[[SURGE, SWAY, TURN]] += weight * [moved.real, moved.imag, np.diff(yaw)]
                weights[[SURGE, SWAY, TURN]] += weight
        stamps, z = self._heights.since(edges[0])
        height = np.zeros(TICKS + 1)
        if len(stamps) > 1:
            height = np.interp(edges, stamps, z)
            weights[HEAVE] = _bridged(stamps, edges)
            velocity[HEAVE] = weights[HEAVE] * np.diff(height)
        velocity *= RATE / np.maximum(weights, 1e-12)
        return Trace(end, self._mean_commands(edges), velocity, weights > 0, height[1:])

    def _mean_commands(self, edges: Array) -> Array:
        stamps, *motors = self._commands.since(edges[0])
        values = np.clip(np.transpose(motors), -_COMMAND_LIMITS, _COMMAND_LIMITS).T
        if not len(stamps):
            return np.zeros((3, TICKS))
        lives = np.minimum(np.diff(stamps, append=np.inf), COMMAND_LIFE)
        totals = np.cumsum(values * lives, axis=1)
        latest = np.maximum(np.searchsorted(stamps, edges, side="right") - 1, 0)
        left = lives[latest] - np.clip(edges - stamps[latest], 0.0, lives[latest])
        return np.asarray(np.diff(totals[:, latest] - values[:, latest] * left) * RATE)


def bell(ticks: int) -> Array:
    """A Hann window whose weights add up to 1."""
    weights = np.hanning(ticks + 2)[1:-1]
    return np.asarray(weights / weights.sum())


_SMOOTHING = bell(11)


def smooth(values: Array) -> Array:
    """A series averaged over about a fifth of a second, with no shift in time."""
    return np.convolve(values, _SMOOTHING, "same")


def smooth_velocity(trace: Trace) -> Array:
    """The trace's velocities with less noise, from the steps that were seen."""
    rows = zip(trace.velocity, trace.seen * 1.0, strict=True)
    return np.array([smooth(row) / np.maximum(smooth(seen), 0.2) for row, seen in rows])


def lagged(values: Array, lag: float) -> Array:
    """A series after `dynamics.follow` with that lag, from zero."""
    kept = lag / (lag + 1 / RATE)
    response = (1 - kept) * kept ** np.arange(min(TICKS, 2 + int(8 * lag * RATE)))
    return np.convolve(values, response)[: len(values)]


def _bridged(stamps: Array, edges: Array) -> Array:
    """Which steps lie inside an unbroken run of measurements."""
    gaps = np.diff(stamps, prepend=-np.inf, append=np.inf)
    inside = gaps[np.searchsorted(stamps, edges)] <= _LONGEST_GAP
    return np.asarray(inside[1:] & inside[:-1])


class _Series:
    """Rows of numbers, of which the first is a stamp."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._numbers = array("d")

    def add(self, row: tuple[float, ...]) -> None:
        self._numbers.extend(row)

    def since(self, start: float) -> Array:
        """The columns in order of time, after dropping what is absurd or no longer matters."""
        rows = np.array(self._numbers).reshape(-1, self._width)
        stamps, *values = rows.T
        recent = (stamps > start - COMMAND_LIFE) & (stamps < start + 2 * TICKS / RATE)
        kept = recent & (np.abs(values) < _ABSURD).all(axis=0)
        rows = rows[kept][np.argsort(stamps[kept], kind="stable")]
        self._numbers = array("d", rows.tobytes())
        return np.asarray(rows.T)
