"""Which heading of a table names a column that we look for, and in what unit."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from beluga_mab.common.units import Base, parse_unit

_MAX_HEADING = 200
_MAX_NAME_WORDS = 4
_WORD = re.compile(r"[^\W_]+")
_UNIT_FOLLOWS = re.compile(r"[(\[{,/]")
_BRACKETS = re.compile(r"[()\[\]{}]")


class Wanted(NamedTuple):
    """A column to look for: its names, the best first, and what it may be converted to.

    Names are in lower case, without spaces or punctuation. With no `bases`, any unit will do.
    """

    names: tuple[str, ...]
    bases: tuple[Base, ...] = ()


class Column(NamedTuple):
    """A column that was found: where, by which of its names, and the text of its unit."""

    position: int
    name: str
    unit: str


def plain(text: str) -> str:
    """A heading without letter case, spaces and punctuation."""
    return "".join(_WORD.findall(text)).lower()


def split_heading(heading: str) -> tuple[str, str]:
    """The name and the unit in `x (ft)`, `x [ft]`, `x/ft` or `x, ft`."""
    name, *unit = _UNIT_FOLLOWS.split(heading[:_MAX_HEADING], maxsplit=1)
    return name.strip(), _BRACKETS.sub(" ", "".join(unit)).strip()


def find_columns(headings: Sequence[str], wanted: Wanted) -> list[Column]:
    """The columns that match best: one, unless the table is ambiguous or has none.

    A last word, as in `x_ft`, counts only if it is a unit of the right kind: `x_error` is no x.
    """
    found = []
    for position, heading in enumerate(headings):
        name, unit = split_heading(heading)
        key = ""
        for word in list(_WORD.finditer(name))[:_MAX_NAME_WORDS]:
            key += word[0].lower()
            if key in wanted.names:
                suffix = name[word.end() :].strip(" _-.:*`")
                rank = wanted.names.index(key), bool(suffix)
                found.append((rank, suffix, Column(position, key, f"{suffix} {unit}".strip())))
        if plain(heading) in wanted.names and plain(unit):
            key = plain(heading)
            found.append(((wanted.names.index(key), False), "", Column(position, key, "")))
    for best in sorted({rank for rank, _, _ in found}):
        columns = [
            column
            for rank, suffix, column in found
            if rank == best and (not suffix or any(parse_unit(suffix, b) for b in wanted.bases))
        ]
        if columns:
            return columns
    return []
