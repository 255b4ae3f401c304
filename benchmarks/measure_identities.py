"""Whether four identical hulls keep their identities, in missions flown through rendered images.

    ./run python benchmarks/measure_identities.py [MISSIONS [STEPS]]

A sighting is swapped if it lies nearer to another vehicle than to its own.
"""

import sys

import numpy as np

from beluga_mab.common import topics
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.driver import fly

VEHICLES = 4
LAYOUTS = {
    "One height": [],
    "Three heights, free allocation": ["field.heights:=[0.6,1.4,2.2]", "allocation:=free"],
}


def score(log):
    """Each sighting's error, whether it is swapped, and the longest wait for one, in seconds."""
    truths = [log.table(topics.TRUTH, vehicle, "x", "y", "z") for vehicle in range(VEHICLES)]
    errors, swaps, waits = [], 0, []
    for vehicle in range(VEHICLES):
        table = log.table(topics.SIGHTING, vehicle, "x", "y", "z", "dx_dz", "dy_dz")
        stamp, x, y, z, dx_dz, dy_dz = table[table[:, 0] <= truths[vehicle][-1, 0]].T
        true = np.array([[np.interp(stamp, t[:, 0], column) for column in t.T[1:]] for t in truths])
        rise = true[:, 2] - z
        distance = np.hypot(x + dx_dz * rise - true[:, 0], y + dy_dz * rise - true[:, 1])
        errors.append(distance[vehicle])
        swaps += np.count_nonzero(distance.argmin(axis=0) != vehicle)
        waits.append(np.diff(stamp).max())
    return np.concatenate(errors), swaps, max(waits)


def main(missions=20, steps=120):
    print("| Arms | Missions | Completed | Sightings | Swapped | RMS error | Worst | Longest gap |")
    print("|---|---|---|---|---|---|---|---|")
    for number, (name, extra) in enumerate(LAYOUTS.items()):
        scores, completed = [], 0
        for seed in range(number, missions, len(LAYOUTS)):
            given = [f"vehicles:={VEHICLES}", "vision:=images", f"steps:={steps}", f"seed:={seed}"]
            log = fly(load_config(given + extra))
            completed += log.last(topics.STATUS).phase == "completed"
            scores.append(score(log))
        errors, swaps, waits = zip(*scores, strict=True)
        error = np.concatenate(errors)
        print(
            f"| {name} | {len(scores)} | {completed} | {len(error):,} | {sum(swaps)} | "
            f"{1e3 * np.sqrt(np.mean(error**2)):.1f} mm | {1e3 * error.max():.0f} mm | "
            f"{max(waits):.2f} s |",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
