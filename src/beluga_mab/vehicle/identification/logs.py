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
from beluga_mab.common.notes import Notes, counted, name_lines
from beluga_mab.common.records import MOTOR_LIMIT, Command, State
from beluga_mab.common.tables import Table
from beluga_mab.common.tank import Tank
from beluga_mab.common.units import DEGREE
from beluga_mab.vehicle.columns import THRUST, XY, YAW
from beluga_mab.vehicle.dynamics import COMMAND_LIFE
from beluga_mab.vehicle.identification import log_axes
from beluga_mab.vehicle.identification.lost_tracking import lost_rows, tracks

MAX_GAP = 0.26
"""Seconds between samples. No prediction spans a longer gap."""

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
_RANGES = {
    "thrust": _COUNTS,
    "vertical": _COUNTS,
    "servo": (math.pi, "angles are in radians, unless the heading is `servo (deg)`"),
}
_METRES = "lengths are in metres, unless the heading gives a unit, as in `x (mm)`"
_LARGEST_TANK = 100.0  # m
_MOST_LEAPS, _MOST_LEAPS_PAST_A_TURN = 0.25, 0.05  # shares of the rows; more show a wrong unit
_SHORTEST_STEP = 1e-3  # s from row to row
_LEAST_SECONDS = 2.5  # for one prediction
_FOURTH_FIELD = re.compile(r"(?<![\d:/])(\d\d?:\d\d:\d\d):(\d+)")
_EARLIEST, _LATEST = 9e8, 5e9  # seconds since 1970 in any year from 1999 to 2128
_DAY = 86_400.0
_LEAST_SPEED, _LEAST_TRAVEL = 0.1, 1.5  # m/s and m under thrust, which show where a hull points
_TRAVEL_STEP = 0.5  # s
_PLAINLY_BETTER = 0.5  # in `travel_against_heading`


class VehicleLog(NamedTuple):
    """Rows of time, pose (x, y, z, unwrapped yaw) and inputs (thrust, servo, vertical)."""

    name: str
    time: NDArray[np.float64]
    pose: NDArray[np.float64]
    inputs: NDArray[np.float64]


