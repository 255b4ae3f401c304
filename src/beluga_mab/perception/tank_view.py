"""One camera's view of the tank: which pixels show water, and where their rays lead."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from beluga_mab.perception.camera import Camera
from beluga_mab.perception.images import Image

_GRID = 8  # pixels between the rays that are worked out; the rest are interpolated


class TankView:
    """`mask` is 255 at the pixels whose rays enter the water inside the wall, and else 0."""

    def __init__(self, camera: Camera, radius: float) -> None:
        self.camera, self.radius = camera, radius
        width, height = camera.width, camera.height
        v, u = np.mgrid[0 : height + _GRID : _GRID, 0 : width + _GRID : _GRID].astype(float)
        self._rays = np.nan_to_num(camera.rays(u, v), nan=1e3).astype(np.float32)
        x, y, _, _ = cv2.split(self._rays)
        reach = cv2.warpAffine(np.hypot(x, y), _GRID * np.eye(2, 3), (width, height))
        self.mask: Image = (reach < radius).astype(np.uint8) * np.uint8(255)

    def rays(self, pixels: Any) -> NDArray[np.float32]:
        """`Camera.rays`, but much faster, for a contour as OpenCV gives it, in float32."""
        rays = cv2.remap(
            self._rays, pixels * (1 / _GRID), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
        return np.asarray(rays, np.float32).reshape(-1, 4)
