"""What an operator does to a running graph: gains, manual driving and real sensors."""

import json
import math
import time

import pytest
from beluga_mab.msg import Heartbeat
from geometry_msgs.msg import PoseStamped, Twist
from rcl_interfaces.srv import GetParameters
from rosbags.highlevel import AnyReader
from sensor_msgs.msg import Temperature
from std_msgs.msg import Float32

from beluga_mab.analysis import motion
from beluga_mab.analysis.bag_reader import read_bag
from beluga_mab.common import topics
from beluga_mab.common.records import Sample

pytestmark = pytest.mark.ros


def set_gain(run, name, value):
    return run.set_parameter("beluga1/controller", name, value)


def test_gains_manual_driving_and_the_usual_launch_arguments(launch, tmp_path):
    (tmp_path / "gains.yaml").write_text("/**/controller:\n  ros__parameters:\n    braking: 1e-1\n")
    usual = "namespace:=lab/pool", f"params_file:={tmp_path / 'gains.yaml'}", "log_level:=warn"
    run = launch(*usual, "autostart:=false", "vision:=ideal", "speed:=4", root="/lab/pool")
    run.until(lambda: run.status and run.status.reason == "ready; call start")
    asked = GetParameters.Request(names=["braking"])
    (braking,) = run.request(GetParameters, "beluga1/controller/get_parameters", asked).values
    assert braking.double_value == 0.1
    for value in (-1.0, math.nan, "stiff", True):
        refusal = set_gain(run, "height_p", value)
        assert not refusal.successful
        assert "height_p" in refusal.reason
    assert set_gain(run, "height_p", 600).successful
    assert set_gain(run, "max_speed", 0.15).successful

    assert run.call("manual").success
    run.until(lambda: run.call("start").success)
    truth, goal = run.watch(topics.TRUTH), PoseStamped()
    goal.header.frame_id, goal.pose.position.x = "map", -1.5
    run.until(lambda: run.publish(topics.GOAL, 0, goal) or (truth and truth[-1][1].x < -0.3))
    run.until(lambda: truth[-1][1].x < -1.3)
    assert max(state.surge for _, state in truth) < 0.25

    twist, height = Twist(), truth[-1][1].z
    twist.linear.z = -0.1
    run.until(lambda: run.publish(topics.TWIST, 0, twist) or truth[-1][1].z < height - 0.4)
    assert not run.samples
    assert run.call("resume").success
    run.until(lambda: run.samples)

    assert run.call("stop").success
    assert run.wait() == 3
    assert "braking: 0.1" in (run.folder / "config.yaml").read_text()
    lines = [*map(json.loads, (run.folder / "parameters.jsonl").read_text().splitlines())]
    changes = [line["values"] for line in lines if line["node"] == "beluga1/controller"][1:]
    assert changes == [{"control.height_p": 600}, {"control.max_speed": 0.15}]
    said = "beluga1/controller: control.max_speed was changed from 0.5 to 0.15"
    assert said in run.output
    assert said in (run.folder / "report.html").read_text()


def test_someone_elses_node_takes_the_place_of_one_of_ours(launch):
    """This one stamps by the real clock, and knows nothing of the launch's id."""
    run = launch("without:=sensor,visualizer", "vision:=ideal", "speed:=4", "steps:=2")
    run.until(lambda: run.status and run.status.reason == "sensor: its node is not running")
    assert not run.find("sensor") + run.find("visualizer")

    def be_the_sensor():
        beat = Heartbeat(part="sensor")
        beat.header.stamp = run.node.get_clock().now().to_msg()
        run.publish(topics.HEARTBEAT, 0, beat)
        goal, progress = run.latest(topics.WAYPOINT), run.latest(topics.PROGRESS)
        if goal and progress and (progress.waypoint, progress.leg) == (goal.id, "done"):
            for age, value in ((60, -1.0), (0, 40.0 + goal.arm)):
                reading = Sample(time.time() - age, 0, goal.id, goal.arm, value, progress.arrived)
                run.publish(topics.READING, 0, reading)
        run.spin(0.1)
        return run.process.poll() is not None

    run.until(be_the_sensor)
    assert run.process.returncode == 0, run.output
    assert [sample.value - sample.arm for sample in run.samples] == [40, 40]
    assert all(sample.stamp < 1000 for sample in run.samples)
    lines = run.output.splitlines()
    assert len([x for x in lines if "sim.planner" in x and "/sim/beluga1/reading" in x]) == 1


@pytest.mark.parametrize("kind", [Temperature, Float32])
def test_a_real_sensor_replaces_the_virtual_field(launch, kind):
    run = launch("sensor:=/probe", "vision:=ideal", "speed:=6", "steps:=5")
    run.until(lambda: run.status and run.status.reason == "sensor: nothing on /probe")
    publisher = run.node.create_publisher(kind, "/probe", 10)
    truth = run.watch(topics.TRUTH)

    def measure():
        if truth:
            field = "temperature" if kind is Temperature else "data"
            for value in (18.0 + truth[-1][1].x, math.nan):
                publisher.publish(kind(**{field: value}))
        run.spin(0.01)
        return run.process.poll() is not None

    arms = run.watch(topics.ARMS)
    run.until(measure)
    assert run.process.returncode == 0, run.output
    assert run.summary["regret"] is None
    expected = [18.0 + arms[-1][1].x[sample.arm] for sample in run.samples]
    assert [sample.value for sample in run.samples] == pytest.approx(expected, abs=0.4)
    assert run.summary["unit"] == ("°C" if kind is Temperature else None)


def test_find_reads_a_real_probe_along_its_path_and_the_bag_keeps_the_raw_messages(launch):
    run = launch("sensor:=/probe", "policy:=find", "vision:=ideal", "speed:=2", "steps:=12")
    run.until(lambda: run.status and run.status.reason == "sensor: nothing on /probe")
    publisher = run.node.create_publisher(Temperature, "/probe", 10)
    truth = run.watch(topics.TRUTH)

    def measure():
        for value in [18.0 + truth[-1][1].x] * 9 + [-127.0] if truth else []:
            publisher.publish(Temperature(temperature=value))
        run.spin(0.05)
        return run.process.poll() is not None

    run.until(measure)
    assert run.process.returncode == 0, run.output
    samples = read_bag(run.folder).samples
    assert [s.value for s in samples] == pytest.approx([18.0 + s.x for s in samples], abs=0.4)
    assert (len(samples), run.summary["unit"]) == (12, "°C")
    assert "wild messages of its probe" in run.output
    with AnyReader([run.folder / "bag"]) as bag:
        raw = bag.messages([each for each in bag.connections if each.topic == "/probe"])
        values = [bag.deserialize(data, each.msgtype).temperature for each, _, data in raw]
    assert 0 < values.count(-127.0) < len(values) / 2


def test_four_vehicles_are_told_apart_and_search_together(launch):
    run = launch("vehicles:=4", "steps:=16", "speed:=max")
    assert run.wait(600) == 0, run.output  # it takes minutes on one slow core
    assert "identifying" in {status.phase for _, status in run.watch(topics.STATUS)}
    assert len({sample.vehicle for sample in run.samples}) > 1
    # Timing decides where each vehicle goes, and this world's cameras are up to 0.25 m out in
    # places. A hull taken for another, even for one frame, would be out by the 0.7 m between them.
    log = read_bag(run.folder / "bag")
    assert all(motion.errors(log, vehicle)["distance"].max() < 0.3 for vehicle in range(4))
    assert run.summary["min_separation_m"] > 0.7
    assert run.summary["pose_rms_m"] < 0.1
