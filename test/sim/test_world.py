import itertools
import math

import numpy as np
import pytest

from beluga_mab.common.records import Command, State
from beluga_mab.common.tank import Tank
from beluga_mab.sim.world import World
from beluga_mab.sim.world_settings import WorldSettings
from beluga_mab.vehicle.settings import Profile

IDEAL = {"tether_pull": 0, "tail_misalignment": 0, "servo_lag": 0, "reverse_efficiency": 1}


def make(vehicles=1, seed=0, profile=None, **settings):
    rng = np.random.default_rng(seed)
    settings = WorldSettings(**IDEAL | settings)
    return World(settings, profile=profile or Profile(), tank=Tank(), vehicles=vehicles, rng=rng)


def after(seconds, *inputs, x=-2.5, **settings):
    world = make(**settings)
    world.place(0, State(0, x, 0, 1.5, 0))
    world.apply(0, Command(0, *inputs))
    world.step(seconds)
    return world


def test_top_speed_is_where_thrust_meets_drag():
    top = math.sqrt(0.0459 * 255 / 66)
    assert after(10, 255).state(0).surge == pytest.approx(top, rel=1e-3)
    assert after(10, 9999).state(0).surge == pytest.approx(top, rel=1e-3)
    assert after(10, 255, drag_factor=4).state(0).surge == pytest.approx(top / 2, rel=1e-3)
    astern = after(20, -255, x=2.5, reverse_efficiency=0.25).state(0).surge
    assert astern == pytest.approx(-top / 2, rel=1e-3)


def test_more_mass_and_a_lagging_motor_both_delay_the_start():
    prompt = after(0.1, 255).state(0).surge
    assert after(0.1, 255, mass_factor=2).state(0).surge == pytest.approx(prompt / 2, rel=0.01)
    assert after(0.1, 255, profile=Profile(motor_lag=0.3)).state(0).surge < 0.3 * prompt


def test_tail_misalignment_and_the_top_propeller_all_turn_it_clockwise():
    steered = after(1, 200, 0.3).state(0)
    assert steered.yaw < -0.1
    assert after(1, 200, 0, tail_misalignment=0.3).state(0) == steered
    assert steered.yaw < after(1, 200, 0.3, servo_lag=0.3).state(0).yaw < 0
    assert after(1, 0, 0, 200).state(0).yaw < -0.1
    assert after(1, 0, 0, 200, spin_factor=0).state(0).yaw == 0


def test_the_tether_pulls_back_along_the_way_that_the_vehicle_came():
    for sign in (1, -1):
        world = after(6, sign * 200, x=0, tether_pull=1.0)
        world.apply(0, Command(0))
        world.step(12)
        assert sign * world.state(0).surge < -0.01


def test_the_wall_stops_the_hull_and_counts_each_contact_once():
    world = after(30, 255)
    assert (world.contacts, world.state(0).x) == (1, pytest.approx(3.2 - 0.35))
    for thrust, seconds in ((-255, 2), (255, 10)):
        world.apply(0, Command(0, thrust))
        world.step(seconds)
    assert world.contacts == 2


def test_height_stays_between_floor_and_surface():
    assert after(20, 0, 0, -255).state(0).z == 0.381
    assert after(30, buoyancy=2).state(0).z == pytest.approx(2.38, abs=0.06)


def test_a_snag_holds_for_its_time():
    world = after(0, 255)
    world.snag(0, 10)
    world.step(10)
    assert world.state(0).x < -2.25
    world.step(5)
    assert world.state(0).x > -1


@pytest.mark.parametrize("vehicles", [2, 3, 4])
def test_vehicles_start_well_apart(vehicles):
    places = [make(vehicles).state(index)[1:3] for index in range(vehicles)]
    assert min(math.dist(a, b) for a, b in itertools.combinations(places, 2)) > 2
    assert max(math.hypot(*place) for place in places) < 2


def test_a_seed_fixes_the_motion():
    first, again, other = (after(10, 255, seed=seed, tether_pull=1).state(0) for seed in (1, 1, 2))
    assert first == again != other
