"""`search`: the ROS 2 graph, as `ros2 launch beluga_mab search.launch.py` starts it."""

import argparse

from beluga_mab.cli.mission_arguments import configure as configure


def run(args: argparse.Namespace) -> int:
    """Start the nodes and wait for the search to end."""
    from beluga_mab.bringup.search_graph import search_graph
    from beluga_mab.bringup.supervisor import require_ros, supervise
    from beluga_mab.mission.arguments import load_config

    require_ros("`simulate` needs neither")
    return supervise(search_graph(load_config(args.arguments))).status
