import math

import numpy as np
import pytest
from vehicle.rig import LOGGED_2013, NIMBLE, Rig, make_pilot

from beluga_mab.common.records import State, Waypoint


def test_it_takes_three_quarters_of_the_thesis_laws_time_inside_the_fence():
    rig = Rig()
    assert rig.tour() < 0.75 * Rig(controller="thesis").tour()
    assert rig.max_radius < 2.8


@pytest.mark.parametrize("dwell", [0, 1])
@pytest.mark.parametrize(
    "upset",
    [
        {"tail_misalignment": math.radians(15)},
        {"tail_misalignment": math.radians(-15)},
        {"mass_factor": 1.4, "drag_factor": 0.6},
        {"mass_factor": 0.6, "drag_factor": 1.4},
        {"reverse_efficiency": 0.4},
        {"profile": NIMBLE},
        {"profile": LOGGED_2013, "mass_factor": 1.3, "drag_factor": 0.7},
    ],
    ids=lambda upset: "-".join(upset),
)
def test_it_reaches_every_arm_without_touching_the_wall(upset, dwell):
    rig = Rig(**upset)
    rig.tour(dwell)
    assert rig.world.contacts == 0
    assert not rig.pilot.events
    assert min(command.thrust for command in rig.commands) >= -100


@pytest.mark.parametrize("degrees", [-15, 0, 15])
def test_it_trims_out_the_learnt_misalignment_of_the_tail(degrees):
    rig = Rig((-2, 0, 0), tail_misalignment=math.radians(degrees), tether_pull=0)
    rig.send(2.4, 0)
    rig.run(8)
    tail = np.mean([command.tail for command in rig.commands[-60:]])
    assert math.degrees(tail) == pytest.approx(-degrees, abs=1.5)
    bearing = math.atan2(-rig.state.y, 2.4 - rig.state.x)
    assert rig.state.yaw == pytest.approx(bearing, abs=0.03)


def test_it_cancels_the_top_propellers_spin():
    spins = {}
    for controller in ("thesis", "compensated"):
        rig = Rig(controller=controller, tether_pull=0)
        rig.send(0, 0, 0.6)
        rig.run(4)
        spins[controller] = np.ptp(np.unwrap([state.yaw for state in rig.states]))
    assert spins["compensated"] < 0.3 * spins["thesis"]


def test_it_holds_station_against_the_tether():
    rig = Rig(tether_pull=2.0)
    rig.visit(1.6, 0.8, dwell=30)
    held = np.array([state[1:4] for state in rig.states[-20 * 30 :]]) - (1.6, 0.8, 2.0)
    assert np.abs(held[:, 2]).max() < 0.02
    assert np.hypot(held[:, 0], held[:, 1]).max() < 0.12


@pytest.mark.parametrize("profile", [None, LOGGED_2013], ids=["lab", "2013"])
def test_a_long_hold_keeps_the_heading_on_which_it_arrived(profile):
    rig = Rig(profile=profile)
    rig.visit(1.6, 0.8, dwell=120)
    held = rig.states[-115 * 30 : -30]
    assert np.ptp([state.yaw for state in held]) < 0.4
    assert max(math.dist(state[1:3], (1.6, 0.8)) for state in held) < 0.08


def test_headings_either_side_of_180_degrees_need_only_a_slight_left_turn():
    pilot, bearing = make_pilot(), math.radians(-179)
    pilot.set_waypoint(Waypoint(0, 1, 0, 2 * math.cos(bearing), 2 * math.sin(bearing), 2))
    command = pilot.step(State(0, 0, 0, 2, math.radians(179)))
    assert command.thrust > 200
    assert -0.15 < command.tail < 0


def test_the_buoyancy_trim_survives_a_change_of_waypoint():
    rig = Rig(buoyancy=1.5)
    rig.visit(0, 0, dwell=25)
    trim = rig.pilot.law.trim
    assert trim == pytest.approx(-(1.5 - 0.3) / 0.0102, rel=0.1)
    start = len(rig.states)
    rig.pilot.halt()
    rig.visit(1.6, 0)
    assert max(abs(state.z - 2) for state in rig.states[start:]) < 0.02


@pytest.mark.parametrize("goal", [(1.6, 0, 1.2), (0.3, 0, 1.8)], ids=["far", "near"])
def test_a_minute_held_by_the_tether_winds_nothing_up(goal):
    rig = Rig()
    rig.visit(0, 0, dwell=10)
    rig.world.snag(0, 60)
    while rig.world.time < 70:
        rig.send(*goal)
        rig.run(20)
    start = len(rig.states)
    rig.visit(*goal, dwell=8)
    assert min(state.z for state in rig.states[start:]) > goal[2] - 0.1
    assert max(state.x for state in rig.states[start:]) < goal[0] + 0.12
