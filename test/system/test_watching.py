"""What rviz would get from a live search and from a replay."""

import json
import math
import signal
import sys
import time
from importlib.util import find_spec
from itertools import pairwise

import pytest
from analysis import viewer
from analysis.bags_for_rviz import check_playable
from analysis.filmed import make_filmed_run
from analysis.made_up import make_bag, make_log, script
from geometry_msgs.msg import PoseStamped
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from beluga_mab.analysis.drawing import URDF
from beluga_mab.common import codec, topics
from beluga_mab.nodes.base import message_class

pytestmark = pytest.mark.ros

WHOLE = {"tank", "cameras", "true field", "mean", "scale numbers", "outlines", "status"}


def profile(topic):
    def policy(kind, key):
        return kind[topic[f"{key} Policy"].upper().replace(" ", "_")]

    return QoSProfile(
        depth=topic["Depth"],
        reliability=policy(ReliabilityPolicy, "Reliability"),
        durability=policy(DurabilityPolicy, "Durability"),
    )


def open_displays(run, vehicles=1, **options):
    """Subscribe as each display of search.rviz does. Its name then maps to its latest message."""
    latest = {}
    for name, (kind, topic) in viewer.subscriptions(vehicles, **options).items():
        latest[name] = None
        run.node.create_subscription(
            message_class(kind),
            f"{run.root}/{name}",
            lambda message, name=name: latest.update({name: message}),
            profile(topic),
        )
    return latest


def shown(latest):
    return viewer.shown(*(m for name, m in latest.items() if m and name.startswith("markers/")))


def frames(run):
    """The latest transform of each moving frame, as a tf listener keeps them."""
    heard = (frame for _, message in run.watch(topics.TF) for frame in message.transforms)
    return {frame.child_frame_id: frame for frame in heard}


def reset(run, latest, vehicles=1):
    """Forget the markers and the frames, as rviz does, and wait until they are back."""
    latest.update({name: None for name in latest if name.startswith("markers/")})
    run.watch(topics.TF).clear()
    run.until(lambda: shown(latest).keys() >= WHOLE and len(frames(run)) >= vehicles)


def seconds(messages):
    return [codec.to_seconds(message.clock) for _, message in messages]


def replay(launch, bag, *arguments):
    command = [sys.executable, "-m", "beluga_mab", "replay", str(bag)]
    return launch(*arguments, command=command, root="/replay")


def test_every_display_of_a_late_rviz_is_fed_by_a_live_search(launch):
    run = launch("autostart:=false", "policy:=ucl", "speed:=0.3")
    run.until(lambda: run.latest(topics.ODOMETRY) and run.latest(topics.BELIEF))
    latest = open_displays(run, overlay=True)
    run.until(lambda: all(latest.values()) and run.latest(topics.TF_STATIC))
    reset(run, latest)
    assert latest["beluga1/robot_description"].data == URDF.read_text()
    assert (latest["overlay"].width, latest["overlay"].height) == (1280, 960)
    tree = [*frames(run).values(), *run.latest(topics.TF_STATIC).transforms]
    assert {frame.header.frame_id for frame in tree} == {"map"}
    expected = [topics.body_frame(0), *map(topics.camera_frame, range(4))]
    assert [frame.child_frame_id for frame in tree] == expected
    (tool,) = (tool for tool in viewer.MANAGER["Tools"] if "Topic" in tool)
    goal = f"{run.root}/{tool['Topic']['Value']}"
    run.until(lambda: run.node.get_subscriptions_info_by_topic(goal))
    for taker in run.node.get_subscriptions_info_by_topic(goal):
        assert taker.topic_type == viewer.TYPES[tool["Class"]]
        offered, wanted = profile(tool["Topic"]), taker.qos_profile
        assert (offered.reliability, offered.durability) == (wanted.reliability, wanted.durability)


def test_the_bag_of_a_search_plays_into_rviz(launch):
    run = launch("vision:=ideal", "policy:=ucb", "steps:=3", "speed:=max")
    assert run.wait() == 0, run.output
    check_playable(run.folder / "bag", vehicles=1, steps=3)


