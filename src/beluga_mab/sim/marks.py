"""Survey marks as a camera sees them: chequered targets, each with its number beside it.

They are black and white, so that no hull's colour matches them.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from beluga_mab.perception.camera import Camera
from beluga_mab.perception.images import Image

Mark = tuple[float, float, float]
"""x, y and z in the tank."""

RADIUS = 6
"""Of a target, in pixels."""

_DARK, _LIGHT = 25, 225
_FINE = 8
_FONT, _FONT_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.42


def pixel_of(camera: Camera, mark: Mark, *, margin: float = 0.0) -> tuple[float, float] | None:
    """Where a mark shows, if that is at least `margin` pixels inside the frame."""
    if mark[2] >= camera.position[2] or (seen := camera.look(*mark)) is None:
        return None
    inside = min(seen.u, seen.v, camera.width - 1 - seen.u, camera.height - 1 - seen.v)
    return (seen.u, seen.v) if inside >= margin else None


def draw_marks(scene: Image, camera: Camera, marks: Sequence[Mark]) -> None:
    """Draw on a view of the empty tank the marks that are in it, numbered from 1."""
    pixels = {n: at for n, mark in enumerate(marks, 1) if (at := pixel_of(camera, mark))}
    for number, (u, v) in pixels.items():
        _draw_number(scene, str(number), round(u), round(v))
    for u, v in pixels.values():  # last, so that no number hides a centre
        _draw_target(scene, u, v)


def _draw_target(scene: Image, u: float, v: float) -> None:
    left, top = max(math.floor(u) - RADIUS, 0), max(math.floor(v) - RADIUS, 0)
    patch = scene[top : math.ceil(v) + RADIUS + 1, left : math.ceil(u) + RADIUS + 1]
    rows, columns = patch.shape[:2]
    down, across = (np.mgrid[: rows * _FINE, : columns * _FINE] + 0.5) / _FINE - 0.5
    du, dv = left + across - u, top + down - v
    inside = np.hypot(du, dv) <= RADIUS
    cover, paint = (
        part.reshape(rows, _FINE, columns, _FINE).mean(axis=(1, 3))[..., None]
        for part in (inside, inside * np.where(du * dv > 0, _DARK, _LIGHT))
    )
    patch[:] = np.rint(patch * (1 - cover) + paint)


def _draw_number(scene: Image, text: str, u: int, v: int) -> None:
    """On a dark plate to the right of the target, or to its left at the frame's edge."""
    (width, height), _ = cv2.getTextSize(text, _FONT, _FONT_SCALE, 1)
    rows, columns = scene.shape[:2]
    gap = RADIUS + 4
    left = u + gap if u + gap + width < columns else u - gap - width
    base = min(max(v + height // 2, height + 1), rows - 3)
    cv2.rectangle(scene, (left - 1, base - height - 1), (left + width, base + 2), (_DARK,) * 3, -1)
    cv2.putText(scene, text, (left, base), _FONT, _FONT_SCALE, (_LIGHT,) * 3, 1, cv2.LINE_AA)
