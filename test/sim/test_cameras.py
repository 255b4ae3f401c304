import math

import numpy as np
import pytest

from beluga_mab.common.records import State
from beluga_mab.perception.camera_files import load_cameras
from beluga_mab.perception.settings import TrackerSettings
from beluga_mab.sim.cameras import CameraRig
from beluga_mab.sim.world_settings import WorldSettings

CALIBRATIONS = load_cameras(TrackerSettings())


def rig(seed=0, **world):
    return CameraRig(WorldSettings(**world), CALIBRATIONS, np.random.default_rng(seed))


def test_by_default_the_cameras_look_straight_down_and_are_a_degree_off_about_each_axis():
    assert all(camera.rotation[2, 2] == pytest.approx(-1) for camera in CALIBRATIONS)
    cosines = [
        (np.trace(true.rotation.T @ calibration.rotation) - 1) / 2
        for seed in range(100)
        for true, calibration in zip(rig(seed).cameras, CALIBRATIONS, strict=True)
    ]
    assert math.degrees(np.mean(np.arccos(cosines) ** 2 / 3) ** 0.5) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("rate", [10, 25, 60])
def test_frames_come_in_order_late_and_on_their_own_clocks(rate):
    cameras, rows = rig(camera_rate=rate, camera_clock_error=1.0), []
    for now in np.arange(1, 5001) / 1000:
        for time, camera in cameras.shutters(now):
            cameras.expose(camera, time, [State(time, 0, 0, 2, 0)], [])
        rows += [(e.camera, e.states[0].stamp, e.stamp, now) for e in cameras.arrivals(now)]
    camera, exposed, stamp, arrived = np.transpose(rows)
    assert (arrived - exposed).mean() == pytest.approx(0.08, abs=0.005)
    assert 0.005 < (arrived - exposed).std() < 0.02
    for index in range(4):
        assert np.diff(exposed[camera == index]) == pytest.approx(1 / rate)
        assert (stamp - exposed)[camera == index] == pytest.approx(cameras.clock_errors[index])
    assert 0.1 < np.abs(cameras.clock_errors).max() <= 1
