"""`call`, and the socket through which it reaches a planner."""

import os
import subprocess
import sys
import threading
from contextlib import ExitStack

import pytest

from beluga_mab.cli.main import main
from beluga_mab.common import operator_socket
from beluga_mab.common.operator_socket import Address, Listing, Server

DOMAIN = 1000 + os.getpid()  # of no real search


@pytest.fixture
def search(monkeypatch):
    """Serves a search's sockets, and gives the list of its requests and a way to answer them."""
    monkeypatch.setenv("ROS_DOMAIN_ID", str(DOMAIN))
    ending = threading.Event()

    def start(namespace, *, domain=DOMAIN, hung=False):
        address, requests = Address.of(domain, namespace), []
        stack.callback(Listing(address).release)
        server = Server(address, lambda request: requests.append(request) or (True, "done"))
        stack.callback(server.close)

        def serve():
            while not (hung or ending.wait(0.005)):
                server.poll()

        thread = threading.Thread(target=serve)
        thread.start()
        stack.callback(thread.join)
        stack.callback(ending.set)
        return requests, server.poll

    with ExitStack() as stack:
        yield start


def test_the_search_is_found_without_its_namespace_and_without_ros(search):
    requests, _ = search("/lab/pool")
    elsewhere, _ = search("/tank", domain=DOMAIN + 10**7)
    code = "import sys; from beluga_mab.cli.main import main; main(['call', 'start'])"
    command = [sys.executable, "-c", f"{code}; print(*sys.modules)"]
    answer, *modules = subprocess.run(command, capture_output=True, text=True).stdout.split()
    assert (answer, requests, elsewhere) == ("done", ["start"], [])
    assert not {"rclpy", "numpy", "pydantic"} & set(modules)


def test_a_stop_reaches_every_search_and_a_start_needs_a_choice(search, capsys):
    (tank, _), (sim, _) = search("/tank"), search("/sim")
    assert main(["call", "start"]) == 2
    assert f"/sim (ROS_DOMAIN_ID={DOMAIN}), /tank (" in capsys.readouterr().err
    assert main(["call", "start", "--namespace", "sim"]) == 0
    assert main(["call", "emergency_stop"]) == 0
    assert (tank, sim) == (["emergency_stop"], ["start", "emergency_stop"])


def test_a_planner_that_wakes_late_still_stops_but_does_not_start(search, monkeypatch, capsys):
    monkeypatch.setattr(operator_socket, "ANSWER_WITHIN_S", 0.1)
    requests, wake = search("/tank", hung=True)
    assert main(["call", "resume"]) == main(["call", "emergency_stop"]) == 2
    assert "does not answer" in capsys.readouterr().err
    wake()
    assert requests == ["emergency_stop"]


def test_with_no_search_the_answer_comes_at_once(search, capsys, monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    assert main(["call", "stop"]) == 2
    assert f"no search is running in ROS domain {DOMAIN}" in capsys.readouterr().err
