"""The moments in a trial at which its curves are kept: steps, or seconds under a time budget."""

import numpy as np

from beluga_mab.bandit.belief import Ints
from beluga_mab.common.kernels import Floats
from beluga_mab.study.settings import Cell

CURVE_POINTS = 100


def marks(steps: int, count: int = CURVE_POINTS) -> Ints:
    """Up to `count` evenly spread steps; the last is always one."""
    return np.unique(np.ceil(np.linspace(0, steps, count + 1)[1:] - 1e-9).astype(np.int64))


def moments(cell: Cell) -> Ints | Floats:
    """When regret and distance are noted."""
    if cell.time_budget:
        return cell.time_budget * marks(CURVE_POINTS) / CURVE_POINTS
    return marks(cell.max_steps)


def checkpoints(cell: Cell) -> Ints | Floats:
    """Those of the moments at which the answer is scored too."""
    every = moments(cell)
    return every[marks(len(every), cell.checkpoints) - 1]


def steps_taken(cell: Cell, stamps: Floats) -> Ints:
    """How many of the samples that ended at `stamps` were in at each moment."""
    if not cell.time_budget:
        return np.minimum(marks(cell.max_steps), len(stamps))
    return np.append(np.searchsorted(stamps, moments(cell)[:-1] + 1e-9), len(stamps))
