"""The picture of a fit: predictions against the log."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from beluga_mab.common.notes import legible
from beluga_mab.vehicle.columns import XY, YAW, Z
from beluga_mab.vehicle.identification.logs import MAX_GAP, VehicleLog
from beluga_mab.vehicle.identification.prediction import HORIZON, SPACING, Array, Windows

MAX_RUNS = 6
MAX_SHOWN_S = 180.0
"""Of a longer drive, the stretch with most movement is shown."""

_STYLES: dict[str, dict[str, Any]] = {
    "fitted": {"color": "tab:blue", "marker": ".", "label": "predicted by the fitted model"},
    "lab": {"color": "tab:orange", "marker": "x", "ms": 4, "label": "predicted by the lab's model"},
}
_LOG: dict[str, Any] = {"color": "black", "lw": 1, "marker": ".", "ms": 1, "zorder": 3}
_METRES_A_RADIAN = 0.3
_JITTER = 0.03  # m from one second to the next


def plot_predictions(
    runs: Sequence[VehicleLog], windows: Windows, predictions: Mapping[str, Array], path: Path
) -> None:
    """Save the figure of `draw_predictions`."""
    draw_predictions(runs, windows, predictions).savefig(path, dpi=90)


def draw_predictions(
    runs: Sequence[VehicleLog], windows: Windows, predictions: Mapping[str, Array]
) -> Figure:
    """One row for each of the runs that move most: its path, heading and height while it moves."""
    moves = [_movement(run) for run in runs]
    chosen = sorted(np.argsort([-amounts.sum() for _, amounts in moves], kind="stable")[:MAX_RUNS])
    height = 1.1 + 2.7 * len(chosen)
    figure = Figure(figsize=(12, height))
    margins = {"left": 0.06, "right": 0.98, "top": 1 - 1.0 / height, "bottom": 0.55 / height}
    grid = figure.subplots(
        len(chosen), 3, squeeze=False, gridspec_kw=margins | {"hspace": 0.45, "wspace": 0.3}
    )
    for number, (plan, heading, climb) in zip(chosen, grid, strict=True):
        run, (first, last) = runs[number], _busiest(*moves[number])
        zero, ends = run.time.min(), windows.time + HORIZON
        shown = np.flatnonzero((windows.run == number) & (ends >= first) & (ends <= last))
        time, pose = _broken_at_gaps(run, first, last)
        plan.plot(*pose[XY], label="logged", **_LOG)
        for axes, row, label in ((heading, YAW, "Heading (rad)"), (climb, Z, "Height (m)")):
            axes.plot(time - zero, pose[row], **_LOG)
            axes.set(xlabel="Time (s)", ylabel=label)
            for name, predicted in predictions.items():
                axes.plot(ends[shown] - zero, predicted[row, shown], ls="", **_STYLES[name])
        for name, predicted in predictions.items():
            plan.plot(*predicted[XY, shown], ls="", **_STYLES[name])
        plan.set(xlabel="x (m)", ylabel="y (m)")
        plan.set_aspect("equal", adjustable="datalim")
        total = np.ptp(run.time)
        title = f"{legible(Path(run.name).name)}: {first - zero:.0f} to "
        title += f"{min(last - zero, total):.0f} s of {total:.0f} s"
        if np.isnan(time).any():
            title += f". A prediction needs {SPACING + HORIZON:g} s without a gap in the pose"
        plan.set_title(title, loc="left", fontsize=10, parse_math=False)
    title = f"Where the vehicle was, and where each model put it from {HORIZON:g} s before"
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="upper center", ncols=3, title=title)
    return figure


def _movement(run: VehicleLog) -> tuple[Array, Array]:
    """Each second that has a pose, and how far the vehicle has moved since the one before."""
    zero = run.time.min()
    seconds, index = np.unique(np.floor(run.time - zero), return_inverse=True)
    means = np.array([np.bincount(index, column) for column in run.pose.T]) / np.bincount(index)
    means[YAW] *= _METRES_A_RADIAN
    steps = np.linalg.norm(np.diff(means, prepend=means[:, :1]), axis=0)
    return zero + seconds, (steps - _JITTER).clip(min=0)


def _busiest(seconds: Array, amounts: Array) -> tuple[float, float]:
    """The first and the last time to show, which leave out any wait before and after."""
    done = np.r_[0.0, np.cumsum(amounts)]
    afters = np.searchsorted(seconds, seconds + MAX_SHOWN_S)
    first = int(np.argmax(done[afters] - done[:-1]))
    inside = np.arange(first, afters[first])
    moving = inside[amounts[inside] > 0] if done[-1] else inside
    return max(seconds[moving[0]] - HORIZON, seconds[0]), seconds[moving[-1]] + HORIZON


def _broken_at_gaps(run: VehicleLog, first: float, last: float) -> tuple[Array, Array]:
    """The times and poses between two times, with NaN wherever no line should join two of them."""
    inside = (run.time >= first) & (run.time <= last)
    time, pose = run.time[inside], run.pose[inside]
    steps = np.diff(time)
    gaps = np.flatnonzero((steps <= 0) | (steps > MAX_GAP)) + 1
    return np.insert(time, gaps, np.nan), np.insert(pose, gaps, np.nan, axis=0).T
