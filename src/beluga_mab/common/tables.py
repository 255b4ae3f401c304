"""Numeric tables, as spreadsheets save them and people type them."""

import itertools
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common import cells
from beluga_mab.common.errors import InputError
from beluga_mab.common.files import read_text
from beluga_mab.common.headings import Column, Wanted, find_columns, plain, split_heading
from beluga_mab.common.kernels import Floats
from beluga_mab.common.table_layout import HEADER_WITHIN_CHARACTERS, Shape, data_rows, find_layout
from beluga_mab.common.units import QUANTITIES, Base, Unit, parse_unit

MAX_TABLE_BYTES = 100_000_000
MAX_ROWS = 2_000_000
MAX_CELLS = 25_000_000
MAX_LINE = 100_000

_ROOM_FOR_A_HEADER = 100  # lines
_JOINT = "\0"  # no text holds it
_CELLS_AT_ONCE = 2000
_SAMPLE_CHARACTERS = 50_000


class Table:
    """The rows of a file that has the columns of one of `shapes`.

    The header may stand below a title, in any letter case and order. Units stand in the headings or
    in a row below them. `bare` names the columns of a table that has no header.
    """

    def __init__(
        self,
        path: Path,
        *shapes: Shape,
        bare: Sequence[str] = (),
        max_rows: int = MAX_ROWS,
        text: str | None = None,
    ) -> None:
        self.path = path
        if text is None:
            text = read_text(path, max_bytes=MAX_TABLE_BYTES)
        count = max(text.count("\n"), text.count("\r") if "\r" in text else 0)
        if count > max_rows + _ROOM_FOR_A_HEADER:
            raise InputError(f"{path}: over the limit of {max_rows:,} rows")
        head = _lines(path, text[: HEADER_WITHIN_CHARACTERS + 2 * MAX_LINE])
        self._layout = layout = find_layout(path, head, shapes, bare)
        self.headings = [" ".join(heading.split()) for heading in layout.headings]
        if count * len(self.headings) > MAX_CELLS:
            raise InputError(f"{path}: over the limit of {MAX_CELLS:,} cells")
        lines = _lines(path, text)
        lines[: len(head) - 1] = head[:-1]  # in which wrapped headings are now joined
        # Each column is kept as one string, which takes a tenth of the memory of a list.
        rows, numbers, blocks = data_rows(path, lines, layout), [], []
        while block := list(itertools.islice(rows, 1 + _CELLS_AT_ONCE // len(self.headings))):
            numbers.append(np.array([number for number, _ in block]))
            blocks.append([*map(_JOINT.join, zip(*(row for _, row in block), strict=True))])
        if not blocks:
            words = f" and the units in line {layout.start}" * any(layout.units)
            raise InputError(f"{path}: no rows below the header{words}")
        self.lines: NDArray[np.int64] = np.concatenate(numbers)
        """The number of each row's line in the file."""
        self._columns = [*map(_JOINT.join, zip(*blocks, strict=True))]

    def find(self, wanted: Wanted) -> Column | None:
        """The column that goes by the best of the wanted names."""
        found = find_columns(self.headings, wanted)
        if len(found) > 1:
            titles = " and ".join(repr(self.headings[column.position]) for column in found[:2])
            raise InputError(
                f"{self.path}: two columns could be {wanted.names[0]!r}, {titles}; rename one"
            )
        return self._with_row_unit(found[0]) if found else None

    def require(self, wanted: Wanted) -> Column:
        """As `find`, for a column that must be there."""
        if not (column := self.find(wanted)):
            raise InputError(f"{self.path}: no column named {wanted.names[0]!r}")
        return column

    @property
    def columns(self) -> list[Column]:
        """Every column, under its own name."""
        split = enumerate(map(split_heading, self.headings))
        return [self._with_row_unit(Column(n, plain(name), unit)) for n, (name, unit) in split]

    def title(self, column: Column) -> str:
        """A column's heading as it is written, with its entry in the row of units."""
        unit = self._row_unit(column)
        return (self.headings[column.position] + f" ({unit})" * bool(unit))[:80]

    def unit(self, column: Column, *bases: Base) -> Unit:
        """The column's unit, in the first of `bases` that it suits."""
        for base in bases:
            if unit := parse_unit(column.unit, base):
                return unit
        line = f", line {self._layout.start}" * bool(self._row_unit(column))
        raise InputError(
            f"{self.path}{line}: {column.name} is in {column.unit!r}, which is not known as a unit "
            f"of {QUANTITIES[bases[0]]}; check its spelling and letter case"
        )

    def text(self, column: Column) -> list[str]:
        """A column's cells."""
        return self._columns[column.position].split(_JOINT)

    def sample(self, column: Column) -> list[str]:
        """The first thousands of a column's cells that are not empty."""
        text = self._columns[column.position].strip(_JOINT)
        first = text[:_SAMPLE_CHARACTERS].split(_JOINT)
        whole = first[:-1] if len(text) > _SAMPLE_CHARACTERS else first
        return [cell for cell in map(str.strip, whole) if cell.lower() not in cells.MISSING]

    def numbers(
        self, column: Column, *, gaps: bool = False, otherwise: Callable[[str], float] | None = None
    ) -> Floats:
        """A column as it is written. An empty cell is an error, or with `gaps` NaN.

        `otherwise` reads the cells that are no plain numbers.
        """
        text, decimal = self.text(column), self._decimal_mark(column)
        read = partial(cells.number, decimal=decimal)
        joined = self._columns[column.position]
        if decimal == "," and "." not in joined:
            joined, decimal = joined.replace(",", "."), "."
        try:
            if decimal != "." or "_" in joined:
                raise ValueError
            values = np.array([cell or "nan" for cell in joined.split(_JOINT)], np.float64)
        except ValueError:
            values = np.array([np.nan if "_" in cell else read(cell) for cell in text])
        for row in np.flatnonzero(~np.isfinite(values)).tolist():
            cell = text[row].strip()
            if gaps and cell.lower() in cells.MISSING:
                continue
            if not otherwise or not np.isfinite(value := otherwise(cell)):
                found = f"is {cell[:40]!r}" if cell else "is empty"
                raise InputError(
                    f"{self.path}, line {self.lines[row]}: {column.name} {found}; "
                    "it should be a finite number" + ", or empty" * gaps
                )
            values[row] = value
        return values

    def convert(self, column: Column, base: Base, *, gaps: bool = False) -> Floats:
        """A column in metres, seconds, radians, counts or pixels, which it is in if it says not."""
        return (self.unit(column, base).size or 1.0) * self.numbers(column, gaps=gaps)

    def _row_unit(self, column: Column) -> str:
        unit = self._layout.units[column.position].strip(" ()[]")
        return "" if unit.lower() in cells.MISSING else unit

    def _with_row_unit(self, column: Column) -> Column:
        return column._replace(unit=f"{column.unit} {self._row_unit(column)}".strip())

    def _decimal_mark(self, column: Column) -> str:
        """What the column's own numbers show, or else those of the other columns."""
        joined = self._columns[column.position]
        if "," not in joined and "." not in joined:
            return "."
        if mark := cells.decimal_mark(self.sample(column)):
            return mark
        if mark := cells.decimal_mark(itertools.chain(*map(self.sample, self.columns))):
            return mark
        if "," not in joined and self._layout.separator != ";":
            return "."
        if mark := cells.decimal_mark(text := self.text(column)):
            return mark
        for row, cell in enumerate(map(str.strip, text)):
            if re.search("[.,]", cell) and cells.NUMBER.fullmatch(cell):
                raise InputError(
                    f"{self.path}, line {self.lines[row]}: {cell!r} could hold a decimal mark or a "
                    "thousands separator; save the table with commas between cells and no "
                    "thousands separators"
                )
        return "."


def _lines(path: Path, text: str) -> list[str]:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text.rstrip("\x1a").split("\n")
    if max(map(len, lines)) > MAX_LINE:
        raise InputError(f"{path}: a line is over the limit of {MAX_LINE:,} characters")
    return lines
