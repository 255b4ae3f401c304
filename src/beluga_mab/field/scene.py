"""The arms in the tank, and the field on them."""

import numpy as np

from beluga_mab.common.errors import InputError
from beluga_mab.common.kernels import KERNELS, Floats, draw_fields
from beluga_mab.common.notes import Notes
from beluga_mab.common.tank import Tank
from beluga_mab.field import layouts
from beluga_mab.field.measured import Placed, clear_of, read_arms
from beluga_mab.field.settings import FieldSettings

LOWEST_HEIGHT = 0.6
"""A table's z reaches down to this, in metres, when `heights` gives only the top."""


def build_arms(settings: FieldSettings, tank: Tank) -> Floats:
    """The arms, as (arms, 3): a table's places, or else a grid."""
    if settings.table:
        return place_table(settings, tank, Notes()).points
    points = layouts.disc(_radius(settings, tank), settings.spacing, settings.heights)
    return points[clear_of(points, settings.keep_out)]


def random_field(settings: FieldSettings, points: Floats, rng: np.random.Generator) -> Floats:
    """A true value for each arm, drawn from `rng`."""
    unit = draw_fields(points, KERNELS.index(settings.kernel), settings.length_scale, rng, 1)[0]
    return np.asarray(settings.mean + settings.sd * unit)


def _radius(settings: FieldSettings, tank: Tank) -> float:
    if settings.clearance >= tank.radius:
        raise InputError(f"field.clearance should be below the tank's radius, {tank.radius:g} m")
    if max(settings.heights) > tank.water_level:
        raise InputError(f"field.heights should be below the surface, at {tank.water_level:g} m")
    return tank.radius - settings.clearance


def place_table(settings: FieldSettings, tank: Tank, notes: Notes) -> Placed:
    """The field of `settings.table`, in the tank."""
    assert settings.table
    radius, heights = _radius(settings, tank), settings.heights
    if len(heights) == 1:
        heights = (min(LOWEST_HEIGHT, *heights), *heights)
    return read_arms(
        settings.table, settings, notes, radius=radius, heights=heights, keep_out=settings.keep_out
    )
