"""Runs a graph as plain processes, where `ros2 launch` is not installed."""

import json
import os
import signal
import subprocess
import sys
import time
from importlib.util import find_spec

from beluga_mab.bringup.graph import FINISHING, PACKAGE, Graph, NodeSpec, describe_exit
from beluga_mab.common.errors import BelugaError
from beluga_mab.common.signals import catching_signals

POLL_S = 0.02
RESTART_DELAY_S = 0.5
GRACE_S, FINISHING_S = 5.0, 120.0
"""How long a node may take to end, and the main one once it has begun to write its results."""


def require_ros(alternative: str) -> None:
    """Refuse to go on in an installation that has no ROS."""
    if not (find_spec("rclpy") and find_spec("beluga_mab.msg")):
        raise BelugaError(
            f"this needs ROS 2 and the built messages, which ./run provides; {alternative}"
        )


def supervise(graph: Graph) -> int:
    """Start every node, and end them all when the graph ends or a signal comes."""
    with catching_signals() as signals:
        return _supervise(graph, signals)


def _supervise(graph: Graph, signals: list[int]) -> int:
    running: dict[NodeSpec, subprocess.Popen[bytes]] = {}
    due = dict.fromkeys(graph.nodes, 0.0)
    ending = False
    try:
        while not (signals or ending):
            for node in [node for node, when in due.items() if when <= time.monotonic()]:
                del due[node]
                running[node] = _start(graph, node)
            time.sleep(POLL_S)
            for node, process in list(running.items()):
                if (code := process.poll()) is None:
                    continue
                del running[node]
                action = graph.on_exit(node, code, ending=ending or bool(signals))
                ending |= action == "shut down"
                if action == "restart":
                    print(f"{describe_exit(node, code)}; restarting it", file=sys.stderr)
                    due[node] = time.monotonic() + RESTART_DELAY_S
        if graph.cause:
            print(f"error: {graph.cause}", file=sys.stderr)
    finally:
        _stop(graph, running)
        for node, process in running.items():
            graph.on_exit(node, process.returncode, ending=True)
        graph.close()
    return 1 if graph.status is None else graph.status


def _start(graph: Graph, node: NodeSpec) -> subprocess.Popen[bytes]:
    ours = [sys.executable, "-m", f"{PACKAGE}.nodes", node.executable]
    command = [*(ours if node.package == PACKAGE else [node.executable]), *node.arguments]
    command += ["--ros-args", "-r", f"__ns:={node.namespace}", *graph.ros_arguments()]
    for name, value in node.parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    return subprocess.Popen(command, env=os.environ | node.environment, stdin=subprocess.DEVNULL)


def _stop(graph: Graph, running: dict[NodeSpec, subprocess.Popen[bytes]]) -> None:
    for process in running.values():
        process.send_signal(signal.SIGINT)
    began = time.monotonic()
    while alive := {node: each for node, each in running.items() if each.poll() is None}:
        for node, process in alive.items():
            finishing = node.role == "main" and (graph.scratch / FINISHING).exists()
            if time.monotonic() - began > (FINISHING_S if finishing else GRACE_S):
                process.kill()
        time.sleep(POLL_S)
