"""A patch of the marker's colour in one frame."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from beluga_mab.perception.camera import SLOPE, SURFACE

Points = NDArray[np.float32]


class Blob(NamedTuple):
    """A patch of colour, which a tether may have cut into pieces.

    `edge` holds the pixels around it and `rays` their `Camera.rays`. `corners` indexes their convex
    hull, and `solidity` is the share of that which is coloured. A `cut` blob touches the frame's
    edge; a `pale` one could be a trick of the light. `level` is the score along the edge, and
    `dazzled` the index of the edge's pixel nearest to any glare.
    """

    edge: Points
    rays: Points
    corners: NDArray[np.int32] | slice
    level: float
    cut: bool
    solidity: float = 1.0
    colour: tuple[float, float, float] = (0.0, 0.0, 0.0)
    pale: bool = False
    dazzled: int | None = None

    @property
    def wrapping(self) -> Points:
        """The pixels of the convex hull."""
        return self.edge[self.corners]

    @property
    def ray(self) -> tuple[complex, complex]:
        """Where its middle ray enters the water, and that ray's slope, both as x + iy."""
        x, y, dx_dz, dy_dz = cv2.mean(self.rays[:, None])
        return complex(x, y), complex(dx_dz, dy_dz)

    @property
    def thickness(self) -> float:
        """Pixels across the smallest rectangle that holds it."""
        _, sides, _ = cv2.minAreaRect(self.wrapping)
        return float(min(sides))

    def gap(self, u: float, v: float) -> float:
        """Pixels from a point to the blob; 0 inside."""
        return max(-cv2.pointPolygonTest(self.wrapping, (u, v), True), 0.0)

    def points(self, depth: float, which: NDArray[np.integer] | slice) -> Points:
        """The x and y in the tank of some of the edge, if it lies `depth` below the surface."""
        rays = self.rays[which]
        return rays[SURFACE] - np.float32(depth) * rays[SLOPE]


def union(one: Blob, other: Blob) -> Blob:
    """Two blobs as one, with the first one's colour."""
    edge = np.concatenate([one.edge, other.edge])
    corners = convex_corners(edge)
    filled = sum(blob.solidity * cv2.contourArea(blob.wrapping) for blob in (one, other))
    return one._replace(
        edge=edge,
        rays=np.concatenate([one.rays, other.rays]),
        corners=corners,
        solidity=filled / cv2.contourArea(edge[corners]),
        cut=one.cut or other.cut,
    )


def convex_corners(points: Any) -> NDArray[np.int32]:
    """The indices of the points' convex hull, in order."""
    return np.asarray(cv2.convexHull(points, returnPoints=False), np.int32).ravel()
