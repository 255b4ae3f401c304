"""What may be corrected in a camera, how likely each correction is, and what must stay as surveyed.

A camera's correction is seven numbers: a shift, a rotation vector in the tank's frame, and the
seconds by which its stamps are late.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from scipy.linalg import block_diag, null_space

from beluga_mab.common.tank import Tank
from beluga_mab.perception.camera import Camera
from beluga_mab.perception.lens import Array
from beluga_mab.perception.survey import PINHOLE, moved

SIZE = 7
POSE, LAG = slice(0, 6), 6

_SURVEY_SD = 0.03  # m, the RMS error on the floor that a survey leaves
_KNOCK_SD = math.radians(1.0)  # about each axis, of a camera that has turned since its survey
_LAG_SD = 0.05  # s
_LEAST_POINTS = 25
_NUDGE = 1e-6


class Freedoms:
    """The corrections that neither shift, turn nor scale the floor, on the mean over all views.

    They are given by free numbers, whose prior is the unit normal. `matrix` is their derivative.
    """

    def __init__(self, cameras: Sequence[Camera], tank: Tank) -> None:
        self._views = [_FloorView(camera, tank) for camera in cameras]
        root = block_diag(*(block_diag(view.prior_root(), _LAG_SD) for view in self._views))
        self._floor = np.concatenate([view.floor for view in self._views])
        slopes = block_diag(*(np.pad(view.slopes, ((0, 0), (0, 1))) for view in self._views))
        common = self._common(slopes @ root)
        self.matrix: Array = root @ null_space(common)
        self._undo = root @ np.linalg.pinv(common)

    def corrections(self, free: Array) -> Array:
        """A row for each camera. Newton's method takes out what a large turn leaves in common."""
        rows = np.reshape(self.matrix @ free, (-1, SIZE))
        for _ in range(3):
            places = [view.after(row[POSE]) for view, row in zip(self._views, rows, strict=True)]
            motion = np.nan_to_num(np.concatenate(places) - self._floor)
            rows = rows - np.reshape(self._undo @ self._common(motion), (-1, SIZE))
        return rows

    def _common(self, motion: Array) -> Array:
        """As x + iy, a shift is a constant, and a turn with a scale is a multiple of the place."""
        parts = np.array([np.ones_like(self._floor), self._floor.conj()]) @ motion
        return np.concatenate([parts.real, parts.imag])


def turn_between(one: Camera, other: Camera) -> float:
    """The angle between two cameras' orientations, in radians."""
    return float(np.linalg.norm(cv2.Rodrigues(one.rotation @ other.rotation.T)[0]))


class _FloorView:
    """Points x + iy of the `floor` in a camera's view, and their `slopes` by its pose."""

    def __init__(self, camera: Camera, tank: Tank) -> None:
        self._camera = replace(camera, lens=PINHOLE)
        axis = np.linspace(-tank.radius, tank.radius, 41)
        x, y = (each.ravel() for each in np.meshgrid(axis, axis))
        inside = camera.sees(x, y, 0.0) & (np.hypot(x, y) <= tank.radius)
        if np.count_nonzero(inside) >= _LEAST_POINTS:
            self._rays = self._camera.project(x[inside], y[inside], 0.0)
        else:  # it sees very little of the floor, so the middle of its frame stands in
            across, down = np.meshgrid(*[np.linspace(-0.1, 0.1, 5)] * 2)
            self._rays = across.ravel(), down.ravel()
        self.floor = self.after(np.zeros(6))
        nudged = np.array([self.after(step) for step in _NUDGE * np.eye(6)])
        self.slopes = (nudged - self.floor).T / _NUDGE

    def after(self, step: Array) -> Array:
        """Where the camera puts those points once it has been moved."""
        return np.asarray(moved(self._camera, step).unproject(*self._rays, 0.0) @ np.array([1, 1j]))

    def prior_root(self) -> Array:
        """The root of the pose's covariance: that of a survey of the floor, and of a knock."""
        flat = np.vstack([self.slopes.real, self.slopes.imag])
        covariance = _SURVEY_SD**2 * np.linalg.inv(flat.T @ flat / len(self.floor)) / 6
        covariance[3:, 3:] += _KNOCK_SD**2 * np.eye(3)
        return np.asarray(np.linalg.cholesky(covariance), float)
