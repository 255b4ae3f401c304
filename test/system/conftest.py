"""Real launches of the graph, each in a ROS domain of its own, watched by a real rclpy node."""

import pytest
from system.launches import Launch


@pytest.fixture
def launch(tmp_path):
    launches = []

    def start(*arguments, **options):
        launches.append(Launch(tmp_path / f"run{len(launches)}", *arguments, **options))
        return launches[-1]

    yield start
    for each in launches:
        each.close()
