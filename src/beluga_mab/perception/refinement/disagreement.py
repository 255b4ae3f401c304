"""How far apart two cameras put the same hull, on parts of the drive that the fit has not seen.

The drive is cut into spells of two seconds. Two cameras meet in a spell if both see the hull in
it, together or one after the other. The trajectory is fitted again with a free offset for each
camera in each spell, and the disagreement of a meeting is the distance between its two offsets.
"""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beluga_mab.perception.lens import Array
from beluga_mab.perception.refinement.adjustment import Adjustment, blocks, solve
from beluga_mab.perception.refinement.corrections import POSE
from beluga_mab.perception.refinement.drive import STEP, Drive

FOLDS = 5

_SPELL = 2.0  # s in which the hull is seen
_LEAST_SIGHTINGS = 5  # of a camera in a spell
_LEAST_TRUST = 0.01  # a sighting with less shows something else, and not the hull


class Meetings(NamedTuple):
    """Each sighting's spell, and each meeting's spell and two cameras (meetings, 3)."""

    spells: NDArray[np.intp]
    rows: NDArray[np.intp]


def find_meetings(drive: Drive, counted: NDArray[np.bool_] | None = None) -> Meetings:
    """The meetings among the sightings that are `counted`."""
    seen = drive.sightings
    # Time stands nearly still while no camera sees, so that a blind strip lies inside one spell.
    steps = np.minimum(np.diff(seen.stamp, prepend=0.0), STEP)
    stretch = np.cumsum(~drive.tracked)[(seen.stamp / STEP).astype(int)]
    steps[np.diff(stretch, prepend=0) > 0] = _SPELL
    spells = (np.cumsum(steps) // _SPELL).astype(np.intp)
    cameras = seen.camera.astype(np.intp)
    counts = np.zeros((spells.max(initial=0) + 1, cameras.max(initial=0) + 1), int)
    np.add.at(counts, (spells, cameras), 1 if counted is None else counted)
    rows = [
        (spell, *pair)
        for spell, row in enumerate(counts)
        for pair in combinations(np.flatnonzero(row >= _LEAST_SIGHTINGS), 2)
    ]
    return Meetings(spells, np.array(rows, np.intp).reshape(-1, 3))


def disagreements(fit: Adjustment) -> tuple[NDArray[np.intp], Array, Array]:
    """Each meeting's two cameras, and its metres before and after the refinement.

    For the latter, the spells are dealt into folds, and each is judged by cameras that were fitted
    to the others. The former has the fitted lags too, so that only the poses are compared.
    """
    spells, rows = find_meetings(fit.drive, fit.linearised.trust > _LEAST_TRUST)
    unrefined = fit.corrections
    unrefined[:, POSE] = 0.0
    before, after = _distances(fit, unrefined, spells, rows), np.zeros(len(rows))
    for fold in range(FOLDS):
        scored = rows[:, 0] % FOLDS == fold
        corrections = fit.without(spells % FOLDS == fold)
        after[scored] = _distances(fit, corrections, spells, rows[scored])
    return rows[:, 1:], before, after


def _distances(
    fit: Adjustment, corrections: Array, spells: NDArray[np.intp], meetings: NDArray[np.intp]
) -> Any:
    at, cameras = fit.linearised, fit.drive.sightings.camera.astype(np.intp)
    count = int(cameras.max()) + 1
    views, owners = np.unique(spells * count + cameras, return_inverse=True)
    by_offsets = blocks(-at.weights[:, :, None] * np.eye(3), owners, len(views))
    errors = (at.weights * fit.misses(corrections)).ravel()
    offsets = solve(*at.normal_equations(errors, by_offsets))[-3 * len(views) :].reshape(-1, 3)
    one, other = np.searchsorted(views, meetings[:, :1] * count + meetings[:, 1:]).T
    return np.hypot(*(offsets[one] - offsets[other])[:, :2].T)
