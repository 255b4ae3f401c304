"""A search, in the simulator or on the tank. `--show-args` lists the arguments."""

from beluga_mab.mission.arguments import describe_arguments
from beluga_mab.mission.search_graph import search_graph
from beluga_mab.nodes.launching import describe
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    """The graph that `./run search` starts too."""
    return describe(search_graph, describe_arguments())
