"""The rows of a measured field, from a table or a grid: where each was taken, and what was read."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common import cells
from beluga_mab.common.errors import InputError
from beluga_mab.common.files import read_text
from beluga_mab.common.headings import Column
from beluga_mab.common.kernels import Floats
from beluga_mab.common.notes import Notes
from beluga_mab.common.tables import MAX_TABLE_BYTES, Table
from beluga_mab.common.units import DEGREE, DOWNWARDS, UPWARDS
from beluga_mab.field import columns, esri_grid
from beluga_mab.field.settings import TableSettings


@dataclass(frozen=True)
class FieldRows:
    """Rows of a file. `places` has two or three columns, in the file's own numbers.

    `sizes` turns them into metres or degrees east and north, and a height. `degrees` is None where
    the file does not say, and `units` has each column's as it is written. Gaps are NaN.
    """

    path: Path
    titles: tuple[str, ...]
    places: Floats
    sizes: tuple[float, ...]
    degrees: bool | None
    value_title: str
    value_unit: str
    values: Floats
    lines: NDArray[np.int64]
    units: tuple[str, ...] = ("", "")

    @property
    def flat(self) -> Floats:
        """East and north, in metres or in degrees."""
        return self.places[:, :2] * self.sizes[:2]

    @property
    def heights(self) -> Floats:
        """The third coordinate, positive upwards; 0 if there is none."""
        return self.places[:, 2] * self.sizes[2] if len(self.sizes) > 2 else 0 * self.values

    def in_the_units_of(self, other: "FieldRows") -> "FieldRows":
        """The same numbers, with the other's unit for each coordinate that states none."""
        sizes = list(self.sizes)
        for axis, (unit, size) in enumerate(zip(self.units, other.sizes, strict=False)):
            sizes[axis] *= 1.0 if unit else abs(size)
        return replace(self, sizes=tuple(sizes))

    def take(self, rows: np.ndarray) -> "FieldRows":
        """Some of the rows."""
        return replace(
            self, places=self.places[rows], values=self.values[rows], lines=self.lines[rows]
        )


def read_rows(
    path: Path, settings: TableSettings, notes: Notes, *, preferred: str = ""
) -> tuple[FieldRows, Table | None]:
    """Every row of a file, and the table if it is one. A `preferred` column is the value."""
    text = read_text(path, max_bytes=MAX_TABLE_BYTES)
    if esri_grid.is_grid(text):
        places, values, lines, no_data = esri_grid.read_grid(path, text)
        if no_data is not None:  # GDAL writes the header's code with more digits than the cells'
            values[np.isclose(values, no_data, rtol=1e-6, atol=0)] = np.nan
        return FieldRows(path, ("x", "y"), places, (1, 1), None, "value", "", values, lines), None
    table = Table(path, *columns.SHAPES, bare="xyz", text=text)
    place = columns.find_place(table)
    named = columns.find_named(table, name) if (name := settings.column or preferred) else None
    if settings.column and not named:
        known = ", ".join(map(repr, table.headings[:40]))
        raise InputError(
            f"{path}: field.column is {settings.column!r}, but the columns are {known}"
        )
    value, layer = columns.find_value_and_layer(table, place, named)
    if not named and value.name not in columns.VALUE.names:
        notes.remarks.append(f"{path.name}: the value is the column {table.title(value)!r}.")
    axes, sizes, degrees = read_place(table, place, gaps=True)
    if layer:
        axes.append(table.numbers(layer, gaps=True))
        sizes.append(upward_size(table, layer, axes[2], notes))
        if np.isnan(axes[2]).all():
            del axes[2], sizes[2]
    coordinates = [column for column in (*place, layer)[: len(axes)] if column]
    titles = tuple(map(table.title, coordinates))
    if len(columns.possible_places(table)) > 1:
        notes.remarks.append(f"{path.name}: the place is {titles[0]!r} and {titles[1]!r}.")
    values = table.numbers(value, gaps=True)
    return FieldRows(
        *(path, titles, np.column_stack(axes), tuple(sizes), degrees),
        *(table.title(value), value.unit, values, table.lines),
        tuple(column.unit for column in coordinates),
    ), table


def read_place(
    table: Table, place: tuple[Column, Column], *, gaps: bool
) -> tuple[list[Floats], list[float], bool | None]:
    """The two columns, the size of each one's unit, and whether they are degrees."""
    geographic = place[0].name in columns.LONGITUDE.names
    units = [
        table.unit(column, "radian") if geographic else table.unit(column, "meter", "radian")
        for column in place
    ]
    sides = {"east", "west", "north", "south"}
    angles = [unit.base == "radian" for unit in units]
    stated_sizes = {unit.size for unit in units}
    lopsided = not geographic and None in stated_sizes and stated_sizes - {None, 1.0}
    if angles[0] != angles[1] or lopsided:
        titles = " and ".join(repr(table.title(column)) for column in place)
        raise InputError(f"{table.path}: {titles} need units of one kind; give each its own")
    axes, sizes = [], []
    for column, unit, hemispheres in zip(place, units, ("EW", "NS"), strict=True):
        side = {word[0].upper() for word in unit.remarks & sides}
        if side - set(hemispheres):
            raise InputError(
                f"{table.path}: {table.title(column)!r} points the wrong way; head the columns "
                "easting and northing, or longitude and latitude"
            )
        spelt = partial(cells.degrees, hemispheres=hemispheres) if angles[0] else None
        axis = table.numbers(column, gaps=gaps, otherwise=spelt)
        size = (unit.size or DEGREE) / DEGREE if angles[0] else unit.size or 1.0
        if angles[0]:
            axis = _with_hemisphere(table, column, axis, hemispheres)
        backwards = side & {"W", "S"} and not (angles[0] and (axis < 0).any())
        axes.append(axis)
        sizes.append(-size if backwards else size)
    stated = angles[0] or any(unit.size for unit in units) or place[0].name != "x"
    return axes, sizes, angles[0] if stated else None


def _with_hemisphere(table: Table, column: Column, axis: Floats, hemispheres: str) -> Floats:
    """Signed by the next column, if that holds only the hemispheres' letters."""
    for beside in table.columns[column.position + 1 : column.position + 2]:
        if (letters := set(map(str.upper, table.sample(beside)))) and letters <= set(hemispheres):
            negative = [cell.strip().upper() == hemispheres[1] for cell in table.text(beside)]
            return np.where(negative, -np.abs(axis), axis)
    return axis


def upward_size(table: Table, layer: Column, numbers: Floats, notes: Notes) -> float:
    """What turns a third coordinate into a height."""
    if layer.name in (*columns.PRESSURE.names, "layer", "level"):
        return -1.0 if layer.name in columns.PRESSURE.names else 1.0
    unit = table.unit(layer, "meter")
    size = unit.size or 1.0
    if unit.remarks & UPWARDS:
        return size
    if unit.remarks & DOWNWARDS:
        return -size
    if "dep" not in layer.name:
        return size
    if (numbers < 0).sum() > (numbers > 0).sum():
        notes.remarks.append(
            f"{table.path.name}: {table.title(layer)!r} is mostly negative, so lower is deeper."
        )
        return size
    return -size
