"""A run played back for rviz: `bag:=FOLDER`. `--show-args` lists the other arguments."""

from beluga_mab.bringup.replay_graph import describe_replay, replay_graph
from beluga_mab.bringup.ros_launch import describe
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    """The graph that `./run replay` starts too."""
    return describe(replay_graph, describe_replay())
