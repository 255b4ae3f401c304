"""What a search sampled, and what that cost."""

from typing import Any

import numpy as np

from beluga_mab.analysis.log import Array, RunLog
from beluga_mab.common.records import Arms, Belief, Sample
from beluga_mab.common.topics import ARMS, BELIEF


class Sampling:
    """The arms, the samples and the final belief of a log. Any of them may be empty."""

    def __init__(self, log: RunLog) -> None:
        arms: Arms = log.last(ARMS) or Arms(0.0, (), (), ())
        self.minimise = bool(arms.minimise)
        self.points: Array = np.array([arms.x, arms.y, arms.z], np.float64).T
        self.source = log.source
        self.file_places = {
            name: axis for name, axis in self.source.columns().items() if len(axis) == len(arms.x)
        }
        """Each arm's place in the coordinates of the field's file."""
        self.truth: Array | None = np.array(arms.value, np.float64) if len(arms.value) else None
        self.samples: list[Sample] = [s for s in log.samples if 0 <= s.arm < len(self.points)]
        self.steps = [sample for sample in self.samples if not sample.passing]
        self.sequence = np.array([sample.arm for sample in self.steps], np.int64)
        self.visits = np.bincount(self.sequence, minlength=len(self.points))
        self.beliefs: list[Belief] = [
            belief
            for belief in log.records(BELIEF)
            if 0 <= belief.best < len(self.points) and len(belief.mean) in (0, len(self.points))
        ]
        self.maps = [belief for belief in self.beliefs if len(belief.mean)]

    @property
    def window(self) -> tuple[float, float]:
        """The stamps of the first arrival and of the last."""
        arrivals = [sample.arrived for sample in self.steps] or [0.0]
        return min(arrivals), max(arrivals)

    @property
    def shortfall(self) -> Array | None:
        """How much worse than the best arm each arm truly is; None with a real sensor."""
        if self.truth is None:
            return None
        reward = -self.truth if self.minimise else self.truth
        return np.asarray(reward.max() - reward)

    def legs(self) -> Array:
        """For each step, the straight line from the arm that its vehicle sampled before."""
        latest: dict[int, int] = {}
        origins = []
        for sample in self.steps:
            origins.append(latest.get(sample.vehicle, sample.arm))
            latest[sample.vehicle] = sample.arm
        offsets = self.points[self.sequence] - self.points[np.array(origins, np.int64)]
        return np.asarray(np.linalg.norm(offsets, axis=1))

    def answer(self) -> dict[str, Any] | None:
        """The recommended arm, with the truth about it where that is known."""
        if not self.maps:
            return None
        belief, shortfall = self.maps[-1], self.shortfall
        arm = int(belief.best)
        return {
            "arm": arm,
            **dict(zip("xyz", self.points[arm].tolist(), strict=True)),
            "mean": belief.mean[arm],
            "sd": belief.sd[arm],
            "probability": belief.probability,
            "length_scale_m": belief.length_scale or None,
            "true_value": None if self.truth is None else self.truth[arm],
            "shortfall": None if shortfall is None else shortfall[arm],
            "true_best_arm": None if shortfall is None else int(shortfall.argmin()),
            **{name: axis[arm] for name, axis in self.file_places.items()},
        }
