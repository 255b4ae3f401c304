"""Numeric tables, as spreadsheets save them and people type them."""

import csv
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import read_text

MAX_TABLE_BYTES = 100_000_000
HEADER_WITHIN_LINES = 100

_SEPARATORS = (",", ";", "\t", "|", " ")
_HEADING = re.compile(r"(.*?)\s*(?:[(\[](.*)[)\]])?")
_REMARK = re.compile(r"#(?!N/A|[A-Z/0]+[!?]|#+$)")  # but not a spreadsheet's error, such as #REF!
_TO_SI = {"mm": 1e-3, "cm": 1e-2, "km": 1e3, "ft": 0.3048, "in": 0.0254, "ms": 1e-3}
_TO_SI |= dict.fromkeys(("deg", "degrees", "°", "\ufffd"), math.pi / 180)  # last: ° in Latin-1
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_TYPOGRAPHY = str.maketrans("\u2212", "-", "'\u2019\u00a0\u202f ")

Row = tuple[int, list[str]]


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    aliases: Mapping[str, Sequence[str]] | None = None,
    unscaled: Sequence[str] = (),
    gaps: Sequence[str] = (),
) -> dict[str, NDArray[np.float64]]:
    """The named columns of a table, as finite floats.

    The header may stand below a title, in any letter case and order, with units in brackets:
    lengths, times and angles are converted to SI, except in the `unscaled` columns. `aliases` lists
    other names for a column. An empty cell is an error, or NaN in the `gaps` columns.
    """
    lines = read_text(path, max_bytes=MAX_TABLE_BYTES).splitlines()
    names = {name: name for name in (*required, *optional)}
    names |= {alias: name for name, others in (aliases or {}).items() for alias in others}
    start, separator, header = _find_header(path, lines, required, names)
    rows = _body(path, lines, start, separator, header)
    columns: dict[str, tuple[int, float]] = {}
    for index, (heading, unit) in enumerate(map(_split_heading, header)):
        if (name := names.get(heading)) is None:
            continue
        if name in columns:
            raise InputError(f"{path}, line {start + 1}: two columns could be {name!r}; rename one")
        columns[name] = index, 1.0 if name in unscaled else _TO_SI.get(unit, 1.0)
    decimal = _decimal_mark(path, rows, [index for index, _ in columns.values()], separator)
    return {
        name: scale * _column(path, rows, index, name, decimal, gaps=name in gaps)
        for name, (index, scale) in columns.items()
    }


def _split_heading(cell: str) -> tuple[str, str]:
    match = _HEADING.fullmatch(" ".join(cell.lower().split()))
    assert match
    return match[1], (match[2] or "").strip()


def _find_header(
    path: Path, lines: list[str], required: Sequence[str], names: Mapping[str, str]
) -> tuple[int, str, list[str]]:
    missing = list(required)
    for number, line in enumerate(lines[:HEADER_WITHIN_LINES]):
        text = line[:100_000].removeprefix("#").lstrip(" ")
        for separator in _SEPARATORS:
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
            found = {names.get(_split_heading(cell)[0]) for cell in cells}
            absent = [name for name in required if name not in found]
            if not absent:
                return number, separator, cells
            missing = min(missing, absent, key=len)
    raise InputError(
        f"{path}: no column named {', '.join(map(repr, missing))}; "
        f"the table needs a header row with {', '.join(required)}"
    )


def _body(path: Path, lines: list[str], start: int, separator: str, header: list[str]) -> list[Row]:
    reader = csv.reader(lines[start + 1 :], delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for cells in reader:
            if not "".join(cells).strip() or _REMARK.match(cells[0]) or cells == header:
                continue
            number = start + 1 + reader.line_num
            if len(cells) > len(header) and "".join(cells[len(header) :]).strip():
                raise InputError(
                    f"{path}, line {number}: {len(cells)} cells under {len(header)} headings; "
                    "write decimals with a point, or separate the cells with semicolons"
                )
            rows.append((number, cells + [""] * (len(header) - len(cells))))
    except csv.Error as error:
        raise InputError(f"{path}, line {start + 1 + reader.line_num}: {error}") from None
    if not rows:
        raise InputError(f"{path}: no rows below the header")
    return rows


def _decimal_mark(path: Path, rows: list[Row], indices: list[int], separator: str) -> str:
    """The decimal mark shown by the first cell that can be read in only one way."""
    doubtful = None
    for number, cells in rows:
        for index in indices:
            cell = cells[index].strip()
            position = max(cell.rfind("."), cell.rfind(","))
            if position < 0:
                continue
            mark = cell[position]
            if cell.count(mark) > 1:
                return "." if mark == "," else ","
            if not _GROUPED[mark].fullmatch(cell) or (mark == "." and separator != ";"):
                return mark
            doubtful = doubtful or (number, cell)
    if doubtful:
        raise InputError(
            f"{path}, line {doubtful[0]}: {doubtful[1]!r} could hold a decimal mark or a thousands "
            "separator; save the table with commas between cells and no thousands separators"
        )
    return "."


def _column(
    path: Path, rows: list[Row], index: int, name: str, decimal: str, *, gaps: bool
) -> NDArray[np.float64]:
    group = "," if decimal == "." else "."
    values = []
    for number, cells in rows:
        cell = cells[index].strip()
        text = cell if cell.isascii() and "'" not in cell else cell.translate(_TYPOGRAPHY)
        try:
            if group in text:
                if not _GROUPED[group].fullmatch(text.partition(decimal)[0]):
                    raise ValueError(text)
                text = text.replace(group, "")
            value = float(text.replace(decimal, "."))
        except ValueError:
            value = math.nan
        if not (math.isfinite(value) or (gaps and cell.lower() in _MISSING)):
            found = f"is {cell!r}" if cell else "is empty"
            raise InputError(f"{path}, line {number}: {name} {found}; it should be a finite number")
        values.append(value)
    return np.array(values)
