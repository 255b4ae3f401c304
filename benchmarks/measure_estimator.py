"""The estimator's errors, and whether its covariance is honest, in simulated missions.

    ./run python benchmarks/measure_estimator.py

NEES is the mean of squared error over stated variance: 1 is exact, and less is cautious.
"""

import numpy as np

from beluga_mab.common import topics
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.driver import fly

SEEDS = (11, 12, 13)
SNAGS = ", ".join(f"{{kind: snag, at: {at}, duration: 2}}" for at in range(5, 200, 10))
CASES = {
    "Images": ["vision:=images"],
    "Ideal vision": ["vision:=ideal"],
    "Images; mass and drag x0.6, tail 15° off": [
        "world.mass_factor:=0.6",
        "world.drag_factor:=0.6",
        "world.tail_misalignment:=0.26",
    ],
    "Images; snagged every 10 s": [f"faults:=[{SNAGS}]"],
}


def errors_and_variances(log):
    """Of the eight values of each estimate, against the truth at its stamp."""
    truth = np.array([state[:9] for state in log.records(topics.TRUTH)])
    truth[:, 4] = np.unwrap(truth[:, 4])
    states = [state for state in log.records(topics.ODOMETRY) if 1 < state.stamp < truth[-1, 0]]
    stamps, *values = np.array([state[:9] for state in states]).T
    errors = np.transpose(values) - np.transpose(
        [np.interp(stamps, truth[:, 0], t) for t in truth.T[1:]]
    )
    errors[:, 3] = np.angle(np.exp(1j * errors[:, 3]))
    return errors, [state.variance for state in states]


def main():
    print("| Case | Position RMS | Heading RMS | NEES: position | heading | height | velocities |")
    print("|---|---|---|---|---|---|---|")
    for name, extra in CASES.items():
        logs = (fly(load_config(["steps:=30", f"seed:={seed}", *extra])) for seed in SEEDS)
        errors, variances = map(np.concatenate, zip(*map(errors_and_variances, logs), strict=True))
        squares, nees = np.mean(errors**2, axis=0), np.mean(errors**2 / variances, axis=0)
        print(
            f"| {name} | {1e3 * squares[:2].sum() ** 0.5:.1f} mm | "
            f"{np.degrees(squares[3] ** 0.5):.2f}° | {nees[:2].mean():.2f} | {nees[3]:.2f} | "
            f"{nees[2]:.2f} | {nees[4:].mean():.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
