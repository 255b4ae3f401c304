import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from vehicle.rig import Rig, make_pilot

from beluga_mab.common.records import MOTOR_LIMIT, Command, Leg, State, Waypoint
from beluga_mab.vehicle.roll_call import ROLL_CALL_SECONDS, roll_call_command
from beluga_mab.vehicle.settings import ControlSettings

both_laws = pytest.mark.parametrize("controller", ["thesis", "compensated"])


def test_arrival_waits_for_the_arms_height():
    rig = Rig()
    assert rig.visit(0, 0, 0.8) > 4
    assert rig.state.z == pytest.approx(0.8, abs=0.11)


def test_a_repeat_costs_just_its_dwell():
    rig = Rig()
    rig.visit(2.4, 0.8, dwell=1)
    for _ in range(10):
        assert rig.visit(2.4, 0.8, dwell=1) == pytest.approx(1, abs=0.04)
    progress = rig.pilot.progress
    assert (progress.waypoint, progress.stamp - progress.arrived) == (11, pytest.approx(1))


def test_the_same_id_again_changes_nothing():
    rig = Rig()
    rig.visit(0.8, 0)
    rig.pilot.set_waypoint(Waypoint(0, 1, 5, -2, 0, 2))
    rig.run(5)
    assert rig.pilot.progress.leg == Leg.DONE
    assert rig.state.x == pytest.approx(0.8, abs=0.2)


@pytest.mark.parametrize("upset", ["halt", "shove", "jump"])
def test_an_interrupted_dwell_starts_again(upset):
    rig = Rig()
    rig.send(0, 0, dwell=3)
    rig.run(2)
    if upset == "halt":
        rig.pilot.halt()
    elif upset == "shove":
        rig.world.place(0, State(0, -0.4, 0, 2, 0))
    else:
        rig.world.time += 400
    resumed = rig.world.time
    assert rig.finish() >= 3
    assert rig.pilot.progress.arrived >= resumed


def test_time_spent_dwelling_does_not_count_towards_a_stall():
    rig = Rig()
    rig.send(0, 0, dwell=20)
    rig.run(15)
    rig.world.place(0, State(0, -0.4, 0, 2, 0))
    rig.finish()
    assert not rig.pilot.events


@both_laws
def test_bad_stamps_reach_no_integrator(controller):
    def fly(stamps):
        pilot = make_pilot(controller=controller)
        pilot.set_waypoint(Waypoint(0, 1, 0, 0.3, 0, 2.05))
        return [pilot.step(State(stamp, 0, 0, 2, 0)) for stamp in stamps], pilot.events

    stamps = [100.0, 100.1, 100.1, 5.0, 500.0, 500.1]
    commands, events = fly(stamps)
    smooth, _ = fly([0.1 * k for k in range(6)])
    assert [command.stamp for command in commands] == stamps
    assert commands[2] == commands[1]
    assert commands[-1][1:4] == pytest.approx(smooth[-1][1:4], abs=5)
    assert commands[-1].thrust > 0
    assert not events


@both_laws
def test_exactly_on_the_waypoint_nothing_moves(controller):
    pilot = make_pilot(controller=controller)
    pilot.set_waypoint(Waypoint(0, 1, 0, 1, 1, 2, 5))
    command = pilot.step(State(0, 1, 1, 2, 0.5))
    assert command.thrust == command.vertical == 0
    assert math.isfinite(command.tail)


@both_laws
@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_an_estimate_that_is_not_finite_stops_the_motors_and_is_forgotten(controller, value):
    rig = Rig(controller=controller)
    rig.send(1.6, 0)
    rig.run(1)
    assert rig.pilot.step(State(1.0, value, 0, 2, 0)) == Command(1.0)
    rig.finish()
    assert rig.pilot.progress.leg == Leg.DONE


numbers = st.floats(-4, 4) | st.sampled_from([0.0, 0.8])


@given(
    st.sampled_from(["thesis", "compensated"]),
    st.tuples(*[numbers] * 3),
    st.lists(st.tuples(*[numbers] * 9), min_size=2, max_size=6),
)
def test_any_states_give_commands_within_the_motors_range(controller, goal, rows):
    pilot = make_pilot(controller=controller)
    pilot.set_keep_out([(0.8, 0.8, 0.5)])
    pilot.observe(1, State(*rows[0]))
    pilot.set_waypoint(Waypoint(0, 1, 0, *goal))
    for row in rows:
        _, thrust, tail, vertical, _ = pilot.step(State(*row))
        assert max(abs(thrust), abs(vertical)) <= MOTOR_LIMIT
        assert abs(tail) <= math.pi / 2 + 1e-12


