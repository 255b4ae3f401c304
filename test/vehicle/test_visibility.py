"""Routes and holds beside a blind strip, and under the 2013 cameras with one of them lost."""

import math

import pytest
from vehicle.rig import FullView, Rig

from beluga_mab.common.records import Leg
from beluga_mab.common.tank import Tank
from beluga_mab.perception.camera_files import load_cameras
from beluga_mab.perception.coverage import Coverage
from beluga_mab.perception.settings import TrackerSettings

both_laws = pytest.mark.parametrize("controller", ["thesis", "compensated"])


@pytest.fixture
def coverage():
    """Cameras 0 to 3 hang over the north-east, north-west, south-west and south-east."""
    return Coverage(load_cameras(TrackerSettings()), Tank())


def gaps(rig, coverage):
    return [coverage.gap(*state[1:4]) for state in rig.states]


class Strip(FullView):
    """A straight blind strip, 0.3 m wide."""

    def gap(self, x, y, z):
        return 0.15 - abs(y)


def test_a_route_along_a_strip_keeps_to_one_side_of_it():
    rig = Rig((-2.4, 0.2, 0), coverage=Strip())
    rig.visit(2.4, 0)
    assert min(state.y for state in rig.states if state.x < 1.2) > 0.15


def test_a_route_across_a_strip_is_straight():
    rig = Rig((0.8, -1.6, math.pi / 2), coverage=Strip())
    rig.visit(0.8, 1.6)
    assert max(abs(state.x - 0.8) for state in rig.states) < 0.05


def test_a_long_hold_in_a_strip_is_approached_across_it():
    rig = Rig((0, 0.1, 0), coverage=Strip())
    rig.visit(1.6, 0, dwell=12)
    assert min(abs(math.sin(state.yaw)) for state in rig.states[-12 * 30 : -30]) > 0.9


def test_a_hull_that_lies_unseen_along_a_strip_turns_until_it_shows():
    rig = Rig((0.8, 0, 0.2), coverage=Strip())
    rig.run(0.1)
    rig.hidden = lambda state: abs(math.sin(state.yaw)) < 0.5
    assert rig.visit(0.8, 0, dwell=8) == pytest.approx(8, abs=0.1)
    assert rig.state.yaw > 0.5


@both_laws
def test_a_route_goes_round_what_a_lost_camera_saw(coverage, controller):
    coverage.live = 0b1110
    rig = Rig((2.4, -0.8, 2), controller=controller, coverage=coverage)
    rig.visit(0, 2.4)
    rig.visit(2.4, -0.8)
    assert max(gaps(rig, coverage)) < 0.3
    assert not rig.pilot.events


def test_an_arm_that_no_live_camera_sees_is_given_up_at_once(coverage):
    coverage.live = 0b1110
    rig = Rig((0, -1, 0), coverage=coverage)
    rig.send(2.4, 0.8)
    assert rig.finish() < 0.1
    assert rig.pilot.progress[2::5] == (Leg.UNREACHABLE, "no live camera sees it")


def test_an_arm_with_no_seen_way_to_it_is_given_up_at_once(coverage):
    coverage.live = 0b1110
    rig = Rig((2.4, -0.8, 0), coverage=coverage)
    rig.pilot.set_keep_out([(1.6, y, 0.55) for y in (0.5, -0.3, -1.1, -1.9)])
    rig.send(0, 2.4)
    assert rig.finish() < 0.1
    assert rig.pilot.progress[2::5] == (Leg.UNREACHABLE, "no live camera sees a way there")


@pytest.mark.parametrize("idle", [False, True])
def test_a_vehicle_under_a_camera_that_is_lost_gets_back_into_view(coverage, idle):
    rig = Rig((1.6, 0.8, 1), coverage=coverage)
    rig.visit(1.6, 1.6)
    coverage.live = 0b1110
    if not idle:
        rig.send(-1.6, -1.6)
    rig.run(30)
    assert max(gaps(rig, coverage)[-15 * 30 :]) < 0
    assert (rig.pilot.progress.leg, rig.pilot.events) == (Leg.DONE, [])


def test_an_arm_where_the_vehicle_is_never_seen_is_given_up_for_that(coverage):
    rig = Rig((1.6, -1.6, 1), coverage=coverage)
    rig.hidden = lambda state: math.dist(state[1:3], (1.6, 0)) < 0.4
    rig.send(1.6, 0, dwell=20)
    rig.finish(150)
    assert [event.kind for event in rig.pilot.events] == ["unreachable"]
    assert "cameras lost the vehicle on each of 3 tries" in rig.pilot.progress.detail
