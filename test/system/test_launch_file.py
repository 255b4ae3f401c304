"""search.launch.py under upstream's `ros2 launch`, wherever that is installed."""

import os
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.ros
pytest.importorskip("launch_ros", reason="launch_ros comes only with a ROS 2 install")

ROS2 = [sys.executable, "-c", "import sys; from ros2cli.cli import main; sys.exit(main())"]
LAUNCH = [*ROS2, "launch", "beluga_mab", "search.launch.py"]
PARENT = """
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, IncludeLaunchDescription
from launch_ros.actions import PushRosNamespace
from launch_ros.substitutions import FindPackageShare

def generate_launch_description():
    ours = [FindPackageShare("beluga_mab"), "/launch/search.launch.py"]
    arguments = {"steps": "2", "vision": "ideal", "speed": "5"}
    return LaunchDescription([
        DeclareLaunchArgument("seeds"),
        ExecuteProcess(cmd=["sleep", "600"]),
        PushRosNamespace("lab"),
        IncludeLaunchDescription(ours, launch_arguments=arguments.items()),
    ])
"""


def test_the_arguments_are_shown():
    shown = subprocess.run([*LAUNCH, "--show-args"], capture_output=True, text=True, check=True)
    assert all(f"'{name}'" in shown.stdout for name in ("backend", "policy", "steps", "resume"))


def test_a_search_completes(launch):
    run = launch("steps:=5", "speed:=max", "control.max_speed:=0.4", command=LAUNCH)
    assert run.wait() == 0, run.output
    assert run.summary["steps"] == 5
    assert "max_speed: 0.4" in (run.folder / "config.yaml").read_text()


def test_a_misspelt_argument_is_refused(launch):
    run = launch("stesp:=5", command=LAUNCH)
    assert run.wait() != 0
    assert "did you mean 'steps'" in run.output


def test_a_node_that_dies_fails_the_launch(launch):
    run = launch("vision:=ideal", command=LAUNCH)
    run.under_thrust()
    run.find("estimator")[0].kill()
    assert run.wait() != 0
    assert run.summary["outcome"] == "failed"
    assert not run.processes()


def test_ctrl_c_ends_it_cleanly(launch):
    run = launch("vision:=ideal", command=LAUNCH)
    run.under_thrust()
    os.killpg(run.process.pid, signal.SIGINT)
    assert run.wait() == 0, run.output
    assert "ERROR" not in run.output
    assert run.summary["reason"] == "interrupted"


def test_it_behaves_inside_a_parent(launch, tmp_path):
    (tmp_path / "parent.launch.py").write_text(PARENT)
    parent = [*ROS2, "launch", str(tmp_path / "parent.launch.py")]
    run = launch("seeds:=7", "use_sim_time:=true", command=parent, root="/lab/sim")
    run.until(lambda: run.phase == "completed")
    run.until(lambda: not run.find("planner") + run.find("recorder"))
    assert run.find("sleep")
    assert "namespace: /lab/sim" in (run.folder / "config.yaml").read_text()
