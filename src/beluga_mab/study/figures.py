"""The kinds of figure that studies draw."""

import io
import textwrap
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator
from matplotlib.transforms import Bbox

from beluga_mab.common.kernels import Floats
from beluga_mab.common.statistics import Estimate
from beluga_mab.study.results import Result
from beluga_mab.study.titles import axis_title, in_words

AXIS = {
    "regret": "Cumulative regret",
    "distance_m": "Distance (m)",
    "answer_regret": "Shortfall of the recommended arm",
    "time_s": "Time (s)",
    "map_rmse": "RMS error of the map",
    "coverage": "Share of arms within their 95% intervals",
}
FORMATS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 2}},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}
"""How each kind of file is saved. With no date in it, the same results give the same file."""

_STYLE: dict[Any, Any] = {
    # STIX matches a paper's Times, and is embedded in a PDF five times as fast as DejaVu.
    "font.family": ["serif", "DejaVu Sans"],
    "font.serif": ["STIXGeneral", "Times New Roman", "Times"],
    "font.size": 12,
    "text.parse_math": False,
    "text.hinting": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,
    "axes.titlesize": 12,
    "axes.formatter.limits": (-4, 7),
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "legend.fontsize": 12,
    "pdf.fonttype": 42,  # journals refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "beluga_mab",
}
_MAX_LEGEND = 16
_LINE_INCHES, _LETTERS_AN_INCH = 0.24, 11
_WIDTH = 5.0
"""In inches: narrow enough that the letters can be read on a phone, or in a paper's column."""

_DASHES = ("-", "--", "-.", (0, (1, 1)), (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)), (0, (2, 2)))


class Picture(NamedTuple):
    """A figure: its file's stem, its caption and how to draw it."""

    name: str
    caption: str
    draw: Callable[[Figure], object]

    def files(self, title: str) -> dict[str, bytes]:
        """The figure in each of `FORMATS`, under the study's title and its own caption."""
        files = {}
        with rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the SVG keeps such letters
            figure = Figure(figsize=(_WIDTH, 4.0), dpi=100)
            self.draw(figure)
            page = _add_heading(figure, title, in_words(self.caption))
            for suffix, options in FORMATS.items():
                stream = io.BytesIO()
                figure.savefig(stream, format=suffix, bbox_inches=page, **options)
                files[suffix] = stream.getvalue()
        return files


class Series(NamedTuple):
    """A line with its interval."""

    label: str
    x: Any
    y: Estimate


def curves(name: str, title: str, metric: str, results: Mapping[str, Result]) -> Picture:
    """A metric's mean against the step or the time, with 95% bands."""
    series = [Series(label, r.moments(metric), r.curve(metric)) for label, r in results.items()]
    by_time = next(iter(results.values())).problem.cell.time_budget
    labels = AXIS["time_s"] if by_time else "Step", AXIS[metric]
    ideal = ((0, series[0].x[-1]), (0.95, 0.95)) if metric == "coverage" else None
    log_y = needs_log_scale(metric, series)
    return lines(
        name, title, labels, series, points=len(series[0].x) == 1, log_y=log_y, ideal=ideal
    )


def needs_log_scale(metric: str, series: Sequence[Series]) -> bool:
    """Whether errors differ so widely that the least of them would all look like zero."""
    means = np.concatenate([line.y.mean for line in series])
    means = means[np.isfinite(means)]
    is_error = metric in ("answer_regret", "map_rmse")
    return bool(is_error and len(means) and 0 < 30 * means.min() < means.max())


