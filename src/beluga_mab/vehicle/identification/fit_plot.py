"""The picture of a fit: predictions against the log."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from beluga_mab.common.notes import legible
from beluga_mab.vehicle.columns import POSE, XY, YAW, Z
from beluga_mab.vehicle.identification.logs import VehicleLog
from beluga_mab.vehicle.identification.prediction import HORIZON, Array, Windows

MAX_RUNS = 6
_SHOWN = 120  # windows of a run: a minute
_COLOURS = {"fitted": "tab:blue", "lab": "tab:orange"}


def plot_predictions(
    runs: Sequence[VehicleLog], windows: Windows, predictions: Mapping[str, Array], path: Path
) -> None:
    """One row for each of the runs that move most: its first minute's path, heading and height."""
    travel = np.bincount(windows.run, np.hypot(*(windows.end - windows.start[POSE])[XY]))
    chosen = sorted(np.argsort(-travel)[:MAX_RUNS])
    height = 0.9 + 2.6 * len(chosen)
    figure = Figure(figsize=(12, height))
    margins = {"left": 0.06, "right": 0.98, "top": 1 - 0.8 / height, "bottom": 0.55 / height}
    grid = figure.subplots(
        len(chosen), 3, squeeze=False, gridspec_kw=margins | {"hspace": 0.4, "wspace": 0.3}
    )
    for number, (plan, heading, climb) in zip(chosen, grid, strict=True):
        run, shown = runs[number], np.flatnonzero(windows.run == number)[:_SHOWN]
        ends = windows.time[shown] + HORIZON
        logged = run.time <= ends.max()
        pose, time = run.pose[logged].T, run.time[logged] - run.time[0]
        plan.plot(*pose[XY], color="black", linewidth=1, label="log")
        for axes, row, label in ((heading, YAW, "yaw (rad)"), (climb, Z, "z (m)")):
            axes.plot(time, pose[row], color="black", linewidth=1)
            axes.set(xlabel="time (s)", ylabel=label)
            for name, predicted in predictions.items():
                axes.plot(ends - run.time[0], predicted[row, shown], ".", color=_COLOURS[name])
        for name, predicted in predictions.items():
            plan.plot(*predicted[XY, shown], ".", color=_COLOURS[name], label=name)
        plan.set(xlabel="x (m)", ylabel="y (m)")
        plan.set_aspect("equal", adjustable="datalim")
        plan.set_title(legible(Path(run.name).name), loc="left", fontsize=10, parse_math=False)
    title = f"Open-loop predictions {HORIZON:g} s ahead"
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="upper center", ncols=3, title=title)
    figure.savefig(path, dpi=90)
