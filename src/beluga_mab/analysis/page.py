"""The parts of an offline HTML page: frame, tables and SVG charts. All text is escaped here."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from beluga_mab.analysis.drawing import span
from beluga_mab.analysis.log import Array

ASSETS = Path(__file__).with_name("assets")

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 520, 230, 52, 12, 10, 38
_COLUMNS = 400
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:"


class Line(NamedTuple):
    """A series of (x, y) rows. `style` is a class of the style sheet: solid, dashed or dots."""

    label: str
    rows: Array
    colour: str
    style: str = "solid"


def number(value: Any, unit: str = "", *, digits: int = 3) -> str:
    """A figure for people to read, or "unknown"."""
    if value is None or not math.isfinite(value):
        return "unknown"
    if isinstance(value, int) or 10 ** (digits - 1) <= abs(value) < 1e9:
        text = f"{value:,.0f}"
    else:
        text = f"{value:#.{digits}g}".rstrip(".") if value else "0"
    return f"{text} {unit}".strip()


def asset(name: str) -> str:
    """The text of a script or a style sheet."""
    return (ASSETS / name).read_text("utf-8")


def document(title: str, body: str) -> str:
    """A whole page, which can load nothing from anywhere."""
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f'<link rel="icon" href="data:,"><title>{escape(title)}</title>'
        f"<style>{asset('theme.css')}{asset('report.css')}</style></head>\n"
        f"<body><main>{body}</main></body></html>\n"
    )


def section(name: str, title: str, *parts: str) -> str:
    """A titled part of the page."""
    return f'\n<section id="{name}"><h2>{escape(title)}</h2>{"".join(parts)}</section>'


def note(text: str, style: str = "note") -> str:
    """A paragraph."""
    return f'<p class="{style}">{escape(text)}</p>'


def grid(*figures: str) -> str:
    """Figures side by side."""
    return f'<div class="grid">{"".join(figures)}</div>'


def tiles(figures: Iterable[tuple[str, str]]) -> str:
    """A row of labelled figures."""
    items = (f"<div><dt>{escape(k)}</dt><dd>{escape(v)}</dd></div>" for k, v in figures)
    return f'<dl class="tiles">{"".join(items)}</dl>'


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table of text."""
    head = "".join(f"<th>{escape(cell)}</th>" for cell in header)
    body = "".join(f"<tr>{''.join(f'<td>{escape(c)}</td>' for c in row)}</tr>" for row in rows)
    return f'<div class="table"><table><thead><tr>{head}</thead><tbody>{body}</tbody></table></div>'


def chart(title: str, x_label: str, lines: Sequence[Line], *, from_zero: bool = True) -> str:
    """A line chart, or nothing if there are no data."""
    lines = [line._replace(rows=line.rows[np.isfinite(line.rows).all(axis=1)]) for line in lines]
    lines = [line for line in lines if len(line.rows)]
    if not lines:
        return ""
    left, right = span(*(line.rows[:, 0] for line in lines))
    y_ticks = _ticks(*span(*(line.rows[:, 1] for line in lines), [0.0] if from_zero else None))
    origin = np.array([left, y_ticks[0]])
    width, height = _WIDTH - _LEFT - _RIGHT, _HEIGHT - _TOP - _BOTTOM
    scale = np.array([width / (right - left), -height / (y_ticks[-1] - y_ticks[0])])

    def place(rows: Any) -> Array:
        return np.asarray((rows - origin) * scale + (_LEFT, _TOP + height)).round(1)

    parts = []
    for tick in y_ticks:
        y = place((left, tick))[1]
        parts.append(f'<path class="rule" d="M{_LEFT} {y}h{width}"/>')
        parts.append(f'<text x="{_LEFT - 7}" y="{y + 4:.1f}" text-anchor="end">{tick:,g}</text>')
    for tick in _ticks(left, right):
        if left <= tick <= right:
            parts.append(
                f'<text x="{place((tick, 0))[0]}" y="{_TOP + height + 17}">{tick:,g}</text>'
            )
    parts.append(f'<text x="{_LEFT + width // 2}" y="{_HEIGHT - 3}">{escape(x_label)}</text>')
    for line in lines:
        points = [f"{x} {y}" for x, y in place(_envelope(line.rows)).tolist()]
        path = ("h0M" if line.style == "dots" else "L").join(points)
        parts.append(f'<path class="{line.style}" stroke="#{line.colour}" d="M{path}h0"/>')
    keys = [
        f'<span><i class="{style}" style="color:#{colour}"></i>{escape(label)}</span>'
        for label, _, colour, style in lines
        if label
    ]
    return (
        f'<figure><figcaption>{escape(title)}</figcaption><svg viewBox="0 0 {_WIDTH} {_HEIGHT}" '
        f'role="img" aria-label="{escape(title)}" text-anchor="middle">{"".join(parts)}</svg>'
        f'<div class="key">{"".join(keys)}</div></figure>'
    )


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that enclose a range."""
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(unit * k for k in (1, 2, 5, 10) if (high - low) / (unit * k) <= 6)
    return [step * k for k in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _envelope(rows: Array) -> Array:
    """Fewer rows with the same outline: no peak is lost, as it would be by skipping rows."""
    size = len(rows) // _COLUMNS
    if size < 3:
        return rows
    starts = np.arange(0, len(rows) - size + 1, size)
    blocks = rows[: len(starts) * size, 1].reshape(-1, size)
    rest = np.arange(starts[-1] + size - 1, len(rows))
    kept = np.r_[0, starts + blocks.argmin(1), starts + blocks.argmax(1), rest]
    return rows.take(np.unique(kept), axis=0)
