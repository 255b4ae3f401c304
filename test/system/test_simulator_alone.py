"""A lone simulator stands in for the camera drivers, the board and a person's hands."""

import math
import threading

import numpy as np
import pytest
from std_msgs.msg import Float64

from beluga_mab.bringup.scratch import meeting_place
from beluga_mab.common import topics
from beluga_mab.common.files import dump_yaml, read_yaml
from beluga_mab.common.tank import Tank
from beluga_mab.link.calibration import calibrate_pressure
from beluga_mab.link.connection import Connection
from beluga_mab.link.motor_directions import find_reversed
from beluga_mab.link.settings import LinkSettings
from beluga_mab.perception.camera_files import read_camera
from beluga_mab.perception.lens import Lens
from beluga_mab.sim.rehearsal import rehearsal

pytestmark = pytest.mark.ros


def test_a_rehearsals_lens_pressure_and_wiring_are_found(alone, tmp_path):
    settings = rehearsal(tmp_path, Tank(), np.random.default_rng(0)).settings
    (tmp_path / "lab.yaml").write_text(dump_yaml(settings))
    run = alone("/lab")
    run.process = run.start("simulator", "config:=lab.yaml")
    run.until(lambda: run.latest(topics.CAMERA_INFO, 3) and run.latest(topics.TRUTH))
    info, start = run.latest(topics.CAMERA_INFO, 3), run.latest(topics.TRUTH)
    size = {"width": info.width, "height": info.height}
    lens = Lens.from_matrix(**size, k=info.k, d=info.d, model=info.distortion_model)
    assert lens == read_camera(tmp_path / "world" / "camera4.yaml").lens
    run.until(run.publisher(topics.HOLD, 0).get_subscription_count)

    def hold(height, expected):
        def is_there():
            run.publish(topics.HOLD, 0, Float64(data=height))
            run.spin(0.2)
            return math.dist(run.latest(topics.TRUTH).position, (start.x, start.y, expected)) < 0.02

        run.until(is_there)

    def person(question):
        kind, _, motor = question.name.partition(":")
        if kind != "way":
            hold(*{"air": (2.6, 2.6), "floor": (0.0, 0.381), "ready": (math.nan, 2.0)}[kind])
            return question.choices[0]
        run.spin(0.3)
        now = run.latest(topics.TRUTH)
        speed = {"thrust": now.surge, "vertical": now.heave, "tail": -now.yaw_rate}[motor]
        return question.choices[speed < 0]

    port = meeting_place(run.domain, run.root) / "beluga1"
    with Connection(str(port), LinkSettings()) as connection:
        calibrate_pressure(connection, person)
        found = find_reversed(connection, person, stop=threading.Event())
    assert [*found] == settings["world"]["reversed"]
    stored = read_yaml(tmp_path / "world" / "boards.yaml")["boards"]["beluga1"]
    assert stored == pytest.approx({"air": 140, "floor": 613}, abs=1)
