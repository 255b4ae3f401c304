"""What the trials of a cell measured."""

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.files import write_atomic
from beluga_mab.common.kernels import Floats
from beluga_mab.common.statistics import Estimate, estimate
from beluga_mab.study.marks import checkpoints, marks, moments
from beluga_mab.study.problem import Problem
from beluga_mab.study.settings import Cell
from beluga_mab.study.trials import Played
from beluga_mab.study.verdict import Verdict, shortfalls

CURVES = ("regret", "distance_m")
METRICS = (
    *(*CURVES, "answer_regret", "time_s", "samples", "stopped"),
    *("map_rmse", "probability", "right", "coverage", "flown_distance_m", "completed"),
)
"""All that a trial can measure, in the order of the tables."""

Arrays = dict[str, NDArray[Any]]


def score(played: Played, fields: Floats, cell: Cell) -> Arrays:
    """Each trial's curves and totals. Regret is the sum of (best mean - mean of the chosen arm)."""
    gaps, trials = shortfalls(fields, minimise=cell.field.minimise), np.arange(len(fields))
    losses = gaps.take(played.arms + gaps.shape[1] * trials[:, None])

    def running_total(values: Floats) -> Floats:
        if cell.timed:
            sums = np.pad(values.cumsum(axis=1), ((0, 0), (1, 0)))
            return np.take_along_axis(sums, played.taken, axis=1)
        starts = np.concatenate([[0], marks(cell.max_steps)[:-1]])
        return np.add.reduceat(values, starts, axis=1).cumsum(axis=1)

    guessed = played.recommended < 0
    arrays: Arrays = {
        "regret": running_total(losses),
        "distance_m": running_total(played.legs),
        "answer_regret": np.where(guessed, gaps.mean(axis=1), gaps[trials, played.recommended]),
        "time_s": played.time,
        "first_arms": played.arms[0, : played.taken[0, -1] if cell.timed else None].copy(),
    }
    if not cell.answers:
        del arrays["answer_regret"]
    if cell.timed:
        arrays["samples"] = played.taken[:, -1].copy()
    if cell.stop_probability:
        arrays["stopped"] = played.stopped
    if cell.checkpoints:
        arrays |= dict(zip(Verdict._fields, np.moveaxis(played.verdicts, 2, 0), strict=True))
    return arrays


@dataclass(frozen=True)
class Result:
    """A finished cell: each trial's totals, the mean curves, and the first trial in detail."""

    problem: Problem
    arrays: Arrays

    @classmethod
    def gather(cls, problem: Problem, parts: Sequence[Arrays]) -> "Result":
        """Join the scores of consecutive trials."""
        arrays = {name: value for name, value in parts[0].items() if name.startswith("first_")}
        for name in sorted(parts[0].keys() - arrays.keys()):
            arrays[name] = values = np.concatenate([part[name] for part in parts])
            if values.ndim == 2:
                arrays[f"curve_{name}"] = np.array(estimate(values))
                arrays[name] = values[:, -1].copy()
                if name in CURVES:
                    arrays[f"first_{name}"] = values[0].copy()
                else:
                    arrays[f"every_{name}"] = values
        return cls(problem, arrays)

    @classmethod
    def load(cls, problem: Problem, path: Path) -> "Result | None":
        """Read what `save` wrote; None if the cell has not been run, or its file is damaged."""
        with suppress(FileNotFoundError, BadZipFile, EOFError, ValueError), np.load(path) as stored:
            return cls(problem, {name: stored[name] for name in stored.files if name != "format"})
        return None

    def save(self, path: Path) -> None:
        """Write the arrays as one .npz file."""
        stream = io.BytesIO()
        np.savez(stream, format=1, **self.arrays)  # type: ignore[arg-type]
        write_atomic(path, stream.getvalue())

    @property
    def metrics(self) -> list[str]:
        """What each trial measured at its end."""
        return [name for name in METRICS if name in self.arrays]

    @property
    def curves(self) -> list[str]:
        """Those metrics that were also noted on the way."""
        return [name for name in METRICS if f"curve_{name}" in self.arrays]

    def total(self, metric: str) -> Estimate:
        """A metric at the end, over the trials."""
        return estimate(self.arrays[metric])

    def curve(self, metric: str) -> Estimate:
        """A metric at each of its `moments`, over the trials."""
        return Estimate(*self.arrays[f"curve_{metric}"])

    def moments(self, metric: str) -> NDArray[Any]:
        """The steps, or the seconds under a time budget, at which a curve was noted."""
        return (moments if metric in CURVES else checkpoints)(self.problem.cell)
