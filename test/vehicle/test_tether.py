import math

import numpy as np
import pytest
from vehicle.rig import LOGGED_2013, Rig

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import Leg, State
from beluga_mab.vehicle.tether import Tether

both_laws = pytest.mark.parametrize("controller", ["thesis", "compensated"])
both_vehicles = pytest.mark.parametrize("profile", [None, LOGGED_2013], ids=["lab", "2013"])


def turns_after(yaws):
    tether = Tether()
    for step, yaw in enumerate(yaws):
        tether.observe(State(step / 30, 0, 0, 2, wrap(yaw)))
    return tether.twist / math.tau


def test_turns_are_counted_net_and_from_the_first_heading():
    there, back = np.linspace(1, 1 + 3 * math.tau, 300), np.linspace(1 + 3 * math.tau, 1, 300)
    assert turns_after(there) == pytest.approx(3)
    assert turns_after([*there, *back]) == pytest.approx(0)


def test_an_estimate_that_swaps_bow_and_stern_for_a_moment_adds_no_turn():
    assert turns_after([0, 3.1, 6.2, 6.28] * 5) == pytest.approx(0, abs=0.01)


def test_an_estimate_that_whirls_right_round_adds_no_turn():
    assert turns_after(np.linspace(0, math.tau, 12)) == pytest.approx(0, abs=0.01)


@both_laws
@both_vehicles
@pytest.mark.parametrize("sense", [1, -1])
def test_laps_of_the_tank_are_unwound(controller, profile, sense):
    rig = Rig(controller=controller, profile=profile)
    for bearing in sense * np.arange(24) * math.tau / 6:
        rig.visit(2 * math.cos(bearing), 2 * math.sin(bearing))
    assert rig.max_turns < 1.8
    assert (rig.world.contacts, rig.pilot.events) == (0, [])


@both_laws
def test_ten_minutes_at_one_arm_leave_few_turns(controller):
    rig = Rig(controller=controller)
    assert rig.visit(1.6, 0.8, dwell=600) < 630
    assert rig.max_turns < 1.8


@both_vehicles
def test_a_long_hold_begins_with_little_twist(profile):
    rig = Rig(profile=profile)
    while rig.pilot.tether.twist < 1.3 * math.tau:
        rig.step((0.1, 1, 0))
    rig.send(-1.6, 0, dwell=60)
    while rig.pilot.progress.leg != Leg.DWELLING:
        rig.step()
    assert abs(rig.pilot.tether.twist) < 0.9 * math.tau


def test_unwinding_on_station_does_not_break_the_dwell():
    rig = Rig()
    rig.send(0, 0, dwell=30)
    rig.run(1)
    for step in range(1, 101):  # twist that it took on before
        rig.pilot.observe(0, rig.state._replace(yaw=rig.state.yaw + step * 2 * math.tau / 100))
    rig.finish()
    assert (rig.pilot.progress.leg, rig.pilot.progress.arrived) == (Leg.DONE, 0)
    assert abs(rig.pilot.tether.twist) < math.tau


def test_turns_made_by_hand_are_unwound_once_the_pilot_flies():
    rig = Rig()
    rig.run(20, (0.1, 1, 0))
    assert rig.pilot.tether.twist > 2.5 * math.tau
    rig.visit(1.6, 0)
    assert abs(rig.pilot.tether.twist) < 1.4 * math.tau
    assert not rig.pilot.events
