"""What the trials of a cell measured."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from beluga_mab.bandit.belief import Ints
from beluga_mab.common.files import write_atomic
from beluga_mab.common.kernels import Floats
from beluga_mab.study.problem import Problem
from beluga_mab.study.trials import Played

CURVE_POINTS = 100
CURVES = ("regret", "distance_m")
METRICS = (*CURVES, "answer_regret", "time_s")

Arrays = dict[str, NDArray[Any]]


class Estimate(NamedTuple):
    """A mean, and half the width of its 95% interval."""

    mean: Any
    ci95: Any


def estimate(values: Floats) -> Estimate:
    """Over the first axis, by Student's t. One value has no interval."""
    count, mean = len(values), values.mean(axis=0)
    if count < 2:
        return Estimate(mean, mean * np.nan)
    return Estimate(mean, stdtrit(count - 1, 0.975) * values.std(axis=0, ddof=1) / count**0.5)


def marks(steps: int) -> Ints:
    """The steps at which curves are kept; the last is always one."""
    return np.unique(np.ceil(np.linspace(0, steps, CURVE_POINTS + 1)[1:] - 1e-9).astype(np.int64))


def score(played: Played, fields: Floats, *, minimise: bool) -> Arrays:
    """Each trial's curves and totals. Regret is the sum of (best mean - mean of the chosen arm)."""
    gaps = np.abs(fields - (fields.min if minimise else fields.max)(axis=1, keepdims=True))
    trials, starts = np.arange(len(gaps)), np.concatenate([[0], marks(played.arms.shape[1])[:-1]])
    losses = gaps.take(played.arms + gaps.shape[1] * trials[:, None])
    return {
        "regret": np.add.reduceat(losses, starts, axis=1).cumsum(axis=1),
        "distance_m": np.add.reduceat(played.legs, starts, axis=1).cumsum(axis=1),
        "answer_regret": gaps[trials, played.recommended],
        "time_s": played.time,
        "first_arms": played.arms[0].copy(),
    }


@dataclass(frozen=True)
class Result:
    """A finished cell: each trial's totals, the mean curves, and the first trial in detail."""

    problem: Problem
    arrays: Arrays

    @classmethod
    def gather(cls, problem: Problem, parts: Sequence[Arrays]) -> "Result":
        """Join the scores of consecutive trials."""
        arrays = {name: value for name, value in parts[0].items() if name.startswith("first_")}
        for name in parts[0].keys() - arrays.keys():
            arrays[name] = np.concatenate([part[name] for part in parts])
        for name in CURVES:
            arrays[f"curve_{name}"] = np.array(estimate(arrays[name]))
            arrays[f"first_{name}"] = arrays[name][0].copy()
            arrays[name] = arrays[name][:, -1].copy()
        return cls(problem, arrays)

    @classmethod
    def load(cls, problem: Problem, path: Path) -> "Result":
        """Read what `save` wrote."""
        with np.load(path) as stored:
            return cls(problem, {name: stored[name] for name in stored.files if name != "format"})

    def save(self, path: Path) -> None:
        """Write the arrays as one .npz file."""
        stream = io.BytesIO()
        np.savez(stream, format=1, **self.arrays)  # type: ignore[arg-type]
        write_atomic(path, stream.getvalue())

    def total(self, metric: str) -> Estimate:
        """A metric at the last step, over the trials."""
        return estimate(self.arrays[metric])

    def curve(self, metric: str) -> Estimate:
        """Regret or distance at each of `marks`, over the trials."""
        return Estimate(*self.arrays[f"curve_{metric}"])
