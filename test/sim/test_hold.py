import math

import numpy as np
import pytest

from beluga_mab.common.records import Command
from beluga_mab.common.tank import Tank
from beluga_mab.sim.world import World
from beluga_mab.sim.world_settings import WorldSettings
from beluga_mab.vehicle.settings import Profile


def make_world(**settings):
    rng = np.random.default_rng(0)
    return World(WorldSettings(**settings), profile=Profile(), tank=Tank(), vehicles=2, rng=rng)


def drive(world):
    for vehicle in range(2):
        world.apply(vehicle, Command(0, thrust=200, vertical=-100))
    world.step(1.0)
    return world.state(0), world.state(1)


@pytest.mark.parametrize(("asked", "height"), [(2.6, 2.6), (1, 1), (0, 0.381), (1e300, 3.38)])
def test_a_held_vehicle_is_still_until_it_is_put_back(asked, height):
    world = make_world()
    start, (moved, _) = world.state(0), drive(world)
    world.hold(0, asked)
    held, other = drive(world)
    assert held.motion == pytest.approx((moved.x, moved.y, height, moved.yaw, 0, 0, 0, 0))
    assert other.surge > 0.2
    world.hold(0, math.nan)
    assert world.state(0).motion == start.motion
    assert drive(world)[0].surge > 0.1


def test_a_listed_vehicle_starts_at_its_place_or_the_nearest_in_the_tank():
    world = make_world(start_places=[(1, -0.5)])
    assert world.state(0).position[:2] == (1, -0.5)
    assert world.state(1).position == make_world().state(1).position
    assert 2.5 < make_world(start_places=[(9, 0)]).state(0).x < 2.85
