"""Limits, geofence and caution, under either law and with either vehicle."""

import math

import pytest
from vehicle.rig import LOGGED_2013, Rig

from beluga_mab.sim.world_settings import WorldSettings
from beluga_mab.vehicle.control_model import ControlModel
from beluga_mab.vehicle.settings import ControlSettings, Profile, SafetySettings

both_laws = pytest.mark.parametrize("controller", ["thesis", "compensated"])
both_vehicles = pytest.mark.parametrize("profile", [None, LOGGED_2013], ids=["lab", "2013"])


@both_laws
@both_vehicles
def test_the_real_hull_never_touches_the_wall_however_badly_it_stops(controller, profile):
    assert WorldSettings().hull_radius == SafetySettings().hull_radius == 0.35
    rig = Rig(controller=controller, profile=profile, mass_factor=1.3, drag_factor=0.5)
    rig.tour()
    rig.visit(2.7, 0)
    rig.run(10)
    assert rig.world.contacts == 0
    assert rig.max_radius < 2.82


@both_laws
@both_vehicles
def test_the_top_speed_and_the_reverse_limit_hold(controller, profile):
    rig = Rig(controller=controller, profile=profile)
    rig.pilot.set_gains(ControlSettings(max_speed=0.2, reverse_limit=60))
    for place in (2.4, 0.8), (1.9, 0.6), (-1.6, 0), (0, 0):
        rig.visit(*place, dwell=1)
    assert 0.19 < rig.top_speed < 0.23
    assert min(command.thrust for command in rig.commands) == -60


@both_laws
@pytest.mark.parametrize(("start", "end"), [(2.0, 0.45), (0.6, 2.26)])
def test_a_long_climb_or_dive_stops_at_the_geofence(controller, start, end):
    rig = Rig(controller=controller)
    rig.world.place(0, rig.state._replace(z=start))
    rig.send(0, 0, end, dwell=30)
    rig.run(25)
    assert all(0.41 < state.z < 2.3 for state in rig.states)
    assert rig.state.z == pytest.approx(end, abs=0.05)


@both_laws
@both_vehicles
def test_arms_on_the_geofence_are_reached_without_a_stall(controller, profile):
    rig = Rig(controller=controller, profile=profile, sd=0.05)
    for place in (2.8, 0), (0, 2.8), (0, 2.8), (0, -2.8), (0, 0):
        rig.visit(*place)
    assert (rig.world.contacts, rig.pilot.events) == (0, [])


def test_an_uncertain_position_keeps_the_vehicle_further_from_the_wall():
    sure, unsure = Rig(), Rig(sd=0.1)
    for rig in sure, unsure:
        rig.run(20, (0.5, 0, 0))
    assert sure.state.x == pytest.approx(2.71, abs=0.03)
    assert unsure.state.x == pytest.approx(2.8 - 3.5 * 0.1, abs=0.03)
    unsure.visit(2.4, 0.8, dwell=1)


def test_uncertain_positions_keep_vehicles_further_apart():
    rig = Rig((-2, 0, 0), (2, 0, math.pi), sd=0.1)
    rig.send(2, 0)
    rig.send(-2, 0, vehicle=1)
    rig.finish()
    assert rig.closest > 0.95


@both_vehicles
@pytest.mark.parametrize("manual", [False, True])
def test_until_the_model_is_learnt_it_is_slow_and_stays_far_from_the_wall(profile, manual):
    rig = Rig((-2, 0, 0), profile=profile, drag_factor=0.7, learnt=False)
    if manual:
        rig.run(25, (9, 0, 0))
    else:
        rig.visit(2.4, 0)
    assert rig.top_speed < 0.45
    assert 2.2 < rig.max_radius < 2.62


def test_a_model_that_is_learnt_in_flight_frees_the_speed_without_a_bump():
    rig = Rig((-2, 0, 0), profile=LOGGED_2013, learnt=False)
    rig.send(2.4, 0)
    rig.run(7)
    start = len(rig.states)
    rig.pilot.set_model(rig.true_model, learnt=True)
    rig.finish()
    rig.send(-2.4, 0)
    rig.finish()
    assert max(state.surge for state in rig.states[start:]) == pytest.approx(0.5, abs=0.05)
    assert max(abs(state.z - 2) for state in rig.states[start:]) < 0.03


def test_braking_follows_the_model_up_to_the_parameter():
    def braking(profile, **gains):
        return ControlModel(ControlSettings(**gains), profile, learnt=True).braking

    assert braking(Profile(surge_mass=60)) == pytest.approx(braking(Profile()) / 2)
    assert braking(Profile(reverse_efficiency=0.3)) < 0.6 * braking(Profile())
    assert braking(LOGGED_2013, braking=0.05) == 0.05


@pytest.mark.parametrize("yaw", [0.65, 0.8, 0.95])
def test_an_arm_beside_a_swaying_vehicle_that_faces_the_wall_is_reached_at_once(yaw):
    rig = Rig((0.55, 2.37, yaw), profile=LOGGED_2013, sd=0.04)
    assert rig.visit(0.8, 2.4) < 5
