"""Units as people write them above a column. Pint knows their sizes."""

import math
import re
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple

Base = Literal["meter", "second", "radian", "count", "pixel"]
"""What a column is converted to, by pint's name."""

QUANTITIES: dict[Base, str] = {
    "meter": "length, such as m or ft",
    "second": "time, such as s or ms",
    "radian": "angle, such as rad or deg",
    "count": "counts",
    "pixel": "pixels",
}
DEGREE = math.pi / 180

UPWARDS = frozenset({"up", "upward", "upwards", "above"})
DOWNWARDS = frozenset({"down", "downward", "downwards", "below", "ned"})

# These spare most tables the half second that pint takes to load.
_COMMON: dict[str, tuple[Base, float]] = {
    "m": ("meter", 1.0),
    "s": ("second", 1.0),
    "radian": ("radian", 1.0),
    "degree": ("radian", DEGREE),
    "pixel": ("pixel", 1.0),
}
# What pint does not know, or takes for something that no table of ours holds.
_SPELLINGS = {
    **dict.fromkeys(("°", "deg", "degs", "degrees", "dd", "dms"), "degree"),
    **dict.fromkeys(("rad", "rads"), "radian"),
    **dict.fromkeys(("px", "pix"), "pixel"),
    **dict.fromkeys(("masl", "mbsl", "mtr"), "m"),
    **dict.fromkeys(("ftus", "usft", "us_ft", "us_feet", "us_survey_feet"), "survey_foot"),
    "us_survey_foot": "survey_foot",
    "fm": "fathom",
    "rev": "turn",
    "cts": "count",
}
_REMARK = re.compile(
    r"north|east|south|west|true|magnetic|mag|compass|c?cw|(anti|counter)?-?clockwise|ned|enu"
    r"|up|down|upwards?|downwards?|positive|above|below|from|of|the|mean|sea|level|water|surface"
    r"|floor|bottom|a?msl|asl|decimal|dec|utm\w*|zone|wgs-?\d*|84|nad\d+|etrs\d+|epsg:?\d*"
    r"|utc|gmt|unix|posix|epoch|elapsed|local|[-–—]+|n/?a|none"
)
_COMPASS_LETTERS = {"n": "north", "e": "east", "s": "south", "w": "west", "t": "true"}


class Unit(NamedTuple):
    """A unit's size in its base, None if no unit is stated, and the words said beside it."""

    base: Base
    size: float | None
    remarks: frozenset[str]


@lru_cache(maxsize=1024)
def parse_unit(text: str, base: Base) -> Unit | None:
    """What `ft`, `degrees_west` or `m below surface` means. None if it is no unit of `base`."""
    text = re.sub("[°º˚\ufffd]", " ° ", text)  # the last is Latin-1's ° read as UTF-8
    text = re.sub(r"(°|\b(?i:deg|degrees?))[\s_]*M\s*$", r"\1 magnetic", text)
    text = re.sub(r"(?i)\b(deg|degree|degrees)([newt])\b", r"\1 \2", text)
    text = re.sub(r"(?i)^\s*in\s+(?=\w)|\bsince\b.*|(?<=utm)\W*(zone)?\W*\d+[a-z]?\b", "", text)
    if base == "radian":  # as in `x (longitude)`
        text = re.sub(r"(?i)\blon(g|gitude)?\b", "degree east", text)
        text = re.sub(r"(?i)\blat(itude)?\b", "degree north", text)
    names, remarks = {}, set()
    for word in re.findall(r"[^\s_,;]+", text.replace(".", "") if text[-1:] == "." else text):
        lower = word.lower()
        if base == "radian" and lower in _COMPASS_LETTERS:
            remarks.add(_COMPASS_LETTERS[lower])
        elif _REMARK.fullmatch(lower):
            remarks.add(lower)
        else:
            names[_SPELLINGS.get(lower, lower)] = word
    if not names:
        return Unit(base, None, frozenset(remarks))
    size = _size("_".join(names.values()), base)
    return None if size is None else Unit(base, size, frozenset(remarks))


def _size(name: str, base: Base) -> float | None:
    """Headings are typed in any case, so `KM` is km. `Mm` could be either of two, and is none."""
    lower = _SPELLINGS.get(name.lower(), name.lower())
    if lower in _COMMON:
        return _COMMON[lower][1] if _COMMON[lower][0] == base else None
    spellings = {lower} if name.lower() in _SPELLINGS else {name, lower}
    sizes = {_look_up(spelling, base) for spelling in spellings} - {None}
    return sizes.pop() if len(sizes) == 1 else None


def _look_up(name: str, base: Base) -> float | None:
    if not re.fullmatch(r"[^\W\d]{1,40}", name):  # pint would evaluate anything else
        return None
    import pint

    try:
        size, unit = _registry().get_root_units(name)
    except (pint.PintError, ValueError):
        return None
    return float(f"{size:.15g}") if str(unit) == base else None


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
