"""What rviz would get from a live search and from a replay."""

import json
import signal
import sys
from importlib.util import find_spec

import pytest
from analysis.filmed import make_filmed_run
from analysis.made_up import make_bag, make_log, script
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from beluga_mab.common import topics
from beluga_mab.common.files import read_yaml
from beluga_mab.common.share import SHARE
from beluga_mab.nodes.base import message_class

pytestmark = pytest.mark.ros

RVIZ = read_yaml(SHARE / "config" / "search.rviz")["Visualization Manager"]
TYPES = {
    "rviz_default_plugins/MarkerArray": "visualization_msgs/msg/MarkerArray",
    "rviz_default_plugins/Image": "sensor_msgs/msg/Image",
    "rviz_default_plugins/SetGoal": "geometry_msgs/msg/PoseStamped",
}


def profile(topic):
    def policy(kind, key):
        return kind[topic[f"{key} Policy"].upper().replace(" ", "_")]

    return QoSProfile(
        depth=topic["Depth"],
        reliability=policy(ReliabilityPolicy, "Reliability"),
        durability=policy(DurabilityPolicy, "Durability"),
    )


def open_displays(run, *, skip=()):
    """Subscribe as each display of search.rviz does. Its name then maps to its latest message."""
    latest = {}
    for display in RVIZ["Displays"]:
        if "Topic" in display and (name := display["Topic"]["Value"]) not in skip:
            latest[name] = None
            run.node.create_subscription(
                message_class(TYPES[display["Class"]]),
                f"{run.root}/{name}",
                lambda message, name=name: latest.update({name: message}),
                profile(display["Topic"]),
            )
    return latest


def shown(message, group):
    return {marker.id: marker for marker in getattr(message, "markers", ()) if marker.ns == group}


def replay(launch, bag, *arguments):
    command = [sys.executable, "-m", "beluga_mab", "replay", str(bag)]
    return launch(*arguments, command=command, root="/replay")


def test_every_display_of_a_late_rviz_is_fed_by_a_live_search(launch):
    run = launch("autostart:=false", "policy:=ucl", "speed:=0.3")
    run.until(lambda: run.latest(topics.ODOMETRY) and run.latest(topics.BELIEF))
    latest = open_displays(run)
    groups = {
        "scene": "cameras",
        "field": "field",
        "belief": "uncertainty",
        "vehicles": "covariance",
    }
    run.until(lambda: all(shown(latest[f"markers/{k}"], group) for k, group in groups.items()))
    run.until(
        lambda: all(latest.values()) and run.latest(topics.TF) and run.latest(topics.TF_STATIC)
    )
    frames = run.latest(topics.TF).transforms + run.latest(topics.TF_STATIC).transforms
    assert {frame.header.frame_id for frame in frames} == {RVIZ["Global Options"]["Fixed Frame"]}
    expected = [topics.body_frame(0), *map(topics.camera_frame, range(4))]
    assert [frame.child_frame_id for frame in frames] == expected
    (tool,) = (tool for tool in RVIZ["Tools"] if "Topic" in tool)
    goal = f"{run.root}/{tool['Topic']['Value']}"
    run.until(lambda: run.node.get_subscriptions_info_by_topic(goal))
    for taker in run.node.get_subscriptions_info_by_topic(goal):
        assert taker.topic_type == TYPES[tool["Class"]]
        offered, wanted = profile(tool["Topic"]), taker.qos_profile
        assert (offered.reliability, offered.durability) == (wanted.reliability, wanted.durability)


def test_a_replay_shows_a_team_and_commands_nothing(launch, tmp_path):
    messages = list(script(steps=4, vehicles=2))
    run = replay(
        launch, make_bag(tmp_path / "bag", messages, namespace="tank"), "loop:=true", "speed:=3"
    )
    latest = open_displays(run, skip=["overlay"])
    ends = [make_log(messages).last(topics.ODOMETRY, vehicle) for vehicle in range(2)]

    def at_the_end():
        hulls = shown(latest["markers/vehicles"], "hulls")
        return [hulls[v].pose.position.x for v in sorted(hulls)] == [state.x for state in ends]

    run.until(at_the_end)
    run.until(
        lambda: sum(int(m.text) for m in shown(latest["markers/belief"], "visits").values()) == 4
    )
    run.until(lambda: run.latest(topics.CLOCK) and run.phase == "running")
    assert run.status.session != "a"
    for name, types in run.node.get_topic_names_and_types():
        assert topics.COMMAND.type not in types and not name.startswith("/tank")
    run.process.send_signal(signal.SIGINT)
    assert run.wait() == 0 and "Traceback" not in run.output and not run.processes()


def test_a_replay_tracks_recorded_images_afresh(launch, tmp_path):
    (tmp_path / "filmed").mkdir()
    bag, out = make_filmed_run(tmp_path / "filmed"), tmp_path / "out"
    run = replay(launch, bag, "estimator.turn_noise:=0.5", f"out:={out}")
    assert run.wait() == 0, run.output
    (vehicle,) = json.loads((out / "rerun.json").read_text())["vehicles"]
    assert 0 < vehicle["difference"]["pose_rms_m"] < 0.01
    assert "beluga1 differs by" in run.output


@pytest.mark.skipif(not find_spec("launch_ros"), reason="launch_ros is not installed")
def test_the_launch_file_plays_a_bag(tmp_path, launch):
    bag = make_bag(tmp_path / "bag", script(steps=1))
    ros2 = [sys.executable, "-c", "import sys; from ros2cli.cli import main; sys.exit(main())"]
    command = [*ros2, "launch", "beluga_mab", "replay.launch.py"]
    run = launch(f"bag:={bag}", "speed:=max", command=command, root="/replay")
    assert run.wait() == 0 and "the bag has ended" in run.output
