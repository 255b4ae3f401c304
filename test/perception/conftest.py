"""A renderer and a tracker over a set of cameras."""

import math

import numpy as np
import pytest

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import RATE, Height
from beluga_mab.common.share import SHARE
from beluga_mab.common.tank import Tank
from beluga_mab.perception.camera_files import load_cameras
from beluga_mab.perception.settings import TrackerSettings
from beluga_mab.perception.tracker import Tracker
from beluga_mab.sim.renderer import Renderer
from beluga_mab.sim.vision_settings import VisionSettings


class Rig:
    """Shows true states to a tracker, and keeps its own clock."""

    def __init__(self, cameras, *, vehicles=1, tank=None, tracker=None, **vision):
        tank = tank or Tank()
        self.cameras, self.time = cameras, 0.0
        self.renderer = Renderer(
            VisionSettings(**vision), cameras=cameras, tank=tank, rng=np.random.default_rng(1)
        )
        settings = TrackerSettings(**tracker or {})
        self.tracker = Tracker(settings, cameras=cameras, tank=tank, vehicles=vehicles)

    def show(self, states, *, edit=lambda camera, frame: frame, decoys=()):
        """One frame from each camera: (vehicle, camera, error in metres, error in degrees)."""
        seen = []
        for vehicle, state in enumerate(states[: len(self.tracker.identified)]):
            self.tracker.set_height(vehicle, Height(self.time, state.z))
        for camera in range(len(self.cameras)):
            self.time += 1 / RATE / len(self.cameras)
            frame = edit(camera, self.renderer.render(camera, self.time, states, decoys=decoys))
            for vehicle, found in self.tracker.process(camera, self.time, frame):
                true = states[vehicle]
                turn = abs(math.degrees(wrap(found.yaw - true.yaw)))
                seen.append((vehicle, camera, math.hypot(found.x - true.x, found.y - true.y), turn))
        return seen


@pytest.fixture(scope="session")
def cameras():
    """Tilted, so that one of them sees the whole hull wherever it is."""
    return load_cameras(TrackerSettings(cameras=sorted((SHARE / "config/cameras").glob("*.yaml"))))


@pytest.fixture(scope="session")
def untilted():
    """The default cameras, which leave a blind strip along y = 0."""
    return load_cameras(TrackerSettings())


@pytest.fixture
def rig(cameras):
    return lambda some=cameras, **options: Rig(some, **options)
