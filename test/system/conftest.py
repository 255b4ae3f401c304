"""Real launches of the graph, each in a ROS domain of its own, watched by a real rclpy node."""

from contextlib import ExitStack, closing

import pytest
from system.launches import Launch, Watcher


@pytest.fixture
def launch(tmp_path):
    launches = []

    def start(*arguments, **options):
        launches.append(Launch(tmp_path / f"run{len(launches)}", *arguments, **options))
        return launches[-1]

    yield start
    for each in launches:
        each.close()


@pytest.fixture
def alone(tmp_path):
    """Makes a domain in which nodes are started one by one."""
    with ExitStack() as stack:
        yield lambda root: stack.enter_context(closing(Watcher(tmp_path / "run", None, root)))
