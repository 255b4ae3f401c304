import numpy as np
import pytest

from beluga_mab.common.records import State
from beluga_mab.common.tank import Tank
from beluga_mab.perception.camera_files import load_cameras
from beluga_mab.perception.settings import TrackerSettings
from beluga_mab.sim.ideal import IdealVision
from beluga_mab.sim.vision_settings import VisionSettings


def test_each_camera_reports_the_hulls_in_its_view_with_the_stated_noise():
    cameras, rng = load_cameras(TrackerSettings()), np.random.default_rng(0)
    vision = IdealVision(
        VisionSettings(), cameras=cameras, calibrations=cameras, tank=Tank(), rng=rng
    )
    states = [State(0, -2.0, -1.5, 2.0, 0.0), State(0, 2.0, 1.5, 2.0, 1.0)]
    seen = [[vehicle for vehicle, _ in vision.observe(camera, 0.0, states)] for camera in range(4)]
    assert seen == [[1], [], [0], []]
    sightings = [vision.observe(0, 0.0, states)[0][1] for _ in range(2000)]
    scaled = [((s.x - 2) / s.position_sd, (s.yaw - 1) / s.yaw_sd) for s in sightings]
    assert np.mean(scaled, axis=0) == pytest.approx(0, abs=0.1)
    assert np.std(scaled, axis=0) == pytest.approx(1, abs=0.1)
