"""The controller in whole missions, with a vehicle, wiring and cameras that it was not told of."""

import math

import numpy as np
import pytest

from beluga_mab.common import topics
from beluga_mab.common.records import Level, Phase
from beluga_mab.common.share import SHARE

PROFILE_2013 = SHARE / "config" / "profiles" / "2013.yaml"
QUICK_VEHICLE = f"world.profile:={PROFILE_2013}"
MOTORS = ("thrust", "vertical", "tail")


def truth(mission, *names, vehicle=0):
    return mission.log.table(topics.TRUTH, vehicle, *names)[:, 1:].T


def turns(mission, vehicle=0):
    yaw = np.unwrap(truth(mission, "yaw", vehicle=vehicle)[0])
    return np.abs(yaw - yaw[0]).max() / math.tau


def assert_clean(mission):
    assert mission.status.phase == Phase.COMPLETED
    assert mission.tank.world.contacts == 0
    assert not {"stall", "unreachable"} & {event.kind for event in mission.log.events}
    assert turns(mission) < 2


@pytest.mark.parametrize("vehicle", [(), (QUICK_VEHICLE,)], ids=["lab", "2013"])
def test_the_top_speed_and_the_geofence_bind_the_thesiss_law(flight, route, vehicle):
    arms = route((2.4, 0.8), (0.8, 2.4), (1.6, 1.6))
    mission = flight("controller:=thesis", "control.max_speed:=0.2", *arms, *vehicle).run()
    assert_clean(mission)
    assert np.hypot(*truth(mission, "surge", "sway")).max() == pytest.approx(0.2, abs=0.04)


@pytest.mark.parametrize(("mass", "drag"), [(0.7, 0.7), (1.3, 0.7)])
def test_a_vehicle_unlike_its_profile_is_learnt_and_stays_off_the_wall(flight, route, mass, drag):
    arms = route((2.4, 0.8), (-2.4, -0.8), (-2.4, 0.8), (0.8, 2.4), (-0.8, -2.4))
    world = f"world.mass_factor:={mass}", f"world.drag_factor:={drag}", "world.camera_delay:=0.25"
    mission = flight(QUICK_VEHICLE, *world, *arms).run()
    assert_clean(mission)
    assert mission.controllers[0].pilot.model.learnt


@pytest.mark.parametrize("profile", [f"profile:={PROFILE_2013}", QUICK_VEHICLE], ids=["own", "lab"])
def test_the_2013_vehicle_samples_arms_on_the_geofence(flight, profile):
    arms = "field.clearance:=0.4", "field.spacing:=2.8", "policy:=ucb", "steps:=5"
    mission = flight(profile, *arms).run()
    assert_clean(mission)
    assert sorted(sample.arm for sample in mission.log.samples) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("motor", MOTORS)
@pytest.mark.parametrize(
    "setting",
    [(), ("controller:=thesis", QUICK_VEHICLE), ("vehicles:=2",)],
    ids=["default", "thesis-2013", "team"],
)
def test_a_motor_that_acts_the_wrong_way_is_stopped_within_5_s_and_named(flight, motor, setting):
    mission, reports = flight(f"world.reversed:={motor}", *setting), {}
    mission.bus.listen_to_health(lambda health: reports.update({health.name: health}))
    mission.run(60, until=lambda: mission.status.phase == Phase.RUNNING and mission.motors())
    mission.run(5)
    for _ in range(60):
        mission.step()
        assert not any(mission.motors(vehicle) for vehicle in range(len(mission.controllers)))
    health = reports["beluga1/controller"]
    assert (health.level, health.fatal) == (Level.ERROR, True)
    assert [name for name in MOTORS if name in health.message] == [motor]
    assert mission.tank.world.contacts == 0


def test_ten_minutes_in_the_blind_strip_are_one_dwell_with_few_turns(flight, route):
    mission = flight(QUICK_VEHICLE, "dwell:=600", *route((2.4, 0))).run(660)
    assert_clean(mission)


def test_every_arm_in_the_blind_strip_can_be_sampled_again_and_again(flight, route):
    row = [(x, 0) for x in (0.8, 1.6, 2.4, *[-2.4] * 20, -1.6, -0.8, 0)]
    mission = flight("world.camera_error:=1.5", "seed:=54", *route(*row)).run(150)
    assert_clean(mission)
    assert len(mission.log.samples) == len(row)


def test_a_tank_that_zones_split_winds_no_tether_up(flight):
    zones = [[0, y, 0.6] for y in (-2.4, -1.2, 0, 1.2, 2.4)]
    mission = flight("vehicles:=2", f"field.keep_out:={zones}", "time_budget:=150").run()
    assert mission.status.phase == Phase.COMPLETED
    assert max(turns(mission, 0), turns(mission, 1)) < 2


def test_a_vehicle_finds_its_way_out_from_under_a_lost_camera(flight, route):
    lost = "faults:=[{kind: dropout, at: 20, duration: 1000, index: 0}]"
    mission = flight(lost, "dwell:=8", *route((1.6, 1.6), (-1.6, -1.6))).run(20)
    assert math.dist(mission.tank.world.state(0)[1:3], (1.6, 1.6)) < 0.4
    mission.run(60, until=lambda: mission.tank.world.state(0).y < -1.4)
    assert math.dist(mission.tank.world.state(0)[1:3], (-1.6, -1.6)) < 0.5
    assert mission.tank.world.contacts == 0


def test_an_interrupted_motor_check_is_not_finished_at_the_wall(flight):
    mission = flight("steps:=3", QUICK_VEHICLE)
    mission.run(until=lambda: mission.motors() > 0).run(0.1).planner.manual()
    mission.run(0.3).planner.go_to(0, 2.75, 0.0)
    assert mission.run(30).tank.world.state(0).x > 2.5
    mission.planner.resume()
    assert mission.run().status.phase == Phase.COMPLETED
    assert np.hypot(*truth(mission, "x", "y")).max() < 2.8


def test_the_motor_check_does_not_dive_from_the_lowest_height(flight):
    mission = flight("world.start_height:=0.47", "field.heights:=0.5", "steps:=1")
    mission.run(until=lambda: mission.motors() > 0).run(3.1)
    assert truth(mission, "z").min() > 0.465


@pytest.mark.parametrize("seed", range(4))
def test_a_quick_vehicle_keeps_near_the_top_speed_on_its_first_dash(flight, route, seed):
    world = QUICK_VEHICLE, "world.mass_factor:=0.7", "world.camera_delay:=0.15", f"seed:={seed}"
    mission = flight(*world, *route((2.4, 0.8), (-2.4, -0.8))).run()
    assert_clean(mission)
    assert np.hypot(*truth(mission, "surge", "sway")).max() == pytest.approx(0.5, abs=0.06)


def test_the_top_speed_holds_while_the_learnt_drag_is_still_far_too_high(flight):
    vehicle = QUICK_VEHICLE, "world.mass_factor:=0.7", "world.drag_factor:=1.3"
    cameras = "world.camera_error:=0.53", "world.camera_delay:=0.081", "vision:=images"
    mission = flight(*vehicle, *cameras, "seed:=4109", "steps:=6").run()
    assert np.hypot(*truth(mission, "surge", "sway")).max() < 0.55
