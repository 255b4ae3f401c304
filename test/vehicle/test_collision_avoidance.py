import math

import numpy as np
import pytest
from vehicle.rig import NIMBLE, UNDER_WAY, Rig

from beluga_mab.common.records import Leg, Sighting

CORNERS = [(1.6, 1.6), (-1.6, 1.6), (-1.6, -1.6), (1.6, -1.6)]


@pytest.mark.parametrize("controller", ["thesis", "compensated"])
def test_two_vehicles_pass_head_on(controller):
    rig = Rig((-2, 0, 0), (2, 0, math.pi), controller=controller)
    rig.send(2, 0)
    rig.send(-2, 0, vehicle=1)
    rig.finish()
    assert [pilot.progress.leg for pilot in rig.pilots] == [Leg.DONE] * 2
    assert rig.closest > 0.7


def test_neighbouring_arms_can_be_held_at_once():
    rig = Rig((-1.6, 0, 0), (2.4, 0, math.pi))
    rig.send(0, 0, dwell=5)
    rig.send(0.8, 0, dwell=5, vehicle=1)
    rig.finish()
    assert [pilot.progress.leg for pilot in rig.pilots] == [Leg.DONE] * 2
    assert rig.closest > 0.7


@pytest.mark.parametrize("profile", [None, NIMBLE], ids=["lab", "nimble"])
def test_four_vehicles_that_crowd_the_middle_keep_clear_and_keep_going(profile):
    rig = Rig(*((x, y, math.atan2(-y, -x)) for x, y in CORNERS), profile=profile)
    rng, done = np.random.default_rng(1), 0
    goals = [(-x, -y) for x, y in CORNERS]
    for index, goal in enumerate(goals):
        rig.send(*goal, dwell=1, vehicle=index)
    while done < 16:
        rig.step()
        assert rig.world.time < 240
        for index, pilot in enumerate(rig.pilots):
            if pilot.progress.leg not in UNDER_WAY:
                assert pilot.progress.leg in (Leg.DONE, Leg.BLOCKED)
                done += pilot.progress.leg == Leg.DONE
                while (goal := tuple((0.8 * rng.integers(-2, 3, 2)).tolist())) in goals:
                    pass
                goals[index] = goal
                rig.send(*goal, dwell=1, vehicle=index)
    assert rig.closest > 0.7
    assert rig.world.contacts == 0


def test_an_idle_vehicle_gives_way():
    rig = Rig((-2, 0, 0), (0.8, 0, 1))
    rig.visit(0.8, 0, dwell=1)
    assert rig.closest > 0.7


@pytest.mark.parametrize("failed", [False, True], ids=["dwelling", "failed"])
def test_an_arm_that_another_vehicle_sits_on_is_blocked_and_not_unreachable(failed):
    rig = Rig((-2, 0, 0), (0.8, 0, 0))
    rig.send(0.8, 0, dwell=1000, vehicle=1)
    rig.step()
    rig.failed = {1} if failed else set()
    rig.send(0.8, 0)
    rig.run(20)
    assert [event.kind for event in rig.pilot.events] == ["blocked"]
    assert rig.pilot.progress.leg == Leg.BLOCKED
    assert rig.closest > 0.7


@pytest.mark.parametrize("seen", [False, True])
def test_a_vehicle_that_fails_at_speed_is_dodged(seen):
    rig = Rig((0.8, 0.1, 1.5), (-2.4, 0, 0))
    rig.send(0.8, 0.1, dwell=1000)
    rig.send(-0.2, 0, vehicle=1)
    rig.run(5)
    rig.failed = {1}
    for _ in range(900):
        rig.step()
        if seen:
            stamp, x, y, z, yaw = rig.world.state(1)[:5]
            rig.pilot.observe_sighting(1, Sighting(stamp, 0, x, y, z, 0, 0, yaw, 0.01, 0.05))
    assert rig.closest > 0.7


def test_sightings_move_a_silent_vehicle_off_the_arm_that_it_was_on():
    rig = Rig((-1, 0, 0), (0.8, 0, 0))
    rig.step()
    rig.failed = {1}
    rig.send(0.8, 0)
    while rig.pilot.progress.leg in UNDER_WAY:
        rig.pilot.observe_sighting(1, Sighting(0, 0, 0.8, 2.0, 2, 0, 0, 0, 0.01, 0.05))
        rig.step()
    assert rig.pilot.progress.leg == Leg.DONE
