import math

import pytest
from vehicle.rig import LOGGED_2013, Rig, make_pilot

from beluga_mab.common.records import Leg, State, Waypoint


def test_the_first_movement_steps_each_motor_both_ways_and_is_no_stall():
    rig = Rig(learnt=False)
    rig.send(0, 0)
    rig.run(3.1)
    steps = list(dict.fromkeys(command[1:4] for command in rig.commands))
    assert steps == [(170, 0, -200), (170, 1.2, 0), (170, -1.2, 200), (-100, 0, 0)]
    rig.finish()
    assert (rig.pilot.progress.leg, rig.pilot.events) == (Leg.DONE, [])


@pytest.mark.parametrize(("learnt", "autonomous"), [(True, True), (False, False)])
def test_there_is_no_check_of_a_known_vehicle_nor_for_a_manual_goal(learnt, autonomous):
    pilot = make_pilot(learnt=learnt)
    pilot.set_waypoint(Waypoint(0, 1, -1, 0, 0, 2))
    command = pilot.step(State(0, 0, 0, 2, 0), autonomous=autonomous)
    assert command.thrust == command.vertical == 0


def check_and_coast(rig):
    for vehicle in range(len(rig.pilots)):
        rig.send(0, 0, vehicle=vehicle)
    rig.run(3.5)
    rig.failed = set(range(len(rig.pilots)))
    rig.run(4)


@pytest.mark.parametrize("profile", [None, LOGGED_2013], ids=["lab", "2013"])
@pytest.mark.parametrize("wrong_way", [(), ("thrust",), ("tail",)], ids=str)
def test_it_keeps_clear_of_the_wall_and_of_others_with_any_wiring(profile, wrong_way):
    world = {"profile": profile, "reversed": wrong_way, "drag_factor": 0.7, "learnt": False}
    for radius in (1.6, 2.5):
        for quarter in range(4):
            check_and_coast(rig := Rig((radius, 0, quarter * math.pi / 2), **world))
            assert rig.max_radius < 2.8
    for yaw in (0, math.pi):
        check_and_coast(rig := Rig((-0.8, 0, yaw), (0.8, 0, yaw + math.pi), **world))
        assert rig.closest > 0.7
