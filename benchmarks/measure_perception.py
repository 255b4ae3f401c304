"""Perception on the lab's real frames and surveys, which BELUGA_MAB_DATA points at.

    ./run python benchmarks/measure_perception.py

The hulls are drawn; the frames under them, their lighting and the surveys are real.
"""

import math
from dataclasses import replace

import numpy as np
from scenes import FRAMES, HALF_WIDTHS, LEVEL_2011, LIGHTINGS, in_view, paint, surveyed

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import RATE, Height, State
from beluga_mab.common.tank import Tank
from beluga_mab.perception.colour.hull_colour import HullColour
from beluga_mab.perception.colour.hull_shape import airfoil
from beluga_mab.perception.colour.locate import locate
from beluga_mab.perception.coverage import Coverage
from beluga_mab.perception.images import read_image
from beluga_mab.perception.settings import EstimatorSettings, TrackerSettings
from beluga_mab.perception.state_estimator import StateEstimator
from beluga_mab.perception.tank_view import TankView
from beluga_mab.perception.tracker import Tracker
from beluga_mab.sim.renderer import Renderer
from beluga_mab.sim.vision_settings import VisionSettings
from beluga_mab.vehicle.settings import Profile

TANK = Tank(water_level=LEVEL_2011)
HEIGHTS = (0.4, 0.8, 1.2, 1.6, 2.0, 2.3)
SEED = 2013


def rms(values):
    return math.sqrt(np.mean(np.square(values)))


def table(*headings):
    print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|")


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def hulls_in(image, view, height):
    return locate(image, view, HullColour(), height=height).hulls


def surveys(fits):
    table("Survey", "Points", "RMS residual", "Outliers")
    for name, fit in fits.items():
        row(name, fit.used.sum(), f"{100 * fit.rms:.2f} cm", fit.outliers.sum())


def empty_frames(scenes, rng, *, variations=100):
    """As they are; then with exposure, white balance and the camera's position all disturbed."""
    table("Empty frames", "Frames", "Detections")
    found = [len(hulls_in(im, TankView(c, TANK.radius), z)) for c, im in scenes for z in HEIGHTS]
    row("As taken, at six assumed heights", len(scenes), sum(found))
    found = []
    for camera, image in scenes * variations:
        moved = replace(camera, position=camera.position + rng.normal(0, 0.07, 3))
        gain = rng.uniform(0.6, 1.6) * rng.uniform(0.87, 1.13, 3)
        lit = (image * gain.astype(np.float32)).clip(0, 255).astype(np.uint8)
        found.append(len(hulls_in(lit, TankView(moved, TANK.radius), rng.choice(HEIGHTS))))
    row("Exposure x0.6-1.6, channels ±13%, camera moved 7 cm (SD)", len(found), sum(found))


def single_frames(scenes, rng, *, tries=150):
    """What `locate` makes of hulls of other outlines, sizes and shades."""
    table("Outline", "Frames", "Found", "Position RMS", "Heading RMS", "Flips")
    for outline in HALF_WIDTHS:
        errors, frames = [], 0
        for camera, background in scenes:
            view = TankView(camera, TANK.radius)
            for _ in range(tries):
                place = 2.75 * math.sqrt(rng.random()) * np.exp(1j * rng.uniform(0, math.tau))
                z, yaw = rng.uniform(0.4, 2.3), rng.uniform(-math.pi, math.pi)
                image = paint(background, camera, (place.real, place.imag, z, yaw), outline, rng)
                if image is not None:
                    frames += 1
                    if len(hulls := hulls_in(image, view, z)) == 1:
                        shape = hulls[0][1]
                        errors.append((abs(shape.place - place), abs(wrap(shape.yaw - yaw))))
        metres, turns = np.transpose(errors)
        found = f"{100 * len(errors) / frames:.2f}%"
        spreads = f"{1e3 * rms(metres):.1f} mm", f"{math.degrees(rms(turns)):.2f}°"
        row(outline, frames, found, *spreads, np.count_nonzero(turns > math.pi / 2))


def fly_over(cameras, backgrounds, z, rng, *, seconds=60):
    """A rosette at about 0.3 m/s. The estimator is told no command, so its model is no help.

    Returns whether each whole hull was found, then the errors of the estimates and of the sightings
    had the hull been taken to be at the surface. The three cameras leave part of the tank unseen.
    """
    vision = VisionSettings(backgrounds=backgrounds)
    hull = airfoil(vision.hull_length, vision.hull_width)
    renderer = Renderer(vision, cameras=cameras, tank=TANK, rng=rng)
    tracker = Tracker(TrackerSettings(), cameras=cameras, tank=TANK, vehicles=1)
    exact, coverage = EstimatorSettings(camera_error=0), Coverage(cameras, TANK)
    estimator = StateEstimator(exact, profile=Profile(), tank=TANK, coverage=coverage)
    found, fused, flat, start = [], [], [], rng.uniform(0, 100)
    for tick in range(round(seconds * RATE * len(cameras))):
        index, stamp = tick % len(cameras), start + tick / RATE / len(cameras)
        slow, fast = 1.7 * np.exp(0.09j * stamp), np.exp(-0.29j * stamp)
        place, yaw = complex(slow + fast), float(np.angle(0.09j * slow - 0.29j * fast))
        if index == 0:
            height = Height(stamp, 0.0042 * round(rng.normal(z, 0.002) / 0.0042))
            tracker.set_height(0, height)
            estimator.add_height(height)
        frame = renderer.render(index, stamp, [State(stamp, place.real, place.imag, z, yaw)])
        seen = [sighting for _, sighting in tracker.process(index, stamp, frame)]
        if in_view(cameras[index], place + hull * np.exp(1j * yaw), z):
            found.append(bool(seen))
        for s in seen:
            estimator.add_sighting(s, stamp)
            flat.append(
                abs(complex(s.x, s.y) + complex(s.dx_dz, s.dy_dz) * (LEVEL_2011 - s.z) - place)
            )
        if index == 0 and (state := estimator.estimate(stamp)):
            tracker.set_state(0, state)
            fused.append((abs(complex(state.x, state.y) - place), abs(wrap(state.yaw - yaw))))
    return found, fused, flat


def flights(cameras, rng):
    table("Height", "Frames", "Found", "Position RMS", "Heading RMS", "Flips", "Without the height")
    for z in HEIGHTS:
        runs = [
            fly_over(list(cameras.values()), [FRAMES / f"{n}{light}.png" for n in cameras], z, rng)
            for light in LIGHTINGS
        ]
        found, fused, flat = (np.concatenate(part) for part in zip(*runs, strict=True))
        spreads = f"{1e3 * rms(fused[:, 0]):.1f} mm", f"{math.degrees(rms(fused[:, 1])):.2f}°"
        flips = np.count_nonzero(fused[:, 1] > math.pi / 2)
        share = f"{100 * found.mean():.2f}%"
        row(f"{z} m", f"{len(found):,}", share, *spreads, flips, f"{1e3 * rms(flat):.0f} mm")


def main():
    if not FRAMES.is_dir():
        raise SystemExit("the lab's frames are not here; point BELUGA_MAB_DATA at them")
    rng, fits = np.random.default_rng(SEED), surveyed()
    cameras = {name: fit.camera for name, fit in fits.items()}
    scenes = [
        (camera, read_image(FRAMES / f"{name}{lighting}.png"))
        for name, camera in cameras.items()
        for lighting in LIGHTINGS
    ]
    surveys(fits)
    empty_frames(scenes, rng)
    single_frames(scenes, rng)
    flights(cameras, rng)


if __name__ == "__main__":
    main()
