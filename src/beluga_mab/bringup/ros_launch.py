"""Turns a graph into launch_ros actions.

`ros2 launch` runs this under the system's Python, which may lack our libraries. So it imports only
what a stock ROS has, and leaves the rest to the `bringup` process.
"""

import difflib
import json
import socket
import subprocess
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import Any

from ament_index_python import get_package_prefix
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, EmitEvent, GroupAction, LogInfo, OpaqueFunction
from launch.events import matches_action
from launch.events.process import ShutdownProcess
from launch_ros.actions import Node

from beluga_mab.bringup.graph import FINISHING_S, GRACE_S, PACKAGE, Graph, Lifecycle, NodeSpec
from beluga_mab.common.errors import BelugaError

_OF_ROS = ("launch-prefix", "launch-prefix-filter", "ros_namespace", "use_sim_time")
_USE_SIM_TIME = "It follows backend: a simulation runs on /clock, and the tank never does"


def launch_description(launch_file: str) -> LaunchDescription:
    """That of `search` or of `replay`."""
    arguments = _describe(launch_file)["arguments"] | {"use_sim_time": ("null", _USE_SIM_TIME)}
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=meaning)
        for name, (default, meaning) in arguments.items()
    ]
    # The defaults come last and in a scope of their own. Else they would pass for values that
    # were given, and override a config file's, here or in the next launch file of a parent.
    description = LaunchDescription()
    description.add_action(OpaqueFunction(function=_start, args=[launch_file, description]))
    description.add_action(GroupAction(declarations))
    return description


class _Bringup:
    """The `bringup` process."""

    def __init__(self) -> None:
        program = Path(get_package_prefix(PACKAGE), "lib", PACKAGE, "bringup")
        ours, theirs = socket.socketpair()
        with ours, theirs:
            command = [str(program), str(theirs.fileno())]
            self._process = subprocess.Popen(command, pass_fds=[theirs.fileno()])
            self._channel = ours.makefile("rw")

    def ask(self, **request: Any) -> dict[str, Any]:
        try:
            print(json.dumps(request), file=self._channel, flush=True)
            answer: dict[str, Any] = json.loads(self._channel.readline())
        except (OSError, ValueError):
            raise BelugaError(
                f"{PACKAGE}'s own Python has failed, as it says above. If it lacks a library, "
                "follow the README's steps for a ROS workspace"
            ) from None
        if "error" in answer:
            raise BelugaError(answer["error"])
        return answer

    def close(self) -> None:
        self._channel.close()
        self._process.wait()


@cache
def _describe(launch_file: str) -> dict[str, Any]:
    with closing(_Bringup()) as bringup:
        return bringup.ask(launch_file=launch_file)


def _start(context: Any, launch_file: str, own: LaunchDescription) -> list[Any]:
    top = context.locals.event.launch_description
    source = getattr(top.entities[0], "launch_description_source", None)
    included = not source or source.get_launch_description(context) is not own
    given = {k: v for k, v in context.launch_configurations.items() if isinstance(v, str) and v}
    declared = {argument.name for argument in top.get_launch_arguments()}
    arguments = [
        f"{name}:={value}"
        for name, value in given.items()
        if _is_meant_for_us(name, value, _describe(launch_file), declared if included else None)
    ]
    # SetParameter leaves pairs here, and SetParametersFromFile the names of files.
    for_all = context.launch_configurations.get("global_params", [])
    parameters = dict(pair for pair in for_all if isinstance(pair, tuple))
    if "use_sim_time" in given:
        parameters["use_sim_time"] = given["use_sim_time"]
    bringup = _Bringup()
    try:
        answer = bringup.ask(
            launch_file=launch_file,
            arguments=arguments,
            within=given.get("ros_namespace", ""),
            parameters=parameters,
            files=[str(file) for file in for_all if not isinstance(file, tuple)],
        )
    except BelugaError:
        bringup.close()
        raise
    nodes = [NodeSpec(**node) for node in answer.pop("nodes")]
    graph = Graph(**answer, nodes=nodes)
    return _Launcher(graph, bringup, included=included).start()


def _is_meant_for_us(name: str, value: str, ours: dict[str, Any], parents: set[str] | None) -> bool:
    """A parent's launch configurations reach us too. We take ours, and what looks misspelt."""
    section, dot, _ = name.lower().partition(".")
    if name in _OF_ROS:
        return False
    if parents is None or name in ours["arguments"]:
        return True
    if section in ours["sections"]:
        return bool(dot) or value.startswith("{")
    known = ours["sections"] if dot else ours["arguments"]
    return name not in parents and bool(difflib.get_close_matches(section, known, 1, 0.8))


class _Launcher:
    """Starts and stops our own nodes, and never those of a launch file that includes ours."""

    def __init__(self, graph: Graph, bringup: _Bringup, *, included: bool) -> None:
        self._graph, self._bringup, self._included = graph, bringup, included
        self._lifecycle = Lifecycle(graph, self._finish)
        self._untold: dict[NodeSpec, Node] = {}

    def start(self) -> list[Any]:
        return [self._action(node) for node in self._graph.nodes]

    def _action(self, node: NodeSpec) -> Node:
        self._untold[node] = Node(
            package=node.package,
            executable=node.executable,
            namespace=node.namespace,
            parameters=[node.params_file],
            arguments=node.arguments,
            ros_arguments=["--log-level", self._graph.log_level],
            additional_env=node.environment,
            output="screen",
            sigterm_timeout=str(FINISHING_S if node.role == "main" else GRACE_S),
            on_exit=partial(self._on_exit, node),
        )
        return self._untold[node]

    def _finish(self, orderly: bool) -> None:
        self._bringup.ask(orderly=orderly)

    def _on_exit(self, node: NodeSpec, event: Any, context: Any) -> list[Any]:
        lifecycle = self._lifecycle
        lifecycle.interrupted = context.is_shutdown
        if lifecycle.on_exit(node, event.returncode):
            return [self._action(node)]
        if not lifecycle.running:
            return self._end()
        untold = (self._untold.pop(each, None) for each in lifecycle.to_stop())
        return [
            EmitEvent(event=ShutdownProcess(process_matcher=matches_action(action)))
            for action in untold
            if action and not lifecycle.interrupted  # launch then tells every node itself
        ]

    def _end(self) -> list[Any]:
        lifecycle = self._lifecycle
        with closing(self._bringup):
            self._bringup.ask()
        if not lifecycle.cause and (lifecycle.status == 0 or lifecycle.interrupted):
            return []
        cause = lifecycle.cause or "the run ended before it was complete"
        if self._included:
            return [LogInfo(msg=cause)]
        raise BelugaError(cause)  # nothing else gives `ros2 launch` a status other than 0
