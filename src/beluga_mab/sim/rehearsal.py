"""A simulated tank as a lab finds it on its first day, with nothing calibrated."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from beluga_mab.common.files import write_atomic
from beluga_mab.common.tank import Tank
from beluga_mab.common.topics import camera_name
from beluga_mab.perception.camera import Camera
from beluga_mab.perception.camera_files import dump_camera, load_cameras
from beluga_mab.perception.settings import TrackerSettings
from beluga_mab.sim.board_memory import write_memory
from beluga_mab.sim.marks import Mark, pixel_of

WORLD = Path("world")
HULL_COLOUR = (240, 205, 40)
MARKS_IN_VIEW = 9
"""For each camera. That leaves some to spare, for a hull or a lamp's reflection to hide."""

TAPE_SD = 0.02
"""Metres by which a mark's measured x and y are each off."""

_SHIFT, _TURN = (0.03, 0.08), (2.0, 3.5)  # m and degrees, least and most
_MARGIN, _APART = 20, 45  # pixels from a mark to the frame's edge, and to the next mark
_START_RADIUS = 1.6  # m; the centre lies in the strip that the cameras do not see
_CLEAR_OF_START = 0.7  # m


class Rehearsal(NamedTuple):
    """`settings` go into the lab's file. `marks` are as a person with a tape measured them."""

    settings: dict[str, Any]
    marks: list[Mark]


def rehearsal(folder: Path, tank: Tank, rng: np.random.Generator) -> Rehearsal:
    """Write an uncalibrated tank under `folder/world`. The settings name files from `folder`."""
    cameras = [_disturbed(camera, tank, rng) for camera in load_cameras(TrackerSettings())]
    files = [WORLD / f"{camera_name(index)}.yaml" for index in range(len(cameras))]
    memory = WORLD / "boards.yaml"
    (folder / WORLD).mkdir(parents=True, exist_ok=True)
    for file, camera in zip(files, cameras, strict=True):
        write_atomic(folder / file, dump_camera(camera))
    write_memory(folder / memory, {})
    start = cmath.rect(min(tank.radius / 2, _START_RADIUS), math.pi / 4)
    marks = _spread(_places(tank, start), cameras)
    world = {
        "cameras": [*map(str, files)],
        "camera_error": 0,
        "board_memory": str(memory),
        "reversed": [str(rng.choice(["thrust", "vertical"]))],
        "mass_factor": round(rng.uniform(1.1, 1.3), 2),
        "drag_factor": round(rng.uniform(0.75, 0.9), 2),
        "start_places": [[round(start.real, 2), round(start.imag, 2)]],
    }
    rendering = {"hull_colour": [*HULL_COLOUR], "marks": [[*mark] for mark in marks]}
    errors = rng.normal(0, TAPE_SD, (len(marks), 2)).tolist()
    measured = [
        (round(x + dx, 3), round(y + dy, 3), z)
        for (x, y, z), (dx, dy) in zip(marks, errors, strict=True)
    ]
    return Rehearsal({"world": world, "rendering": rendering}, measured)


def _disturbed(camera: Camera, tank: Tank, rng: np.random.Generator) -> Camera:
    def vector(least: float, most: float) -> np.ndarray:
        direction = rng.standard_normal(3)
        return direction * rng.uniform(least, most) / np.linalg.norm(direction)

    position = camera.position + vector(*_SHIFT)
    rotation = camera.rotation @ cv2.Rodrigues(np.radians(vector(*_TURN)))[0]
    return replace(camera, position=position, rotation=rotation).at_level(tank.water_level)


def _places(tank: Tank, start: complex) -> list[Mark]:
    """Where a mark can be fixed: on the floor, or by the wall at the waterline.

    Marks at two heights tell a camera's tilt from its position far better than the floor's alone.
    """
    axis = np.arange(-4.0, 4.1, 0.2).tolist()
    floor = [complex(x, y) for x in axis for y in axis if math.hypot(x, y) < tank.radius - 0.3]
    wall = [cmath.rect(tank.radius - 0.1, math.radians(angle)) for angle in range(0, 360, 5)]
    return [
        (round(place.real, 2), round(place.imag, 2), z)
        for places, z in ((floor, 0.0), (wall, tank.water_level))
        for place in places
        if abs(place - start) > _CLEAR_OF_START
    ]


def _spread(places: Sequence[Mark], cameras: Sequence[Camera]) -> list[Mark]:
    """The cameras take turns to choose the place in their frame that is furthest from any mark."""

    def pixels(margin: float) -> np.ndarray:
        rows = [[pixel_of(camera, at, margin=margin) for at in places] for camera in cameras]
        return np.array([[complex(*uv) if uv else np.nan for uv in row] for row in rows])

    shown, usable = pixels(0), np.isfinite(pixels(_MARGIN))
    gaps = np.full(shown.shape, np.inf)
    chosen: list[int] = []
    for _ in range(MARKS_IN_VIEW):
        for camera in range(len(cameras)):
            free = usable[camera] & (gaps.min(axis=0) > _APART)
            if free.any() and usable[camera, chosen].sum() < MARKS_IN_VIEW:
                chosen.append(best := int(np.where(free, gaps[camera], 0).argmax()))
                gaps = np.fmin(gaps, np.abs(shown - shown[:, best, None]))
    return sorted((places[index] for index in chosen), key=lambda at: math.atan2(at[1], at[0]))
