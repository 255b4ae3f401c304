"""The estimator's errors, and whether its covariance is honest, in simulated missions.

    ./run python benchmarks/measure_estimator.py

NEES is the mean of squared error over stated variance: 1 is exact, and less is cautious.
"""

import sys
from pathlib import Path

import numpy as np

from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.driver import fly

sys.path.append(str(Path(__file__).parents[1] / "test"))
from mission.worlds import errors_and_variances

SEEDS = (1011, 1012, 1013)
SNAGS = ", ".join(f"{{kind: snag, at: {at}, duration: 2}}" for at in range(5, 200, 10))
LATE = ["world.camera_delay:=0.25", "world.camera_clock_error:=1"]
CASES = {
    "The default world": [],
    "`vision:=ideal`": ["vision:=ideal"],
    "Exact cameras": ["world.camera_error:=0"],
    "Exact cameras, and `estimator.camera_error:=0`": [
        "world.camera_error:=0",
        "estimator.camera_error:=0",
    ],
    "0.25 s of delay, 1 s of clock error, 10 Hz": [*LATE, "world.camera_rate:=10"],
    "The same at 60 Hz": [*LATE, "world.camera_rate:=60"],
    "Snagged every 10 s": [f"faults:=[{SNAGS}]"],
}


def main():
    print("| Case | Position RMS | Heading RMS | NEES: position | heading | height | velocities |")
    print("|---|---|---|---|---|---|---|")
    for name, extra in CASES.items():
        logs = (fly(load_config(["steps:=30", f"seed:={seed}", *extra])) for seed in SEEDS)
        errors, variances = map(np.concatenate, zip(*map(errors_and_variances, logs), strict=True))
        squares, nees = np.mean(errors**2, axis=0), np.mean(errors**2 / variances, axis=0)
        print(
            f"| {name} | {1e3 * squares[:2].sum() ** 0.5:.0f} mm | "
            f"{np.degrees(squares[3] ** 0.5):.2f}° | {nees[:2].mean():.2f} | {nees[3]:.2f} | "
            f"{nees[2]:.2f} | {nees[4:].mean():.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
