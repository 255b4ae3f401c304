"""Timings of the tracker, renderer, estimator and calibration commands."""

import math
import tempfile
import time
from dataclasses import replace
from itertools import count
from pathlib import Path
from statistics import median

import cv2
import numpy as np
from harness import Row, command, timed
from scipy.optimize import least_squares

from beluga_mab.common.records import RATE, Command, Height, Sighting, State
from beluga_mab.common.tank import Tank
from beluga_mab.perception.camera_files import dump_camera, load_cameras
from beluga_mab.perception.coverage import Coverage
from beluga_mab.perception.images import encode_image
from beluga_mab.perception.settings import EstimatorSettings, TrackerSettings
from beluga_mab.perception.state_estimator import StateEstimator
from beluga_mab.perception.survey import Survey, fit_camera
from beluga_mab.perception.tracker import Tracker
from beluga_mab.sim.ideal import IdealVision
from beluga_mab.sim.renderer import Renderer
from beluga_mab.sim.vision_settings import VisionSettings
from beluga_mab.vehicle.settings import Profile

TANK = Tank()
CAMERAS = load_cameras(TrackerSettings())
SIZES = ((640, 480), (2048, 1536))
RECIPE = "OpenCV: HSV, threshold, opening, contours"


def recipe(image):
    mask = cv2.inRange(cv2.cvtColor(image, cv2.COLOR_RGB2HSV), (135, 80, 60), (170, 255, 255))
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    return cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)


def recipe_seconds(image):
    """On one thread or on all, whichever is faster."""
    times = []
    for threads in (-1, 0):
        cv2.setNumThreads(threads)
        times.append(timed(lambda: recipe(image), number=20))
    return min(times)


def circling(stamp):
    """In view of the first camera throughout, at 0.35 m/s."""
    place = complex(0.9, 1.3) + 0.7 * np.exp(0.5j * stamp)
    return State(stamp, place.real, place.imag, 2.0, 0.5 * stamp + math.pi / 2, 0.35, 0, 0, 0.5)


def new_renderer(camera):
    return Renderer(VisionSettings(), cameras=[camera], tank=TANK, rng=np.random.default_rng(7))


def frames():
    """Means over four seconds of frames, so the periodic scans and outline fits are counted."""
    for size in SIZES:
        camera, name = CAMERAS[0].resized(*size), "{}x{}".format(*size)
        renderer, laps = new_renderer(camera), []
        tracker = Tracker(TrackerSettings(), cameras=[camera], tank=TANK, vehicles=1)
        tracker.set_height(0, Height(0.0, 2.0))
        for tick in range(600):
            state = circling(tick / RATE)
            start = time.perf_counter()
            image = renderer.render(0, state.stamp, [state])
            drawn = time.perf_counter()
            seen = tracker.process(0, state.stamp, image)
            laps.append((drawn - start, time.perf_counter() - drawn, len(seen)))
            tracker.set_state(0, state)
        drawing, tracking, found = np.reshape(laps, (5, -1, 3)).mean(axis=1).T
        peer, note = recipe_seconds(image), f"hull found in {found.mean():.0%} of frames"
        yield Row("Track a frame, locked", "Python", name, median(tracking), RECIPE, peer, note)
        empty, stamps = renderer.render(0, 0.0, []), count(100, 1 / RATE)
        seconds = timed(lambda t=tracker, e=empty, s=stamps: t.process(0, next(s), e), number=30)
        yield Row("Scan an empty frame", "Python", name, seconds, RECIPE, recipe_seconds(empty))
        yield Row("Render a frame", "Python", name, median(drawing))


def textbook_step(state, covariance, measurements):
    """A filter of our size in NumPy, with fixed matrices in place of the vehicle and cameras."""
    for rows, values in measurements:
        state, covariance = _F @ state, _F @ covariance @ _F.T + _Q
        gain = (
            covariance
            @ rows.T
            @ np.linalg.inv(rows @ covariance @ rows.T + _Q[: len(rows), : len(rows)])
        )
        state, covariance = (
            state + gain @ (values - rows @ state),
            covariance - gain @ rows @ covariance,
        )
    return state, covariance


