"""A machine that gains an address in mid-search, and a neighbour: two network namespaces."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import psutil
import pytest
from system.launches import CALL, PATIENCE_S, SEARCH, claim_domain

from beluga_mab.cli.main import main

pytestmark = pytest.mark.ros

HERE, THERE = "192.0.2.1", "192.0.2.2"
FRESH_CLIENT = """
import sys
from beluga_mab.nodes.client import trigger
print(*trigger(sys.argv[1]))
"""
OPEN_SERVICE = """
import rclpy
from std_srvs.srv import Trigger
rclpy.init()
node = rclpy.create_node("open")
node.create_service(Trigger, "/open", lambda *_: Trigger.Response(success=True, message="reached"))
rclpy.spin(node)
"""


class Host:
    """A network namespace with only its loopback interface. It lasts as long as `stack`."""

    def __init__(self, stack, domain, *, beside=None):
        self._stack, self._prefix = stack, beside._prefix if beside else []
        self._variables = {
            "ROS_DOMAIN_ID": str(domain),
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        }
        unshare = ["unshare", "--net", *([] if beside else ["--map-root-user"])]
        holder = self.start([*unshare, "sh", "-c", "echo; exec sleep 900"], stdout=subprocess.PIPE)
        if not holder.stdout.readline():
            pytest.skip("this user may not make network namespaces")
        self.pid = holder.pid
        self._prefix = [
            "nsenter",
            f"--target={self.pid}",
            "--user",
            "--net",
            "--preserve-credentials",
        ]
        self.ip("link set lo up")

    def start(self, command, **options):
        process = subprocess.Popen(
            [*self._prefix, *command], env=os.environ | self._variables, **options
        )
        self._stack.enter_context(process)
        self._stack.callback(process.terminate)
        return process

    def run(self, *command, **variables):
        environment = os.environ | self._variables | variables
        return subprocess.run(
            [*self._prefix, *command], env=environment, capture_output=True, text=True
        )

    def ip(self, words):
        done = self.run("ip", *words.split(), PATH=os.environ["PATH"] + ":/usr/sbin:/sbin")
        assert done.returncode == 0, done.stderr

    def fresh_call(self, service, **variables):
        """What a new DDS participant is told, as `ros2 service call` would be."""
        done = self.run(sys.executable, "-c", FRESH_CLIENT, service, **variables)
        return done.stdout.strip() or done.stderr.splitlines()[-1]


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_new_address_cuts_nobody_off_and_lets_no_neighbour_in(tmp_path):
    def samples():
        journal = tmp_path / "run" / "journal.jsonl"
        return journal.read_text().count('"sample"') if journal.exists() else 0

    domain, lock = claim_domain()
    with lock, ExitStack() as stack:
        here = Host(stack, domain)
        there = Host(stack, domain, beside=here)
        flight = "policy:=ucb", "dwell:=0", "speed:=max", "respawn:=true", "rviz:=false"
        search = here.start([*SEARCH, *flight, f"out:={tmp_path / 'run'}"])
        until(samples)

        here.ip(f"link add cable type veth peer name cable netns {there.pid}")
        for host, address in ((here, HERE), (there, THERE)):
            host.ip(f"address add {address}/24 dev cable")
            host.ip("link set cable up")
        assert here.run(*CALL, "emergency_stop").stdout == "emergency\n"
        assert here.fresh_call("/sim/reset") == "True paused"

        # The neighbour reaches an ordinary node that has asked for localhost, but not the search.
        here.start([sys.executable, "-c", OPEN_SERVICE], stderr=subprocess.DEVNULL)
        until(lambda: there.fresh_call("/open", ROS_STATIC_PEERS=HERE) == "True reached")
        assert "no search offers" in there.fresh_call("/sim/resume", ROS_STATIC_PEERS=HERE)
        assert "no search is running" in there.run(*CALL, "resume").stderr

        # Frames still cross between a process from before the change and one from after it.
        (tracker,) = (p for p in psutil.Process(search.pid).children() if "tracker" in p.cmdline())
        tracker.send_signal(signal.SIGKILL)
        assert here.run(*CALL, "resume").returncode == 0
        before = samples()
        until(lambda: samples() > before + 1 or search.poll() is not None)
        assert here.run(*CALL, "stop").stdout == "stopped\n"
        assert search.wait(PATIENCE_S) == 3


@pytest.mark.parametrize("middleware", ["rmw_cyclonedds_cpp", "rmw_zenoh_cpp"])
def test_the_tank_refuses_a_middleware_that_it_cannot_confine(
    middleware, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("RMW_IMPLEMENTATION", middleware)
    folder = tmp_path / "run"
    assert main(["search", "backend:=tank", f"port:={tmp_path / 'port'}", f"out:={folder}"]) == 2
    assert f"cannot keep other computers out under {middleware}" in capsys.readouterr().err
    assert not folder.exists()
