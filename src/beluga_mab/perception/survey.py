"""A camera's pose from surveyed points, seen through the water's surface.

The fit minimises the horizontal distance between each point and its pixel's ray at the point's
height, which is the error that the tracker will make there.
"""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.errors import InputError
from beluga_mab.common.headings import Wanted
from beluga_mab.common.tables import Table
from beluga_mab.common.units import DOWNWARDS
from beluga_mab.perception.camera import WATER_INDEX, Camera
from beluga_mab.perception.lens import Array, Lens
from beluga_mab.vehicle.columns import XY, Z

MIN_POINTS, MAX_POINTS = 4, 100_000
MIN_KEPT = 6
"""With fewer points than this, none can be shown to be wrong."""

PINHOLE = Lens(width=1, height=1, fx=1, fy=1, cx=0, cy=0)
"""The lens whose pixels are optical directions."""

_OUTLIER_MEDIANS, _OUTLIER_METRES = 4.5, 0.05  # an outlier's residual exceeds both
_BLUNDER_MEDIANS, _BLUNDER_METRES = 20.0, 0.35  # an outlier beyond either is a blunder
_MAX_ERROR = 0.1  # RMS residual over the camera's height, beyond which no pose fits
_PIXEL = [
    Wanted(("u", "px", "pixelx", "xpx", "xpixel", "imagex", "col", "column"), ("pixel",)),
    Wanted(("v", "py", "pixely", "ypx", "ypixel", "imagey", "row"), ("pixel",)),
]
_POINT = [
    Wanted(("x", "worldx", "xworld"), ("meter",)),
    Wanted(("y", "worldy", "yworld"), ("meter",)),
    Wanted(("z", "worldz", "zworld", "height"), ("meter",)),
]


class Survey(NamedTuple):
    """Pixels (N, 2) and the points (N, 3) in the tank that they show."""

    pixels: Array
    points: Array


class Calibration(NamedTuple):
    """The camera, each point's residual in metres, the outliers, and the points fitted."""

    camera: Camera
    residuals: Array
    outliers: NDArray[np.bool_]
    used: NDArray[np.bool_]

    @property
    def rms(self) -> float:
        """RMS residual of the points fitted."""
        return float(np.sqrt(np.mean(self.residuals[self.used] ** 2)))


def read_survey(path: Path) -> Survey:
    """A table with the columns u and v, in pixels, and x, y and z."""
    table = Table(path, [*_PIXEL, *_POINT], max_rows=MAX_POINTS)
    if table.unit(z := table.require(_POINT[Z]), "meter").remarks & DOWNWARDS:
        raise InputError(f"{path}: {table.title(z)!r} should be the height above the floor")
    pixels, points = (
        np.column_stack([table.convert(table.require(w), w.bases[0]) for w in columns])
        for columns in (_PIXEL, _POINT)
    )
    return Survey(pixels, points)


def fit_camera(
    lens: Lens, survey: Survey, *, water_level: float, strict: bool = False
) -> Calibration:
    """Least squares, once a robust fit has shown the outliers.

    Blunders are left out, and if `strict` every outlier. A mild one stays by default: it is as
    likely to show an error of the lens model, which the pose should share out.
    """
    survey = Survey(_directions(lens, survey), survey.points)  # as a plain pinhole would see it
    camera = _first_guess(survey, water_level)
    for _ in range(4):
        residuals = np.hypot(*_misses(camera, survey).T)
        scale = max(2 * float(np.median(residuals)), _OUTLIER_METRES / 3)
        camera = _refine(camera, survey, 1 / (1 + (residuals / scale) ** 2), steps=2)
    residuals = np.hypot(*_misses(camera, survey).T)
    median = float(np.median(residuals))
    outliers = residuals > max(_OUTLIER_MEDIANS * median, _OUTLIER_METRES)
    blunders = residuals > min(_BLUNDER_MEDIANS * median, _BLUNDER_METRES)
    used = ~(outliers & (blunders | strict))
    used |= np.count_nonzero(used) < MIN_KEPT
    camera = _refine(camera, survey, 1.0 * used, steps=30)
    calibration = Calibration(
        replace(camera, lens=lens), np.hypot(*_misses(camera, survey).T), outliers, used
    )
    if not calibration.rms < _MAX_ERROR * camera.position[Z]:
        raise InputError(
            f"no pose fits the survey (RMS {calibration.rms:.2g} m); check that "
            "each pixel is beside its own point and that the intrinsics are this camera's"
        )
    return calibration