@pytest.mark.parametrize("place", [(3.0, 0, 2), (0, 0, 0.2), (0, 0, 2.5), (math.nan, 0, 2)])
def test_a_waypoint_outside_the_geofence_is_refused_at_once(place):
    rig = Rig()
    rig.send(*place)
    rig.run(3)
    assert rig.pilot.progress[2::5] == (Leg.UNREACHABLE, "outside the geofence")
    assert math.dist(rig.state[1:4], (0, 0, 2)) < 0.1


def test_a_snag_is_backed_off_from_retried_and_given_up():
    rig = Rig()
    rig.world.snag(0, 100)
    rig.send(1.6, 0)
    assert 3 * (10 + 2) <= rig.finish() < 45
    assert [event.kind for event in rig.pilot.events] == ["stall"] * 3 + ["unreachable"]
    assert "tether" in rig.pilot.progress.detail
    stalled = round(30 * rig.pilot.events[0].stamp)
    assert rig.commands[stalled - 5].thrust > 100
    assert min(command.thrust for command in rig.commands[stalled : stalled + 60]) < -50
    rig.run(5)
    assert max(command.thrust for command in rig.commands[-60:]) < 100


def test_a_snag_that_frees_itself_costs_only_time():
    rig = Rig()
    rig.world.snag(0, 15)
    rig.visit(1.6, 0)
    assert [event.kind for event in rig.pilot.events] == ["stall"]


@both_laws
def test_it_goes_round_keep_out_zones(controller):
    zones = [(0, 0, 0.7), (0, 1.0, 0.6), (-0.8, 1.4, 0.5), (-0.6, -0.9, 0.5)]
    rig = Rig((-1.4, 0.2, 0), controller=controller)
    rig.pilot.set_keep_out(zones)
    rig.visit(0.8, 0, dwell=1)
    rig.visit(-2.4, 0)
    assert min(math.dist(s[1:3], (x, y)) - r for s in rig.states for x, y, r in zones) > 0
    assert not rig.pilot.events


def test_it_leaves_a_zone_that_it_starts_in():
    rig = Rig((0.1, 0, 2))
    rig.pilot.set_keep_out([(0, 0, 0.8)])
    rig.visit(-1.6, 0)


@pytest.mark.parametrize(
    ("zones", "detail"),
    [([(1.6, 0, 0.3)], "inside a keep-out"), ([(0, y, 0.6) for y in range(-3, 4)], "no way")],
)
def test_an_arm_that_zones_cut_off_is_given_up_at_once(zones, detail):
    rig = Rig((-1.6, 0, 0))
    rig.pilot.set_keep_out(zones)
    rig.send(1.6, 0)
    assert rig.finish() < 0.1
    assert rig.pilot.progress.leg == Leg.UNREACHABLE
    assert detail in rig.pilot.progress.detail


def test_manual_driving_follows_a_twist_and_holds_its_height():
    rig = Rig()
    rig.run(8, (0.2, 0.3, 0))
    assert (rig.state.surge, rig.state.yaw_rate) == pytest.approx((0.2, 0.3), abs=0.04)
    assert rig.state.z == pytest.approx(2, abs=0.03)
    rig.run(4, (0, 0, -0.1))
    assert rig.state.z == pytest.approx(1.6, abs=0.1)


@pytest.mark.parametrize("twist", [(9, 0, 9), (-9, 0, -9), (9, 0.1, 0), (math.nan, 0, 0)])
def test_manual_driving_stays_inside_the_geofence(twist):
    rig = Rig((1.0, 0.5, 0))
    rig.run(30, twist)
    assert rig.max_radius < 2.8
    assert all(0.4 < state.z < 2.31 for state in rig.states)


def test_new_gains_act_in_flight():
    rig = Rig((-2, 0, 0))
    rig.send(2, 0)
    rig.run(3)
    rig.pilot.set_gains(ControlSettings(max_speed=0.15))
    rig.run(5)
    assert rig.state.surge == pytest.approx(0.15, abs=0.03)


@pytest.mark.parametrize("misalignment", [-0.26, 0, 0.26])
def test_a_roll_call_turns_the_vehicle_clockwise_on_the_spot(misalignment):
    world = Rig(tail_misalignment=misalignment).world
    while world.time < ROLL_CALL_SECONDS:
        world.apply(0, roll_call_command(world.time, world.time))
        world.step(1 / 30)
    assert world.state(0).yaw < -math.radians(30)
    assert math.hypot(*world.state(0)[1:3]) < 0.15
    assert roll_call_command(7, ROLL_CALL_SECONDS) == roll_call_command(7, -1) == Command(7)
