"""What a search sampled, and what that cost."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from beluga_mab.analysis.drawing import Limits, span
from beluga_mab.analysis.log import Array, RunLog
from beluga_mab.common.records import Arms, Belief, Sample
from beluga_mab.common.topics import ARMS, BELIEF

_SHARED_SCALE = 3
"""A map shares its colour scale with another if that stretches it by no more than this."""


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
        self.samples: list[Sample] = [s for s in log.samples if 0 <= s.arm < len(self.points)]
        self.steps = [sample for sample in self.samples if not sample.passing]
        self.sequence = np.array([sample.arm for sample in self.steps], np.int64)
        self.places: Array = np.reshape([self.place(sample) for sample in self.steps], (-1, 3))
        self._arms, end = arms, max((sample.stamp for sample in self.samples), default=0.0)
        self.truth = self.truth_at(end)
        """The true values at the last sample, by which the answer is judged; None if not known."""
        self.changed_at = arms.changes_at if arms.has_changed(end) else None
        """The stamp at which the virtual field changed, if it did during the search."""
        self.visits = np.bincount(self.sequence, minlength=len(self.points))
        self.beliefs: list[Belief] = [
            belief
            for belief in log.records(BELIEF)
            if 0 <= belief.best < len(self.points) and len(belief.mean) in (0, len(self.points))
        ]
        self.maps = [belief for belief in self.beliefs if len(belief.mean)]
        first = min((sample.stamp for sample in self.samples), default=np.inf)
        self.answers = [b for b in self.beliefs if b.step or b.stamp >= first]
        """The beliefs that rest on a sample. The best arm of any other is merely the first."""
        self.masked = log.masked

    @property
    def window(self) -> tuple[float, float]:
        """The stamps of the first arrival and of the last."""
        arrivals = [sample.arrived for sample in self.steps] or [0.0]
        return min(arrivals), max(arrivals)

    def place(self, sample: Sample) -> list[float]:
        """Where a sample was taken."""
        return list(sample.place or self.points[sample.arm].tolist())

    def truth_at(self, stamp: float) -> Array | None:
        """The arms' true values at a time; None with a real sensor."""
        values = self._arms.value_at(stamp)
        return np.array(values, np.float64) if len(values) else None

    @property
    def shortfall(self) -> Array | None:
        """How much worse than the best arm each arm truly is; None with a real sensor."""
        return None if self.truth is None else self._gaps(self.truth)

    @property
    def true_best(self) -> int | None:
        """The arm that truly is the best; None with a real sensor."""
        return None if self.shortfall is None else int(self.shortfall.argmin())

    @property
    def regrets(self) -> Array | None:
        """The shortfall of each step's arm."""
        return self.shortfalls([(sample.stamp, sample.arm) for sample in self.steps])

    def shortfalls(self, choices: Sequence[tuple[float, int]]) -> Array | None:
        """That of each (stamp, arm), in the field as it then was."""
        if (last := self.shortfall) is None:
            return None
        gaps = self._gaps(np.array(self._arms.value)), last
        return np.array([gaps[self._arms.has_changed(stamp)][arm] for stamp, arm in choices])

    def _gaps(self, values: Array) -> Array:
        reward = -values if self.minimise else values
        return np.asarray(reward.max() - reward)

    def legs(self) -> Array:
        """For each step, the straight line from the place that its vehicle sampled before."""
        latest: dict[int, int] = {}
        origins = []
        for step, sample in enumerate(self.steps):
            origins.append(latest.get(sample.vehicle, step))
            latest[sample.vehicle] = step
        offsets = self.places - self.places[np.array(origins, np.int64)]
        return np.asarray(np.linalg.norm(offsets, axis=1))

    def colour_limits(self) -> tuple[Limits, Limits]:
        """The ends of the colour scales of the true field and of the belief, for all pictures."""
        means = [belief.mean for belief in self.maps[-1:] if self.answers]
        truths = [] if self.truth is None else [self.truth_at(0.0), self.truth]
        true, believed, both = span(*truths), span(*means), span(*truths, *means)
        narrower = min(high - low for low, high in (true, believed))
        if not (truths and means) or both[1] - both[0] <= _SHARED_SCALE * narrower:
            return both, both
        return true, believed

    def answer(self) -> dict[str, Any] | None:
        """The recommended arm, with any known truth about it; None without a sample."""
        if not (self.maps and self.answers):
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
            "true_best_arm": self.true_best,
            **{name: axis[arm] for name, axis in self.file_places.items()},
        }
