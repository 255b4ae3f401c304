"""Where a hull is, judging by the part of it that shows at the edge of a frame.

One end alone says little of the heading, so every heading is tried. For each, the outline is slid
onto the part's edge, and what then fails to fit is that heading's cost. Costs are negative log
likelihoods and do not depend on where the part lies, so those of several cameras can be added
even if their calibrations disagree.
"""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from beluga_mab.perception.colour.blobs import Points
from beluga_mab.perception.colour.outline import COMPLEX_NORMALS, EDGE_SD, NORMALS, Outline
from beluga_mab.perception.lens import Array

HEADINGS = np.linspace(-math.pi, math.pi, 72, endpoint=False)

_POINTS = 24
_STRETCH = 0.04  # m of edge whose error is independent of the rest
_STRAY = 0.012  # m off the outline, beyond which a point is a tether's or glare's
_POOR_FIT = 0.3  # of the cost that a part would have if all its points were strays
_CLEARLY_BETTER = 6.0  # by which all other headings must cost more than twice the best
_DIFFERENT = math.radians(35)
_SAME_HULL = 0.5  # m between the centres that two cameras' parts imply


class PartialView(NamedTuple):
    """For each of `HEADINGS`, the hull's centre as x + iy and the cost. `worst` is no fit's."""

    places: Array
    costs: Array
    worst: float

    def could_be_a_hull(self) -> bool:
        """Whether it fits at any heading."""
        return bool(self.costs.min() < _POOR_FIT * self.worst)

    def nearest(self, yaw: float, sd: float) -> tuple[complex, float]:
        """The likeliest pose, given a heading that is known to within `sd`."""
        best = int((self.costs + 0.5 * (_turns(yaw) / sd) ** 2).argmin())
        return complex(self.places[best]), float(HEADINGS[best])


def try_headings(outline: Outline, edge: Points, cut: Points) -> PartialView:
    """Fit the hull's own `edge` at every heading. `cut` holds the points on the frame's edge."""
    points, border = (each.astype(float) @ (1, 1j) for each in (edge, cut))
    chord = border[np.abs(border - border[0]).argmax()]
    chord -= border[np.abs(border - chord).argmax()]
    inward = cmath.rect(1.0, cmath.phase(chord) + math.pi / 2)
    inward *= math.copysign(1.0, ((points.mean() - border.mean()) / inward).real)
    length = len(points) * np.median(np.abs(np.diff(points)))
    points = points[:: len(points) // _POINTS + 1]
    turns = np.exp(1j * HEADINGS)[:, None]
    # The point that reaches furthest into the frame is the same one on the part and the outline.
    places = _furthest(points[None], inward) - _furthest(turns * outline.corners, inward)
    for _ in range(4):
        body = (points - places[:, None]) / turns
        excess = np.stack([body.real, body.imag], axis=-1) @ NORMALS - outline.support
        distance, normal = excess.max(axis=-1), COMPLEX_NORMALS[excess.argmax(axis=-1)]
        weight = 1 / (1 + (distance / _STRAY) ** 2)
        # The least-squares shift, with the 2x2 normal equations written in complex numbers.
        total, skew = weight.sum(axis=1) + 0.1, (weight * normal**2).sum(axis=1)
        pull = (weight * distance * normal).sum(axis=1)
        shift = 2 * (total * pull - skew * pull.conj()) / (total**2 - np.abs(skew) ** 2)
        places = places + shift * turns[:, 0]
    scale = 0.5 * length / _STRETCH / EDGE_SD**2
    return PartialView(
        places, scale * np.minimum(distance**2, _STRAY**2).mean(axis=1), scale * _STRAY**2
    )


def join(parts: Sequence[PartialView]) -> tuple[complex, float] | None:
    """The first part's pose, if all are parts of one hull and together they leave no doubt."""
    costs = np.sum([part.costs for part in parts], axis=0)
    for part in parts[1:]:
        costs[np.abs(part.places - parts[0].places) > _SAME_HULL] = math.inf
    best = int(costs.argmin())
    rivals = costs[np.abs(_turns(HEADINGS[best])) > _DIFFERENT]
    fits = costs[best] < _POOR_FIT * sum(part.worst for part in parts)
    if fits and rivals.min() > 2 * costs[best] + _CLEARLY_BETTER:
        return complex(parts[0].places[best]), float(HEADINGS[best])
    return None


def _turns(yaw: float) -> Array:
    return np.asarray((HEADINGS - yaw + math.pi) % math.tau - math.pi)


def _furthest(points: Array, direction: complex) -> Array:
    """For each row, the mean of the points that reach furthest in a direction."""
    reach = (points / direction).real
    weight = np.exp((reach - reach.max(axis=1, keepdims=True)) / EDGE_SD)
    return np.asarray((weight * points).sum(axis=1) / weight.sum(axis=1))
