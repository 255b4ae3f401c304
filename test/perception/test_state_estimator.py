import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import Cameras, Command, Height, Level, Sighting
from beluga_mab.common.tank import Tank
from beluga_mab.perception.camera_files import load_cameras
from beluga_mab.perception.coverage import Coverage
from beluga_mab.perception.settings import EstimatorSettings, TrackerSettings
from beluga_mab.perception.state_estimator import StateEstimator
from beluga_mab.sim.ideal import IdealVision
from beluga_mab.sim.vision_settings import VisionSettings
from beluga_mab.sim.world import World
from beluga_mab.sim.world_settings import WorldSettings
from beluga_mab.vehicle.settings import Profile

UNLIKE = Profile(
    thrust_gain=0.12, slip=1, side_thrust=1, sway_drag=100, yaw_drag=1.5, up_gain=0.025
)


def fresh(**settings):
    coverage = Coverage(load_cameras(TrackerSettings()), Tank())
    return StateEstimator(
        EstimatorSettings(**settings), profile=Profile(), tank=Tank(), coverage=coverage
    )


def sighting(stamp, x=1.0, y=0.5, yaw=0.5, camera=0):
    return Sighting(stamp, camera, x, y, 2.0, 0.3, 0.0, yaw, 0.004, 0.015)


def feed(estimator, stamps, z=2.0, **where):
    for stamp in stamps:
        estimator.add_height(Height(stamp, z))
        estimator.add_sighting(sighting(stamp, **where), stamp)
        state = estimator.estimate(stamp)
    return state


def frames(start, count):
    return [start + k / 30 for k in range(count)]


