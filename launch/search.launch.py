"""A search, in the simulator or on the tank. `--show-args` lists the arguments.

`beluga_mab/bringup/search_graph.py` lists the nodes, for this file and for `./run search` alike.
"""

from launch import LaunchDescription

from beluga_mab.bringup.ros_launch import launch_description


def generate_launch_description() -> LaunchDescription:
    """One launch_ros Node for each node of the search, with its parameters."""
    return launch_description("search")