def lines(
    name: str,
    title: str,
    labels: tuple[str, str],
    series: Sequence[Series],
    *,
    log_x: bool = False,
    log_y: bool = False,
    points: bool = False,
    ideal: tuple[Sequence[float], Sequence[float]] | None = None,
) -> Picture:
    """Lines with bands or, if they have few `points`, with markers and error bars.

    `ideal` has the x and the y of a dotted line to hold them against.
    """

    def draw(figure: Figure) -> None:
        named = series[:_MAX_LEGEND] if len(series) > 1 else []
        columns = 2 if all(len(line.label) <= 21 for line in named) else 1
        names = ["\n".join(_wrapped(in_words(line.label), 48, 2)) for line in named]
        rows = -(-sum(name.count("\n") + 1 for name in names) // columns)
        axes = _axes(figure, labels, below=rows * _LINE_INCHES + 0.1)
        colours = colormaps["tab10" if len(series) <= 10 else "tab20"]
        handles: list[Any] = []
        for index, (_, x, (mean, ci95)) in enumerate(series):
            colour = colours(index % colours.N)
            if points:
                style = "os^Dv"[index % 5] + "-"
                handles.append(axes.errorbar(x, mean, ci95, fmt=style, ms=4, lw=1.2, color=colour))
            else:
                marker, dash = "." if len(x) <= 20 else "", _DASHES[index % len(_DASHES)]
                handles += axes.plot(x, mean, marker=marker, linestyle=dash, color=colour)
                axes.fill_between(x, mean - ci95, mean + ci95, color=colour, alpha=0.25, lw=0)
        if ideal:
            axes.plot(*ideal, ":", color="0.3", lw=1, zorder=0)
        for axis, scale, wanted in (
            (axes.xaxis, axes.set_xscale, log_x),
            (axes.yaxis, axes.set_yscale, log_y),
        ):
            if wanted:
                scale("log")
                low, high = axis.get_view_interval()
                axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1e4 * low else (1,)))
                axis.set_major_formatter("{x:g}")
                axis.set_minor_locator(NullLocator())
                if axis is axes.xaxis and high > 300 * low:
                    axis.set_major_locator(LogLocator())
        if names:
            figure.legend(handles[: len(names)], names, loc="lower center", ncols=columns)
        _fit_y_label(figure, axes)

    return Picture(name, title, draw)


def maps(
    name: str,
    title: str,
    points: Floats,
    panels: Mapping[str, Floats],
    *,
    paths: Mapping[str, Floats] | None = None,
) -> Picture:
    """Values on a level grid of arms, one panel each, with any path drawn over it."""

    def draw(figure: Figure) -> None:
        columns = min(len(panels), 2)
        rows = -(-len(panels) // columns)
        figure.set_size_inches(_WIDTH, 4.6 / columns * rows)
        figure.subplots_adjust(0.11, 0.2 / rows, 0.9, 1 - 0.14 / rows, 0.62, 0.5)
        (xs, column), (ys, row) = (np.unique(points[:, k], return_inverse=True) for k in (0, 1))
        for index, (label, values) in enumerate(panels.items()):
            axes = figure.add_subplot(rows, columns, index + 1, title=label, xlabel="x (m)")
            axes.set_ylabel("" if index % columns else "y (m)", labelpad=1)
            image = np.full((len(ys), len(xs)), np.nan)
            image[row, column] = values
            shown = axes.imshow(
                image, origin="lower", interpolation="none", extent=(*_edges(xs), *_edges(ys))
            )
            figure.colorbar(shown, fraction=0.046, pad=0.04)
            if paths:
                axes.plot(*paths[label].T[:2], color="crimson", lw=0.8)

    return Picture(name, title, draw)


def _edges(centres: Floats) -> tuple[float, float]:
    half = (centres[1] - centres[0]) / 2
    return centres[0] - half, centres[-1] + half


def _add_heading(figure: Figure, title: str, caption: str) -> Bbox:
    """Write above the figure, and return the page, in inches, that holds both."""
    width, height = figure.get_size_inches()
    top = height + 0.05
    for text, size in ((caption, 12), (title, 14)):
        for line in reversed(_wrapped(text, int(_LETTERS_AN_INCH * (width - 0.4)), 7)):
            figure.text(0.2 / width, top / height, line, size=size)
            top += _LINE_INCHES
    return Bbox.from_bounds(0, 0, width, top + 0.05)


def _wrapped(text: str, width: int, lines: int) -> list[str]:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return textwrap.wrap(printable, width, max_lines=lines, placeholder="…")


def _axes(figure: Figure, labels: tuple[str, str], *, below: float) -> Axes:
    """Axes with so many inches of room under their label."""
    x_label, y_label = axis_title(labels[0]), labels[1]
    x_label = "\n".join(part for line in x_label.split("\n") for part in _wrapped(line, 52, 2))
    below += 0.6 + 0.2 * x_label.count("\n")
    height = below + 3.2
    figure.set_size_inches(_WIDTH, height)
    axes = figure.add_axes((0.15, below / height, 0.81, 3.0 / height))
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.xaxis.set_label_coords(0.5, -0.1)
    axes.grid(alpha=0.25)
    return axes


def _fit_y_label(figure: Figure, axes: Axes) -> None:
    """Make room for the longest tick label, at far less cost than a layout engine."""
    axis = axes.yaxis
    labels = axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))
    left = 0.45 + 0.085 * max(map(len, labels), default=0)
    _, bottom, _, height = axes.get_position().bounds
    axes.set_position((left / _WIDTH, bottom, 0.96 - left / _WIDTH, height))
    axis.set_label_coords(0.27 / _WIDTH, bottom + height / 2, transform=figure.transFigure)
