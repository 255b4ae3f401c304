"""Which latched messages count on the tank, where they may rightly be old."""

import time

import pytest
from builtin_interfaces.msg import Time

from beluga_mab.common import codec
from beluga_mab.nodes.provenance import PROOF_S, Provenance

pytestmark = pytest.mark.ros


class Listener:
    def __init__(self, launch=""):
        self.provenance = Provenance(launch, 0.0, simulated=False, clock=time.time_ns)
        self.heard, self._now = [], time.time()

    def hear(self, text, session, age, qos="latched"):
        codec.set_time(stamp := Time(), self._now - age if age else time.time())
        self.provenance.screen(qos, qos, stamp, session, lambda: self.heard.append(text))


def test_a_late_joiner_takes_the_waypoint_of_a_planner_once_that_proves_live():
    node = Listener()
    node.hear("of a bag", "node-gone", 90)
    node.hear("waypoint", "node-planner", 30)
    assert node.heard == node.provenance.take_complaints() == []
    node.hear("status", "node-planner", 0, "stream")
    assert node.heard == ["waypoint", "status"]


@pytest.mark.parametrize(("launch", "second"), [("", "node-second"), ("s1", "s1")])
def test_a_bag_of_a_session_that_was_live_brings_back_no_waypoint(launch, second):
    node, first = Listener(launch), launch or "node-first"
    node.hear("status", first, 0, "stream")
    node.hear("earlier", first, 50)
    node.hear("present", second, 0)
    node.hear("played", first, 50)
    assert node.heard == ["status", "earlier", "present"]
    assert len(node.provenance.take_complaints()) == 1
    node.hear("played", first, 40)
    assert node.provenance.take_complaints() == []


def test_a_held_message_is_logged_once_if_its_sender_never_proves_live(monkeypatch):
    node, later = Listener(), time.monotonic() + PROOF_S + 1
    node.hear("sample", "node-sensor", 30, "history")
    node.hear("of a bag", "s2", 90)
    node.hear("heartbeat", "node-sensor", 0, "stream")
    assert node.provenance.take_complaints() == []
    monkeypatch.setattr(time, "monotonic", lambda: later)
    (complaint,) = node.provenance.take_complaints()
    assert "on latched" in complaint and "from the present" in complaint
    node.hear("of a bag", "s2", 89)
    later += PROOF_S
    assert node.provenance.take_complaints() == []
    assert node.heard == ["sample", "heartbeat"]


def test_another_launch_is_rejected_at_once_and_named():
    node = Listener("s1")
    node.hear("waypoint", "s2", 30)
    node.hear("status", "s2", 0, "stream")
    assert node.heard == []
    assert ["another launch" in each for each in node.provenance.take_complaints()] == [True] * 2


def test_a_new_planner_may_resume_an_older_run():
    node = Listener()
    node.hear("of a later run", "node-first", 0)
    node.hear("resumed", "node-second", 500)
    node.hear("status", "node-second", 0, "stream")
    assert node.heard == ["of a later run", "resumed", "status"]
