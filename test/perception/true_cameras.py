"""Rough calibrations, and their errors judged by the simulator's true cameras."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from beluga_mab.perception.survey import Survey, fit_camera

TAPE_SD, CLICK_SD = 0.02, 1.5


class TrueErrors(NamedTuple):
    """RMS metres between two cameras that see one point, and between a camera and the point."""

    disagreement: float
    position: float


def floor_grid(tank, step, clearance):
    axis = np.arange(-tank.radius, tank.radius, step) + step / 2
    x, y = (each.ravel() for each in np.meshgrid(axis, axis))
    inside = np.hypot(x, y) <= tank.radius - clearance
    return x[inside], y[inside]


def surveyed(camera, tank, rng):
    """A calibration from 6 to 10 floor marks over the view, each taped and clicked with errors."""
    x, y = floor_grid(tank, 0.8, 0.2)
    marks = np.column_stack([x, y, 0 * x])[camera.sees(x, y, 0.0)]
    marks = rng.permutation(marks)[: rng.integers(6, 11)]
    pixels = np.column_stack(camera.project(marks[:, 0], marks[:, 1], 0.0))
    pixels = (pixels + rng.normal(0, CLICK_SD, pixels.shape)).clip(0, (camera.width, camera.height))
    marks[:, :2] += rng.normal(0, TAPE_SD, (len(marks), 2))
    return fit_camera(camera.lens, Survey(pixels, marks), water_level=tank.water_level).camera


def true_errors(true, believed, tank, heights=(0.6, 1.0, 1.5, 2.0)):
    """Over a grid of the whole geofence, wherever the true cameras see, flown there or not."""
    x, y = floor_grid(tank, 0.1, 0.4)
    apart, off = [], []
    for z in heights:
        misses = []
        for camera, calibration in zip(true, believed, strict=True):
            seen = camera.sees(x, y, z)
            miss = np.full(len(x), np.nan, complex)
            place = calibration.unproject(*camera.project(x[seen], y[seen], z), z)
            miss[seen] = place @ (1, 1j) - (x + 1j * y)[seen]
            misses.append(miss)
        off += misses
        apart += [one - other for one, other in combinations(misses, 2)]
    return TrueErrors(*(float(np.sqrt(np.nanmean(np.abs(each) ** 2))) for each in (apart, off)))