_SAME = np.eye(33)
_F, _Q = _SAME + np.eye(33, k=3) / RATE, 1e-4 * _SAME


def estimation():
    for sightings in (2, 20):
        estimator = StateEstimator(
            EstimatorSettings(), profile=Profile(), tank=TANK, coverage=Coverage(CAMERAS, TANK)
        )
        stamps = count(0, 1 / RATE)

        def step(estimator=estimator, stamps=stamps, sightings=sightings):
            stamp = next(stamps)
            estimator.add_height(Height(stamp, 1.5))
            for camera in range(sightings):
                seen = Sighting(stamp, camera % 4, 1, 1, 1.5, 0, 0, 0, 0.004, 0.02)
                estimator.add_sighting(seen, stamp)
            assert estimator.estimate(stamp)
            estimator.add_command(Command(stamp))

        inputs = [(_SAME[3:4], np.ones(1))] + [(_SAME[:3], np.ones(3))] * sightings
        peer = timed(lambda m=inputs: textbook_step(np.zeros(33), _Q, m), number=100)
        size, seconds = f"{sightings} sightings", timed(step, number=500)
        yield Row("Estimator, a control step", "Python", size, seconds, "NumPy Kalman filter", peer)
    vision = IdealVision(
        VisionSettings(),
        cameras=CAMERAS,
        calibrations=CAMERAS,
        tank=TANK,
        rng=np.random.default_rng(7),
    )
    states = [State(0, 0.5, 1.0, 2.0, 0.0)]
    seconds = timed(lambda: [vision.observe(index, 0.0, states) for index in range(4)], number=500)
    yield Row("Ideal vision, a control step", "Python", "4 cameras", seconds)


def scipy_fit(camera, survey):
    """The same residuals through SciPy's robust least squares, given a start near the answer."""

    def misses(step):
        rotation = cv2.Rodrigues(step[3:])[0] @ camera.rotation
        moved = replace(camera, position=camera.position + step[:3], rotation=rotation)
        return (
            moved.unproject(*survey.pixels.T, survey.points[:, 2]) - survey.points[:, :2]
        ).ravel()

    return least_squares(misses, np.full(6, 0.05), loss="cauchy", f_scale=0.05)


def commands(folder):
    camera, rng = CAMERAS[0], np.random.default_rng(7)
    (camera_file := folder / "camera.yaml").write_text(dump_camera(camera))
    for points in (12, 120):
        pixels = rng.uniform((30, 30), (610, 450), (points, 2))
        places = np.column_stack([camera.unproject(*pixels.T, 0.0), np.zeros(points)])
        survey, size = Survey(pixels + rng.normal(0, 1, pixels.shape), places), f"{points} points"
        seconds = timed(lambda s=survey: fit_camera(camera.lens, s, water_level=2.38))
        peer = timed(lambda s=survey: scipy_fit(camera, s))
        yield Row("Fit a camera", "Python", size, seconds, "SciPy least_squares", peer)
        np.savetxt(folder / "survey.csv", np.hstack(survey), delimiter=",", header="u,v,x,y,z")
        words = (
            "--intrinsics",
            camera_file,
            "--survey",
            folder / "survey.csv",
            "--water-level",
            2.38,
        )
        yield run("calibrate cameras", size, *words, "--out", folder / f"{points}.yaml")
    for size in SIZES:
        name = "{}x{}".format(*size)
        image = new_renderer(camera.resized(*size)).render(0, 0.0, [circling(1.0)])
        (path := folder / f"{name}.png").write_bytes(encode_image(image))
        yield run("locate", name, path, "--camera", camera_file, "--height", 2)
        yield run("calibrate colour", name, path, "--camera", camera_file, "--out", folder / name)


def run(name, size, *words):
    return Row(name, "command line", size, timed(lambda: command(*name.split(), *words), repeat=3))


def rows():
    yield from frames()
    yield from estimation()
    with tempfile.TemporaryDirectory() as folder:
        yield from commands(Path(folder))
