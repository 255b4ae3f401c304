"""Fields and layouts that users bring as tables."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.kernels import Floats
from beluga_mab.common.tables import read_table

ALIASES = {"x": ("easting", "east"), "y": ("northing", "north"), "value": ("reward", "reading")}


def read_points(path: Path) -> Floats:
    """The columns x and, where present, y and z."""
    table = read_table(path, ["x"], ["y", "z"], aliases={axis: ALIASES[axis] for axis in "xy"})
    return np.column_stack([table[axis] for axis in "xyz" if axis in table])


def read_field(path: Path) -> tuple[Floats, Floats]:
    """Places (x, y and z, which is 0 if absent) and their values, in the order of the table.

    Rows without a value are left out, and several values at one place are averaged.
    """
    table = read_table(
        path, ["x", "y", "value"], ["z"], aliases=ALIASES, unscaled=["value"], gaps=["value"]
    )
    points = np.column_stack([table["x"], table["y"], table.get("z", 0 * table["x"])])
    known = ~np.isnan(table["value"])
    points, values = points[known], table["value"][known]
    _, first, place = np.unique(points, axis=0, return_index=True, return_inverse=True)
    means = np.bincount(place.ravel(), values) / np.bincount(place.ravel())
    return points[np.sort(first)], means[np.argsort(first)]


def fit_into(points: Floats, radius: float, heights: Sequence[float]) -> Floats:
    """Centre and scale x and y alike to fill a disc; stretch z over the range of `heights`."""
    flat = points[:, :2] - (points[:, :2].min(axis=0) + points[:, :2].max(axis=0)) / 2
    flat *= radius / (np.hypot(*flat.T).max() or 1.0)
    z = points[:, 2]
    rise = (z - z.min()) / np.ptp(z) if np.ptp(z) else np.ones(len(z))
    return np.column_stack([flat, min(heights) + rise * (max(heights) - min(heights))])


def thin(points: Floats, count: int) -> NDArray[np.intp]:
    """The indices of `count` evenly spread points: each is the farthest from those before it."""
    if len(points) <= count:
        return np.arange(len(points))
    axes = np.ascontiguousarray(points.T[np.ptp(points, axis=0) > 0], dtype=np.float32)
    nearest = np.full(len(points), np.inf, np.float32)
    chosen = [0]
    while len(chosen) < count:
        np.minimum(nearest, sum((axis - axis[chosen[-1]]) ** 2 for axis in axes), out=nearest)
        chosen.append(int(nearest.argmax()))
    return np.unique(chosen)


def standardise(values: Floats, mean: float, sd: float) -> Floats:
    """The values, shifted and scaled to this mean and SD."""
    return np.asarray(mean + sd * (values - values.mean()) / (values.std() or 1.0))
