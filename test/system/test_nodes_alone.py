"""Nodes started one by one, with plain ROS arguments and no launch."""

import json
import signal

import pytest
from beluga_mab.action import Search
from rcl_interfaces.srv import DescribeParameters, ListParameters
from system.tank import Tank

from beluga_mab.analysis.bag_reader import read_bag
from beluga_mab.common import codec, topics
from beluga_mab.common.files import read_yaml
from beluga_mab.components.settings import SETTINGS_OF, name_of
from beluga_mab.mission.arguments import load_config

pytestmark = pytest.mark.ros


def send_goal(run, feedback=lambda _: None):
    client = run.action_client(Search, "search")
    run.until(client.server_is_ready)
    run.spin(1.0)  # for the server to discover the client, or it would drop its reply
    sent = client.send_goal_async(Search.Goal(), lambda message: feedback(message.feedback))
    run.until(sent.done)
    return sent.result()


def result_of(run, goal):
    future = goal.get_result_async()
    run.until(future.done)
    return future.result().result


def test_each_node_runs_with_no_arguments_and_describes_its_parameters(alone):
    run, processes = alone(""), {}
    for node, kind in SETTINGS_OF.items():
        # On real time a bridge would open whatever board this machine has.
        run.process = processes[node] = run.start(
            node, *["use_sim_time:=true"] * (node == "bridge")
        )
        names = run.request(ListParameters, f"{node}/list_parameters", ListParameters.Request())
        wanted = [name_of(kind, key) for key in kind.declarations()]
        assert set(wanted) <= set(names.result.names)
        asked = DescribeParameters.Request(names=wanted)
        described = run.request(DescribeParameters, f"{node}/describe_parameters", asked)
        assert all(each.description for each in described.descriptors)
        (radius,) = (each for each in described.descriptors if each.name == "tank.radius")
        (limits,) = radius.floating_point_range
        assert (limits.from_value, limits.to_value, radius.read_only) == (1, 50, True)
        for name, value in (("tank.radius", 4.0), ("use_sim_time", node != "bridge")):
            assert name in run.set_parameter(node, name, value).reason
    run.until(lambda: "use_sim_time:=true" in run.output)  # the simulator's time is not theirs
    run.process = None
    for node, process in processes.items():
        process.send_signal(signal.SIGINT)
        run.until(lambda process=process: process.poll() is not None)
        assert process.returncode in ((0, 3) if node in ("planner", "recorder") else (0,)), node
    assert "Traceback" not in run.output


@pytest.mark.parametrize(
    ("node", "arguments", "cause"),
    [
        ("controller", "-p max_sped:=0.1", "'max_sped'; did you mean 'max_speed'"),
        ("estimator", "-p gate:=0", "gate: should be greater than or equal to 2"),
        ("bridge", "-p use_sim_time:=true -p port:=board", "port: is for the real vehicle"),
        ("bridge", "-p use_sim_time:=true -p backend:=tank", "at odds with use_sim_time"),
        ("tracker", "--params-file nowhere.yaml", "nowhere.yaml"),
    ],
)
def test_a_bad_argument_is_refused_by_name(alone, node, arguments, cause):
    run = alone("/lab")
    run.process = run.start(node, ros=arguments.split())
    assert run.wait() == 2
    assert cause in run.output
    assert "Traceback" not in run.output


