"""A run played back for rviz: `bag:=FOLDER`. `--show-args` lists the other arguments."""

from launch import LaunchDescription

from beluga_mab.bringup.ros_launch import launch_description


def generate_launch_description() -> LaunchDescription:
    """The graph that `./run replay` starts too."""
    return launch_description("replay")