def fly(
    cameras, *, profile=None, snag=False, deliver=lambda sightings, rng: sightings, camera_error=0.0
):
    """Errors and stated variances over half a minute's weaving, with no estimate missed."""
    rng, tank, estimator = np.random.default_rng(5), Tank(), fresh(camera_error=camera_error)
    world = World(WorldSettings(), profile=profile or Profile(), tank=tank, vehicles=1, rng=rng)
    vision = IdealVision(
        VisionSettings(), cameras=cameras, calibrations=cameras, tank=tank, rng=rng
    )
    errors, variances = [], []
    for step in range(900):
        if snag and step % 200 == 100:
            world.snag(0, 2.0)
        seen = []
        for camera in range(4):
            world.step(1 / 120)
            seen += [found for _, found in vision.observe(camera, world.time, [world.state(0)])]
        true = world.state(0)
        estimator.add_height(Height(true.stamp, true.z + rng.normal(0, 0.003)))
        for found in deliver(seen, rng):
            estimator.add_sighting(found, true.stamp)
        state = estimator.estimate(true.stamp)
        if step > 15:
            errors.append([wrap(a - b) for a, b in zip(state[1:9], true[1:9], strict=True)])
            variances.append(state.variance)
        goal = 1.5 * (-1) ** (step // 200)
        bearing = wrap(true.yaw - math.atan2(goal - true.y, -true.x))
        command = Command(true.stamp, 220, max(-1.2, min(bearing, 1.2)), 150 * math.cos(step / 60))
        estimator.add_command(command)
        world.apply(0, command)
    return np.array(errors), np.array(variances)


def rms(errors):
    return np.sqrt(np.mean(errors**2, axis=0))


@pytest.mark.parametrize("options", [{}, {"profile": UNLIKE}, {"snag": True}], ids=str)
def test_it_beats_its_sightings_and_states_its_errors_honestly(cameras, options):
    errors, variances = fly(cameras, **options)
    assert (rms(errors)[:4] < (0.004, 0.004, 0.003, 0.015)).all()
    nees = np.mean(errors**2 / variances, axis=0)
    assert nees[:4].mean() < 1.3
    # Most of what it states is its doubt about the delay, which gentle weaving hardly reveals.
    assert (np.sqrt(np.median(variances, axis=0))[:4] < (0.025, 0.025, 0.003, 0.04)).all()
    assert nees.max() < 2.5


def test_late_and_shuffled_sightings_count_at_their_own_stamps(cameras):
    queue = [[], []]

    def late(seen, rng):
        queue.append(seen[::-1])
        return queue.pop(0)

    assert (rms(fly(cameras, deliver=late)[0])[:4] < (0.004, 0.004, 0.003, 0.015)).all()


def test_outliers_and_flipped_headings_are_gated(cameras):
    def spoilt(seen, rng):
        seen = [
            s._replace(x=s.x + rng.choice([-2, -0.2, 1])) if rng.random() < 0.05 else s
            for s in seen
        ]
        return [s._replace(yaw=s.yaw + math.pi) if rng.random() < 0.05 else s for s in seen]

    assert (np.abs(fly(cameras, deliver=spoilt)[0]).max(axis=0)[:4] < (0.03, 0.03, 0.02, 0.1)).all()


def test_cameras_that_disagree_widen_the_covariance_and_spare_the_speed(cameras):
    def offset(seen, rng):
        return [s._replace(x=s.x + (0.08, -0.08, 0.05, -0.05)[s.camera]) for s in seen]

    errors, variances = fly(cameras, deliver=offset, camera_error=1.5)
    assert rms(errors)[0] < 0.05
    assert rms(errors)[4:6].max() < 0.04
    assert np.median(variances[:, 0]) > 0.03**2


def test_a_sighting_slides_along_its_ray_to_the_measured_height():
    assert feed(fresh(), frames(0, 5), z=1.0).x == pytest.approx(0.7, abs=0.002)
    late = fresh()
    late.add_sighting(sighting(0.0), 0.0)
    assert late.estimate(0.0) is None
    late.add_height(Height(0.0, 1.0))
    assert late.estimate(0.0).x == pytest.approx(0.7)


def test_heading_crosses_half_a_turn():
    estimator = fresh()
    for stamp in frames(0, 40):
        state = feed(estimator, [stamp], yaw=wrap(3.0 + 0.3 * stamp))
        assert abs(wrap(state.yaw - 3.0 - 0.3 * stamp)) < 0.02
    assert -math.pi < state.yaw < 0


def test_a_stale_pose_or_height_gives_no_estimate():
    estimator = fresh()
    feed(estimator, frames(0, 31))
    assert estimator.estimate(1.19)
    assert estimator.estimate(1.21) is None
    assert estimator.pose_health(1.21).level == Level.ERROR
    for stamp in frames(1.22, 12):
        estimator.add_sighting(sighting(stamp), stamp)
        assert (estimator.estimate(stamp) is None) == (stamp > 1.5)
    assert estimator.height_health(stamp).level == Level.ERROR
    assert estimator.pose_health(stamp).level == Level.OK


def unseen(estimator, stamps, live=0b1111):
    """The estimates while frames arrive that show no hull."""
    for stamp in stamps:
        estimator.add_height(Height(stamp, 2.0))
        estimator.add_cameras(Cameras(stamp, live))
        yield estimator.estimate(stamp)


def test_it_coasts_only_where_no_live_camera_can_see():
    in_plain_view, lost_camera, in_the_strip = fresh(), fresh(), fresh()
    for estimator in (in_plain_view, lost_camera):
        feed(estimator, frames(0, 30), x=2.0, y=1.5)
    feed(in_the_strip, frames(0, 30), y=0.05)
    assert not any(list(unseen(in_plain_view, frames(1, 60)))[7:])
    assert all(unseen(lost_camera, frames(1, 60), live=0b1110))
    assert all(unseen(in_the_strip, frames(1, 60)))


def test_coasting_ends_when_the_cameras_fall_silent_or_the_doubt_grows():
    silent, blind = fresh(), fresh()
    for estimator in (silent, blind):
        feed(estimator, frames(0, 30), y=0.05)
    assert all(unseen(silent, frames(1, 31)))
    silent.add_height(Height(2.21, 2.0))
    assert silent.estimate(2.21) is None
    states = list(unseen(blind, frames(1, 1800)))
    spreads = [state.variance[3] for state in states if state]
    assert len(spreads) > 90
    assert spreads == sorted(spreads)
    assert states[-1] is None
    assert "out of sight" in blind.pose_health(61).message


def test_a_camera_that_lags_behind_the_others_is_allowed_for(cameras):
    def lagging(seen, rng):
        return [s._replace(stamp=s.stamp - 0.1 * (s.camera == 0)) for s in seen]

    errors, _ = fly(cameras, deliver=lagging)
    assert (rms(errors[450:])[[0, 1, 3]] < (0.012, 0.012, 0.03)).all()


def test_a_camera_that_is_far_out_is_named():
    estimator = fresh()
    feed(estimator, frames(0, 30))
    assert estimator.pose_health(1.0).level == Level.OK
    feed(estimator, frames(1, 30), x=0.0, camera=1)
    health = estimator.pose_health(2.0)
    assert (health.level, "camera2" in health.message) == (Level.WARN, True)


def test_badly_fitted_parts_leave_no_error_that_is_larger_than_their_own():
    errors = []
    for seed in range(8):
        rng, estimator = np.random.default_rng(seed), fresh()
        for second in range(20):
            off = rng.uniform(-0.1, 0.1, (4, 2)) * (2 < second < 15)
            for stamp in frames(second, 30):
                estimator.add_height(Height(stamp, 2.0))
                for camera, (x, y) in enumerate(off):
                    seen = sighting(stamp, 1.0 + x, y, camera=camera)
                    estimator.add_sighting(seen._replace(anchor_ahead=0.2 * bool(x)), stamp)
                state = estimator.estimate(stamp)
        errors.append(math.hypot(state.x - 1.0, state.y))
    assert max(errors) < 0.1


def test_it_starts_afresh_after_a_jump():
    estimator = fresh()
    feed(estimator, frames(0, 30))
    assert feed(estimator, [1.0], x=-1.0).x == pytest.approx(1.0, abs=0.01)
    state = feed(estimator, frames(1.03, 4), x=-1.0, yaw=-2.0)
    assert (state.x, state.yaw, state.surge) == pytest.approx((-1.0, -2.0, 0.0), abs=0.02)


def test_repeated_backward_and_jumping_stamps():
    estimator = fresh()
    for stamp in (100.0, 100.1, 100.1, 5.0, 500.0):
        estimator.add_command(Command(stamp, 255))
        state = feed(estimator, [stamp])
        assert state is None or abs(state.x - 1.0) < 0.01
    for start in (500.03, 5.0):
        state = feed(estimator, frames(start, 3))
        assert (state.x, state.z) == pytest.approx((1.0, 2.0), abs=0.01)


def test_one_stray_stamp_disturbs_nothing():
    calm, shaken = fresh(), fresh()
    for estimator in (calm, shaken):
        feed(estimator, frames(0, 10))
    assert feed(shaken, [500.0]) is None
    assert feed(shaken, frames(0.34, 3)) == feed(calm, frames(0.34, 3))


@pytest.mark.parametrize("z", [-282.55, 9.1, math.inf, math.nan])
def test_an_impossible_height_is_kept_out_and_named(z):
    estimator = fresh()
    assert feed(estimator, frames(0, 5), z=z) is None
    health = estimator.height_health(0.2)
    assert health.level == Level.ERROR
    assert "calibrate the pressure sensor" in health.message
    feed(estimator, frames(0.2, 5))
    assert feed(estimator, [0.4], z=z).z == pytest.approx(2.0, abs=0.002)


WILD = st.sampled_from([math.nan, math.inf, -math.inf, 0.0, 1e9, -1e9]) | st.floats(-2, 2)


@given(st.lists(st.tuples(WILD, WILD, WILD), max_size=25))
def test_any_input_gives_a_finite_state_or_none_and_then_recovery(inputs):
    estimator = fresh()
    for stamp, value, angle in inputs:
        estimator.add_command(Command(stamp, value, angle, value))
        state = feed(estimator, [stamp], x=value, yaw=angle)
        assert state is None or (np.isfinite(state[:9]).all() and min(state.variance) > 0)
    assert feed(estimator, frames(1.0, 60)).x == pytest.approx(1.0, abs=0.02)
