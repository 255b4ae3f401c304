"""Regular layouts of arms, ordered by x, then y, then z."""

import math
from collections.abc import Sequence

import numpy as np

from beluga_mab.common.errors import InputError
from beluga_mab.common.kernels import Floats

MAX_GRID_POINTS = 1_300_000
"""Enough for a million arms in a disc."""


def box(sides: Sequence[float], spacing: float) -> Floats:
    """A grid that fills a line, rectangle or volume with one corner at the origin."""
    counts = [math.floor(side / spacing + 1e-9) + 1 for side in sides]
    _check_size(counts, spacing)
    return _grid([spacing * np.arange(count, dtype=np.float64) for count in counts])


def disc(radius: float, spacing: float, heights: Sequence[float]) -> Floats:
    """A grid centred on the origin and no farther from it than `radius`, at each height."""
    reach = math.floor(radius / spacing + 1e-9)
    _check_size([2 * reach + 1, 2 * reach + 1, len(heights)], spacing)
    side = spacing * np.arange(-reach, reach + 1)
    points = _grid([side, side, np.unique(heights)])
    return points[np.hypot(points[:, 0], points[:, 1]) <= radius + 1e-9]


def _check_size(counts: Sequence[int], spacing: float) -> None:
    if math.prod(counts) > MAX_GRID_POINTS:
        raise InputError(f"a spacing of {spacing:g} gives over a million arms; use a larger one")


def _grid(axes: Sequence[Floats]) -> Floats:
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))
