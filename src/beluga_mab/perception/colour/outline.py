"""A hull's outline, learnt from clear views, and its fit to blobs that are merged or part hidden.

The outline is a support function: how far the hull reaches along each of a fan of normals. A
point's distance outside it is the most by which it exceeds any of them. The fit is point-to-line
ICP (Chen and Medioni, 1992) with Tukey's weights. Besides the pose it fits an even swelling of the
edge, since a dim hull merged with a bright one looks thinner than it is.
"""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from beluga_mab.perception.colour.blobs import Points
from beluga_mab.perception.colour.hull_shape import HullShape
from beluga_mab.perception.lens import Array

_FAN = np.linspace(0, math.tau, 48, endpoint=False)
NORMALS = np.stack([0.4 * np.cos(_FAN), np.sin(_FAN)])  # denser along the long, flat sides
NORMALS /= np.hypot(*NORMALS)
COMPLEX_NORMALS = (1, 1j) @ NORMALS
_REACHES = (0.45, 0.25, 0.16, 0.12, 0.12)  # of the weights at each step, in half-widths
MIN_SUPPORT = 0.35  # share of the outline that must show, unless the frame's edge hides the rest
EDGE_SD = 0.003  # metres, of a stretch of edge
_STRETCHES = 12  # independent stretches in a whole edge
_GUIDED = 0.3  # a heading that keeps this share of its prior variance has not really been seen
_AHEAD, _ASIDE, _TURN, _SWELLING = range(4)  # what is fitted
_PRIOR = np.diag([1e-3, 1e-3, 2e-5, 0.04])  # holds each of those near zero


class Outline:
    """In the body's frame: the centroid is the origin and the nose points along x.

    `length` is the distance from the centroid to the further end.
    """

    def __init__(self, shape: HullShape) -> None:
        self.area, self.spread = shape.area, shape.spread
        self._take(self._support(shape))
        self._views = 1

    def _take(self, support: Array) -> None:
        self.support = support
        self._nose, self.half_width, self._tail, _ = support[:: len(_FAN) // 4].tolist()
        self.length: float = max(self._nose, self._tail)

    @property
    def corners(self) -> Array:
        """Where neighbouring sides meet, as x + iy."""
        normals = COMPLEX_NORMALS
        following, reach = np.roll(normals, -1), np.roll(self.support, -1)
        crossing = 1j * (reach * normals - self.support * following)
        return np.asarray(crossing / (following / normals).imag)

    def ends(self, place: complex, yaw: float) -> tuple[complex, complex]:
        """Where the nose and the tail are, at a pose."""
        return place + cmath.rect(self._nose, yaw), place - cmath.rect(self._tail, yaw)

    def learn(self, shape: HullShape, rate: float) -> None:
        """Move towards a view: by `rate`, or as a plain mean while the views are few."""
        self._views += 1
        rate = max(rate, 1 / self._views) if self._views < 10 else rate
        self.area += rate * (shape.area - self.area)
        self.spread += rate * (shape.spread - self.spread)
        self._take(self.support + rate * (self._support(shape) - self.support))

    @staticmethod
    def _support(shape: HullShape) -> Array:
        return np.asarray((_to_body(shape.corners, shape.place, shape.yaw) @ NORMALS).max(axis=0))


class OutlineFit(NamedTuple):
    """A pose and its SDs. That of position holds at `anchor`, ahead + i left of the centre.

    `support` is the share of the outline on which the edge was found, and `inliers` the share of
    the edge that lies on the outline.
    """

    place: complex
    yaw: float
    position_sd: float
    yaw_sd: float
    anchor: complex
    support: float
    inliers: float


def fit_outlines(
    outlines: Sequence[Outline], edges: Sequence[Points], poses: Sequence[tuple[complex, float]]
) -> list[OutlineFit]:
    """Move each outline from its pose onto the edge.

    `edges` holds the same points, in order around the blobs, at each hull's own height. A point
    pulls only on the outline nearest to it.
    """
    poses, moved = list(poses), np.zeros((len(poses), 4))
    widths = [outline.half_width for outline in outlines]
    spacings = [float(np.median(np.hypot(*np.diff(edge, axis=0).T))) for edge in edges]
    fits = []
    for count, reach in enumerate(_REACHES, start=1):
        views = [_distances(*one) for one in zip(outlines, edges, poses, strict=True)]
        owner = np.abs([distance for distance, _ in views]).argmin(axis=0)
        for index, (distance, jacobian) in enumerate(views):
            distance = distance - moved[index, _SWELLING]
            closeness = np.maximum(1 - (distance / (reach * widths[index])) ** 2, 0)
            perimeter = 3.7 * outlines[index].length + 1.5 * widths[index]
            share = (owner == index) * (spacings[index] / perimeter)
            weighted = jacobian * (closeness**2 * share)
            covariance = np.linalg.inv(weighted @ jacobian.T + _PRIOR)
            step = covariance @ (weighted @ distance - _PRIOR @ moved[index])
            moved[index] += step
            ahead, aside, turn, _ = step.tolist()
            place, yaw = poses[index]
            poses[index] = place + complex(ahead, aside) * cmath.rect(1.0, yaw), yaw + turn
            if count == len(_REACHES):
                support = float(share @ (closeness > 0))
                inliers = support / (float(share.sum()) + 1e-9)
                position_sd, yaw_sd, anchor = _errors(covariance)
                fits.append(
                    OutlineFit(*poses[index], position_sd, yaw_sd, anchor, support, inliers)
                )
    return fits


def _errors(covariance: Array) -> tuple[float, float, complex]:
    """The SDs of position and heading, and the point whose error is independent of the latter."""
    (xx, _, xt, _), (_, yy, yt, _), (_, _, tt, _), _ = covariance.tolist()
    scale = EDGE_SD / math.sqrt(_STRETCHES)
    position_sd = scale * math.sqrt(max(xx - xt * xt / tt, yy - yt * yt / tt))
    yaw_sd = scale * math.sqrt(tt) if tt * _PRIOR[_TURN, _TURN] < _GUIDED else math.pi
    return position_sd, yaw_sd, complex(-yt, xt) / tt


def _distances(outline: Outline, edge: Points, pose: tuple[complex, float]) -> tuple[Array, Array]:
    """Each point's distance outside, and how fast each fitted quantity reduces it."""
    body = _to_body(edge, *pose)
    excess = body @ NORMALS - outline.support
    side = excess.argmax(axis=1)
    (x, y), (nx, ny) = body.T, NORMALS[:, side]
    jacobian = np.array([nx, ny, x * ny - y * nx, np.ones_like(nx)])
    return excess[np.arange(len(side)), side], jacobian


def _to_body(points: Points, place: complex, yaw: float) -> Array:
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.asarray((points - (place.real, place.imag)) @ np.array([[cos, -sin], [sin, cos]]))
