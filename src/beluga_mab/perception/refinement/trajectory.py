"""The vehicle's level motion as a quadratic spline, and how far that is from obeying its model.

A trajectory is an array (knots + 1, 3) of coefficients for x, y and yaw. The pose at a knot is the
mean of two neighbours, and the velocity is their slope.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline

from beluga_mab.perception.lens import Array
from beluga_mab.perception.refinement.drive import STEP, SUBSTEPS, Drive
from beluga_mab.vehicle.dynamics import advance

_PERSISTENCE = 0.9  # share of a force that the model lacks which is still there a step later
_CHANGE_SD = np.array([0.01, 0.01, 0.08])  # of the rest, as surge, sway and turn rate in a step
_NUDGE = 1e-6


def first_guess(drive: Drive) -> Array:
    """The trajectory of the run's own estimator."""
    padded = np.pad(drive.guess, ((1, 1), (0, 0)), "edge")
    return np.asarray(padded[:-1] + padded[1:]) / 2


def basis(trajectory: Array, times: Array) -> Any:
    """The sparse matrix that takes a trajectory to its poses at these times."""
    knots = STEP * np.arange(-2, len(trajectory) + 1)
    return BSpline.design_matrix(times.clip(0, knots[-3]), knots, 2)


def model_errors(drive: Drive, trajectory: Array) -> tuple[Array, Any]:
    """Each step's errors (steps, 3) in SDs, and their sparse derivatives by the trajectory.

    An error is the change in what the model lacks. A model that is steadily wrong thus costs
    little, and does not bend the cameras to suit itself, while a jump costs much.
    """
    errors = _errors(drive, trajectory)
    span, rows = len(trajectory) - len(errors) + 1, np.arange(errors.size).reshape(errors.shape)
    entries = []
    for first in range(span):  # coefficients that lie `span` apart share no step
        touched = (steps := np.arange(len(errors))) + (first - steps) % span
        for axis in range(3):
            nudged = trajectory.copy()
            nudged[first::span, axis] += _NUDGE
            slopes = (_errors(drive, nudged) - errors) / _NUDGE
            entries.append((slopes.ravel(), rows.ravel(), np.repeat(3 * touched + axis, 3)))
    values, row, column = map(np.concatenate, zip(*entries, strict=True))
    return errors, sparse.csr_array((values, (row, column)), shape=(errors.size, trajectory.size))


def _errors(drive: Drive, trajectory: Array) -> Array:
    east, north, rate = np.diff(trajectory, axis=0).T / STEP
    yaw = (trajectory[:-1, 2] + trajectory[1:, 2]) / 2
    body = (east + 1j * north) * np.exp(-1j * yaw)
    velocity = np.column_stack([body.real, body.imag, rate])
    model: SimpleNamespace = drive.model
    motion: Any = (0.0, 0.0, drive.height, yaw, body.real, body.imag, 0.0, rate)
    for thrust, tail, vertical in drive.inputs.transpose(1, 2, 0):
        motion = advance(model, motion, thrust, tail, vertical, STEP / SUBSTEPS, maths=np)
    *_, surge, sway, _, rate = motion
    lacking = velocity[1:] - np.column_stack([surge, sway, rate])[:-1]
    change = lacking[1:] - _PERSISTENCE * lacking[:-1]
    return np.asarray(change / _CHANGE_SD * drive.tracked[1:-1, None])
