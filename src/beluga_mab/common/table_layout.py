"""Where a table starts in its file, what separates its cells, and which rows hold data."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from beluga_mab.common.cells import FULL_WIDTH, MISSING, NUMBER
from beluga_mab.common.errors import InputError
from beluga_mab.common.headings import Column, Wanted, find_columns
from beluga_mab.common.units import parse_unit

MAX_COLUMNS = 1000
HEADER_WITHIN_LINES, HEADER_WITHIN_CHARACTERS = 500, 100_000

_MAX_HEADER_LINES = 30
_FOOTER_LINES = 10
_TOTAL = re.compile(r"(?i)\s*((grand |sub)?totals?|sum|mean|average):?\s*")
_SEPARATORS = (",", ";", "\t", "|", " ")
# A remark, a rule or a code fence, but not a spreadsheet's error, such as #REF!
_NOT_DATA = re.compile(r"#(?!N/A|[A-Z/0]+[!?]|#+$)|```|%.|//|:?[-=]{3,}:?$")
_STARTS_A_NUMBER = re.compile(r"\s*[-+\u2212NSEWnsew']?\s*[.,]?\d")

Row = tuple[int, list[str]]
Shape = Sequence[Wanted]
"""Columns that together make a table of some kind."""


class TableLayout(NamedTuple):
    """The headings, each one's entry in a row of units, and the index of the first line below."""

    separator: str
    headings: list[str]
    units: list[str]
    start: int


class _Candidate(NamedTuple):
    layout: TableLayout
    columns: list[tuple[Column, Wanted]]


def find_layout(
    path: Path, lines: list[str], shapes: Sequence[Shape], bare: Sequence[str]
) -> TableLayout:
    """The header is the last line with the columns of some shape that has numbers below it.

    Rows of as many numbers as `bare` has names need no header.
    """
    candidates: list[_Candidate] = []
    missing = [wanted.names[0] for wanted in shapes[0]]
    nearest: list[str] = []
    budget, above = HEADER_WITHIN_CHARACTERS, ""
    for index, line in enumerate(lines[:HEADER_WITHIN_LINES]):
        if (budget := budget - len(line) - 1) < 0:
            break
        for candidate in reversed(candidates[-5:]):
            if _holds_data(line, candidate):
                return _with_units(lines, candidate)
        line = _with_broken_cells(lines, index)
        if separator := _separates_numbers(line):
            width = len(_trimmed(_split(line, separator)))
            if width == len(bare) != len(_trimmed(_split(above, separator))):
                return TableLayout(separator, list(bare), [""] * width, index)
        elif line.strip():
            for separator in _SEPARATORS:
                headings = _headings(path, line, separator, index)
                below = "".join(lines[index + 1 : index + 2])
                if _has_row_names(line, below, separator, len(headings)):
                    headings.insert(0, "")
                columns, absent = _match(headings, shapes)
                if not absent:
                    layout = TableLayout(separator, headings, [""] * len(headings), index + 1)
                    candidates.append(_Candidate(layout, columns))
                    break
                if len(absent) < len(missing):
                    missing, nearest = absent, headings
        if line.strip() and not _NOT_DATA.match(line):
            above = line
    if candidates:
        return _with_units(lines, candidates[0])
    if not any(map(str.strip, lines)):
        raise InputError(f"{path}: is empty")
    needs = ", or ".join(", ".join(w.names[0] for w in shape) for shape in shapes[:2])
    seen = f" among {', '.join(nearest)[:200]} (a unit in a heading must be known)" * bool(nearest)
    raise InputError(
        f"{path}: no column named {', '.join(map(repr, missing))}{seen}; "
        f"the table needs a header row with {needs}"
    )


def data_rows(path: Path, lines: list[str], layout: TableLayout) -> Iterator[Row]:
    """The number of each line that holds data, and a cell for each heading."""
    separator, headings, units, start = layout
    body = lines[start:]
    if separator == " ":
        body = [line.replace("\t", " ") for line in body]
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True)
    width, number = len(headings), start
    try:
        for cells in reader:
            first, number = number + 1, start + reader.line_num
            if number > first and all(
                line.count(separator) >= width - 1 for line in lines[first - 1 : first + 1]
            ):
                raise InputError(f"{path}, line {first}: a quotation mark is not closed")
            if not (cells and cells[0][:1].isdigit()):
                text = next((cell for cell in cells if cell.strip()), "")
                remark = _NOT_DATA.match(text) and (text is cells[0] or separator == "|")
                if remark and len(cells) == width and _could_be_a_label(cells):
                    raise InputError(
                        f"{path}, line {number}: {text[:40]!r} could begin a remark or name a row; "
                        "put a space after the # of a remark, or else delete the #"
                    )
                if not text or cells in (headings, units) or (remark and not _is_label(cells)):
                    continue
            if number > len(lines) - _FOOTER_LINES and any(map(_TOTAL.fullmatch, cells[:2])):
                raise InputError(f"{path}, line {number}: sums up the other rows; delete it")
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    raise InputError(
                        f"{path}, line {number}: {len(cells)} cells under {width} headings; "
                        "write decimals with a point, or separate the cells with semicolons"
                    )
                cells = (cells + [""] * width)[:width]
            yield number, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {start + reader.line_num}: {error}") from None


