"""What the end of each node means for the others, and what a launch file may import."""

import ast
import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import beluga_mab
from beluga_mab.bringup.graph import FINISHING, GAVE_UP, Graph, Lifecycle, NodeSpec
from beluga_mab.common.files import read_yaml
from beluga_mab.mission.arguments import load_config

ROLES = {"recorder": "main", "planner": "needed", "visualizer": "optional", "rviz2": "viewer"}
RECORDER, PLANNER, VISUALIZER, RVIZ = (
    NodeSpec(n, "/sim", "", {}, role) for n, role in ROLES.items()
)


@pytest.fixture
def follow(tmp_path):
    def make(*nodes, respawn=False):
        finished = []
        return Lifecycle(Graph(str(tmp_path), respawn, "info", [*nodes]), finished.append), finished

    return make


def test_rviz_and_its_pictures_outlast_the_search(follow, tmp_path):
    lifecycle, finished = follow(RECORDER, PLANNER, VISUALIZER, RVIZ)
    assert not lifecycle.to_stop()
    (tmp_path / FINISHING).write_text("3")
    lifecycle.on_exit(RECORDER, 0)
    assert (lifecycle.to_stop(), finished) == ({PLANNER}, [])
    lifecycle.on_exit(PLANNER, 0)
    assert (lifecycle.to_stop(), finished, lifecycle.status) == (set(), [True], 3)
    lifecycle.on_exit(RVIZ, 0)
    assert lifecycle.to_stop() == {VISUALIZER}


def test_the_search_goes_on_without_rviz_and_the_visualizer(follow):
    lifecycle, finished = follow(RECORDER, PLANNER, VISUALIZER, RVIZ)
    assert not (lifecycle.on_exit(RVIZ, -11) or lifecycle.on_exit(VISUALIZER, 1))
    assert (lifecycle.to_stop(), lifecycle.cause, finished) == (set(), "", [])


def test_a_node_is_restarted_unless_that_would_not_help(follow):
    lifecycle, finished = follow(RECORDER, PLANNER, VISUALIZER, respawn=True)
    assert lifecycle.on_exit(PLANNER, -9)
    assert not lifecycle.on_exit(PLANNER, GAVE_UP)
    assert lifecycle.to_stop() == {RECORDER, VISUALIZER}
    assert not lifecycle.on_exit(RECORDER, -9)
    assert (lifecycle.status, finished) == (1, [False])
    assert lifecycle.cause == "the node /sim/planner ended, with status 2"


def test_the_launch_files_need_nothing_of_ours_but_the_standard_library():
    package = Path(beluga_mab.__file__).parent
    files = [package / "bringup" / "ros_launch.py", *Path(__file__).parents[2].glob("launch/*.py")]
    imported = {
        node.module if isinstance(node, ast.ImportFrom) else alias.name
        for file in files
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    of_ros = {"ament_index_python", "launch", "launch_ros"}
    others = {name for name in imported if name.partition(".")[0] not in of_ros}
    others.remove("beluga_mab.bringup.ros_launch")
    program = f"import sys; sys.path.append({str(package.parent)!r}); import {', '.join(others)}"
    subprocess.run([sys.executable, "-I", "-S", "-c", program], check=True)


def ask(*requests):
    """The `bringup` process's answers, as a launch file gets them."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        command = [sys.executable, "-m", "beluga_mab.bringup", str(theirs.fileno())]
        process = subprocess.Popen(command, pass_fds=[theirs.fileno()])
        channel = ours.makefile("rw")
    with process, channel:
        for request in requests:
            print(json.dumps(request), file=channel, flush=True)
            yield json.loads(channel.readline())


def test_the_arguments_are_described_with_their_true_defaults():
    (search,) = ask({"launch_file": "search"})
    defaults = {name: default for name, (default, _) in search["arguments"].items()}
    assert (defaults["policy"], defaults["dwell"]) == ("adaptive_ucl", "1.0")
    given = [f"{name}:={default}" for name, default in defaults.items()]
    shown, plain = load_config(given), load_config([])
    assert shown.search_options() == plain.search_options()
    assert plain.values().items() <= shown.values().items()


def test_a_launch_file_is_given_each_node_with_its_parameters(tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", "39")
    words = ["vehicles:=2", "rviz:=false", "per_vehicle.beluga2.control.max_speed:=0.1"]
    request = {"launch_file": "search", "within": "/lab", "files": []}
    request["parameters"] = {"use_sim_time": True, "max_speed": 0.3, "lab_name": "pool"}
    answers = ask(request | {"arguments": [*words, f"out:={tmp_path}"]}, {"orderly": False}, {})
    graph = next(answers)
    speeds = {
        node["namespace"]: read_yaml(Path(node["params_file"]))["/**"]["ros__parameters"][
            "max_speed"
        ]
        for node in graph["nodes"]
        if node["executable"] == "controller"
    }
    assert speeds == {"/lab/sim/beluga1": 0.3, "/lab/sim/beluga2": 0.1}
    assert list(answers) == [{}, {}]
    assert not Path(graph["scratch"]).exists()
    (refusal,) = ask(request | {"arguments": ["backend:=tank", f"port:={tmp_path / 'port'}"]})
    assert refusal["error"].startswith("use_sim_time: the tank runs on real time")
