"""Fixed routes through the arms."""

import numpy as np

from beluga_mab.bandit.belief import Ints
from beluga_mab.common.kernels import Floats


def lawnmower(points: Floats) -> Ints:
    """Every arm in lanes of alternating direction, layer by layer, and then the same way back."""
    spread = [axis for axis in (2, 0, 1) if axis < points.shape[1] and np.ptp(points[:, axis]) > 0]
    path = _sweep(points[:, spread or [0]], np.arange(len(points)))
    return np.concatenate([path, path[::-1]])


def _sweep(points: Floats, arms: Ints) -> Ints:
    """Order `arms` along the first axis of `points`, in lanes if there are further axes."""
    arms = arms[np.argsort(points[arms, 0], kind="stable")]
    if points.shape[1] == 1:
        return arms
    edges = np.flatnonzero(np.diff(points[arms, 0]) > 1e-9 * np.ptp(points[:, 0])) + 1
    if len(edges) >= 0.75 * len(arms):  # scattered points, with no lanes of their own
        lanes = np.array_split(arms, round(len(arms) ** (1 / points.shape[1])))
    else:
        lanes = np.split(arms, edges)
    path = [_sweep(points[:, 1:], lane)[:: -1 if k % 2 else 1] for k, lane in enumerate(lanes)]
    return np.concatenate(path)


def turns_by_arm(route: Ints, arms: int) -> tuple[Ints, Ints]:
    """Where each arm's turns begin in the second array, and the route's places grouped by arm."""
    first = np.concatenate([[0], np.cumsum(np.bincount(route, minlength=arms))])
    return first.astype(np.int64), np.argsort(route, kind="stable").astype(np.int64)