def test_they_fly_the_tank_and_the_search_is_an_action(alone, tmp_path):
    run, tank = alone("/tank"), Tank(tmp_path / "board", plain=True)
    *_, cameras = tank.arguments
    try:
        run.process = run.start("planner", cameras, "steps:=2", "dwell:=0", f"out:={run.folder}")
        refusal = result_of(run, send_goal(run))
        assert (refusal.outcome, refusal.reason[:9], refusal.arm) == ("refused", "not ready", -1)
        run.start("tracker", cameras)
        run.start("estimator", cameras, namespace="/tank/beluga1")
        run.start("controller", cameras, "max_speed:=0.4")
        run.start("bridge", f"port:={tank.terminal.path}", "silence_timeout:=30")
        run.start("sensor", "dwell:=0")
        tank.connect(run.node)
        frames, odometry = run.watch(topics.TF), run.watch(topics.ODOMETRY)
        run.until(lambda: run.status.reason == "ready; call start" and len(frames) > 9)
        assert not any(tank.motors)
        run.until(lambda: run.latest(topics.TF_STATIC))
        assert len(run.latest(topics.TF_STATIC).transforms) == 4

        feedback = []
        result = result_of(run, send_goal(run, feedback.append))
        assert (result.outcome, result.step) == ("completed", 2), result.reason
        assert run.wait() == 0, run.output
    finally:
        tank.close()
    assert {each.phase for each in feedback} >= {"running"}
    assert (result.arm, result.folder) == (run.summary["answer"]["arm"], str(run.folder))
    assert result.position.x == pytest.approx(run.summary["answer"]["x"])
    poses = {state.stamp: state for _, state in odometry}
    (body,) = frames[len(frames) // 2][1].transforms
    assert (body.header.frame_id, body.child_frame_id) == ("map", "beluga1/base_link")
    assert body.transform.translation.x == poses[codec.to_seconds(body.header.stamp)].x
    lines = map(json.loads, (run.folder / "parameters.jsonl").read_text().splitlines())
    flown = {line["node"]: line["values"] for line in lines}
    assert flown["beluga1/controller"]["control.max_speed"] == 0.4
    assert not {"control", "link"} & read_yaml(run.folder / "config.yaml").keys()  # others' to say


def test_one_params_file_serves_a_simulation_and_a_node_that_disagrees_is_named(alone, tmp_path):
    shared = {"use_sim_time": True, "speed": 3, "vision": "ideal", "max_speed": 0.4, "seed": 5}
    (tmp_path / "all.yaml").write_text(json.dumps({"/**": {"ros__parameters": shared}}))
    run, file = alone("/sim"), ["--params-file", tmp_path / "all.yaml"]
    wrong = run.start("sensor", "seed:=6", ros=file)
    for node in ("recorder", "bridge", "controller", "estimator", "simulator"):
        run.start(node, ros=file)
    run.process = run.start("planner", f"out:={run.folder}", ros=file)
    run.until(lambda: run.status and "its seed is 6, but the planner's is 5" in run.status.reason)
    assert run.phase == "waiting"
    wrong.terminate()
    run.until(lambda: wrong.poll() is not None and "its seed" not in run.status.reason)
    run.start("visualizer", "tank.radius:=4", ros=file)  # it holds nothing up
    run.start("sensor", ros=file)

    goal = send_goal(run)
    assert not send_goal(run).accepted
    run.until(lambda: len(run.samples) >= 2)
    goal.cancel_goal_async()
    assert result_of(run, goal).outcome == "stopped"
    assert run.wait() == 3
    run.process = None
    run.until(lambda: "report: " in run.output)
    assert run.summary["reason"] == "the action was cancelled"
    log = read_bag(run.folder)
    assert [sample.key for sample in log.samples] == [sample.key for sample in run.samples]
    assert log.records(topics.ODOMETRY) and log.records(topics.COMMAND)
    assert load_config([f"resume:={run.folder}"]).seed == 5


def test_a_second_planner_takes_over_the_nodes_that_the_first_left_running(alone, tmp_path):
    run, shared = alone("/sim"), ("use_sim_time:=true", "speed:=4")
    for node in ("simulator", "estimator", "controller", "bridge", "sensor"):
        run.start(node, *shared, "vision:=ideal")
    truth = run.watch(topics.TRUTH)
    for number, place in enumerate([(0.8, 0.0), (-0.8, 0.8)]):
        (tmp_path / "route.csv").write_text("x,y\n{},{}\n".format(*place))
        run.folder = tmp_path / f"run{number}"
        route = "policy:=sequence", "sequence:=route.csv", f"out:={run.folder}"
        run.process = run.start("planner", *shared, *route)
        assert run.wait() == 0, run.output
        (sample,) = run.samples
        state = min((state for _, state in truth), key=lambda s: abs(s.stamp - sample.stamp))
        assert (state.x, state.y) == pytest.approx(place, abs=0.35)
