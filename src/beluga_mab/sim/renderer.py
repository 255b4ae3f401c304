"""The cameras' frames: magenta airfoils under rippled water, with tethers, glare and noise.

Outlines are projected point by point through the surface and the lens, and drawn at four times the
resolution over one of a few noisy copies of the background.
"""

import cmath
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from beluga_mab.common.records import State
from beluga_mab.common.tank import Tank
from beluga_mab.perception.camera import Camera
from beluga_mab.perception.colour.hull_shape import airfoil
from beluga_mab.perception.images import Image
from beluga_mab.sim.marks import draw_marks
from beluga_mab.sim.ripple import Ripple
from beluga_mab.sim.scenery import WATER, draw_tank, load_photographs
from beluga_mab.sim.vision_settings import VisionSettings

Covered = list[tuple[Image, Image]]
"""Parts of a background that were drawn on, each with a copy from before."""

_POOL = 3
_SAME = np.eye(3)
_FINE = 4
_FADING = (1.0, 0.5, 0.5)
_TETHER = (150, 150, 140)
_TETHER_RUN = 0.55  # metres of tether drawn, from the hull's top towards the tank's centre
_GLARE_RADIUS = 0.016  # over the focal length
_DISC = np.exp(1j * np.linspace(0, math.tau, 20, endpoint=False))


class _Thing(NamedTuple):
    z: float
    place: complex
    size: float
    yaw: float = math.nan  # a decoy has none


