"""A blob's pose, from the moments of its convex hull in the tank's frame.

An airfoil is convex, so the convex hull mends what a tether or a spot of glare takes out of it.
The long axis is that of the second moments; the third moment along it is skewed towards the tail.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.angles import wrap
from beluga_mab.perception.colour.blobs import Blob, Points
from beluga_mab.perception.settings import TrackerSettings

_MAX_ELONGATION = 10.0
_BLUNT = 0.12  # skew below that of any whole airfoil
_END = 1.3  # spreads from the centroid beyond which glare lies on an end, not on a side
_MIN_SOLIDITY = 0.55
_PALE_SOLIDITY, _PALE_ELONGATION, _PALE_SKEW = 0.68, 2.0, 0.1


class HullShape(NamedTuple):
    """`place` is the centroid, x + iy, and `spread` the SD along the long axis.

    `skew` says how clearly one end is the fat one.
    """

    place: complex
    yaw: float
    area: float
    spread: float
    elongation: float
    skew: float
    corners: Points


class Hull(NamedTuple):
    """A blob that could be one whole hull."""

    blob: Blob
    shape: HullShape


def airfoil(length: float, width: float) -> NDArray[np.complex128]:
    """A NACA four-digit symmetric section, its centroid at 0 and its nose along +x."""
    chord = (1 - np.cos(np.linspace(0, math.pi, 15))) / 2
    powers = chord[:, None] ** np.array([0.5, 1, 2, 3, 4])
    half = 5 * width * powers @ np.array([0.2969, -0.1260, -0.3516, 0.2843, -0.1036])
    side = -length * chord + 1j * half
    outline = np.concatenate([side, side[-2:0:-1].conj()])
    moments = cv2.moments(np.column_stack([outline.real, outline.imag]).astype(np.float32))
    return np.asarray(outline - moments["m10"] / moments["m00"])


def measure(blob: Blob, depth: float) -> HullShape:
    """The shape of a blob that lies `depth` below the surface."""
    glare = None if blob.dazzled is None else blob.points(depth, slice(blob.dazzled, None))[0]
    return measure_polygon(blob.points(depth, blob.corners), glare)


def measure_polygon(corners: Points, glare: Points | None = None) -> HullShape:
    """The shape of a convex polygon. `glare` is the point of its edge nearest to any glare."""
    m = cv2.moments(corners)
    area = m["m00"]
    mean, split = (m["mu20"] + m["mu02"]) / 2, math.hypot((m["mu20"] - m["mu02"]) / 2, m["mu11"])
    if area <= 0 or mean <= split:
        return HullShape(complex(*corners[0]), 0.0, 0.0, 0.0, math.inf, 0.0, corners)
    axis = math.atan2(2 * m["mu11"], m["mu20"] - m["mu02"]) / 2
    c, s = math.cos(axis), math.sin(axis)
    third = c * c * (c * m["mu30"] + 3 * s * m["mu21"]) + s * s * (
        3 * c * m["mu12"] + s * m["mu03"]
    )
    spread = math.sqrt((mean + split) / area)
    place, skew = complex(m["m10"], m["m01"]) / area, abs(third) / area / spread**3
    if glare is not None and skew < _BLUNT:  # so the end that glare hides is the tail
        away = complex(*glare) - place
        if abs(along := away.real * c + away.imag * s) > _END * spread:
            third = along
    return HullShape(
        place=place,
        yaw=wrap(axis + math.pi) if third > 0 else axis,
        area=area,
        spread=spread,
        elongation=math.sqrt((mean + split) / (mean - split)),
        skew=skew,
        corners=corners,
    )


def usual_shape(settings: TrackerSettings) -> HullShape:
    """The hull that is assumed until a whole one has been seen."""
    outline = airfoil(settings.hull_length, settings.hull_width)
    return measure_polygon(np.column_stack([outline.real, outline.imag]).astype(np.float32))


def find_hulls(blobs: list[Blob], depth: float, settings: TrackerSettings) -> list[Hull]:
    """The hulls among blobs that lie `depth` below the surface."""
    measured = (Hull(blob, measure(blob, depth)) for blob in blobs)
    return [hull for hull in measured if is_hull(hull.blob, hull.shape, settings)]


def is_hull(blob: Blob, shape: HullShape, settings: TrackerSettings) -> bool:
    """Whether a blob could be one whole hull. A pale one must look plainly like an airfoil."""
    plain = (
        blob.solidity >= _PALE_SOLIDITY
        and shape.elongation >= _PALE_ELONGATION
        and shape.skew >= _PALE_SKEW
    )
    return (
        not blob.cut
        and (plain or not blob.pale)
        and blob.solidity >= _MIN_SOLIDITY
        and settings.min_area <= shape.area <= settings.max_area
        and settings.min_elongation <= shape.elongation <= _MAX_ELONGATION
    )
