"""Which columns of a field's table are its place, its layer and its value."""

import re

import numpy as np

from beluga_mab.common.cells import NUMBER
from beluga_mab.common.errors import InputError
from beluga_mab.common.headings import Column, Wanted, plain
from beluga_mab.common.tables import Table
from beluga_mab.common.units import parse_unit


def _axis(*names: str) -> tuple[str, ...]:
    """The names, and what GIS programs and loggers make of them."""
    forms = ["{}", "{}coord", "{}coordinate", "coord{}", "point{}", "utm{}", "{}pos", "pos{}"]
    forms += ["position{}", "poseposition{}", "fieldposeposition{}", "gps{}"]
    forms += ["decimal{}", "dec{}", "dec{}va", "{}measure"]
    return tuple(form.format(name) for form in forms for name in names)


X = Wanted((*_axis("x", "easting", "east", "eastings"), "utme"), ("meter", "radian"))
Y = Wanted((*_axis("y", "northing", "north", "northings"), "utmn"), ("meter", "radian"))
LONGITUDE = Wanted((*_axis("longitude", "lon", "long", "lng"), "lonx", "longx"), ("radian",))
LATITUDE = Wanted((*_axis("latitude", "lat"), "laty"), ("radian",))
E, N = Wanted(("e",), ("meter",)), Wanted(("n",), ("meter",))
SHAPES = ((X, Y), (LONGITUDE, LATITUDE), (E, N))

DEPTHS = ("depth", "sampledepth", "sensordepth", "depthwater", "dep")
HEIGHT = Wanted(("z", "height", *DEPTHS), ("meter",))
"""Beside a value, these are always the third coordinate."""

PRESSURE = Wanted(("pressure", "pres"))
LEVELS = (
    Wanted(("elevation", "elev", "altitude", "alt", "waterdepth"), ("meter",)),
    PRESSURE,
    Wanted(("layer", "level")),
)
"""These are the third coordinate only where they tell rows at one place apart."""

VALUE = Wanted(("value", "reward", "reading", "mean"))

_PLACES = {name for shape in SHAPES[:2] for wanted in shape for name in wanted.names}
_BOOKKEEPING = re.compile(
    r"(unnamed.*|[ofg]?id|objectid|index|idx|no|nr|number|row|col|record|point|station|stn|site"
    r"|sample|cast|profile|transect|line|trial|run|rep|replicate|arm|step|zone|utmzone|fix|sats?"
    r"|satellites|[hvp]dop|t|time|timestamp|stamp|date|datetime|year|month|day|hour|minute|second"
    r"|sd|std|stdev|error|uncertainty|accuracy|quality|flag|qc|qf|notes?|comments?|remarks?)?"
    r"(id|no|nr|number)?"
)
_OF_TWO_MEANINGS = ("t", "no")  # time or temperature; a number or nitric oxide
_READING = re.compile(rf"{NUMBER.pattern}([ °%]\D*)?")
_ABOUT_ANOTHER = re.compile(r"(?i)[\W_](id|qc|qf|flags?|sd|std|stdev|err|error|uncertainty)$")


def find_place(table: Table) -> tuple[Column, Column]:
    """The eastward and the northward column.

    Lengths are preferred to degrees. But beside degrees that tell the rows apart as well, columns
    such as `x` or `east` need a unit of length: they could be indices or velocities.
    """
    first, *others = possible_places(table)
    unit = parse_unit(first[0].unit, "meter")
    doubtful = "easting" not in first[0].name and not (unit and unit.size)
    degrees = next((pair for pair in others if pair[0].name in LONGITUDE.names), None)
    if doubtful and degrees and _distinct(table, *degrees) >= 0.9 * _distinct(table, *first):
        return degrees
    return first


def possible_places(table: Table) -> list[tuple[Column, Column]]:
    """Each pair of columns that could be the place."""
    pairs = ((table.find(east), table.find(north)) for east, north in SHAPES)
    return [(east, north) for east, north in pairs if east and north]


def _distinct(table: Table, *columns: Column) -> int:
    rows = zip(*map(table.text, columns), strict=True)
    return len(np.unique(np.fromiter(map(hash, rows), np.int64)))