class Renderer:
    """Draws each camera's frame from the true states."""

    def __init__(
        self,
        settings: VisionSettings,
        *,
        cameras: Sequence[Camera],
        tank: Tank,
        rng: np.random.Generator,
    ) -> None:
        photographs = settings.backgrounds and load_photographs(settings.backgrounds, cameras)
        self._settings, self._rng = settings, rng
        self._cameras = [camera.at_level(tank.water_level) for camera in cameras]
        self._hull = airfoil(settings.hull_length, settings.hull_width)
        self._ripple = Ripple(settings.ripple, rng)
        rows, columns = max(c.height for c in cameras), max(c.width for c in cameras)
        noise = settings.noise * rng.standard_normal((rows + 64, columns + 64, 3), np.float32)
        self._noise = np.clip(noise + 128.5, 0, 255).astype(np.uint8)
        self._pools: list[list[Any]] = []
        self._lamps = []
        for index, camera in enumerate(self._cameras):
            scene = photographs[index] if photographs else draw_tank(camera, tank.radius)
            draw_marks(scene, camera, settings.marks)
            self._pools.append(
                [cv2.addWeighted(scene, 1, self._grain(scene), 1, -128) for _ in range(_POOL)]
            )
            self._lamps.append(self._reflections(camera))
        self._covered: list[Covered] = [[] for _ in cameras]
        self._counts = [0] * len(cameras)

    def render(
        self,
        camera_index: int,
        stamp: float,
        states: Sequence[State],
        *,
        decoys: Sequence[tuple[float, float, float, float]] = (),
    ) -> Image:
        """A read-only RGB frame, valid until the camera's next. A decoy is x, y, z and radius."""
        camera, covered = self._cameras[camera_index], self._covered[camera_index]
        while covered:
            np.copyto(*covered.pop())
        self._counts[camera_index] += 1
        frame: Image = self._pools[camera_index][self._counts[camera_index] % _POOL]
        things = [_Thing(s.z, complex(s.x, s.y), self._settings.hull_length, s.yaw) for s in states]
        things += [_Thing(z, complex(x, y), radius) for x, y, z, radius in decoys]
        for z, place, size, yaw in sorted(things, key=lambda thing: thing.z):
            if (seen := camera.look(place.real, place.imag, z)) is None:
                continue
            u, v, scale, dx_dz, dy_dz = seen
            reach = size * scale
            if not (-reach < u < camera.width + reach and -reach < v < camera.height + reach):
                continue
            is_decoy = math.isnan(yaw)
            outline = place + (size * _DISC if is_decoy else cmath.rect(1.0, yaw) * self._hull)
            depth = max(camera.water_level - z, 0.0)
            outline += depth * self._ripple.turn(outline + depth * complex(dx_dz, dy_dz), stamp)
            self._fill(frame, covered, *camera.project(outline.real, outline.imag, z), depth)
            if self._settings.tether and not is_decoy:
                self._draw_tether(frame, covered, camera, place, z, yaw, scale)
        for spot, glow in self._lamps[camera_index]:
            covered.append((patch := frame[spot], patch.copy()))
            cv2.add(patch, glow, patch)
        view = frame.view()
        view.flags.writeable = False
        return view

    def _grain(self, image: Image) -> Image:
        """Noise of an image's size, around a level of 128."""
        rows, columns = image.shape[:2]
        top = int(self._rng.random() * (len(self._noise) - rows))
        left = int(self._rng.random() * (self._noise.shape[1] - columns))
        return self._noise[top : top + rows, left : left + columns]

    def _reflections(self, camera: Camera) -> list[tuple[tuple[slice, slice], Image]]:
        """Where lamps are mirrored in the surface, and the light that each adds."""
        radius = _GLARE_RADIUS * camera.lens.fx
        half = min(math.ceil(1.5 * radius), min(camera.width, camera.height) // 4)
        v, u = np.mgrid[-half : half + 1, -half : half + 1]
        glow = (255 * np.exp(-(((u * u + v * v) / radius**2) ** 2))).astype(np.uint8)
        room = np.array([camera.height, camera.width]) - len(glow)
        corners = (self._rng.uniform(0.1, 0.9, (self._settings.glare, 2)) * room).astype(int)
        return [
            (np.s_[top : top + len(glow), left : left + len(glow)], np.dstack([glow] * 3))
            for top, left in corners.tolist()
        ]

    def _fill(self, frame: Image, covered: Covered, u: Any, v: Any, depth: float) -> None:
        """Blend a polygon of the hull's colour into the frame, by the share of each pixel in it."""
        corners = np.empty((len(u), 2), np.float32)
        corners.T[:] = u, v
        x, y, w, h = cv2.boundingRect(corners)
        left, top = max(x - 1, 0), max(y - 1, 0)
        if not (patch := _cover(frame, covered, left, top, x + w + 2, y + h + 2)).size:
            return
        fine: Any = np.zeros((_FINE * patch.shape[0], _FINE * patch.shape[1]), np.uint8)
        cells = (corners - (left - 0.5, top - 0.5)) * (16 * _FINE) - 7.5
        cv2.fillPoly(fine, [cells.astype(np.int32)], 255, cv2.LINE_8, 4)
        for _ in range(2):  # halving has a much faster path than quartering
            fine = cv2.resize(fine, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        cover = fine * np.float32(1 / 255)
        colour = [
            water - 128 + (paint - water) * math.exp(-self._settings.dimming * rate * depth)
            for paint, water, rate in zip(self._settings.hull_colour, WATER, _FADING, strict=True)
        ]
        paint = cv2.transform(self._grain(patch), np.column_stack([_SAME, colour]))
        cv2.blendLinear(paint, patch, cover, 1 - cover, patch)

    def _draw_tether(
        self,
        frame: Image,
        covered: Covered,
        camera: Camera,
        place: complex,
        z: float,
        yaw: float,
        scale: float,
    ) -> None:
        start = place - cmath.rect(0.1 * self._settings.hull_length, yaw)
        end = start - cmath.rect(_TETHER_RUN, cmath.phase(place))
        ends = [camera.project(point.real, point.imag, z) for point in (start, end)]
        first, last = ((round(16 * u), round(16 * v)) for u, v in ends)
        thickness = max(round(self._settings.tether * scale), 1)
        (left, right), (top, bottom) = (sorted(map(int, pair)) for pair in zip(*ends, strict=True))
        pad = thickness + 2
        _cover(frame, covered, left - pad, top - pad, right + pad, bottom + pad)
        cv2.line(frame, first, last, _TETHER, thickness, cv2.LINE_8, 4)


def _cover(frame: Image, covered: Covered, left: int, top: int, right: int, bottom: int) -> Image:
    """A part of the frame to draw on, remembered as it was."""
    patch = frame[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
    covered.append((patch, patch.copy()))
    return patch
