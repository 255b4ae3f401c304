"""A picture of what the tracker sees."""

import math
from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from beluga_mab.perception.images import Image
from beluga_mab.perception.tank_view import TankView

_OUTLINE, _VEHICLE = (255, 200, 0), (80, 255, 120)
_ARROW = 0.5


def draw_overlay(
    image: Image,
    view: TankView,
    outlines: Iterable[NDArray[np.float32]],
    poses: Iterable[tuple[str, float, float, float, float]],
) -> Image:
    """A copy with the room dimmed, amber outlines, and each label, x, y, z and yaw as an arrow."""
    picture = image // 3
    cv2.copyTo(image, view.mask, picture)
    for outline in outlines:
        corners = np.rint(outline * 16).astype(np.int32)
        cv2.polylines(picture, [corners], True, _OUTLINE, 2, cv2.LINE_AA, 4)
    for label, x, y, z, yaw in poses:
        u, v = map(round, view.camera.project(x, y, z))
        tip = view.camera.project(x + _ARROW * math.cos(yaw), y + _ARROW * math.sin(yaw), z)
        head = tuple(map(round, tip))
        cv2.arrowedLine(picture, (u, v), head, _VEHICLE, 2, cv2.LINE_AA, tipLength=0.15)
        cv2.circle(picture, (u, v), 2, _VEHICLE, -1, cv2.LINE_AA)
        corner = u + 14, v - 14
        cv2.putText(picture, label, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.8, _VEHICLE, 2, cv2.LINE_AA)
    return picture
