"""Runs a graph as plain processes, where `ros2 launch` is not installed."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from beluga_mab.bringup.graph import (
    FINISHING,
    FINISHING_S,
    GRACE_S,
    PACKAGE,
    Graph,
    Lifecycle,
    NodeSpec,
)
from beluga_mab.common.errors import BelugaError
from beluga_mab.common.signals import catching_signals

if TYPE_CHECKING:
    from beluga_mab.bringup.launch_plan import LaunchPlan

POLL_S = 0.02

Processes = dict[NodeSpec, subprocess.Popen[bytes]]


def require_ros(alternative: str) -> None:
    """Refuse to go on in an installation that has no ROS."""
    if not (find_spec("rclpy") and find_spec("beluga_mab.msg")):
        raise BelugaError(
            f"this needs ROS 2 and the built messages, which ./run provides; {alternative}"
        )


def supervise(plan: "LaunchPlan") -> Lifecycle:
    """Start every node, and end them when the run ends or a signal comes."""
    lifecycle = Lifecycle(plan.graph, plan.finish)
    processes: Processes = {}
    with catching_signals() as signals, closing(plan):
        try:
            for node in plan.graph.nodes:
                processes[node] = _start(plan.graph, node)
            _watch(plan.graph, lifecycle, processes, signals)
        finally:
            for process in processes.values():
                process.terminate()
    return lifecycle


def _watch(graph: Graph, lifecycle: Lifecycle, processes: Processes, signals: list[int]) -> None:
    told: dict[NodeSpec, float] = {}
    while processes:
        time.sleep(POLL_S)
        for node, process in list(processes.items()):
            code, lifecycle.interrupted = process.poll(), bool(signals)
            if code is not None:
                del processes[node]
                if lifecycle.on_exit(node, code):
                    processes[node] = _start(graph, node)
        for node in lifecycle.to_stop():
            if node not in told:
                told[node] = time.monotonic()
                processes[node].send_signal(signal.SIGINT)
            finishing = node.role == "main" and Path(graph.scratch, FINISHING).exists()
            if time.monotonic() - told[node] > (FINISHING_S if finishing else GRACE_S):
                processes[node].kill()


def _start(graph: Graph, node: NodeSpec) -> subprocess.Popen[bytes]:
    ours = [sys.executable, "-m", f"{PACKAGE}.nodes", node.executable]
    command = [*(ours if node.package == PACKAGE else [node.executable]), *node.arguments]
    command += ["--ros-args", "-r", f"__ns:={node.namespace}", "--log-level", graph.log_level]
    command += ["--params-file", node.params_file]
    return subprocess.Popen(command, env=os.environ | node.environment, stdin=subprocess.DEVNULL)
