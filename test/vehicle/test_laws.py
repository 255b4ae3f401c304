"""A law that is added through the interface flies, and the limits bind it."""

import math

import pytest
from vehicle.rig import Rig

from beluga_mab.common.records import Command
from beluga_mab.vehicle.laws import LAWS
from beluga_mab.vehicle.laws.interface import ControlLaw


class RecklessLaw(ControlLaw):
    def step(self, state, setpoint, context):
        return Command(state.stamp, 255.0, 0.0, -255.0)


@pytest.fixture(autouse=True)
def added(monkeypatch, documented):
    monkeypatch.setitem(LAWS, "pursuit", documented("PursuitLaw"))
    monkeypatch.setitem(LAWS, "reckless", f"{__name__}:RecklessLaw")


def test_an_added_law_flies_to_its_waypoints_by_its_own_commands():
    rig = Rig(controller="pursuit")
    for place in [(1.6, 0.8, 1.7), (-1.6, 0.0, 2.0)]:
        rig.visit(*place)
        assert math.dist(rig.state.position, place) < 0.2
    assert sum(command.thrust == 200 for command in rig.commands) > len(rig.commands) / 3


def test_an_added_law_is_taken_round_a_keep_out_zone():
    rig = Rig((-2.0, 0.0, 0.0), controller="pursuit")
    rig.pilot.set_keep_out([(0.0, 0.0, 0.7)])
    rig.visit(2.0, 0.0)
    assert min(math.hypot(state.x, state.y) for state in rig.states) > 0.7


def test_a_reckless_law_is_held_to_the_speed_limit_and_the_geofence():
    rig = Rig((-1.0, 0.0, 0.0), controller="reckless")
    rig.send(2.4, 2.4 / 4, 0.5, dwell=60.0)
    rig.run(25.0)
    assert 2.4 < rig.max_radius < 2.8
    assert rig.top_speed < 0.52
    assert 0.42 < min(state.z for state in rig.states) < 0.55
