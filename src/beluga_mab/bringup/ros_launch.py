"""Turns a graph into launch_ros actions."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from beluga_mab.bringup.graph import Graph, NodeSpec
from beluga_mab.common.errors import BelugaError
from launch import LaunchDescription

_UNSET = ""


def describe(
    make_graph: Callable[[Iterable[str]], Graph], arguments: Mapping[str, tuple[str, str]]
) -> LaunchDescription:
    """A launch description with `arguments`, given as name: (default, meaning)."""
    # Defaults stay out of the context, where they would override the values of a config file.
    declared = [
        DeclareLaunchArgument(
            name, default_value=_UNSET, description=meaning + (default and f" [{default}]")
        )
        for name, (default, meaning) in arguments.items()
    ]

    def start(context: Any) -> list[Any]:
        typed = {argument.partition(":=")[0] for argument in context.argv}
        given = [
            f"{name}:={value}"
            for name, value in context.launch_configurations.items()
            if value != _UNSET and (name in arguments or name in typed or "." in name)
        ]
        return _Launch(make_graph(given)).actions()

    return LaunchDescription([*declared, OpaqueFunction(function=start)])


class _Launch:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._running = 0

    def actions(self) -> list[Any]:
        return [self._node(node) for node in self._graph.nodes]

    def _node(self, node: NodeSpec) -> Node:
        self._running += 1
        return Node(
            package=node.package,
            executable=node.executable,
            namespace=node.namespace,
            parameters=[dict(node.parameters)],
            arguments=list(node.arguments),
            ros_arguments=self._graph.ros_arguments(),
            additional_env=dict(node.environment),
            output="screen",
            sigterm_timeout="120" if node.role == "main" else "5",
            on_exit=partial(self._on_exit, node),
        )

    def _on_exit(self, node: NodeSpec, event: Any, context: Any) -> list[Any]:
        graph = self._graph
        self._running -= 1
        action = graph.on_exit(node, event.returncode, ending=context.is_shutdown)
        if action == "restart":
            return [self._node(node)]
        if action == "shut down" and self._running:
            return [Shutdown(reason=graph.cause or "the run has ended")]
        if not self._running:
            graph.close()
            if graph.status != 0:  # launch's exit status is 0 unless something raises
                raise BelugaError(graph.cause or "the run ended before it was complete")
        return []
