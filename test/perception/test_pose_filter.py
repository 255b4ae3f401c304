"""The filter's hand-written derivatives and update, against slow and plain ones."""

import cmath
from dataclasses import replace

import cv2
import numpy as np
import pytest

from beluga_mab.common.records import Sighting
from beluga_mab.perception.dead_reckoning import DeadReckoning
from beluga_mab.perception.pose_filter import PoseFilter
from beluga_mab.perception.settings import EstimatorSettings
from beluga_mab.vehicle.settings import Profile


def make_filter(cameras):
    return PoseFilter(EstimatorSettings(gate=100), DeadReckoning(Profile()), cameras)


@pytest.mark.parametrize("seed", range(10))
def test_a_cameras_error_is_that_of_rays_through_the_turned_camera(untilted, seed):
    rng, calibration, pose = np.random.default_rng(seed), untilted[0], make_filter(untilted)
    turn, z, yaw = rng.normal(0, 0.01, 3), rng.uniform(1, 2.3), rng.uniform(-3, 3)
    true = replace(calibration, rotation=cv2.Rodrigues(-turn)[0] @ calibration.rotation)
    places = complex(*rng.uniform((-0.5, 0.5), (2.5, 2.5))) + np.array([0, cmath.rect(0.05, yaw)])
    seen = calibration.unproject(*true.project(places.real, places.imag, z), z) @ (1, 1j)
    assert true.mistaken_for(calibration, places[0].real, places[0].imag, z) == pytest.approx(
        seen[0], abs=1e-4
    )
    pose.state[9:12] = turn
    error, twist, _ = pose.camera_error(0, places[0], yaw, z)
    assert error == pytest.approx(seen[0] - places[0], abs=0.003)
    assert twist == pytest.approx(cmath.phase((seen[1] - seen[0]) / np.diff(places)[0]), abs=0.002)


@pytest.mark.parametrize("seed", range(10))
def test_a_correction_is_the_textbook_one_with_numerical_derivatives(untilted, seed):
    rng, pose = np.random.default_rng(seed), make_filter(untilted)
    pose.start(Sighting(0.0, 0, 1.0, 0.5, 2.0, 0, 0, 1.0, 0.01, 0.02), 1 + 0.5j, 2.0)
    pose.state[3:6] = rng.normal(0, 0.3, 3)
    pose.predict(0.1)
    anchor, stamp = complex(*rng.normal(0, 0.2, 2)), 0.1 + 0.02 * rng.random()
    before, covariance = pose.state.copy(), pose.covariance.copy()

    def measure(state):
        pose.state = state
        lead = stamp - pose.lag(1) - 0.1
        yaw = state[2] + lead * state[5]
        point = complex(*state[:2]) + anchor * cmath.rect(1, yaw)
        point += complex(*state[3:5]) * cmath.rect(lead, (yaw + state[2]) / 2)
        error, twist, _ = pose.camera_error(1, point, yaw, 2.0)
        return np.array([(point + error).real, (point + error).imag, yaw + twist])

    expected = measure(before)
    rows = np.transpose([measure(before + step) - expected for step in 1e-6 * np.eye(33)]) / 1e-6
    seen = expected + rng.normal(0, 0.03, 3)
    noise = np.diag([0.01, 0.01, 0.02]) ** 2
    gain = covariance @ rows.T @ np.linalg.inv(rows @ covariance @ rows.T + noise)

    pose.state, centre = before.copy(), complex(*seen[:2]) - anchor * cmath.rect(1, seen[2])
    sighting = Sighting(stamp, 1, 0, 0, 2, 0, 0, seen[2], 0.01, 0.02, anchor.real, anchor.imag)
    assert pose.correct(sighting, centre, 2.0)[:2] == (True, True)
    assert pose.state == pytest.approx(before + gain @ (seen - expected), abs=1e-3)
    assert pose.covariance == pytest.approx(covariance - gain @ rows @ covariance, abs=1e-3)


def test_a_late_sighting_never_turns_the_rate_away_from_it(untilted):
    pose = make_filter(untilted)
    pose.start(Sighting(0.0, 0, 1.0, 0.5, 2.0, 0, 0, 0.0, 0.01, 0.01), 1 + 0.5j, 2.0)
    pose.covariance[5, 5] = 25.0  # as after a surprise
    pose.correct(Sighting(-0.06, 0, 1.0, 0.5, 2.0, 0, 0, -0.1, 0.01, 0.01), 1 + 0.5j, 2.0)
    assert pose.state[2] < 0
    assert pose.state[5] <= 0
    assert pose.covariance[5, 5] > 20
