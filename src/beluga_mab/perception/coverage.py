"""Which parts of the tank the cameras see, by their calibrations."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.tank import Tank
from beluga_mab.perception.camera import Camera
from beluga_mab.perception.lens import Array
from beluga_mab.vehicle.dynamics import clip

REACH = 0.15
"""Metres outside every view at which a hull can still show enough of one end to be tracked."""

_CELLS = 160  # across the tank
_LAYER = 0.1  # m between the heights that are worked out


class Coverage:
    """The views of the cameras that are live, on a grid over the tank.

    `live` has bit n set for camera n. `axis` holds the x, and also the y, of the cells' centres.
    The `heights` given are worked out at once, so that no control step has to wait for them.
    """

    def __init__(
        self, cameras: Sequence[Camera], tank: Tank, heights: Sequence[float] = ()
    ) -> None:
        self.cameras = [camera.at_level(tank.water_level) for camera in cameras]
        self.live = (1 << len(cameras)) - 1
        self.axis: Array = np.linspace(-tank.radius, tank.radius, _CELLS + 1)
        self._tank = tank
        self._cell = 2 * tank.radius / _CELLS
        self._views: dict[int, list[NDArray[np.bool_]]] = {}
        self._gaps: dict[tuple[int, int], NDArray[np.float32]] = {}
        for z in heights:
            self.gaps(z)

    def views(self, z: float) -> list[NDArray[np.bool_]]:
        """For each camera, live or not, whether it sees each cell [row y, column x] at a height."""
        layer = self._layer(z)
        if layer not in self._views:
            x, y = np.meshgrid(self.axis, self.axis)
            self._views[layer] = [camera.sees(x, y, layer * _LAYER) for camera in self.cameras]
        return self._views[layer]

    def gaps(self, z: float) -> NDArray[np.float32]:
        """Metres from each cell to the nearest that a live camera sees.

        Inside the views it is negative: the distance to the nearest cell that none sees.
        """
        key = self._layer(z), self.live
        if key not in self._gaps:
            seen = np.zeros((len(self.axis),) * 2, bool)
            for camera, view in enumerate(self.views(z)):
                seen |= view & bool(self.live >> camera & 1)
            outside, inside = (
                cv2.distanceTransform(part.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
                for part in (~seen, seen)
            )
            cells = np.where(seen, 0.5 - inside, outside - 0.5).clip(-2 * _CELLS, 2 * _CELLS)
            self._gaps[key] = (cells * self._cell).astype(np.float32)
        return self._gaps[key]

    def gap(self, x: float, y: float, z: float) -> float:
        """`gaps` at one place."""
        return float(self.gaps(z).item(self._index(y), self._index(x)))

    def trackable(self, points: Array) -> NDArray[np.bool_]:
        """Whether a hull can be tracked at each row of x, y and z."""
        return np.array([self.gap(*point) <= REACH for point in points.tolist()], bool)

    def _index(self, coordinate: float) -> int:
        index = math.floor((coordinate + self._tank.radius) / self._cell + 0.5)
        return 0 if index < 0 else _CELLS if index > _CELLS else index

    def _layer(self, z: float) -> int:
        return round(clip(z, 0.0, self._tank.water_level) / _LAYER)
