"""Real launches of the graph, each in a ROS domain of its own, watched by a real rclpy node."""

from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect
from system.launches import PATIENCE_S, Launch, Watcher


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
def console(browser):
    """Opens a launch's console, and fails if the page breaks or asks anything of another host."""
    page, problems = browser.new_page(viewport={"width": 1400, "height": 900}), []
    page.set_default_timeout(1000 * PATIENCE_S)
    expect.set_options(timeout=1000 * PATIENCE_S)
    page.on("pageerror", problems.append)
    page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or problems.append(r.url))

    def open_console(run):
        page.goto(run.console_address())
        return page

    yield open_console
    expect.set_options(timeout=None)
    page.close()
    assert not problems


@pytest.fixture
def alone(tmp_path):
    """Makes a domain in which nodes are started one by one."""
    with ExitStack() as stack:
        yield lambda root: stack.enter_context(closing(Watcher(tmp_path / "run", None, root)))
