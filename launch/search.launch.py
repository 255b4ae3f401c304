"""A search, in the simulator or on the tank. `--show-args` lists the arguments."""

from beluga_mab.bringup.ros_launch import describe
from beluga_mab.bringup.search_graph import search_graph
from beluga_mab.mission.arguments import describe_arguments
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    """The graph that `./run search` starts too."""
    return describe(search_graph, describe_arguments())
