"""Runs a graph as plain processes, where `ros2 launch` is not installed."""

import json
import os
import signal
import subprocess
import sys
import time
from importlib.util import find_spec

from beluga_mab.common.errors import BelugaError
from beluga_mab.mission.graph import PACKAGE, Graph, NodeSpec, describe_exit

POLL_S = 0.02
RESTART_DELAY_S = 0.5
GRACE_S = {"main": 120.0, "needed": 5.0, "optional": 5.0}
"""How long a node may take to end; the main one may have a long report to write."""


def require_ros(alternative: str) -> None:
    """Refuse to go on in an installation that has no ROS."""
    if not (find_spec("rclpy") and find_spec("beluga_mab.msg")):
        raise BelugaError(
            f"this needs ROS 2 and the built messages, which ./run provides; {alternative}"
        )


def supervise(graph: Graph) -> int:
    """Start every node, and end them all when the graph ends or a signal comes."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda caught, _frame: signals.append(caught))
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
        _stop(running)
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


def _stop(running: dict[NodeSpec, subprocess.Popen[bytes]]) -> None:
    for process in running.values():
        process.send_signal(signal.SIGINT)
    began = time.monotonic()
    for node, process in sorted(running.items(), key=lambda item: GRACE_S[item[0].role]):
        try:
            process.wait(max(began + GRACE_S[node.role] - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
