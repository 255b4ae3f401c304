"""The arms in the tank, and the field on them."""

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.errors import InputError
from beluga_mab.common.kernels import KERNELS, Floats, draw_fields
from beluga_mab.common.tank import Tank
from beluga_mab.field import layouts, measured
from beluga_mab.field.settings import FieldSettings

LOWEST_HEIGHT = 0.6
"""A table's z reaches down to this, in metres, when `heights` gives only the top."""


def build_arms(settings: FieldSettings, tank: Tank) -> Floats:
    """The arms, as (arms, 3): a table's places, or else a grid."""
    if settings.table:
        return _table_field(settings, tank)[0]
    points = layouts.disc(_radius(settings, tank), settings.spacing, settings.heights)
    return points[_clear(points, settings)]


def build_field(
    settings: FieldSettings, tank: Tank, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The arms and the true value at each: a table's, or else drawn from `rng`."""
    if settings.table:
        return _table_field(settings, tank)
    points = build_arms(settings, tank)
    unit = draw_fields(points, KERNELS.index(settings.kernel), settings.length_scale, rng, 1)[0]
    return points, settings.mean + settings.sd * unit


def _radius(settings: FieldSettings, tank: Tank) -> float:
    if settings.clearance >= tank.radius:
        raise InputError(f"field.clearance should be below the tank's radius, {tank.radius:g} m")
    if max(settings.heights) > tank.water_level:
        raise InputError(f"field.heights should be below the surface, at {tank.water_level:g} m")
    return tank.radius - settings.clearance


def _clear(points: Floats, settings: FieldSettings) -> NDArray[np.bool_]:
    clear = np.ones(len(points), bool)
    for x, y, radius in settings.keep_out:
        clear &= np.hypot(points[:, 0] - x, points[:, 1] - y) > radius
    if not clear.any():
        raise InputError("field.keep_out covers every arm")
    return clear


def _table_field(settings: FieldSettings, tank: Tank) -> tuple[Floats, Floats]:
    assert settings.table
    points, values = measured.read_field(settings.table)
    if len(points) < 2:
        raise InputError(f"{settings.table}: a field needs values at two places or more")
    heights = settings.heights
    if len(heights) == 1:
        heights = (min(LOWEST_HEIGHT, *heights), *heights)
    points = measured.fit_into(points, _radius(settings, tank), heights)
    kept = np.flatnonzero(_clear(points, settings))
    kept = kept[measured.thin(points[kept], settings.max_arms)]
    points, values = points[kept], values[kept]
    if settings.standardise:
        values = measured.standardise(values, settings.mean, settings.sd)
    return points, values
