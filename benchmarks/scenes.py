"""Scenes for measuring perception: the lab's real frames, and a painter unlike the renderer.

The painter casts rays from pixels into the tank, where the renderer projects outlines out of it,
and draws hulls of random outline, size and shade. The lab's frames are found through
BELUGA_MAB_DATA.
"""

import os
from pathlib import Path

import cv2
import numpy as np

from beluga_mab.perception.camera_files import read_lens
from beluga_mab.perception.survey import fit_camera, read_survey

FRAMES = (
    Path(os.environ.get("BELUGA_MAB_DATA", Path(__file__).parents[2] / "shared" / "data"))
    / "frames"
)
LEVEL_2011 = 2.286
LIGHTINGS = ("", "_green")

HALF_WIDTHS = {
    "NACA": lambda s: 2.969 * s**0.5 - 1.26 * s - 3.516 * s**2 + 2.843 * s**3 - 1.015 * s**4,
    "teardrop": lambda s: 2.598 * s**0.5 * (1 - s),
    "Joukowski": lambda s: 3.079 * s**0.5 * (1 - s) ** 1.5,
    "ellipse and wedge": lambda s: np.where(
        s < 0.3, np.sqrt(np.abs(1 - (1 - s / 0.3) ** 2)), (1 - s) / 0.7
    ),
}


def surveyed():
    """The calibration of each of the lab's cameras of 2011, by its name."""
    lens = read_lens(FRAMES / "intrinsics_2011.yaml")
    return {
        path.name.partition("_")[0]: fit_camera(lens, read_survey(path), water_level=LEVEL_2011)
        for path in sorted(FRAMES.glob("camera*_survey.csv"))
    }


def in_view(camera, outline, z):
    """Whether every point x + iy of an outline is at least a pixel inside the frame."""
    if camera.look(outline[0].real, outline[0].imag, z) is None:
        return False
    u, v = camera.project(outline.real, outline.imag, z)
    return min(u.min(), v.min(), camera.width - 1 - u.max(), camera.height - 1 - v.max()) >= 1


def paint(background, camera, pose, outline, rng):
    """A frame with one hull, or None if it is not all in view. `pose` is x, y, z and yaw."""
    x, y, z, yaw = pose
    half_width, length = HALF_WIDTHS[outline], rng.uniform(0.42, 0.8)
    width = length * rng.uniform(0.2, 0.36)
    chord = np.linspace(0, 1, 400)
    nose = length * np.average(chord, weights=half_width(chord))
    side = nose - length * chord + 0.5j * width * half_width(chord)
    rim = complex(x, y) + np.concatenate([side, side.conj()]) * np.exp(1j * yaw)
    if not in_view(camera, rim, z):
        return None
    u, v = camera.project(rim.real, rim.imag, z)
    left, top, right, bottom = int(u.min()), int(v.min()), int(u.max()) + 2, int(v.max()) + 2
    rows, columns = (np.mgrid[3 * top : 3 * bottom, 3 * left : 3 * right] - 1) / 3
    places = camera.unproject(columns, rows, z) @ (1, 1j)
    body = (places - complex(x, y)) * np.exp(-1j * yaw)
    s = (nose - body.real) / length
    inside = (s > 0) & (s < 1) & (np.abs(body.imag) < width / 2 * half_width(s.clip(0, 1)))
    cover = inside.reshape(bottom - top, 3, right - left, 3).mean(axis=(1, 3))[..., None]
    frame = background.astype(np.float32)
    patch = frame[top:bottom, left:right]
    colour = rng.uniform((170, 0, 120), (255, 100, 255))
    clarity = np.exp(
        -max(camera.water_level - z, 0) * rng.uniform(0.1, 0.6) * np.array([1, 0.5, 0.4])
    )
    patch += cover * clarity * (colour - patch)
    if rng.random() < 0.5:  # a tether right across it
        middle = np.array(camera.project(x, y, z)) + rng.normal(0, 4, 2)
        way = 200 * np.array([np.cos(angle := rng.uniform(0, np.pi)), np.sin(angle)])
        ends = (tuple(end.astype(int).tolist()) for end in (middle - way, middle + way))
        cv2.line(frame, *ends, [rng.uniform(20, 220)] * 3, int(rng.integers(1, 3)))
    if rng.random() < 0.2:  # a lamp's reflection on it
        at, radius = rng.integers(len(u)), rng.uniform(3, 9)
        rows, columns = np.ogrid[: camera.height, : camera.width]
        glow = np.exp(-((columns - u[at]) ** 2 + (rows - v[at]) ** 2) / radius**2)
        frame += np.minimum(1.3 * glow, 1)[..., None] * (255 - frame)
    frame = cv2.GaussianBlur(frame, (5, 5), rng.uniform(0.3, 1.0))
    frame += rng.uniform(1, 5) * rng.standard_normal(frame.shape, np.float32)
    return frame.clip(0, 255).astype(np.uint8)
