"""Line charts in SVG. Only the lines stretch with the page, so labels keep their size."""

import math
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from beluga_mab.analysis.drawing import DASHES, span
from beluga_mab.analysis.log import Array
from beluga_mab.analysis.numerals import resolved

_WIDTH, _HEIGHT = 1000, 180
"""The plot's own units across, and its pixels down."""

_COLUMNS = 400
_DIGIT_PIXELS = 7.6
_LABELS_ACROSS = 10
_SHAPES = (
    "M-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "M-3-3h6v6h-6z",
    "M0-4.5 4 3h-8z",
    "M0-4.5 4 0 0 4.5-4 0z",
)


class Line(NamedTuple):
    """A series of (x, y) rows. `style` is solid, thin or dots, and `variant` picks a dash or shape.

    The line is broken wherever x goes back, or on by more than `gap`.
    """

    label: str
    rows: Array
    colour: str
    style: str = "solid"
    variant: int = 0
    gap: float = math.inf


class Mark(NamedTuple):
    """The x at which the warning of this number arose."""

    x: float
    number: int
    text: str


class Axis(NamedTuple):
    """An x axis that several charts share. It covers `limits`, and any data beyond them.

    Each of `bands` is a stretch of x to shade, and its name. A line's x is drawn less `zero`.
    """

    label: str
    limits: Sequence[float] = ()
    marks: Sequence[Mark] = ()
    bands: Sequence[tuple[float, float, str]] = ()
    whole: bool = False
    zero: float = 0.0


def chart(
    title: str, axis: Axis, lines: Sequence[Line], *, about: str = "", from_zero: bool = True
) -> str:
    """A chart with a line `about` it, or nothing if there are no data."""
    lines = [line._replace(rows=line.rows[np.isfinite(line.rows).all(axis=1)]) for line in lines]
    lines = [line._replace(rows=line.rows - (axis.zero, 0)) for line in lines if len(line.rows)]
    if not lines:
        return ""
    left, right = span(*(line.rows[:, 0] for line in lines), axis.limits)
    values = np.concatenate([*(line.rows[:, 1] for line in lines), [0.0] * from_zero])
    y_ticks = _ticks(*(span(values) if values.any() else (0.0, 1.0)), 6)
    low, high = min(y_ticks), max(y_ticks)

    def across(x: float) -> float:
        return round(100 * min(max((x - left) / (right - left), 0), 1), 1)

    def place(rows: Array) -> Array:
        shares = (rows - (left, high)) / (right - left, low - high)
        return np.asarray(shares * (_WIDTH, _HEIGHT)).round(1) + 0.0

    parts = [
        f'<rect class="band" x="{across(first)}%" width="{across(last) - across(first):.1f}%" '
        f'height="{_HEIGHT}"><title>{escape(name)}</title></rect>'
        for first, last, name in axis.bands
    ]
    for tick, label in y_ticks.items():
        y = round(_HEIGHT * (high - tick) / (high - low), 1)
        parts.append(f'<line class="rule" x2="100%" y1="{y}" y2="{y}"/>')
        parts.append(f'<text x="-7" y="{y + 4:.1f}" text-anchor="end">{label}</text>')
    for tick, label in _ticks(left, right, 6 if right < 1e4 else 3, whole=axis.whole).items():
        if left <= tick <= right:
            parts.append(f'<text x="{across(tick)}%" y="{_HEIGHT + 17}">{label}</text>')
    parts.append(f'<text x="50%" y="{_HEIGHT + 35}">{escape(axis.label)}</text>')
    parts += _marks([mark._replace(x=across(mark.x)) for mark in axis.marks])
    for line in lines:
        parts.append(_drawn(line, [place(piece) for piece in _pieces(line)]))
    keys = [_key(line) for line in lines if line.label]
    if shaded := dict.fromkeys(name for *_, name in axis.bands):
        keys.append(f"<span>Shaded: {escape(', '.join(shaded))}</span>")
    margin = round(10 + _DIGIT_PIXELS * max(map(len, y_ticks.values())))
    return (
        f"<figure><figcaption>{escape(title)}"
        f"{f'<small>{escape(about)}</small>' * bool(about)}</figcaption>"
        f'<div class="chart" style="padding-left:{margin}px"><svg height="{_HEIGHT}" role="img" '
        f'aria-label="{escape(title)}" text-anchor="middle">{"".join(parts)}</svg></div>'
        f'<div class="key">{"".join(keys)}</div></figure>'
    )


