"""Numbers for people to read. A field's values may be tiny, huge, or all close to one another."""

import math
from typing import Any

_MOST_DIGITS = 15


def number(value: Any, unit: str = "", *, digits: int = 3) -> str:
    """A figure to so many significant digits, or "unknown"."""
    if value is None or not math.isfinite(value):
        return "unknown"
    if isinstance(value, int) or 10 ** (digits - 1) <= abs(value) < 1e9:
        text = f"{value:,.0f}"
    else:
        text = f"{value:#.{digits}g}".rstrip(".") if value else "0"
    return f"{text} {unit}".strip()


def resolved(value: float | None, step: float, unit: str = "") -> str:
    """A figure that is written as far as the first digit of `step`."""
    if value is None or not math.isfinite(value) or not 0 < step < math.inf:
        return number(value, unit, digits=6)
    first = _power(max(abs(value), step))
    last = max(_power(step), first + 1 - _MOST_DIGITS)
    if abs(value) < 10.0**last / 2:
        text = "0" if last < -4 else f"{0:.{max(-last, 0)}f}"
    elif first < -4 or (first >= 9 and first - last < 8):
        text = f"{value:.{max(_power(value) - last, 0)}e}"
    else:
        text = f"{value:,.{max(-last, 0)}f}"
    return f"{text} {unit}".strip()


def within(value: float | None, limits: tuple[float, float], unit: str = "") -> str:
    """A figure with the digits that tell apart a hundredth of the range between two limits."""
    return resolved(value, (limits[1] - limits[0]) / 100, unit)


def with_sd(mean: float, sd: float, unit: str = "") -> str:
    """`101,325.4 ± 3.2 Pa`: the mean goes as far as the SD's second digit."""
    return f"{resolved(mean, sd / 10)} ± {number(sd, unit, digits=2)}"


def chance(probability: float) -> str:
    """A probability, which is never rounded up to certainty."""
    return "over 0.99" if probability >= 0.995 else number(probability, digits=2)


def _power(value: float) -> int:
    return math.floor(math.log10(abs(value)) + 1e-9)
