"""Refuses a search that cannot be flown, before anything is started or written."""

import math

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.errors import InputError
from beluga_mab.field.continuous import MAX_CONTINUOUS_ARMS
from beluga_mab.planning.settings import PlannerNodeSettings
from beluga_mab.sensing.settings import SensorNodeSettings

MAX_FLOWN_ARMS = 10_000

HOLDING_MARGIN = 0.05
"""Metres beyond the separation between an arm and another vehicle that holds its place."""


def inside_geofence(
    settings: PlannerNodeSettings, points: NDArray[np.float64]
) -> NDArray[np.bool_]:
    """Whether a vehicle may go to each point."""
    return _clear_of_wall(settings, points) & _within_heights(settings, points)


def check_safety(settings: PlannerNodeSettings) -> None:
    """Refuse margins that let a hull touch something, and a team with no room to move."""
    safety, vehicles = settings.safety, settings.vehicles
    if safety.wall_margin < safety.hull_radius:
        raise InputError(
            f"safety.wall_margin: should be at least safety.hull_radius, {safety.hull_radius:g} m, "
            "or the hull will touch the wall"
        )
    if vehicles == 1:
        return
    if safety.separation < 2 * safety.hull_radius:
        raise InputError(
            "safety.separation: should be at least twice safety.hull_radius, "
            f"{2 * safety.hull_radius:g} m, or the hulls will touch each other"
        )
    # Each vehicle claims a disc as wide as the separation on all sides, so that another can pass.
    needed = safety.wall_margin + safety.separation * math.sqrt(vehicles)
    if settings.tank.radius < needed:
        raise InputError(
            f"vehicles: {vehicles} need a tank.radius of {math.ceil(needed * 100) / 100:g} m to "
            f"pass each other at a safety.separation of {safety.separation:g} m; use fewer"
        )


def check_count(settings: SensorNodeSettings, points: NDArray[np.float64]) -> None:
    """Refuse more arms than can be flown."""
    if len(points) > MAX_FLOWN_ARMS:
        raise InputError(
            f"field.spacing: {len(points):,} arms are more than the {MAX_FLOWN_ARMS:,} of a flight"
        )
    if settings.reads_between_arms and len(points) > MAX_CONTINUOUS_ARMS:
        raise InputError(
            f"field.spacing: {len(points):,} arms are more than the {MAX_CONTINUOUS_ARMS:,} "
            "between which a virtual field can be read, as find, map and a faulty probe need"
        )


def check_arms(settings: PlannerNodeSettings, points: NDArray[np.float64]) -> None:
    """Refuse arms that are too many, outside the geofence, or too close together for the team."""
    check_count(settings, points)
    if not _clear_of_wall(settings, points).all():
        raise InputError("field.clearance: should be at least safety.wall_margin")
    if not _within_heights(settings, points).all():
        low, high = _heights(settings)
        raise InputError(f"field.heights: should be inside the geofence, {low:g} to {high:g} m")
    if (room := _places_apart(settings, points)) < settings.vehicles:
        raise InputError(
            f"vehicles: the arms have room for only {room} at a safety.separation of "
            f"{settings.safety.separation:g} m; use fewer vehicles, or spread the arms"
        )


def _clear_of_wall(settings: PlannerNodeSettings, points: NDArray[np.float64]) -> NDArray[np.bool_]:
    fence = settings.tank.radius - settings.safety.wall_margin
    return np.asarray(np.hypot(points[:, 0], points[:, 1]) <= fence + 1e-9)


def _heights(settings: PlannerNodeSettings) -> tuple[float, float]:
    return settings.safety.min_height, settings.tank.water_level - settings.safety.surface_margin


def _within_heights(
    settings: PlannerNodeSettings, points: NDArray[np.float64]
) -> NDArray[np.bool_]:
    low, high = _heights(settings)
    return (low <= points[:, 2]) & (points[:, 2] <= high)


def _places_apart(settings: PlannerNodeSettings, points: NDArray[np.float64]) -> int:
    """How many of the vehicles can be at arms at once, taking the outermost arms first."""
    free, count = points[:, :2] - points[:, :2].mean(axis=0), 0
    while len(free) and count < settings.vehicles:
        gaps = np.linalg.norm(free - free[np.linalg.norm(free, axis=1).argmax()], axis=1)
        free, count = free[gaps >= settings.safety.separation + HOLDING_MARGIN], count + 1
    return count