def read_run(
    path: Path, *, water_level: float | None = None, notes: Notes | None = None
) -> VehicleLog:
    """A table of t, x, y, z, yaw, thrust, servo and vertical. Rows with no true pose are dropped.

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
    yaw = columns["yaw"]
    is_bare_compass = yaw.name in log_axes.COMPASSES and not table.unit(yaw, "radian").size
    if is_bare_compass and _goes_past_a_turn(values["yaw"]):
        values["yaw"] *= DEGREE
        notes.remarks.append(f"{path}: {table.title(yaw)!r} is taken to be in degrees.")
    pose, inputs = (np.column_stack([values[name] for name in names]) for names in (_POSE, _INPUTS))
    run = VehicleLog(str(path), _seconds(table, notes), pose, inputs)
    rows = _rows_with_a_pose(run)
    if dropped := len(pose) - len(rows):
        notes.remarks.append(
            f"{path}: left out {counted(dropped, 'row')} with no pose or a repeated time."
        )
    if (lost := lost_rows(run.time[rows], pose[rows], inputs[rows])).any():
        notes.warnings.append(f"{path}, {name_lines(table.lines[rows[lost]])}: {_left_out(lost)}")
    _check_units(run._replace(time=run.time[rows[~lost]], pose=pose[rows[~lost]]), yaw)
    run = _take(run, rows[~lost])
    x, y, z, _ = run.pose.T
    if max(np.ptp(x), np.ptp(y), np.abs(z).max()) > _LARGEST_TANK:
        raise InputError(f"{path}: the vehicle ranges over {_LARGEST_TANK:g} m; {_METRES}")
    z[:] = log_axes.heights(table, columns["z"], z, water_level or Tank().water_level, notes)
    x_axis, y_axis = log_axes.level_axes(table, columns["x"], columns["y"])
    place = x * x_axis + y * y_axis
    x[:], y[:] = place.real, place.imag
    return _anticlockwise_from_x(run, log_axes.yaw_conventions(table, columns), notes)


def _goes_past_a_turn(angles: NDArray[np.float64]) -> bool:
    """Whether many different values do, and so not only a no-data code."""
    values = np.unique(angles[np.isfinite(angles)])
    return bool(np.count_nonzero(np.abs(values) > math.tau + 0.01) > max(2, 0.1 * len(values)))


def _check_units(run: VehicleLog, yaw: Column) -> None:
    """Refuse a pose that leaps too often for lost tracking to be the cause."""
    for name, track in tracks(run.time, run.pose).items():
        most, cure = _MOST_LEAPS, _METRES
        if name == "yaw":
            cure = f"if in degrees, head it `{yaw.name} (deg)`"
            most = _MOST_LEAPS_PAST_A_TURN if _goes_past_a_turn(run.pose[:, YAW]) else most
        if track.leaps().sum() > most * len(run.time):
            raise InputError(f"{run.name}: {name} leaps from row to row; {cure}")


def _left_out(lost: NDArray[np.bool_]) -> str:
    return (
        f"left out {counted(lost.sum(), 'row')} where tracking was lost: the pose leaps as no "
        "vehicle can, or does not change under power."
    )


def travel_against_heading(run: VehicleLog) -> complex | None:
    """The mean of exp(2i·(course - yaw)) under thrust: near 1 for travel along the hull's axis.

    None if the vehicle hardly travels.
    """
    rows = np.flatnonzero(np.diff(run.time // _TRAVEL_STEP, prepend=np.nan))
    steps, seconds = np.diff(run.pose[rows, XY] @ (1, 1j)), np.diff(run.time[rows])
    yaw = (run.pose[rows[1:], YAW] + run.pose[rows[:-1], YAW]) / 2
    driven = (
        (np.abs(run.inputs[rows[:-1], THRUST]) > 0) & (seconds > 0) & (seconds < 2 * _TRAVEL_STEP)
    )
    lengths = np.abs(steps) * (driven & (np.abs(steps) > _LEAST_SPEED * seconds))
    if lengths.sum() < _LEAST_TRAVEL:
        return None
    return complex(np.average(np.exp(2j * (np.angle(steps) - yaw)), weights=lengths))


def _seconds(table: Table, notes: Notes) -> NDArray[np.float64]:
    """Times from dates, clock times or numbers. Those since 1970 count from the first row."""
    column = table.require(_TIME)
    first = "".join(table.sample(column)[:1])
    if _FOURTH_FIELD.search(first) or not math.isnan(_time_of_day(first)):
        times = np.array([_time_of_day(cell) for cell in table.text(column)])
        if np.isnan(times).any():
            line = table.lines[np.isnan(times).argmax()]
            raise InputError(
                f"{table.path}, line {line}: {column.name} holds no time of day, such as "
                "13:05:09.250 or 13:05:09:250"
            )
        return np.asarray(np.round(np.unwrap(times, period=_DAY) - times[0], 6))
    size, times = table.unit(column, "second").size, table.numbers(column)
    is_bare = size is None
    if is_bare:
        middle = np.median(times)
        sizes = (each for each in (1e-3, 1e-6, 1e-9) if _EARLIEST < each * middle < _LATEST)
        if size := next(sizes, None):
            notes.remarks.append(
                f"{table.path}: {table.title(column)!r} is taken to count from 1970, in {size:g} s."
            )
    start = times[0] if abs(times[0]) * (size or 1.0) > _EARLIEST else 0.0
    seconds = (times - start) * (size or 1.0)
    if (fraction := table.find(_NANOSECONDS)) and not (seconds % 1).any():
        seconds += 1e-9 * table.numbers(fraction)
    if is_bare and (rises := (steps := np.diff(seconds))[steps > 0]).size:
        step = np.median(rises)
        if step > MAX_GAP or (step < _SHORTEST_STEP and np.ptp(seconds) < _LEAST_SECONDS):
            raise InputError(
                f"{table.path}: {table.title(column)!r} rises by {step / (size or 1.0):.3g} a row. "
                "If it is not in seconds, give its unit, as in `t (ms)`, `t (us)` or `t (days)`; "
                "a log needs at least 4 rows a second"
            )
    return np.round(seconds, 6)


def _time_of_day(cell: str) -> float:
    """Milliseconds may follow a colon. Fewer digits there could as well count frames."""
    if (match := _FOURTH_FIELD.search(cell)) and len(match[2]) < 3:
        return math.nan
    return cells.time_of_day(f"{match[1]}.{match[2]}" if match else cell)


def _anticlockwise_from_x(
    run: VehicleLog, conventions: list[log_axes.Convention], notes: Notes
) -> VehicleLog:
    """The run with its yaw as we count it: by the first convention, unless travel belies that."""
    runs = [
        run._replace(
            pose=np.column_stack([run.pose[:, :YAW], way.zero + way.sense * run.pose[:, YAW]])
        )
        for way in conventions
    ]
    fits = [(travel_against_heading(each) or 0j).real for each in runs]
    best = int(np.argmax(fits))
    if fits[best] >= max(fits[0], 0.0) + _PLAINLY_BETTER:
        notes.warnings.append(
            f"{run.name}: {conventions[best].words}, since the vehicle travels that way."
        )
        return runs[best]
    if (conventions[0].zero, conventions[0].sense) != (0, 1):
        notes.remarks.append(f"{run.name}: {conventions[0].words}.")
    return runs[0]


def run_from_records(
    name: str, states: Sequence[State], commands: Sequence[Command], notes: Notes | None = None
) -> VehicleLog:
    """A vehicle's estimates, each with the command that was then in force."""
    if not states or not commands:
        raise InputError(f"{name}: needs both odometry and commands")
    time = np.array([state.stamp for state in states])
    pose = np.array([(*state.position, state.yaw) for state in states])
    commands = sorted(commands, key=lambda command: command.stamp)
    sent = np.array([command.stamp for command in commands])
    latest = np.searchsorted(sent, time + 1e-6) - 1
    age = time - sent[latest]
    in_force = (age > -1e-6) & (age < COMMAND_LIFE)
    inputs = (
        np.array([(c.thrust, c.tail, c.vertical) for c in commands])[latest] * in_force[:, None]
    )
    kept = _rows_with_a_pose(run := VehicleLog(name, time, pose, inputs))
    if (lost := lost_rows(time[kept], pose[kept], inputs[kept])).any() and notes:
        notes.warnings.append(f"{name}: {_left_out(lost)}")
    return _take(run, kept[~lost])


def _rows_with_a_pose(run: VehicleLog) -> NDArray[np.intp]:
    keep = np.isfinite(run.pose).all(axis=1) & (np.diff(run.time, prepend=-np.inf) != 0)
    if not keep.any():
        raise InputError(f"{run.name}: no row has all of x, y, z and yaw")
    return np.flatnonzero(keep)


def _take(run: VehicleLog, rows: NDArray[np.intp]) -> VehicleLog:
    pose = run.pose[rows]
    pose[:, YAW] = np.unwrap(pose[:, YAW])
    return VehicleLog(run.name, run.time[rows], pose, run.inputs[rows])