def moved(camera: Camera, step: NDArray[np.floating]) -> Camera:
    """The camera after a step of six numbers: a shift and a rotation vector in the tank's frame."""
    shift, turn = np.split(step, 2)
    rotation = cv2.Rodrigues(turn)[0] @ camera.rotation
    return replace(camera, position=camera.position + shift, rotation=rotation)


def _directions(lens: Lens, survey: Survey) -> Array:
    """The pixels with the lens taken out, once the survey is known to be usable."""
    pixels, points = survey
    count = len(np.unique(points, axis=0))
    if not MIN_POINTS <= count <= MAX_POINTS:
        raise InputError(f"{count} different points; a fit takes {MIN_POINTS} to {MAX_POINTS:,}")
    directions = np.column_stack(lens.unproject(*pixels.T))
    outside = ((pixels < -1) | (pixels > (lens.width, lens.height)) | np.isnan(directions)).any(1)
    if outside.any():
        u, v = pixels[outside][0]
        raise InputError(
            f"the pixel ({u:g}, {v:g}) is outside the view of the {lens.width}x{lens.height} "
            "calibration; use intrinsics for the size of frame that was surveyed"
        )
    if np.abs(points).max() > 100:
        raise InputError("points lie over 100 m away; give metres, or head the column `x (mm)`")
    for cloud in (points[:, XY], pixels):
        along, across = np.linalg.svd(cloud - cloud.mean(axis=0), compute_uv=False)
        if across <= 0.03 * along:
            raise InputError("the points lie on one line; survey some to the side of it")
    return directions


def _first_guess(survey: Survey, water_level: float) -> Camera:
    """Perspective-n-point, with each submerged point raised to its apparent depth."""
    directions, points = survey
    apparent = points.copy()
    apparent[:, Z] += np.maximum(water_level - points[:, Z], 0) * (1 - 1 / WATER_INDEX)
    found, turn, shift, _ = cv2.solvePnPRansac(
        apparent,
        directions,
        np.eye(3),
        np.zeros(4),
        reprojectionError=0.06,
        flags=cv2.SOLVEPNP_SQPNP,
    )
    if found:
        rotation = np.asarray(cv2.Rodrigues(turn)[0].T, float)
        position = -rotation @ shift.ravel()
        if position[Z] > max(water_level, points[:, Z].max()):
            return Camera(
                lens=PINHOLE, position=position, rotation=rotation, water_level=water_level
            )
    raise InputError(
        "no camera above the water fits the survey; check the water level, that u and v are not "
        "swapped, and that z is height above the floor with x and y right-handed"
    )


def _misses(camera: Camera, survey: Survey) -> Array:
    pixels, points = survey
    u, v = pixels.T
    places = camera.unproject(u, v, points[:, Z])
    return np.asarray(np.nan_to_num(places - points[:, XY], nan=1e3))


def _refine(camera: Camera, survey: Survey, weights: Array, *, steps: int) -> Camera:
    """Weighted Gauss-Newton on position and rotation, halving any step that does harm."""

    def errors(candidate: Camera) -> Array:
        return np.ravel(_misses(candidate, survey) * np.sqrt(weights)[:, None])

    for _ in range(steps):
        now = errors(camera)
        nudged = [errors(moved(camera, 1e-6 * unit)) for unit in np.eye(6)]
        jacobian = (np.array(nudged) - now).T / 1e-6
        step = np.linalg.lstsq(jacobian, -now, rcond=None)[0]
        while np.abs(step).max() > 1e-6 and np.sum(errors(moved(camera, step)) ** 2) > now @ now:
            step /= 2
        if np.abs(step).max() <= 1e-6:
            break
        camera = moved(camera, step)
    return camera
