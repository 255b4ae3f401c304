"""The whole graph: launch, fly, record, and read the bag back."""

import json
import re
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pytest
from rosgraph_msgs.msg import Clock

from beluga_mab.analysis.bag_reader import read_bag, read_search
from beluga_mab.analysis.summary import summarise
from beluga_mab.cli.main import main
from beluga_mab.common import codec, topics
from beluga_mab.common.records import RATE

pytestmark = pytest.mark.ros


def test_a_search_through_rendered_images(launch, tmp_path):
    run = launch("steps:=20", "speed:=max", "seed:=3")
    assert run.wait() == 0, run.output
    assert not run.processes()
    assert "Traceback" not in run.output

    log, summary = read_bag(run.folder / "bag"), run.summary
    assert json.loads(json.dumps(summarise(log))) == summary
    assert (summary["outcome"], summary["steps"], summary["arms"]) == ("completed", 20, 37)
    assert summary["pose_rms_m"] < 0.1
    assert summary["heading_rms_deg"] < 5
    assert summary["max_radius_m"] < 2.8
    assert summary["wall_contacts"] == 0
    assert (run.folder / "report.html").stat().st_size > 10_000

    stamps = np.unique(log.table(topics.ODOMETRY, 0, "x")[:, 0])
    flying = stamps[stamps > log.samples[0].stamp]
    assert len(flying) > 0.97 * RATE * np.ptp(flying)

    # One core, two drivers: the same seed meets the same field and readings in one process.
    alone = tmp_path / "alone"
    assert main(["simulate", "steps:=20", "seed:=3", "vision:=ideal", f"out:={alone}"]) == 0
    twin = read_bag(alone / "bag")
    assert twin.last(topics.ARMS) == log.last(topics.ARMS)
    assert twin.samples[0][1:5] == log.samples[0][1:5]


def test_a_team_maps_with_a_lagging_virtual_probe(launch):
    words = "policy:=map", "vehicles:=2", "steps:=30", "noise_sd:=0", "world.probe_lag:=0.2"
    run = launch(*words, "vision:=ideal", "speed:=max")
    assert run.wait() == 0, run.output
    log = read_bag(run.folder / "bag")
    assert json.loads(json.dumps(summarise(log))) == run.summary
    assert (len(log.samples), {sample.vehicle for sample in log.samples}) == (30, {0, 1})
    values = log.last(topics.ARMS).value
    errors = [sample.value - values[sample.arm] for sample in log.samples]
    # The field's own roughness between arms gives about half its SD, whichever path timing picks.
    assert 0 < np.std(errors) < 0.75 * np.std(values)


def test_a_played_bag_changes_nothing_in_a_live_simulation(launch, tmp_path):
    old = tmp_path / "old"
    snag = "faults:=[{kind: snag, at: 1, duration: 1}]"
    assert main(["simulate", "vision:=ideal", "steps:=3", "seed:=9", snag, f"out:={old}"]) == 0
    played = cycle(read_search(old, "sim"))
    run = launch("policy:=ucb", "dwell:=0", "steps:=4", "speed:=3", "vision:=ideal")

    def play():
        batch = list(islice(played, 10))
        for message in batch:
            run.publisher(message.topic, message.number).publish(message.data)
        clock = Clock()
        codec.set_time(clock.clock, batch[-1].logged)
        run.publish(topics.CLOCK, 0, clock)
        return run.process.poll() is not None

    run.until(play)
    assert run.process.returncode == 0, run.output
    summary, log = run.summary, read_bag(run.folder)
    assert (summary["sequence"], summary["warnings"]) == ([0, 1, 2, 3], [])
    assert summary["distance_m"] < 1.5 * summary["straight_distance_m"]
    assert summary["pose_rms_m"] < 0.1
    assert summary["longest_pose_gap_s"] < 0.5
    assert len(log.records(topics.ODOMETRY)) > 0.9 * len(log.records(topics.TRUTH))
    assert log.last(topics.ARMS).value != read_bag(old).last(topics.ARMS).value
    assert len(log.records(topics.BELIEF)) <= 5
    assert np.diff(log.table(topics.TRUTH, 0, "x")[:, 0]).min() > 0


def test_a_bad_value_stops_the_launch_with_one_message(launch):
    run = launch("control.height_p:=-3")
    assert run.wait() == 2
    assert run.output.startswith("error: control.height_p:")
    assert run.output.count("\n") == 1
    assert not run.folder.exists()


def test_the_reference_lists_the_live_graph(launch):
    page = (Path(__file__).parents[2] / "docs" / "reference.md").read_text()
    run = launch("autostart:=false")
    run.until(lambda: run.status and run.status.reason == "ready; call start")
    documented = set(re.findall(r"^\| `(\S+)` \|", page.split("## Topics")[0], re.MULTILINE))

    def general(name):
        name = re.sub(r"camera\d", "{camera}", name.removeprefix("/sim/"))
        return name.replace("beluga1", "{vehicle}")

    def nodes():
        names = run.node.get_node_names_and_namespaces()
        return {general(f"{space}/{name}") for name, space in names if name != "watcher"}

    def live_topics():
        found = {(general(name), kinds[0]) for name, kinds in run.node.get_topic_names_and_types()}
        of_ros = "/rosout", "/parameter_events", "search/_action/"
        return {item for item in found if not item[0].startswith(of_ros)}

    run.until(lambda: nodes() == documented - {"player"}, timeout=30)
    table = {(topic.pattern, topic.type) for topic in topics.TOPICS}
    table.remove(topics.REPLAYED_DIAGNOSTICS[:2])  # the player's alone
    with suppress(AssertionError):  # the comparison below shows the difference
        run.until(lambda: live_topics() == table, timeout=30)
    assert live_topics() == table
    for name, kinds in run.node.get_service_names_and_types():
        if kinds == ["std_srvs/srv/Trigger"]:
            assert f"`{general(name)}`" in page
