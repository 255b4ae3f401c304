"""Logs of a vehicle's pose and commands, to which its model is fitted."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common import cells
from beluga_mab.common.errors import InputError
from beluga_mab.common.headings import Column, Wanted
from beluga_mab.common.notes import Notes, counted
from beluga_mab.common.records import MOTOR_LIMIT, Command, State
from beluga_mab.common.tables import Table
from beluga_mab.common.tank import Tank
from beluga_mab.common.units import DOWNWARDS
from beluga_mab.vehicle.dynamics import COMMAND_LIFE

_TIME = Wanted(
    (
        "t",
        "time",
        "stamp",
        "timestamp",
        "datetime",
        "elapsed",
        "elapsedtime",
        "sec",
        "secs",
        "date",
    ),
    ("second",),
)
_NANOSECONDS = Wanted(("nanosec", "nsec", "nsecs"))
_POSE = {
    "x": Wanted(("x", "posx", "positionx", "east", "easting"), ("meter",)),
    "y": Wanted(("y", "posy", "positiony", "north", "northing"), ("meter",)),
    "z": Wanted(("z", "height", "posz", "positionz", "up", "depth", "down"), ("meter",)),
    "yaw": Wanted(
        ("yaw", "heading", "hdg", "psi", "compass", "compassheading", "bearing", "azimuth"),
        ("radian",),
    ),
}
_INPUTS = {
    "thrust": Wanted(("thrust",), ("count",)),
    "servo": Wanted(("servo", "tail"), ("radian",)),
    "vertical": Wanted(("vertical",), ("count",)),
}
_COUNTS = MOTOR_LIMIT + 1, "motor commands are in counts"  # the thesis's law sent 256
_METRES = 100.0, "lengths are in metres, unless the heading gives a unit, as in `x (mm)`"
_RANGES = dict.fromkeys("xyz", _METRES) | {
    "thrust": _COUNTS,
    "vertical": _COUNTS,
    "servo": (math.pi, "angles are in radians, unless the heading is `servo (deg)`"),
}
_COMPASS_WORDS = {"north", "magnetic", "mag", "compass", "ned"}
_CLOCKWISE, _ANTICLOCKWISE = re.compile("cw|clockwise"), re.compile("ccw|enu|(anti|counter).+")
_EPOCH = 9e8, 5e9  # seconds since 1970 in any year from 1999 to 2128
_DAY = 86_400.0
_LEAST_SPEED, _LEAST_TRAVEL = 0.1, 1.5  # m/s and m under thrust, which show where a hull points
_TRAVEL_STEP = 0.5  # s
_PLAINLY_BETTER = 0.5  # in `travel_against_heading`


class Run(NamedTuple):
    """Rows of time, pose (x, y, z, unwrapped yaw) and inputs (thrust, servo, vertical)."""

    name: str
    time: NDArray[np.float64]
    pose: NDArray[np.float64]
    inputs: NDArray[np.float64]


def read_run(path: Path, *, water_level: float | None = None, notes: Notes | None = None) -> Run:
    """A table of t, x, y, z, yaw, thrust, servo and vertical. Rows without a pose are dropped.

    A depth is measured from `water_level`, which is by default the tank's.
    """
    notes, wanted = notes or Notes(), _POSE | _INPUTS
    table = Table(path, [_TIME, *wanted.values()])
    columns = {name: table.require(each) for name, each in wanted.items()}
    values = {
        name: table.convert(columns[name], each.bases[0], gaps=name in _POSE)
        for name, each in wanted.items()
    }
    for name, (limit, cure) in _RANGES.items():
        if (beyond := np.abs(values[name]) > limit).any():
            row = beyond.argmax()
            raise InputError(
                f"{path}, line {table.lines[row]}: {name} is {values[name][row]:g}; {cure}"
            )
    z = columns["z"]
    if z.name in ("depth", "down") or table.unit(z, "meter").remarks & DOWNWARDS:
        level = water_level or Tank().water_level
        sign = (
            -1 if (values["z"] < 0).sum() > (values["z"] > 0).sum() else 1
        )  # some sensors count it negative
        values["z"] = level - sign * values["z"]
        notes.remarks.append(f"{path}: {table.title(z)!r} is below a surface at {level:g} m.")
    pose, inputs = (np.column_stack([values[name] for name in names]) for names in (_POSE, _INPUTS))
    run = _tidy(str(path), _seconds(table, notes), pose, inputs)
    if dropped := len(pose) - len(run.time):
        notes.remarks.append(
            f"{path}: left out {counted(dropped, 'row')} with no pose or a repeated time."
        )
    if np.mean(np.abs(np.diff(run.pose[:, 3], append=run.pose[-1:, 3])) > 1.0) > 0.05:
        raise InputError(f"{path}: yaw leaps from row to row; if in degrees, head it `yaw (deg)`")
    return _anticlockwise_from_x(run, table, columns["yaw"], notes)


def travel_against_heading(run: Run) -> complex | None:
    """The mean of exp(2i·(course - yaw)) under thrust: near 1 for travel along the hull's axis.

    None if the vehicle hardly travels.
    """
    rows = np.flatnonzero(np.diff(run.time // _TRAVEL_STEP, prepend=np.nan))
    steps, seconds = np.diff(run.pose[rows, :2] @ (1, 1j)), np.diff(run.time[rows])
    yaw = (run.pose[rows[1:], 3] + run.pose[rows[:-1], 3]) / 2
    driven = (np.abs(run.inputs[rows[:-1], 0]) > 0) & (seconds > 0) & (seconds < 2 * _TRAVEL_STEP)
    lengths = np.abs(steps) * (driven & (np.abs(steps) > _LEAST_SPEED * seconds))
    if lengths.sum() < _LEAST_TRAVEL:
        return None
    return complex(np.average(np.exp(2j * (np.angle(steps) - yaw)), weights=lengths))


def _seconds(table: Table, notes: Notes) -> NDArray[np.float64]:
    """Times from dates, clock times or numbers. Those since 1970 count from the first row."""
    column = table.require(_TIME)
    if not math.isnan(cells.time_of_day("".join(table.sample(column)[:1]))):
        times = np.array([cells.time_of_day(cell) for cell in table.text(column)])
        if np.isnan(times).any():
            line = table.lines[np.isnan(times).argmax()]
            raise InputError(f"{table.path}, line {line}: {column.name} holds no time of day")
        return np.asarray(np.round(np.unwrap(times, period=_DAY) - times[0], 6))
    size, times = table.unit(column, "second").size, table.numbers(column)
    if size is None:
        middle = np.median(times)
        sizes = (each for each in (1e-3, 1e-6, 1e-9) if _EPOCH[0] < each * middle < _EPOCH[1])
        if size := next(sizes, None):
            notes.remarks.append(
                f"{table.path}: {table.title(column)!r} is taken to count from 1970, in {size:g} s."
            )
    start = times[0] if abs(times[0]) * (size or 1.0) > _EPOCH[0] else 0.0
    seconds = (times - start) * (size or 1.0)
    if (fraction := table.find(_NANOSECONDS)) and not (seconds % 1).any():
        seconds += 1e-9 * table.numbers(fraction)
    return np.round(seconds, 6)


def _anticlockwise_from_x(run: Run, table: Table, column: Column, notes: Notes) -> Run:
    """The run with its yaw as we count it. A mere `heading` is judged by where the vehicle went."""

    def turned(zero: float, sense: int) -> Run:
        yaw = zero + sense * run.pose[:, 3]
        return run._replace(pose=np.column_stack([run.pose[:, :3], yaw]))

    remarks, title = table.unit(column, "radian").remarks, table.title(column)
    compass = turned(math.pi / 2, -1)
    is_yaw = column.name in ("yaw", "psi")
    if any(map(_ANTICLOCKWISE.fullmatch, remarks)):
        return turned(math.pi / 2, 1) if "north" in remarks else run
    clockwise = any(map(_CLOCKWISE.fullmatch, remarks))
    if clockwise and ("east" in remarks or is_yaw) and not remarks & _COMPASS_WORDS:
        return turned(0.0, -1)
    stated = remarks & _COMPASS_WORDS or column.name not in ("yaw", "psi", "heading", "hdg")
    if stated or (remarks & {"true", "cw", "clockwise"} and not is_yaw):
        notes.remarks.append(f"{run.name}: {title!r} is clockwise from north, which is +y.")
        return compass
    as_given, as_compass = (travel_against_heading(each) or 0j for each in (run, compass))
    if is_yaw or as_compass.real < max(as_given.real, 0.0) + _PLAINLY_BETTER:
        return run
    notes.warnings.append(
        f"{run.name}: {title!r} is taken for a compass's, clockwise from +y, since the vehicle "
        "travels that way."
    )
    return compass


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
