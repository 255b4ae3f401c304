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

_SURVEY_SD = 0.03  # m, of what a survey says about the floor, in each of a pose's six directions
_KNOCK_SD = math.radians(1.0)  # about each axis, of a camera that has turned since its survey
_LAG_SD = 0.05  # s
_NUDGE = 1e-6


def freedoms(cameras: Sequence[Camera], tank: Tank) -> Array:
    """A matrix that takes independent unit normal numbers to the corrections of all the cameras.

    No correction in its range shifts, turns or scales the floor, on the mean over all the views.
    """
    roots, motions, places = [], [], []
    for camera in cameras:
        floor, motion = _floor_motion(camera, tank)
        flat = np.vstack([motion.real, motion.imag])
        covariance = _SURVEY_SD**2 * np.linalg.inv(flat.T @ flat / len(floor)) / 6
        covariance[3:, 3:] += _KNOCK_SD**2 * np.eye(3)
        roots.append(block_diag(np.linalg.cholesky(covariance), _LAG_SD))
        motions.append(np.pad(motion, ((0, 0), (0, 1))))
        places.append(floor)
    root, floor = block_diag(*roots), np.concatenate(places)
    # As complex numbers, a shift is a constant, and a turn with a scale is a multiple of the place.
    common = np.array([np.ones_like(floor), floor.conj()]) @ block_diag(*motions) @ root
    return np.asarray(root @ null_space(np.vstack([common.real, common.imag])))


def turn_between(one: Camera, other: Camera) -> float:
    """The angle between two cameras' orientations, in radians."""
    return float(np.linalg.norm(cv2.Rodrigues(one.rotation @ other.rotation.T)[0]))


def _floor_motion(camera: Camera, tank: Tank) -> tuple[Array, Array]:
    """Points x + iy of the floor in view, and their derivatives by the camera's pose."""
    axis = np.linspace(-tank.radius, tank.radius, 81)
    x, y = (each.ravel() for each in np.meshgrid(axis, axis))
    seen = camera.sees(x, y, 0.0)
    if np.count_nonzero(inside := seen & (np.hypot(x, y) <= tank.radius)) > 50:
        x, y = x[inside], y[inside]
        u, v = replace(camera, lens=PINHOLE).project(x, y, 0.0)
    else:  # it looks across the tank, or sees very little of it
        u, v = (each.ravel() for each in np.meshgrid(*[np.linspace(-0.1, 0.1, 7)] * 2))
    pinhole = replace(camera, lens=PINHOLE)
    floor, *nudged = (
        moved(pinhole, step).unproject(u, v, 0.0) @ np.array([1, 1j])
        for step in _NUDGE * np.eye(7, 6, -1)
    )
    return floor, (np.transpose(nudged) - floor[:, None]) / _NUDGE
