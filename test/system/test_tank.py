"""`backend:=tank` against a stand-in board and camera drivers."""

import os
import subprocess
import sys
import time

import pytest
from system.tank import Tank

from beluga_mab.common import topics
from beluga_mab.common.records import Command, Sample, State, Status, Waypoint

pytestmark = pytest.mark.ros


@pytest.fixture
def tank(tmp_path, launch):
    tank = Tank(tmp_path / "port")
    yield tank
    tank.close()


def start(run):
    run.until(lambda: run.call("start").success or run.spin(0.3))


def test_a_day_at_the_tank(launch, tank):
    tank.cameras.remove(3)
    run = launch(*tank.arguments, "policy:=ucb", root="/tank")
    tank.connect(run.node)

    # Reliable, best-effort and compressed cameras work; the absent one is named.
    run.until(lambda: run.status and run.status.reason == "cameras: camera4: no frames")
    refusal = run.call("start")
    assert not refusal.success
    assert "camera4" in refusal.message

    # Frames from a bag, here five seconds old, count for nothing.
    tank.early[3], usual = 5.0, tank.early[3]
    tank.cameras.add(3)
    run.until(lambda: "camera4: its stamps are not of the present" in run.status.reason)
    assert not run.call("start").success
    tank.early[3] = usual
    run.until(lambda: run.status.reason == "ready; call start")

    # A simulation in the same domain, and a replay of old messages, move nothing.
    intruder = launch("namespace:=/tank", domain=run.domain)
    assert intruder.wait() == 2
    assert "another launch is using /tank/" in intruder.output
    beside = launch("vision:=ideal", "policy:=ucb", domain=run.domain)
    beside.under_thrust()
    session = run.status.session
    for _ in range(20):
        now = time.time()
        run.publish(topics.STATUS, 0, Status(now, "running", session="earlier"))
        run.publish(topics.WAYPOINT, 0, Waypoint(now, 1, 0, 2.0, 0.0, 2.0, session="earlier"))
        run.publish(topics.COMMAND, 0, Command(now, 200.0, 0.0, 200.0, "earlier"))
        run.publish(topics.COMMAND, 0, Command(now - 60, 200.0, 0.0, 200.0, session))
        run.publish(topics.SAMPLES, 0, Sample(now, 0, 99, 3, 1e6, now, session="earlier"))
        run.publish(topics.TRUTH, 0, State(now - 3600, 1.0, 1.0, 1.0, 0.0))
        run.spin(0.05)
    beside.process.terminate()
    beside.wait()
    assert not any(tank.motors)

    call = [sys.executable, "-m", "beluga_mab", "call", "resume"]
    domain = {"ROS_DOMAIN_ID": str(run.domain)}
    refusal = subprocess.run(call, env=os.environ | domain, capture_output=True, text=True)
    assert (refusal.returncode, refusal.stderr) == (1, "the search has not started; call start\n")

    start(run)
    run.until(lambda: run.samples)
    assert any(tank.motors)
    run.process.terminate()
    assert run.wait() == 3
    assert tank.motors[-1] == 0
    assert run.summary["steps"] == len(run.samples)
    assert run.summary.get("pose_rms_m") is None


def test_with_nothing_connected_start_names_everything_that_is_missing(launch, tmp_path):
    run = launch("backend:=tank", f"port:={tmp_path / 'absent'}", root="/tank")
    run.until(lambda: run.status and "not running" not in run.status.reason)
    refusal = run.call("start")
    assert not refusal.success
    for cause in ("no such port", "height", "no frames", "not calibrated", "pose"):
        assert cause in refusal.message
