"""Logs of a vehicle's pose and commands, to which its model is fitted."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.errors import InputError
from beluga_mab.common.records import MOTOR_LIMIT, Command, State
from beluga_mab.common.tables import read_table
from beluga_mab.vehicle.dynamics import COMMAND_LIFE

_POSE = ("x", "y", "z", "yaw")
_INPUTS = ("thrust", "servo", "vertical")
_ALIASES = {"t": ("time", "stamp"), "z": ("height",), "yaw": ("heading",), "servo": ("tail",)}
_COUNTS = MOTOR_LIMIT + 1, "motor commands are in counts"  # the thesis's law sent 256
_METRES = 100.0, "lengths are in metres, unless the heading gives a unit, as in `x (mm)`"
_RANGES = dict.fromkeys("xyz", _METRES) | {
    "thrust": _COUNTS,
    "vertical": _COUNTS,
    "servo": (math.pi, "angles are in radians, unless the heading is `servo (deg)`"),
}


class Run(NamedTuple):
    """Rows of time, pose (x, y, z, unwrapped yaw) and inputs (thrust, servo, vertical)."""

    name: str
    time: NDArray[np.float64]
    pose: NDArray[np.float64]
    inputs: NDArray[np.float64]


def read_run(path: Path) -> Run:
    """A table of t, x, y, z, yaw, thrust, servo and vertical. Rows without a pose are dropped."""
    table = read_table(path, ("t", *_POSE, *_INPUTS), aliases=_ALIASES, gaps=_POSE)
    for name, (limit, cure) in _RANGES.items():
        if (beyond := np.abs(table[name]) > limit).any():
            row = beyond.argmax()
            raise InputError(f"{path}: {name} is {table[name][row]:g} in row {row + 1}; {cure}")
    pose, inputs = (np.column_stack([table[name] for name in names]) for names in (_POSE, _INPUTS))
    run = _tidy(str(path), table["t"], pose, inputs)
    if np.mean(np.abs(np.diff(run.pose[:, 3], append=run.pose[-1:, 3])) > 1.0) > 0.05:
        raise InputError(f"{path}: yaw leaps from row to row; if in degrees, head it `yaw (deg)`")
    return run


def run_from_records(name: str, states: Sequence[State], commands: Sequence[Command]) -> Run:
    """A vehicle's estimates, each with the command that was then in force."""
    if not states or not commands:
        raise InputError(f"{name}: needs both odometry and commands")
    rows = np.array([state[:5] for state in states])
    sent = np.array([command[:4] for command in commands])
    sent = sent[sent[:, 0].argsort(kind="stable")]
    latest = sent[np.searchsorted(sent[:, 0], rows[:, 0] + 1e-6) - 1]
    age = rows[:, 0] - latest[:, 0]
    in_force = (age > -1e-6) & (age < COMMAND_LIFE)
    return _tidy(name, rows[:, 0], rows[:, 1:], latest[:, 1:] * in_force[:, None])


def _tidy(
    name: str, time: NDArray[np.float64], pose: NDArray[np.float64], inputs: NDArray[np.float64]
) -> Run:
    keep = np.isfinite(pose).all(axis=1) & (np.diff(time, prepend=-np.inf) != 0)
    if not keep.any():
        raise InputError(f"{name}: no row has all of x, y, z and yaw")
    pose = pose[keep]
    pose[:, 3] = np.unwrap(pose[:, 3])
    return Run(name, time[keep], pose, inputs[keep])
