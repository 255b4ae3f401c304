from dataclasses import replace

import numpy as np
import pytest

from beluga_mab.common import topics
from beluga_mab.common.errors import InputError
from beluga_mab.common.records import RATE
from beluga_mab.components.simulator import Simulator
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.bus import Bus
from beluga_mab.mission.driver import Mission
from beluga_mab.mission.inputs import prepare
from beluga_mab.perception.camera_files import dump_camera, load_cameras
from beluga_mab.perception.settings import TrackerSettings

CALIBRATIONS = load_cameras(TrackerSettings())


@pytest.fixture
def world(tmp_path):
    def write(cameras):
        paths = [tmp_path / f"true{index}.yaml" for index in range(len(cameras))]
        for path, camera in zip(paths, cameras, strict=True):
            path.write_text(dump_camera(camera))
        return f"world.cameras:={','.join(map(str, paths))}"

    return write


@pytest.mark.parametrize("vision", ["ideal", "images"])
def test_cameras_that_have_moved_misplace_the_vehicle_by_as_much(world, vision):
    moved = [replace(c, position=c.position + np.array([0.1, -0.05, 0])) for c in CALIBRATIONS]
    words = world(moved), f"vision:={vision}", "world.camera_error:=0", "vehicles:=1"
    mission, seen = Mission(*prepare(load_config(words))), []
    truth = mission.tank.world.state(0)._replace(x=1.5, y=1.5)
    mission.tank.world.place(0, truth)
    mission.bus.listen(topics.SIGHTING, 0, seen.append)
    for _ in range(round(0.7 * RATE)):
        mission.step()
    errors = [(s.x - truth.x, s.y - truth.y) for s in seen]
    assert np.median(errors, axis=0) == pytest.approx((-0.1, 0.05), abs=0.015)


def test_a_calibration_with_another_lens_misplaces_a_point_as_its_pixel_would():
    true = CALIBRATIONS[0]
    other = replace(true, lens=replace(true.lens, fx=520.0), position=true.position + 0.1)
    u, v = true.project(np.array([2.0]), np.array([1.0]), 1.2)
    expected = complex(*other.unproject(u, v, 1.2)[0])
    assert true.mistaken_for(other.resized(320, 240), 2.0, 1.0, 1.2) == pytest.approx(expected)


def test_true_cameras_that_cannot_be_used_are_refused_before_the_start(world):
    square = replace(CALIBRATIONS[0], lens=replace(CALIBRATIONS[0].lens, width=480))
    low = replace(CALIBRATIONS[0], position=np.array([0, 0, 2.5]))
    for cameras, cause in (
        (CALIBRATIONS[:3], r"3 true camera\(s\) for 4"),
        ([square] * 4, "true0.yaml.*another shape"),
        ([low] * 4, "above a camera"),
    ):
        with pytest.raises(InputError, match=cause):
            prepare(load_config([world(cameras), "tank.water_level:=2.6"]))


def test_a_lone_simulator_has_as_many_cameras_as_the_world(world):
    config = load_config([world(CALIBRATIONS[:2]), "vision:=ideal"])
    simulator = Simulator(Bus(), config, on_frame=print, folder=None, height_rate=RATE)
    assert len(simulator.cameras) == len(simulator.calibrations) == 2
