"""What a camera sees of the empty tank: a photograph, or a drawing made along its rays."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from beluga_mab.common.errors import InputError
from beluga_mab.perception.camera import SLOPE, SURFACE, Camera
from beluga_mab.perception.images import Image, read_image

WATER = (62.0, 78.0, 80.0)
"""RGB towards which everything fades with depth."""

_FLOOR, _WALL, _SEAM = (98, 118, 116), (44, 48, 54), (70, 84, 104)
_RIM, _ROOM = (255, 246, 255), (255, 196, 250)
_SEAMS = 14
_STEP = 8


def load_photographs(paths: Sequence[Path], cameras: Sequence[Camera]) -> list[Image]:
    """A photograph for each camera."""
    if len(paths) != len(cameras):
        raise InputError(
            f"backgrounds: {len(paths)} photographs for {len(cameras)} cameras; "
            "give one for each, in the cameras' order"
        )
    return list(map(load_photograph, paths, cameras))


def load_photograph(path: Path, camera: Camera) -> Image:
    """A photograph of the camera's own shape, at the camera's size."""
    image = read_image(path, may_be_grey=True)
    try:
        camera.resized(image.shape[1], image.shape[0])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    size = camera.width, camera.height
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA))


def draw_tank(camera: Camera, radius: float) -> Image:
    """A floor with seams and a drain, a dark wall, and an over-exposed pink room around them."""
    v, u = np.mgrid[0 : camera.height + _STEP : _STEP, 0 : camera.width + _STEP : _STEP]
    rays = np.nan_to_num(camera.rays(u.astype(float), v.astype(float)), nan=1e3)
    floor = rays[SURFACE] - camera.water_level * rays[SLOPE]
    coarse = np.dstack([floor, np.hypot(*rays[SURFACE].T).T]).astype(np.float32)
    size = camera.width, camera.height
    x, y, surface = cv2.split(cv2.warpAffine(coarse, _STEP * np.eye(2, 3), size))
    distance, bearing = cv2.cartToPolar(x, y)
    seam = np.abs(np.sin(bearing * (_SEAMS / 2))) * distance < 0.08
    region = np.zeros(x.shape, np.uint8)
    region[(seam & (distance > 0.25)) | (np.abs(distance - 0.25) < 0.02)] = 1
    region[distance > radius] = 2
    region[surface > radius] = 3
    region[surface > radius + 0.15] = 4
    palette = np.array([_FLOOR, _SEAM, _WALL, _RIM, _ROOM], np.uint8)
    light = np.where(region < 2, 255 - 90 * (distance / radius) ** 2, 255).astype(np.uint8)
    lit = cv2.multiply(palette.take(region, axis=0), cv2.merge([light] * 3), scale=1 / 255)
    return np.asarray(cv2.GaussianBlur(lit, (3, 3), 0))
