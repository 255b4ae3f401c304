"""A camera above flat water: points in the tank to pixels, and back.

By Snell's law a ray with slope t in air has slope t / √(n² + (n² - 1) t²) in water.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from beluga_mab.common.errors import InputError
from beluga_mab.perception.lens import Array, Lens
from beluga_mab.vehicle.columns import XY, X, Y, Z

WATER_INDEX = 1.333
_N2 = WATER_INDEX**2

SURFACE, SLOPE = np.s_[..., :2], np.s_[..., 2:]
"""The two parts of what `Camera.rays` gives."""


class Projection(NamedTuple):
    """A point's pixel, the pixels in a metre near it, and the slopes of its ray."""

    u: float
    v: float
    scale: float
    dx_dz: float
    dy_dz: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Camera:
    """A lens and its pose. `rotation` takes the optical frame (x right, y down) to the tank's."""

    lens: Lens
    position: Array
    rotation: Array
    water_level: float

    @property
    def width(self) -> int:
        """Columns of a frame."""
        return self.lens.width

    @property
    def height(self) -> int:
        """Rows of a frame."""
        return self.lens.height

    @property
    def quaternion(self) -> Array:
        """`rotation` as x, y, z and w.

        It is the leading eigenvector of Bar-Itzhack's matrix (J. Guid. Control Dyn. 23(6), 2000),
        which has no special case at the half turn of a camera that looks straight down.
        """
        turn = self.rotation
        trace, skew = np.trace(turn), turn - turn.T
        axis = np.array([[skew[2, 1], skew[0, 2], skew[1, 0]]])
        matrix = np.block([[turn + turn.T - trace * np.eye(3), axis.T], [axis, trace]])
        return np.linalg.eigh(matrix)[1][:, -1]

    def resized(self, width: int, height: int) -> Self:
        """The same camera for frames of another size and the same shape."""
        return replace(self, lens=self.lens.resized(width, height))

    def at_level(self, water_level: float) -> Self:
        """The same camera over another depth of water."""
        if water_level >= self.position[Z]:
            raise InputError(
                f"the water level, {water_level:g} m, is above a camera at {self.position[Z]:.2f} m"
            )
        return replace(self, water_level=water_level)

    def project(self, x: Any, y: Any, z: float) -> tuple[Any, Any]:
        """The pixels of points at one height, as floats or arrays. They must be in view."""
        a, b, c, _, _ = self._aim(x, y, z)
        return self.lens.project(a / c, b / c)

    def look(self, x: float, y: float, z: float) -> Projection | None:
        """Where a point shows, which may be outside the frame. None if the lens gives no pixel."""
        a, b, c, bend, distance = self._aim(x, y, z)
        if c <= 0 or a * a + b * b > self.lens.reach * c * c:
            return None
        u, v = self.lens.project(a / c, b / c)
        slope = -bend / distance
        own_x, own_y = self._pose[X], self._pose[Y]
        return Projection(u, v, self.lens.fx / distance, slope * (x - own_x), slope * (y - own_y))

    def sees(self, x: Array, y: Array, z: float) -> Any:
        """Whether each point at one height lies inside the frame."""
        a, b, c, _, _ = self._aim(x, y, z)
        ahead = (c > 0) & (a * a + b * b <= self.lens.reach * c * c)
        with np.errstate(all="ignore"):
            u, v = self.lens.project(a / c, b / c)
        return ahead & (u >= 0) & (u <= self.width - 1) & (v >= 0) & (v <= self.height - 1)

    def mistaken_for(self, other: "Camera", x: float, y: float, z: float) -> complex:
        """Where a point's pixel lies, as x + iy, by another calibration of the same frames.

        It is NaN if the other's lens has no ray for that pixel.
        """
        a, b, c, _, _ = self._aim(x, y, z)
        if other.lens != self.lens:
            u, v = self.lens.project(np.array([a / c]), np.array([b / c]))
            ray = other.lens.resized(self.width, self.height).unproject(u, v)
            a, b, c = ray[0].item(), ray[1].item(), 1.0
        px, py, pz, r00, r01, r02, r10, r11, r12, r20, r21, r22 = other._pose
        slope = complex(r00 * a + r01 * b + r02 * c, r10 * a + r11 * b + r12 * c)
        slope /= -(r20 * a + r21 * b + r22 * c)
        depth = max(self.water_level - z, 0.0)
        bend = (_N2 + (_N2 - 1) * abs(slope) ** 2) ** -0.5
        return complex(complex(px, py) + slope * (pz - z - depth + depth * bend))

    def rays(self, u: Array, v: Array) -> Array:
        """For each pixel, its ray's x and y at the surface, then dx/dz and dy/dz under water."""
        a, b = self.lens.unproject(u, v)
        direction = np.stack([a, b, np.ones_like(a)], axis=-1) @ self.rotation.T
        down = -direction[..., Z, None]
        slope = direction[..., XY] / np.where(down > 1e-3, down, np.nan)
        surface = self.position[XY] + slope * (self.position[Z] - self.water_level)
        bend = (_N2 + (_N2 - 1) * (slope**2).sum(axis=-1, keepdims=True)) ** -0.5
        return np.concatenate([surface, -slope * bend], axis=-1)

    def unproject(self, u: Array, v: Array, z: Array | float) -> Array:
        """The x and y at which pixels' rays reach the height `z`, in or above the water."""
        rays = self.rays(u, v)
        rise = np.asarray(z - self.water_level)[..., None]
        in_air = (self.position[XY] - rays[SURFACE]) / (self.position[Z] - self.water_level)
        return np.asarray(rays[SURFACE] + rise * np.where(rise > 0, in_air, rays[SLOPE]))

    def _aim(self, x: Any, y: Any, z: float) -> tuple[Any, Any, Any, Any, Any]:
        """The optical direction to a point, its slope in water over air, its apparent distance."""
        px, py, pz, r00, r01, r02, r10, r11, r12, r20, r21, r22 = self._pose
        depth = self.water_level - z if z < self.water_level else 0.0
        air = pz - z - depth
        dx, dy = x - px, y - py
        spread = (_N2 - 1) * (dx * dx + dy * dy)
        distance = air + depth / WATER_INDEX
        for _ in range(2):  # Newton's method on distance = air + depth·bend
            excess = spread / (distance * distance)
            bend = (_N2 + excess) ** -0.5
            gain = depth * bend * bend * bend * excess
            distance = distance * (air + depth * bend - gain) / (distance - gain)
        return (
            r00 * dx + r10 * dy - r20 * distance,
            r01 * dx + r11 * dy - r21 * distance,
            r02 * dx + r12 * dy - r22 * distance,
            bend,
            distance,
        )

    @cached_property
    def _pose(self) -> tuple[float, ...]:
        return (*self.position.tolist(), *self.rotation.ravel().tolist())
