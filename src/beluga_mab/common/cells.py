"""The text of one cell as a number, an angle or a time of day."""

import math
import re
from collections.abc import Iterable

MISSING = frozenset(
    {"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "missing", "nodata", "no data"}
    | {"-", "--", "–", "—", ".", "?"}
)
"""In lower case, what stands for a value that is not known."""

NUMBER = re.compile(r"[-+\u2212]?(?=[.,]?\d)[\d.,'\u2019\u00a0\u202f]*(?<!,)([eE][-+]?\d+)?")

_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_TYPOGRAPHY = str.maketrans("\u2212", "-", "'\u2019\u00a0\u202f")
FULL_WIDTH = {0xFF01 + n: 0x21 + n for n in range(94)}
"""Translates what East Asian keyboards type to ASCII."""

_PART = r"(\d+(?:[.,]\d+)?)"
_SEXAGESIMAL = re.compile(
    rf"([-+\u2212NSEW]?)\s*{_PART}(?:[°º˚\ufffdD:\s]+(?:{_PART}(?:['\u2019\u2032:\s]+"
    rf"(?:{_PART}[\"'\u201d\u2033\s]*)?)?)?)?([NSEW]?)"
)
_CLOCK = re.compile(rf"(?<![\d:])(?:(\d+):)?(\d\d?):{_PART}|T(\d\d)(\d\d){_PART}")


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark shown by the first number that can be read in only one way."""
    for cell in cells:
        position = max(cell.rfind("."), cell.rfind(","))
        if position < 0 or not NUMBER.fullmatch(cell := cell.strip()):
            continue
        text = cell.translate(_TYPOGRAPHY)
        mark = text[max(text.rfind("."), text.rfind(","))]
        if not _GROUPED[mark].fullmatch(text):
            if text.count(mark) == 1:
                return mark
        elif text.count(mark) > 1:
            return "." if mark == "," else ","
    return None


def number(cell: str, decimal: str) -> float:
    """A number with this decimal mark, and perhaps thousands separators; NaN if it is none."""
    group = "," if decimal == "." else "."
    text = cell.translate(FULL_WIDTH).strip().lstrip("'")  # a spreadsheet's mark for text
    if re.search(r"['\u2019\u00a0\u202f](?!\d{3})", text):
        return math.nan
    text = text.translate(_TYPOGRAPHY)
    if group in text:
        if not _GROUPED[group].fullmatch(text.partition(decimal)[0]):
            return math.nan
        text = text.replace(group, "")
    try:
        return float(text.replace(decimal, "."))
    except ValueError:
        return math.nan


def degrees(cell: str, hemispheres: str) -> float:
    """An angle such as `41°30'15"N` or `W 70.5`. `hemispheres` is "NS" or "EW"."""
    match = _SEXAGESIMAL.fullmatch(cell.strip().upper())
    if not match or (match[1] and match[5]):
        return math.nan
    before, *parts, after = match.groups("0")
    side = before or after
    whole, minutes, seconds = (float(part.replace(",", ".")) for part in parts)
    if (side.isalpha() and side not in hemispheres) or max(minutes, seconds) >= 60:
        return math.nan
    size = whole + minutes / 60 + seconds / 3600
    return -size if side in ("-", "\u2212", "S", "W") else size


def time_of_day(cell: str) -> float:
    """The seconds since midnight in a time or a date and time; NaN if there is none."""
    if not (match := _CLOCK.search(cell)):
        return math.nan
    hours, minutes, seconds = match.groups()[:3] if match[2] else match.groups()[3:]
    return 3600 * float(hours or 0) + 60 * float(minutes) + float(seconds.replace(",", "."))
