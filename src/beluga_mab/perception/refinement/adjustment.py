"""A bundle adjustment of the cameras and the vehicle's trajectory, through the water's surface.

Source: sparse Gauss-Newton with reweighting (Triggs et al., "Bundle adjustment: a modern
synthesis", 2000). The loss is Cauchy's, and its scale shrinks from step to step.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import splu

from beluga_mab.common.tank import Tank
from beluga_mab.perception.camera import Camera
from beluga_mab.perception.lens import Array
from beluga_mab.perception.refinement import trajectory as spline
from beluga_mab.perception.refinement.corrections import LAG, POSE, SIZE, Freedoms
from beluga_mab.perception.refinement.drive import STEP, Drive
from beluga_mab.perception.survey import PINHOLE, moved

_SCALES = (30.0, 15.0, 8.0, 4.0, 2.0, 1.5, 1.0, 1.0, 1.0)  # SDs, at each step
_MODEL_SCALE = 3.0  # times that, for the model's errors
_ALIKE = 3.0  # factor on a sighting's SDs, since its error is much like its neighbours'
_LEAST_SD = np.array([0.002, 0.002, 0.005])
_PART_SD = 0.02  # share of the anchor's distance, since the hull's outline is not exact
_AHEAD = 0.1  # m to the second point, which gives the heading
_NUDGE = 1e-6


class Linearised(NamedTuple):
    """The weighted errors of the sightings and of the model, and their sparse derivatives.

    `weights` (sightings, 3) are the factors on the former, and `trust` is each sighting's robust
    weight, which is near 1 unless it is an outlier.
    """

    errors: Array
    by_trajectory: Any
    by_cameras: Any
    model_errors: Array
    model_by_trajectory: Any
    weights: Array
    trust: Array

    def normal_equations(
        self, errors: Array, by_others: Any, kept: NDArray[np.bool_] | None = None
    ) -> tuple[Any, Array]:
        """The normal matrix and the gradient, for the trajectory and then some other unknowns."""
        rows = sparse.hstack([self.by_trajectory, by_others], format="csr")
        if kept is not None:
            rows, errors = rows[np.repeat(kept, 3)], errors[np.repeat(kept, 3)]
        blank = sparse.csr_array((len(self.model_errors), by_others.shape[1]))
        rows = sparse.vstack([rows, sparse.hstack([self.model_by_trajectory, blank])], format="csr")
        return rows.T @ rows, rows.T @ np.concatenate([errors, self.model_errors])


class Adjustment:
    """The fit of one drive. `corrections` has a row for each of the `cameras` that saw it."""

    def __init__(self, drive: Drive, cameras: dict[int, Camera], tank: Tank) -> None:
        self.drive = drive = drive.of_cameras([*cameras])
        self._cameras = [replace(camera, lens=PINHOLE) for camera in cameras.values()]
        seen = drive.sightings
        self.owner = np.searchsorted([*cameras], seen.camera)
        self._anchor = seen.anchor_ahead + 1j * seen.anchor_left
        self._rays = self._aim()
        position_sd = np.hypot(seen.position_sd, _PART_SD * np.abs(self._anchor))
        sds = np.column_stack([position_sd, position_sd, seen.yaw_sd])
        self._sds = _ALIKE * np.hypot(sds, _LEAST_SD)
        self._freedoms = Freedoms(list(cameras.values()), tank)
        self._free: Array = np.zeros(self._freedoms.matrix.shape[1])
        self._trajectory = spline.first_guess(drive)
        for scale in _SCALES:
            change, self._free = self._step(self._linearise(scale))
            self._trajectory = self._trajectory + change
        self.linearised = self._linearise(_SCALES[-1])

    @property
    def corrections(self) -> Array:
        """Those that the whole drive gives."""
        return self._freedoms.corrections(self._free)

    def without(self, left_out: NDArray[np.bool_]) -> Array:
        """The corrections that the drive gives without some of its sightings."""
        return self._freedoms.corrections(self._step(self.linearised, ~left_out)[1])

    def misses(self, corrections: Array) -> Array:
        """For each sighting, the x, y and yaw by which these cameras put it off the trajectory."""
        times = self._times(corrections)
        z = np.interp(times, STEP * np.arange(len(self.drive.height)), self.drive.height)
        points = np.empty((2, len(times)), complex)
        for number, camera in enumerate(self._cameras):
            own = self.owner == number
            u, v = self._rays[..., own]
            places = moved(camera, corrections[number, POSE]).unproject(u, v, z[own])
            points[:, own] = places[..., 0] + 1j * places[..., 1]
        x, y, yaw = (spline.basis(self._trajectory, times) @ self._trajectory).T
        (anchor, ahead), heading = points, np.exp(1j * yaw)
        miss = anchor - (x + 1j * y + self._anchor * heading)
        turn = np.angle((ahead - anchor) * heading.conj())
        return np.asarray(np.nan_to_num(np.column_stack([miss.real, miss.imag, turn]), nan=1e3))

    def _aim(self) -> Array:
        """The optical directions (2, 2, sightings) of each anchor, and of a point ahead of it."""
        seen = self.drive.sightings
        heading = np.exp(1j * seen.yaw)
        anchors = seen.x + 1j * seen.y + self._anchor * heading
        rays = [
            [self._cameras[owner].project(point.real, point.imag, z) for point in points]
            for owner, z, *points in zip(
                *(each.tolist() for each in (self.owner, seen.z, anchors)),
                (anchors + _AHEAD * heading).tolist(),
                strict=True,
            )
        ]
        return np.array(rays).T

    def _times(self, corrections: Array) -> Array:
        return np.asarray(self.drive.sightings.stamp - corrections[self.owner, LAG])

    def _linearise(self, scale: float) -> Linearised:
        corrections = self.corrections
        misses = self.misses(corrections)
        east, north, turn = (misses / self._sds / scale).T
        trust = 1 / (1 + east**2 + north**2)
        weights = np.sqrt(np.column_stack([trust, trust, trust / (1 + turn**2)])) / self._sds
        weigh = sparse.diags(weights.ravel())

        slopes = np.stack([self.misses(corrections + d) - misses for d in _NUDGE * np.eye(SIZE)], 2)
        slopes[np.abs(slopes) > 1] = 0.0  # a heading that is half a turn out has wrapped
        by_cameras = blocks(slopes / _NUDGE, self.owner, len(corrections))

        basis = spline.basis(self._trajectory, self._times(corrections))
        swing = 1j * self._anchor * np.exp(1j * (basis @ self._trajectory[:, 2]))
        by_pose = np.tile(-np.eye(3), (len(swing), 1, 1))
        by_pose[:, 0, 2], by_pose[:, 1, 2] = -swing.real, -swing.imag
        by_poses = blocks(by_pose, np.arange(len(swing)), len(swing))

        errors, by_trajectory = spline.model_errors(self.drive, self._trajectory)
        factors = (1 + (errors.ravel() / (_MODEL_SCALE * scale)) ** 2) ** -0.5
        return Linearised(
            (weights * misses).ravel(),
            weigh @ by_poses @ sparse.kron(basis, sparse.identity(3), format="csr"),
            weigh @ by_cameras,
            factors * errors.ravel(),
            sparse.diags(factors) @ by_trajectory,
            weights,
            trust,
        )

    def _step(self, at: Linearised, kept: NDArray[np.bool_] | None = None) -> tuple[Array, Array]:
        """The change of the trajectory, and the cameras' new free numbers."""
        size = self._trajectory.size
        normal, gradient = at.normal_equations(at.errors, at.by_cameras, kept)
        reduce = sparse.block_diag([sparse.identity(size), self._freedoms.matrix], format="csr")
        gradient = reduce.T @ gradient
        gradient[size:] += self._free
        step = solve(reduce.T @ normal @ reduce, gradient)
        return step[:size].reshape(-1, 3), self._free + step[size:]


def blocks(values: Array, owners: NDArray[np.intp], count: int) -> Any:
    """A sparse matrix with one of `values` (N, rows, columns) in each row of `count` blocks."""
    length, rows, columns = values.shape
    layout = values, owners, np.arange(length + 1)
    return sparse.bsr_array(layout, shape=(length * rows, count * columns)).tocsr()


def solve(normal: Any, gradient: Array) -> Array:
    """The Gauss-Newton step, where every unknown also has a prior SD of 1.

    That is the prior of the cameras' free numbers. Of lengths in metres it asks next to nothing,
    but holds the trajectory where nothing else does.
    """
    matrix = sparse.csc_matrix(normal + sparse.identity(normal.shape[0]))
    return np.asarray(-splu(matrix, diag_pivot_thresh=0.0).solve(gradient))
