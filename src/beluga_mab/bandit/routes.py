"""Fixed routes through the arms."""

from bisect import bisect
from collections.abc import Callable
from functools import partial

import numpy as np
import scipy

from beluga_mab.bandit.belief import Ints
from beluga_mab.bandit.clock import Timing
from beluga_mab.bandit.layout import ArmLayout
from beluga_mab.common.kernels import Floats


def lawnmower(layout: ArmLayout, timing: Timing) -> Ints:
    """Lanes of alternating direction, layer by layer, and then the same way back.

    They take in every arm, or else are as close as lets one pass fit into the time budget.
    """
    points = layout.places
    spread = [axis for axis in (2, 0, 1) if np.ptp(points[:, axis]) > 0]
    points = points[:, spread or [0]]

    def fits(path: Ints) -> bool:
        if not timing.time_budget:
            return True
        way = np.linalg.norm(np.diff(points[path], axis=0), axis=1).sum() + layout.longest_side / 2
        stops = 0.0 if timing.continuous else len(path) * timing.dwell / timing.vehicles
        return bool(way / (timing.speed or np.inf) + stops <= timing.time_budget)

    path = _sweep(points, np.arange(len(points)))
    if not fits(path) and spread:
        path = _densest_lanes(points, layout.spacing, fits)
    return np.concatenate([path, path[::-1]])


def _densest_lanes(points: Floats, spacing: float, fits: Callable[[Ints], bool]) -> Ints:
    """Of the grids that fit, laid on the nearest arms, the one that passes closest to all arms."""
    tree, low, sides = scipy.spatial.KDTree(points), points.min(axis=0), np.ptp(points, axis=0)

    def lanes(counts: Ints | list[int]) -> Ints:
        cells = np.indices(tuple(counts)).reshape(len(counts), -1).T
        centres = (
            low + (cells[_sweep(cells.astype(float), np.arange(len(cells)))] + 0.5) * sides / counts
        )
        gaps, arms = tree.query(centres)
        near = gaps <= max(np.linalg.norm(sides / counts) / 2, gaps.min())
        return np.array(list(dict.fromkeys(arms[near].tolist())))

    def too_many(across: list[int], along: int) -> bool:
        return not fits(lanes([*across, along + 1]))

    counts, most = np.ones(len(sides), np.int64), np.rint(sides / spacing).astype(np.int64) + 1
    most, paths = np.minimum(most, len(points)), [lanes(counts)]
    while fits(lanes(counts)) and counts.prod() < 4 * len(points):
        across = counts[:-1].tolist()
        along = bisect(range(most[-1]), False, key=partial(too_many, across))
        paths.append(lanes([*across, max(along, 1)]))
        if not (room := np.flatnonzero(counts[:-1] < most[:-1])).size:
            break
        axis = room[np.argmax((sides / counts)[room])]
        counts[axis] += 1 + counts[axis] // 20
    some = points[:: len(points) // 2000 + 1]
    return min(paths, key=lambda path: scipy.spatial.KDTree(points[path]).query(some)[0].mean())


def _sweep(points: Floats, arms: Ints) -> Ints:
    """Order `arms` along the first axis of `points`, in lanes if there are further axes."""
    arms = arms.take(np.argsort(points[arms, 0], kind="stable"))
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
