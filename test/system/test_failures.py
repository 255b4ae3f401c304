"""Nodes that die, hang or are told to end, as real processes under thrust."""

import os
import re
import signal
from pathlib import Path

import pytest
from mission.campaign import sample_breaches
from system.launches import NODES, SIGNALS

from beluga_mab.analysis.bag_reader import read_bag
from beluga_mab.common import topics
from beluga_mab.sim.board import WATCHDOG

pytestmark = pytest.mark.ros

TOUR = "policy:=ucb", "dwell:=0"


def motors_off(run):
    motors = run.latest(topics.MOTORS)
    return motors.thrust == motors.vertical == 0


def assert_none_left(run):
    for _ in range(600):
        if run.processes():
            run.spin(0.1)
    assert not run.processes()


def assert_whole(run, steps):
    summary, bagged = run.summary, read_bag(run.folder / "bag").samples
    ending = {"outcome": summary["outcome"], "reason": summary["reason"]}
    assert sample_breaches(run.samples, steps=steps, **ending) == []
    assert sorted(s[1:5] for s in bagged) == sorted(s[1:5] for s in run.samples)
    assert summary["steps"] == steps


@pytest.mark.parametrize(
    ("node", "number"),
    [("estimator", signal.SIGKILL), ("planner", signal.SIGTERM), ("recorder", signal.SIGINT)],
)
def test_a_node_that_dies_ends_the_launch_and_is_named(launch, node, number):
    run = launch(*TOUR, "vision:=ideal", "speed:=3")
    run.until(lambda: run.samples)
    run.under_thrust()
    run.find(node)[0].send_signal(number)
    assert run.wait() == 1
    assert f"/{node} " in run.output
    assert "Traceback" not in run.output
    assert not run.processes()
    assert run.summary["outcome"] == "failed"
    assert node in run.summary["reason"]


def test_ctrl_c_and_a_power_cut_lose_no_sample(launch):
    first = launch(*TOUR, "vision:=ideal", "speed:=max", "steps:=60")
    first.until(lambda: len(first.samples) >= 2)
    os.killpg(first.process.pid, signal.SIGINT)
    assert first.wait() == 3
    assert (first.summary["outcome"], first.summary["reason"]) == ("stopped", "interrupted")
    assert "Traceback" not in first.output
    assert not first.processes()

    taken = len(first.samples)
    second = launch(f"resume:={first.folder}")
    second.until(lambda: len(second.samples) >= taken + 2)
    os.killpg(second.process.pid, signal.SIGKILL)
    second.wait()
    assert_none_left(second)

    steps = len(second.samples) + 2
    third = launch(f"resume:={first.folder}", f"steps:={steps}")
    assert third.wait() == 0, third.output
    assert_whole(third, steps)
    assert [sample.arm for sample in third.samples] == list(range(steps))


def test_the_nodes_do_not_outlive_their_launcher(launch):
    run = launch(*TOUR, "vision:=ideal")
    run.under_thrust()
    run.process.kill()
    assert_none_left(run)


def test_the_next_start_clears_what_a_killed_launch_left_and_needs_no_visualizer(launch):
    killed = launch(*TOUR)
    killed.under_thrust()
    (tracker,) = killed.find("tracker")
    left = [Path(tracker.cmdline()[-1]).parent]
    left += [
        Path(m.path) for m in tracker.memory_maps() if re.search(r"fastrtps_[0-9a-f]{16}$", m.path)
    ]
    os.killpg(killed.process.pid, signal.SIGKILL)
    killed.wait()
    assert_none_left(killed)
    assert len(left) > 1

    run = launch(*TOUR, "vision:=ideal", "speed:=3", "steps:=3")
    run.under_thrust()
    assert not left[0].exists()
    assert sum(path.exists() for path in left) <= 1  # the tracker may also have the watcher's
    run.find("visualizer")[0].kill()
    assert run.wait() == 0, run.output
    assert "visualizer was killed by SIGKILL; the rest goes on without it" in run.output


def test_a_node_that_hangs_stops_the_motors(launch):
    run = launch(*TOUR, "steps:=1000")
    clock = run.watch(topics.CLOCK)
    for node in ("controller", "estimator", "tracker", "planner", "sensor", "bridge"):
        run.under_thrust()
        (process,) = run.find(node)
        process.suspend()
        try:
            run.until(lambda: motors_off(run), timeout=30)
            ticks = len(clock)
            run.until(lambda ticks=ticks: len(clock) > ticks + 30 * WATCHDOG)
            assert motors_off(run), node
        finally:
            process.resume()
    assert run.call("stop").success
    assert run.wait() == 3


@pytest.mark.parametrize("node", ["planner", "recorder"])
def test_a_node_that_hangs_for_good_fails_the_search_by_name(launch, node):
    run = launch(*TOUR, "vision:=ideal", "speed:=max", "patience:=2")
    run.until(lambda: run.samples)
    run.find(node)[0].suspend()
    assert run.wait() != 0
    assert run.summary["outcome"] == "failed"
    assert re.fullmatch(f"the {node} has been silent for [45] s", run.summary["reason"])
    assert run.summary["reason"] in run.output
    assert not run.processes()
    assert_whole(run, len(run.samples))


def test_a_launch_or_a_recorder_that_stands_still_for_a_while_loses_nothing(launch):
    run = launch(*TOUR, "vision:=ideal", "speed:=max", "steps:=8", "patience:=5")
    run.until(lambda: run.samples)
    os.killpg(run.process.pid, signal.SIGSTOP)
    run.spin(8)
    os.killpg(run.process.pid, signal.SIGCONT)
    run.until(lambda: len(run.samples) >= 6)
    (recorder,) = run.find("recorder")
    recorder.suspend()
    run.spin(3)
    recorder.resume()
    assert run.wait() == 0, run.output
    assert_whole(run, 8)
    assert read_bag(run.folder).last(topics.BELIEF).step == 8
    assert any("stood still for 8 s" in warning for warning in run.summary["warnings"])
    flight = run.output.partition("] running")[2]  # a slow start names the parts that it waits for
    assert not any(f"{part}: " in flight for part in ("cameras", "link"))


def test_every_node_can_be_killed_and_restarted_in_mid_search(launch):
    run = launch("policy:=ucl", "dwell:=0", "steps:=1000", "speed:=max", "respawn:=true")
    for turn, node in enumerate(NODES):
        count = len(run.samples)
        run.until(lambda count=count: len(run.samples) > count + 1)
        (process,) = run.find(node)
        process.send_signal(SIGNALS[turn % 3])
        run.until(lambda node=node, old=process: run.find(node) not in ([], [old]))
    count = len(run.samples)
    run.until(lambda: len(run.samples) > count + 2)
    assert run.call("stop").success
    assert run.wait() == 3
    assert "Traceback" not in run.output
    assert_whole(run, len(run.samples))


def test_a_restarted_planner_remembers_an_emergency_stop(launch):
    run = launch(*TOUR, "vision:=ideal", "respawn:=true")
    run.under_thrust()
    assert run.call("emergency_stop").success
    run.until(lambda: motors_off(run))
    (planner,) = run.find("planner")
    planner.kill()
    assert run.command("pause").stderr == "the emergency stop is latched; call reset\n"
    heard = len(run.watch(topics.STATUS))
    run.until(lambda: len(run.watch(topics.STATUS)) > heard + 10)
    assert run.phase == "emergency"
    assert motors_off(run)
    assert not run.call("resume").success
    assert run.call("reset").success
    assert run.call("resume").success
    run.under_thrust()