def _ticks(low: float, high: float, most: int, *, whole: bool = False) -> dict[float, str]:
    """Round numbers that enclose a range, and their labels."""
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(unit * k for k in (1, 2, 5, 10, 20) if (high - low) / (unit * k) <= most)
    step = max(step, 1.0) if whole else step
    ticks = (step * k for k in range(math.floor(low / step), math.ceil(high / step - 1e-9) + 1))
    return {tick: resolved(tick, step).replace("-", "−") for tick in ticks}


def _marks(marks: Sequence[Mark]) -> Iterator[str]:
    """A rule at each x, in per cent. Marks that would overlap share the first one's flag."""
    for x in sorted({round(2 * mark.x) / 2 for mark in marks}):
        yield f'<line class="trouble" x1="{x}%" x2="{x}%" y2="{_HEIGHT}"/>'
    groups: list[tuple[float, dict[int, str]]] = []
    for x, number, text in sorted(marks):
        if not groups or x - groups[-1][0] > 100 / _LABELS_ACROSS:
            groups.append((x, {}))
        groups[-1][1][number] = text
    for x, texts in groups:
        label = f"{min(texts)}{'+' * (len(texts) > 1)}"
        told = "\n".join(f"{number}. {text}" for number, text in sorted(texts.items()))
        half = 4 + 4 * len(label)
        yield (
            f'<svg class="flag" x="{x}%" y="-11"><title>{escape(told)}</title>'
            f'<rect x="{-half}" y="-8" width="{2 * half}" height="16" rx="4"/>'
            f'<text y="4">{label}</text></svg>'
        )


def _pieces(line: Line) -> list[Array]:
    steps = np.diff(line.rows[:, 0])
    breaks = np.flatnonzero(np.abs(steps) > line.gap) + 1
    widest = breaks[np.argsort(-np.abs(steps[breaks - 1]))[:_COLUMNS]]
    size = len(line.rows) // _COLUMNS
    return [_envelope(piece, size) for piece in np.split(line.rows, np.sort(widest))]


def _envelope(rows: Array, size: int) -> Array:
    """The ends of each block of `size` rows: no peak is lost, as it would be by skipping rows."""
    if size < 3 or len(rows) < size:
        return rows
    starts = np.arange(0, len(rows) - size + 1, size)
    blocks = rows[: len(starts) * size, 1].reshape(-1, size)
    rest = np.arange(starts[-1] + size - 1, len(rows))
    kept = np.r_[0, starts + blocks.argmin(1), starts + blocks.argmax(1), rest]
    return rows.take(np.unique(kept), axis=0)


def _drawn(line: Line, pieces: list[Array]) -> str:
    if line.style == "dots" or len(line.rows) == 1:
        points = np.concatenate(pieces).tolist()
        dots = (_dot(line, f"{100 * x / _WIDTH:.1f}%", y) for x, y in points)
        return f'<g class="dots" fill="#{line.colour}">{"".join(dots)}</g>'
    paths = ("L".join(f"{x} {y}" for x, y in piece.tolist()) for piece in pieces)
    return (
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" preserveAspectRatio="none">'
        f'<path class="line {line.style}" {_stroke(line)} d="M{"h0M".join(paths)}h0"/></svg>'
    )


def _dot(line: Line, x: str, y: float) -> str:
    return f'<svg x="{x}" y="{y}"><path d="{_SHAPES[line.variant % len(_SHAPES)]}"/></svg>'


def _stroke(line: Line) -> str:
    dash = " ".join(map(str, DASHES[line.variant % len(DASHES)])) or "none"
    return f'stroke="#{line.colour}" stroke-dasharray="{dash}"'


def _key(line: Line) -> str:
    sample = f'<path {_stroke(line)} d="M2 6h30"/>'
    if line.style == "dots":
        sample = f'<g class="dots" fill="#{line.colour}">{_dot(line, "28", 6)}</g>'
    return f'<span><svg aria-hidden="true">{sample}</svg>{escape(line.label)}</span>'
