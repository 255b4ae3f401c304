"""The picture of what the cameras see: the tank from above, at each height of arms."""

import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch
from numpy.typing import NDArray

from beluga_mab.perception.coverage import REACH, Coverage
from beluga_mab.perception.lens import Array

MAX_PANELS = 6
"""With more heights than this, neighbouring ones share a panel."""

_MAX_NUMBERED = 80  # arms in a panel that still leave room for their numbers
_CAMERA_COLOURS = ("tab:blue", "tab:green", "tab:purple", "tab:cyan", "tab:brown", "tab:pink")
_SEEN, _NEAR, _BLIND, _LOST, _LEFT_OUT = "tab:blue", "khaki", "0.65", "0.25", "#c00000"
_ZONE: dict[str, Any] = {"facecolor": "none", "edgecolor": "darkorange", "hatch": "///"}


def draw_coverage(
    coverage: Coverage,
    points: Array,
    tracked: NDArray[np.bool_],
    *,
    keep_out: Sequence[tuple[float, float, float]] = (),
) -> bytes:
    """A PNG of the cameras' views and the arms at `points`, of which only the `tracked` count."""
    heights = np.unique(points[:, 2])
    layers = np.array_split(heights, min(len(heights), MAX_PANELS))[::-1]
    columns = 2 if len(layers) == 4 else min(len(layers), 3)
    rows = math.ceil(len(layers) / columns)
    side = 7.5 if len(layers) == 1 else 5.5
    figure = Figure(figsize=(side * columns, side * rows + 2), layout="constrained")
    for number, layer in enumerate(layers, 1):
        axes = figure.add_subplot(rows, columns, number)
        _draw_views(axes, coverage, layer[-1])
        for x, y, radius in keep_out:
            axes.add_patch(Circle((x, y), radius, **_ZONE))
        _draw_arms(axes, points, tracked, np.isin(points[:, 2], layer))
        title = f"Arms {layer[0]:.2f} m above the floor"
        if len(layer) > 1:
            title = f"Arms {layer[0]:.2f} to {layer[-1]:.2f} m above the floor; views at the top"
        axes.set(title=title, xlabel="x (m)", ylabel="y (m)", aspect="equal")
    lost = [str(n + 1) for n in range(len(coverage.cameras)) if not coverage.live >> n & 1]
    without = f", without camera{'s' * (len(lost) > 1)} {', '.join(lost)}" if lost else ""
    figure.suptitle(
        f"What the cameras see of the tank, from above{without}\n"
        f"{tracked.sum()} of {len(tracked)} arms (the places to sample) can be sampled",
        wrap=True,
    )
    legend = _legend(lost=bool(lost), zones=bool(keep_out))
    figure.legend(handles=legend, loc="outside lower center", ncols=columns + 1, frameon=False)
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=100)
    return stream.getvalue()


def _draw_views(axes: Axes, coverage: Coverage, z: float) -> None:
    axis = coverage.axis
    wall = Circle((0, 0), axis[-1], fill=False, linewidth=2, zorder=3)
    axes.add_patch(wall)
    gaps = coverage.gaps(z)
    areas = [axes.contourf(axis, axis, gaps, [0, REACH, np.inf], colors=[_NEAR, _BLIND])]
    for index, (camera, view) in enumerate(zip(coverage.cameras, coverage.views(z), strict=True)):
        live = coverage.live >> index & 1
        colour = _CAMERA_COLOURS[index % len(_CAMERA_COLOURS)] if live else _LOST
        if live:
            areas.append(axes.contourf(axis, axis, view, [0.5, 1.5], colors=[_SEEN], alpha=0.1))
        if view.any() and not view.all():
            style = "solid" if live else "dotted"
            areas.append(axes.contour(axis, axis, view, [0.5], colors=[colour], linestyles=style))
        x, y = camera.position[:2]
        axes.plot(x, y, "s", color=colour, markersize=15, zorder=3.5)
        axes.text(x, y, str(index + 1), color="white", ha="center", va="center_baseline", zorder=4)
    for area in areas:
        area.set_clip_path(wall)
    reach = 1.05 * max(axis[-1], *(np.abs(c.position[:2]).max() for c in coverage.cameras))
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach))


def _draw_arms(
    axes: Axes, points: Array, tracked: NDArray[np.bool_], shown: NDArray[np.bool_]
) -> None:
    size = min(6.0, 100 / math.sqrt(shown.sum()))
    axes.plot(*points[shown & tracked, :2].T, "o", color="black", markersize=0.8 * size, zorder=5)
    left_out = points[shown & ~tracked, :2].T
    axes.plot(*left_out, "X", color=_LEFT_OUT, markersize=1.5 * size, markeredgewidth=0, zorder=5)
    if shown.sum() <= _MAX_NUMBERED:
        for arm in np.flatnonzero(shown):
            axes.annotate(
                str(arm),
                tuple(points[arm, :2]),
                (-4, -11),
                textcoords="offset points",
                size=8,
                ha="right",
            )


def _legend(*, lost: bool, zones: bool) -> list[Patch | Line2D]:
    def mark(marker: str, colour: str, label: str, line: Any = "none") -> Line2D:
        return Line2D([], [], marker=marker, color=colour, linestyle=line, label=label)

    first = _CAMERA_COLOURS[0]
    return [
        mark("s", first, "A camera, with its number"),
        Patch(facecolor=(_SEEN, 0.1), edgecolor=first, label="Its view, edged in its colour"),
        *[mark("s", _LOST, "A lost camera, and its view", "dotted")] * lost,
        Patch(color=_NEAR, label="Unseen, but an end of the hull shows"),
        Patch(color=_BLIND, label="Unseen: a vehicle cannot be tracked"),
        mark("o", "black", "An arm that can be sampled"),
        mark("X", _LEFT_OUT, "An arm that is left out"),
        *[Patch(**_ZONE, label="A keep-out zone")] * zones,
        mark("", "black", "The tank's wall", "solid"),
    ]
