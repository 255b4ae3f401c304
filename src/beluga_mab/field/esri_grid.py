"""ESRI ASCII grids: a few lines of `key value`, then the cells in rows from north to south."""

import re
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.cells import number
from beluga_mab.common.errors import InputError
from beluga_mab.common.kernels import Floats

MAX_GRID_CELLS = 4_000_000

_KEYS = "ncols|nrows|[xy]ll(?:corner|center|centre)|cellsize|dx|dy|nodata_value|nodata"
_ENTRY = re.compile(rf"(?i)\s*({_KEYS})[ \t]+(\S+)")
_START = re.compile(r"(?im)(?:^|\r)[ \t]*n(?:cols|rows)[ \t]+\S+\s+(?:n[cr]o|[xy]ll)")
_TITLE_CHARACTERS = 2000
_BLOCK = 1_000_000  # characters whose words are counted at once, so that a surplus shows early


class Grid(NamedTuple):
    """The centre of each cell, its value, its line in the file, and the header's code for none."""

    places: Floats
    values: Floats
    lines: NDArray[np.int64]
    no_data: float | None


def is_grid(text: str) -> bool:
    """Whether a file's text is such a grid, whatever the file's name."""
    return bool(_START.search(text[:_TITLE_CHARACTERS]))


def read_grid(path: Path, text: str) -> Grid:
    """The cells of a grid."""
    start = _START.search(text[:_TITLE_CHARACTERS])
    header, end = {}, start.start() if start else 0
    while entry := _ENTRY.match(text, end):
        key, end = entry[1].lower().replace("centre", "center"), entry.end()
        if key in header:
            raise InputError(f"{path}: the grid's header gives {key} twice")
        header[key] = _number(path, entry[2], key)

    def need(*keys: str, positive: bool = False) -> float:
        value = next((header[key] for key in keys if key in header), np.nan)
        if not (abs(value) < 1e15 and (value > 0 or not positive)):
            kind = "a number above 0" if positive else "a number"
            raise InputError(f"{path}: the grid's header needs {' or '.join(keys)}, as {kind}")
        return value

    shape = int(need("nrows", positive=True)), int(need("ncols", positive=True))
    if shape[0] * shape[1] > MAX_GRID_CELLS:
        raise InputError(
            f"{path}: {shape[0]:,} by {shape[1]:,} cells are over the limit of "
            f"{MAX_GRID_CELLS:,}; crop or resample the grid"
        )
    axes = []
    for axis, count in (("x", shape[1]), ("y", shape[0])):
        step = need("cellsize", f"d{axis}", positive=True)
        first = need(f"{axis}llcorner", f"{axis}llcenter")
        axes.append(first + step * (np.arange(count) + 0.5 * (f"{axis}llcorner" in header)))
    values, lines = _cells(path, text, end, shape)
    x, y = np.meshgrid(axes[0], axes[1][::-1])
    no_data = header.get("nodata_value", header.get("nodata"))
    return Grid(np.column_stack([x.ravel(), y.ravel()]), values, lines, no_data)


def _cells(
    path: Path, text: str, start: int, shape: tuple[int, int]
) -> tuple[Floats, NDArray[np.int64]]:
    """Rows may be wrapped over several lines, so only the number of all cells is checked."""
    total, count = shape[0] * shape[1], 0
    promise = f"{path}: the header promises {shape[0]:,} rows of {shape[1]:,} cells"
    blocks = (text[at : at + _BLOCK] for at in range(start, len(text), _BLOCK))
    if any(sofar > total for sofar in accumulate(len(block.split()) - 1 for block in blocks)):
        raise InputError(f"{promise}, but the file holds more cells")
    values, lines = np.empty(total), np.empty(total, np.int64)
    line, counted_to = 1, 0
    for match in re.compile(r"[^\s`\x1a][^\r\n]*").finditer(text, start):
        between = text[counted_to : match.start()]
        line, counted_to = line + (between.count("\n") or between.count("\r")), match.start()
        words = match[0].replace(",", ".").split(maxsplit=total - count)
        if count + len(words) > total:
            count += len(words)
            break
        try:
            values[count : count + len(words)] = words
        except ValueError:
            values[count : count + len(words)] = [_number(path, w, f"line {line}") for w in words]
        lines[count : count + len(words)] = line
        count += len(words)
    if count != total:
        found = "more" if count > total else f"{count:,}"
        raise InputError(f"{promise}, but the file holds {found} cells")
    return np.where(np.isfinite(values), values, np.nan), lines


def _number(path: Path, word: str, where: str) -> float:
    value = number(word.replace(",", "."), ".")
    if np.isnan(value) and word.lower().lstrip("-") not in ("nan", "na", "null", "*"):
        raise InputError(f"{path}, {where}: {word[:40]!r} is not a number")
    return value