def _with_broken_cells(lines: list[str], index: int) -> str:
    """The line, joined in `lines` by those over which a heading in quotes is wrapped."""
    for end in range(index + 1, index + _MAX_HEADER_LINES):
        if not (joined := " ".join(lines[index:end])).count('"') % 2:
            if end > index + 1 and not any(map(_separates_numbers, lines[index + 1 : end])):
                lines[index:end] = [joined, *[""] * (len(lines[index:end]) - 1)]
            break
    return lines[index]


def _is_label(cells: list[str]) -> bool:
    """Whether a row begins with a name such as `#12`, and is no remark."""
    return len(cells) > 1 and bool(re.fullmatch(r"#\d+", cells[0]))


def _could_be_a_label(cells: list[str]) -> bool:
    named = re.fullmatch(r"#[^\W\d][\w-]*", cells[0])
    return bool(named) and sum(bool(NUMBER.fullmatch(cell)) for cell in cells) > 1


def _split(line: str, separator: str) -> list[str]:
    text = line.replace("\t", " ").strip() if separator == " " else line.lstrip(" ")
    return next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((n + 1 for n, cell in enumerate(cells) if cell.strip()), default=0)]


def _headings(path: Path, line: str, separator: str, index: int) -> list[str]:
    line = line.translate(FULL_WIDTH)
    line = line if line.startswith(f"#{separator}") and separator != " " else line.lstrip("#%/")
    if separator == " ":  # `x (m)` is one heading
        found = re.findall(r'"[^"]*"|[^\s(\[]+(?:\s*[(\[][^()\[\]]*[)\]])?', line)
        return [heading.strip('"') for heading in found[:MAX_COLUMNS]]
    cells = _split(line, separator)
    if len(cells) > MAX_COLUMNS and len(cells := _trimmed(cells)) > MAX_COLUMNS:
        raise InputError(f"{path}, line {index + 1}: over the limit of {MAX_COLUMNS:,} columns")
    headings: list[str] = []
    for cell in cells:  # `z (m, down)` is one heading, even without quotes
        if (
            headings
            and re.search(r"[(\[][^)\]]*$", headings[-1][-100:])
            and re.match(r"[^(\[]*[)\]]", cell)
        ):
            cell = f"{headings.pop()}, {cell}"
        headings.append(cell)
    return headings


def _has_row_names(header: str, row: str, separator: str, width: int) -> bool:
    """Whether rows begin with a quoted name that has no heading, as R's write.table leaves them."""
    quoted = header.startswith('"') and row.startswith('"') and not row.endswith('"')
    return quoted and len(_trimmed(_split(row, separator))) == width + 1


def _match(
    headings: list[str], shapes: Sequence[Shape]
) -> tuple[list[tuple[Column, Wanted]], list[str]]:
    """The columns of the first shape that is there, or else the fewest names that are absent."""
    lacks = []
    for shape in shapes:
        found = [(find_columns(headings, wanted), wanted) for wanted in shape]
        if all(columns for columns, _ in found):
            return [(columns[0], wanted) for columns, wanted in found], []
        lacks.append([wanted.names[0] for columns, wanted in found if not columns])
    return [], min(lacks, key=len)


def _separates_numbers(line: str) -> str | None:
    for separator in (";", "\t", "|", " ", ","):
        cells = [cell.strip() for cell in _trimmed(_split(line, separator))]
        known = [cell for cell in cells if cell.lower() not in MISSING]
        if len(known) > 1 and all(map(NUMBER.fullmatch, known)):
            return separator
    return None


def _holds_data(line: str, candidate: _Candidate) -> bool:
    separator, headings, _, _ = candidate.layout
    cells = _split(line, separator)
    if separator == " " and len(cells) != len(headings):
        return False
    return all(
        column.position < len(cells) and _STARTS_A_NUMBER.match(cells[column.position])
        for column, _ in candidate.columns
    )


def _with_units(lines: list[str], candidate: _Candidate) -> TableLayout:
    """Take the first row for units if it has words, and no number, in the columns wanted."""
    layout = candidate.layout
    for index, line in enumerate(lines[layout.start :][:_MAX_HEADER_LINES], layout.start):
        cells = _split(line.removeprefix("#"), layout.separator)
        if not "".join(cells).strip():
            continue
        units = (cells + layout.units)[: len(layout.units)]
        own = [(units[column.position].strip(" ()[]"), w) for column, w in candidate.columns]
        if any(_STARTS_A_NUMBER.match(unit) for unit, _ in own):
            break
        if _NOT_DATA.match(cells[0]) or line.startswith("#"):
            # A remark, unless it is plainly a row of units.
            parsed = (parse_unit(unit, base) for unit, wanted in own for base in wanted.bases)
            if len(cells) != len(units) or not any(unit and unit.size for unit in parsed):
                continue
        elif all(unit.lower() in MISSING for unit, _ in own) and any(
            NUMBER.fullmatch(unit) or unit.lower() in ("na", "nan") for unit in units
        ):
            break
        statistics = "TOA5" in lines[0][:6]  # Campbell's loggers add a row such as `Avg,Smp`
        return layout._replace(units=units, start=index + 1 + statistics)
    return layout