def disordered(messages):
    """As a search stores them: one vehicle's poses are late, and a resumed part begins earlier."""
    for topic, index, record, logged in messages:
        if topic is topics.ODOMETRY:
            record = record._replace(stamp=record.stamp + 10 - 0.16 * index - 5 * (logged > 3))
        yield topic, index, record, logged


def test_a_replay_shows_a_team_on_a_clock_that_steps_back_only_to_loop(launch, tmp_path):
    messages = list(disordered(script(steps=4, vehicles=2)))
    run = replay(
        launch, make_bag(tmp_path / "bag", messages, namespace="tank"), "loop:=true", "speed:=3"
    )
    latest, clock = open_displays(run, 2), run.watch(topics.CLOCK)
    run.watch(topics.TF_STATIC)
    ends = [make_log(messages).last(topics.ODOMETRY, vehicle).x for vehicle in range(2)]

    def places():
        return [frame.transform.translation.x for _, frame in sorted(frames(run).items())]

    def steps_back():
        return [(a, b) for a, b in pairwise(seconds(clock)) if b < a]

    run.until(lambda: places() == ends)
    run.until(lambda: sum(int(m.text) for m in shown(latest).get("visits", {}).values()) == 4)
    run.until(lambda: len(steps_back()) >= 2)
    assert all(before == pytest.approx(16, abs=0.2) for before, _ in steps_back())
    reset(run, latest, 2)
    assert all(latest.values()) and len(run.latest(topics.TF_STATIC).transforms) == 4
    assert run.status.session != "a"
    for name, types in run.node.get_topic_names_and_types():
        assert topics.COMMAND.type not in types and not name.startswith("/tank")
    run.process.send_signal(signal.SIGINT)
    assert run.wait() == 0 and "Traceback" not in run.output and not run.processes()


def test_the_player_and_the_visualizer_run_alone(alone, tmp_path):
    run = alone("/lab/pool")
    latest, clock = open_displays(run, 2), run.watch(topics.CLOCK)
    bag = make_bag(tmp_path / "bag", script(steps=2, vehicles=2))
    run.start("visualizer", "use_sim_time:=true", "vehicles:=2")
    run.until(lambda: all(latest.values()))
    run.process = run.start("player", f"bag:={bag}", "speed:=3", "hold:=true")
    run.until(lambda: run.phase == "completed" and len(shown(latest).get("names", ())) == 2)
    reset(run, latest, 2)
    assert frames(run).keys() == {topics.body_frame(0), topics.body_frame(1)}
    assert seconds(clock) == sorted(seconds(clock))
    assert seconds(clock)[-1] == pytest.approx(3, abs=0.001)


def test_a_player_alone_needs_a_bag_and_one_that_lies_in_the_past(alone, tmp_path):
    run = alone("/tank")
    waypoints = run.watch(topics.WAYPOINT)
    assert run.start("player").wait(60) == 2 and "-p bag:=" in run.output
    bag = make_bag(tmp_path / "bag", script(steps=2, start=time.time() + 60))
    assert run.start("player", f"bag:={bag}").wait(60) == 2
    run.spin(0.2)
    assert "its stamps reach the present" in run.output and not waypoints
    assert len(run.output.splitlines()) == 3


def test_a_refused_goal_is_shown_and_a_goal_on_a_tile_is_flown_to(launch):
    run = launch("vision:=ideal", "autostart:=false", "policy:=ucb")
    latest, goal = open_displays(run), PoseStamped()
    run.until(lambda: "mean" in shown(latest) and run.latest(topics.ODOMETRY))
    tile = viewer.places(shown(latest)["mean"][0])[20]
    goal.header.frame_id = viewer.MANAGER["Global Options"]["Fixed Frame"]
    goal.pose.position.x, goal.pose.position.y = viewer.picked(*viewer.on_screen([tile])[0])
    run.until(run.publisher(topics.GOAL, 0).get_subscription_count)
    run.publish(topics.GOAL, 0, goal)
    run.until(
        lambda: any("goal refused" in m.text for m in shown(latest).get("notice", {}).values())
    )
    run.until(lambda: run.call("manual").success)
    run.until(lambda: run.call("start").success or run.spin(0.3))
    run.until(lambda: run.phase == "manual")
    run.publish(topics.GOAL, 0, goal)
    run.until(lambda: math.dist(run.latest(topics.ODOMETRY).position[:2], tile[:2]) < 0.15)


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