def find_named(table: Table, name: str) -> Column | None:
    """The column with this heading, with or without its unit."""
    for key in (lambda c: plain(table.headings[c.position]), lambda c: c.name):
        if found := [column for column in table.columns if key(column) == plain(name)]:
            if len(found) > 1:
                raise InputError(f"{table.path}: two columns could be {name!r}; rename one")
            return found[0]
    return None


def find_value_and_layer(
    table: Table, place: tuple[Column, Column], named: Column | None
) -> tuple[Column, Column | None]:
    """The value, by default the one measurement, and the third coordinate if there is one."""
    value = named or table.find(VALUE)
    taken = {column.position for column in (*place, value) if column}
    names = HEIGHT.names
    layer = table.find(HEIGHT)
    while layer and layer.position in taken:  # the value is one of them; another may be the layer
        names = tuple(name for name in names if name != layer.name)
        layer = table.find(HEIGHT._replace(names=names))
    if not layer:
        levels = (c for c in map(table.find, LEVELS) if c and c.position not in taken)
        layer = next((level for level in levels if _tells_apart(table, place, level)), None)
    if value:
        return value, layer
    taken |= {layer.position} if layer else set()
    others = [column for column in table.columns if column.position not in taken]
    numeric = [column for column in others if _holds_numbers(table, column)]
    measured = [column for column in numeric if _is_measurement(table, column)]
    varying = [column for column in measured if len(set(table.text(column))) > 1]
    choices = varying or measured * (not layer)
    if not choices and (doubtful := [c for c in numeric if c.name in _OF_TWO_MEANINGS]):
        choices = [layer, *doubtful] if layer else doubtful
    if len(choices) == 1:
        return choices[0], layer
    blank = [c for c in others if not (table.sample(c) or _BOOKKEEPING.fullmatch(c.name))]
    if blank and not choices:
        raise InputError(
            f"{table.path}: {table.title(blank[0])!r} is empty; name the column to search with "
            "field.column"
        )
    marred = [c for c in others if c not in numeric and _is_marred_measurement(table, c)]
    if marred and not choices:
        word = next(cell for cell in table.sample(marred[0]) if not NUMBER.fullmatch(cell))
        raise InputError(
            f"{table.path}: {table.title(marred[0])!r} holds {word[:40]!r}, which is no number; "
            "write numbers or empty cells there, or name another column with field.column"
        )
    if layer and not choices:
        return layer, None
    if not choices:
        raise InputError(
            f"{table.path}: no column named 'value', and no other that holds a measurement; "
            "name the one to search with field.column"
        )
    titles = ", ".join(repr(table.headings[column.position]) for column in choices[:20])
    raise InputError(f"{table.path}: the value could be {titles}; name one with field.column")


def _holds_numbers(table: Table, column: Column) -> bool:
    sample = table.sample(column)
    return 2 * sum(bool(NUMBER.fullmatch(cell.lstrip("<> "))) for cell in sample) > len(sample)


def _is_marred_measurement(table: Table, column: Column) -> bool:
    """Whether there are readings among words, as `BDL`, or with a unit in each cell."""
    return _is_measurement(table, column) and any(map(_READING.fullmatch, table.sample(column)))


def _is_measurement(table: Table, column: Column) -> bool:
    if column.name in _OF_TWO_MEANINGS:
        return bool(column.unit) and not parse_unit(column.unit, "second")
    heading = table.headings[column.position]
    first_word = plain(re.split(r"[\W_]", heading)[0])
    return not (
        _BOOKKEEPING.fullmatch(column.name)
        or column.name in _PLACES
        or first_word in (*_PLACES, "time", "qc", "qv", "flag")
        or _ABOUT_ANOTHER.search(heading)
    )


def _tells_apart(table: Table, place: tuple[Column, Column], level: Column) -> bool:
    """Whether the level is a number that, on average, has two values or more at a place."""
    if not all(map(NUMBER.fullmatch, table.sample(level))):
        return False
    return _distinct(table, *place, level) >= 1.5 * _distinct(table, *place)
