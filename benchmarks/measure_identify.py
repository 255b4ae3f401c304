"""Cross-validate `identify` on a folder of logs named YEAR_MONTH_DAY_..., by run and by day."""

import argparse
from pathlib import Path

import numpy as np
from missions import heading, row

from beluga_mab.vehicle.identification.fit import fit_profile
from beluga_mab.vehicle.identification.logs import read_run
from beluga_mab.vehicle.identification.prediction import (
    HISTORY,
    cut_windows,
    predict,
    predict_lab,
    score,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    paths = sorted(parser.parse_args().folder.glob("*.csv"))
    runs = [read_run(path) for path in paths]
    days = np.array(["_".join(path.name.split("_")[:3]) for path in paths])
    heading(
        *("Left out", "Velocities from", "Scored on", "Lab: xy (m), z (m), yaw (rad)"),
        *("Fitted", "Ratio"),
    )
    each = np.arange(len(runs))
    for name, groups, history in (
        ("Each run", each, HISTORY),
        ("Each day", days, HISTORY),
        ("Each day", days, 2 * HISTORY),
    ):
        windows = cut_windows(runs, history=history)
        lab, fitted = predict_lab(windows), np.empty_like(windows.end)
        for group in np.unique(groups):
            out = groups[windows.run] == group
            fitted[:, out] = predict(fit_profile(windows.take(~out)), windows.take(out))
        longest = np.bincount(windows.run).argmax()
        for label, kept in (("All", slice(None)), ("All but the longest", windows.run != longest)):
            before, after = (score(p[:, kept], windows.take(kept)) for p in (lab, fitted))
            figures = [", ".join(f"{value:.3f}" for value in errors) for errors in (before, after)]
            ratios = ", ".join(f"{ratio:.2f}" for ratio in np.divide(after, before))
            row(name, f"{history:g} s", label, *figures, ratios)


if __name__ == "__main__":
    main()
