"""How the places of a measured field map to those of the tank."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from beluga_mab.common.kernels import Floats
from beluga_mab.field import geographic
from beluga_mab.field.readings import FieldRows


@dataclass(frozen=True)
class Placement:
    """From a file's places to the tank's: a projection of degrees, a shift and a scale."""

    origin: tuple[float, float] | None
    centre: Floats
    scale: float
    levels: tuple[float, float]
    heights: tuple[float, float]

    @classmethod
    def fitting(cls, field: FieldRows, radius: float, heights: Sequence[float]) -> Self:
        """Centre and scale x and y alike to fill a disc; stretch z over the range of `heights`."""
        origin = geographic.middle(field.flat) if field.degrees else None
        flat = geographic.project(field.flat, origin) if origin else field.flat
        return cls.around(np.column_stack([flat, field.heights]), radius, heights, origin)

    @classmethod
    def around(
        cls,
        points: Floats,
        radius: float,
        heights: Sequence[float],
        origin: tuple[float, float] | None = None,
    ) -> Self:
        """The same for points in metres."""
        centre = (points[:, :2].min(axis=0) + points[:, :2].max(axis=0)) / 2
        scale = radius / (np.hypot(*(points[:, :2] - centre).T).max() or 1.0)
        levels = points[:, 2].min(), points[:, 2].max()
        return cls(origin, centre, scale, levels, (min(heights), max(heights)))

    def plane(self, rows: FieldRows) -> Floats:
        """The rows' places in metres east and north."""
        return geographic.project(rows.flat, self.origin) if self.origin else rows.flat

    def in_tank(self, flat: Floats, z: Floats) -> Floats:
        """Places in metres and their heights, in the tank's frame."""
        (lowest, highest), (bottom, top) = self.levels, self.heights
        rise = (z - lowest) / (highest - lowest) if highest > lowest else np.ones(len(z))
        return np.column_stack([(flat - self.centre) * self.scale, bottom + rise * (top - bottom)])
