"""The kinds of figure that studies draw."""

import io
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from beluga_mab.common.kernels import Floats
from beluga_mab.study.results import Estimate, Result, marks

AXIS = {
    "regret": "Cumulative regret",
    "distance_m": "Distance (m)",
    "answer_regret": "Shortfall of the recommended arm",
    "time_s": "Time (s)",
}
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.hinting": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,
    "axes.titlesize": 11,
    "legend.frameon": False,
    "legend.fontsize": 9,
}
_MAX_LEGEND = 16


class Picture(NamedTuple):
    """A figure: its file's stem, its caption and how to draw it."""

    name: str
    caption: str
    draw: Callable[[Figure], object]

    def png(self) -> bytes:
        """The figure as a PNG file."""
        with rc_context(_STYLE):
            figure = Figure(figsize=(7.6, 4.2), dpi=100)
            self.draw(figure)
            stream = io.BytesIO()
            figure.savefig(stream, format="png", pil_kwargs={"compress_level": 2})
        return stream.getvalue()


class Series(NamedTuple):
    """A line with its interval."""

    label: str
    x: Any
    y: Estimate


def curves(name: str, title: str, metric: str, results: Mapping[str, Result]) -> Picture:
    """Mean regret or distance against the step, with 95% bands."""
    series = [
        Series(label, marks(result.problem.cell.steps), result.curve(metric))
        for label, result in results.items()
    ]
    return lines(name, title, ("Step", AXIS[metric]), series)


def lines(
    name: str,
    title: str,
    labels: tuple[str, str],
    series: Sequence[Series],
    *,
    log_x: bool = False,
    points: bool = False,
) -> Picture:
    """Lines with bands or, if they have few `points`, with markers and error bars."""

    def draw(figure: Figure) -> None:
        axes = _axes(figure, title, labels, legend=len(series) > 1)
        colours = colormaps["tab10" if len(series) <= 10 else "tab20"]
        handles: list[Any] = []
        for index, (_, x, (mean, ci95)) in enumerate(series):
            colour = colours(index % colours.N)
            if points:
                handles.append(axes.errorbar(x, mean, ci95, fmt="o-", ms=4, color=colour))
            else:
                handles += axes.plot(x, mean, color=colour)
                axes.fill_between(x, mean - ci95, mean + ci95, color=colour, alpha=0.25, lw=0)
        if log_x:
            axes.set_xscale("log")
            low, high = axes.get_xlim()
            ticks = [m * 10.0**e for e in range(-3, 6) for m in (1, 2, 5)]
            ticks = [tick for tick in ticks if low <= tick <= high]
            axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
            axes.xaxis.set_minor_locator(NullLocator())
        if len(series) > 1:
            names = [line.label for line in series[:_MAX_LEGEND]]
            axes.legend(handles[:_MAX_LEGEND], names, loc="upper left", bbox_to_anchor=(1, 1))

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
        columns = 2 if len(panels) == 4 else min(len(panels), 3)
        rows = -(-len(panels) // columns)
        figure.set_size_inches(3.2 * columns, 2.7 * rows + 0.3)
        figure.subplots_adjust(0.07, 0.11 / rows, 0.92, 1 - 0.22 / rows, 0.32, 0.3)
        figure.suptitle(title, fontsize=11)
        (xs, column), (ys, row) = (np.unique(points[:, k], return_inverse=True) for k in (0, 1))
        for index, (label, values) in enumerate(panels.items()):
            axes = figure.add_subplot(rows, columns, index + 1, title=label, aspect="equal")
            image = np.full((len(ys), len(xs)), np.nan)
            image[row, column] = values
            figure.colorbar(axes.pcolormesh(xs, ys, image), fraction=0.046, pad=0.04)
            if paths:
                axes.plot(*paths[label].T[:2], color="crimson", lw=0.8)

    return Picture(name, title, draw)


def _axes(figure: Figure, title: str, labels: tuple[str, str], *, legend: bool) -> Axes:
    axes = figure.add_axes((0.11, 0.12, 0.6 if legend else 0.85, 0.8))
    axes.set(xlabel=labels[0], ylabel=labels[1])
    axes.set_title(title, loc="left")
    axes.xaxis.set_label_coords(0.5, -0.09)
    axes.yaxis.set_label_coords(-0.125 if legend else -0.09, 0.5)
    axes.grid(alpha=0.25)
    return axes
