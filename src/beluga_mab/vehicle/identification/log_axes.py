"""Where a log's axes point, by its headings. Ours are x east, y north and z up from the floor."""

import cmath
import math
import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.errors import InputError
from beluga_mab.common.headings import Column
from beluga_mab.common.notes import Notes
from beluga_mab.common.tables import Table
from beluga_mab.common.units import DOWNWARDS, UPWARDS

COMPASSES = ("compass", "compassheading", "bearing", "azimuth")
"""Names of a column that is clockwise from north."""

_DIRECTIONS = {"east": 1 + 0j, "north": 1j, "west": -1 + 0j, "south": -1j}
_GEOGRAPHIC = {"east", "easting", "north", "northing"}
_COMPASS_WORDS = {"north", "magnetic", "mag", "compass", "ned"}
_CLOCKWISE, _ANTICLOCKWISE = re.compile("cw|clockwise"), re.compile("ccw|enu|(anti|counter).+")
_FLOOR, _SURFACE = {"floor", "bottom"}, {"surface", "water", "sea", "msl", "amsl", "asl"}
_LEEWAY = 0.2  # m by which a sensor may seem to be out of the water


class Convention(NamedTuple):
    """Our yaw is `zero + sense * angle`."""

    zero: float
    sense: int
    words: str


def level_axes(table: Table, x: Column, y: Column) -> tuple[complex, complex]:
    """The directions of the two columns, with east as 1 and north as i."""
    remarks = [table.unit(column, "meter").remarks for column in (x, y)]
    is_ned = any("ned" in words for words in remarks) and not {x.name, y.name} & _GEOGRAPHIC
    x_axis, y_axis = (
        next((way for word, way in _DIRECTIONS.items() if word in words), _DIRECTIONS[usual])
        for words, usual in zip(
            remarks, ("north", "east") if is_ned else ("east", "north"), strict=True
        )
    )
    if (y_axis / x_axis).real:
        raise InputError(
            f"{table.path}: {table.title(x)!r} and {table.title(y)!r} lie along one line; give "
            "both their directions, as in `x (m north)` and `y (m east)`"
        )
    return x_axis, y_axis


def heights(
    table: Table, column: Column, values: NDArray[np.float64], level: float, notes: Notes
) -> NDArray[np.float64]:
    """Heights above the floor. The vehicle is under water, which settles the sign of a depth."""
    remarks, middle = table.unit(column, "meter").remarks, float(np.median(values))
    title = f"{table.path}: {table.title(column)!r}"
    is_down = bool(remarks & DOWNWARDS) or column.name == "down"
    is_up = bool(remarks & UPWARDS) or column.name in ("up", "height")
    is_depth = column.name == "depth" or "below" in remarks or bool(remarks & _SURFACE)
    if remarks & _FLOOR or not (is_depth or is_down):
        found = -values if is_down else values
        is_in_the_water = bool(np.median(found) >= 0)
        if np.median(found) > level + _LEEWAY:
            notes.warnings.append(
                f"{title} is above a surface at {level:g} m; check --water-level."
            )
    else:
        rises = middle < -_LEEWAY * is_down or (is_up and not is_down)
        found = level + values if rises else level - values
        is_in_the_water = bool(np.median(found) < level + _LEEWAY) and (is_depth or not rises)
        notes.remarks.append(f"{title} is measured from a surface at {level:g} m.")
        if np.median(found) < -_LEEWAY:
            notes.warnings.append(f"{title} is then below the floor; check --water-level.")
    if not is_in_the_water:
        raise InputError(
            f"{title} is about {middle:.2g} m, which is out of the water; say where it is measured "
            "from, as in `depth`, `z (m above surface)`, `z (m above floor)` or "
            "`z (m down from floor)`"
        )
    return found


def yaw_conventions(table: Table, columns: dict[str, Column]) -> list[Convention]:
    """What the heading of the yaw may mean, the likeliest first."""
    x, y, z, yaw = (columns[name] for name in ("x", "y", "z", "yaw"))
    remarks, title = table.unit(yaw, "radian").remarks, repr(table.title(yaw))
    x_axis, y_axis = level_axes(table, x, y)
    compass = Convention(
        math.pi / 2, -1, f"{title} is taken for a compass's, clockwise from north, which is +y"
    )
    is_yaw = yaw.name in ("yaw", "psi")

    def from_x(sense: int) -> Convention:
        way = "anticlockwise" if sense > 0 else "clockwise"
        zero = 0.0 if remarks & {"east", "enu"} else cmath.phase(x_axis)
        return Convention(zero, sense, f"{title} is taken to be {way} from {table.title(x)!r}")

    if any(map(_ANTICLOCKWISE.fullmatch, remarks)):
        from_north = Convention(math.pi / 2, 1, f"{title} is anticlockwise from north")
        return [from_north if "north" in remarks else from_x(1)]
    clockwise = any(map(_CLOCKWISE.fullmatch, remarks))
    if remarks & _COMPASS_WORDS:
        return [compass]
    is_geographic = bool({x.name, y.name} & _GEOGRAPHIC)
    if clockwise and ("east" in remarks or (is_yaw and not is_geographic)):
        return [from_x(-1)]
    if yaw.name in COMPASSES or (not is_yaw and (clockwise or "true" in remarks)):
        return [compass]
    if clockwise:
        return [compass, from_x(-1)]
    towards_y = from_x(round((y_axis / x_axis).imag))
    if is_geographic and (z.name == "down" or "ned" in table.unit(z, "meter").remarks):
        return [compass, towards_y]
    return [towards_y] if is_yaw and not is_geographic else [towards_y, compass]
