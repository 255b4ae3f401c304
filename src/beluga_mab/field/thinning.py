"""An evenly spread few of many places."""

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.errors import InputError
from beluga_mab.common.kernels import Floats

MAX_THINNED_ARMS = 20_000
LOST_PEAK = 0.02
"""Thinning may lower the best value by this share of the values' range, and no more."""


def thin_keeping_peak(points: Floats, reward: Floats, count: int) -> NDArray[np.intp]:
    """As `thin`, but a narrow peak that would be lost replaces the point nearest to it."""
    kept, best = thin(points, count), reward.argmax()
    if reward[best] - reward[kept].max() > LOST_PEAK * np.ptp(reward):
        kept[np.linalg.norm(points[kept] - points[best], axis=1).argmin()] = best
    return np.sort(kept)


def thin(points: Floats, count: int) -> NDArray[np.intp]:
    """The indices of `count` evenly spread points: each is the farthest from those before it."""
    if len(points) <= count:
        return np.arange(len(points))
    if count > MAX_THINNED_ARMS:
        raise InputError(f"field.max_arms: a table is thinned to {MAX_THINNED_ARMS:,} arms at most")
    axes = np.ascontiguousarray(points.T, dtype=np.float32)
    longest = np.ptp(axes, axis=1).argmax()
    order = np.argsort(axes[longest])
    ordered = axes[:, order]
    nearest = np.full(len(points), np.inf, np.float32)
    chosen = [0]
    while len(chosen) < count:
        # Only points in a strip about the newest can be nearer to it than to those before.
        newest, reach = axes[:, chosen[-1]], 1.001 * np.sqrt(nearest[chosen[-1]]) + 1e-6
        strip = slice(
            *ordered[longest].searchsorted(newest[longest] + np.array([-1, 1], np.float32) * reach)
        )
        squares = sum((axis[strip] - at) ** 2 for axis, at in zip(ordered, newest, strict=True))
        nearest[order[strip]] = np.minimum(nearest[order[strip]], squares)
        chosen.append(int(nearest.argmax()))
    return np.unique(chosen)
