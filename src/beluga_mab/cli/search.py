"""`search`: the ROS 2 graph, as `ros2 launch beluga_mab search.launch.py` starts it."""

import argparse
from importlib.util import find_spec

from beluga_mab.cli.mission_arguments import configure as configure
from beluga_mab.common.errors import BelugaError


def run(args: argparse.Namespace) -> int:
    """Start the nodes and wait for the search to end."""
    from beluga_mab.mission.search_graph import search_graph
    from beluga_mab.nodes.supervisor import supervise

    if not (find_spec("rclpy") and find_spec("beluga_mab.msg")):
        raise BelugaError(
            "search needs ROS 2 and the built messages: use ./run search in a checkout, "
            "or `simulate`, which needs neither"
        )
    return supervise(search_graph(args.arguments))
