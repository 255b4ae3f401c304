import numpy as np
import pytest

from beluga_mab.perception.camera_clocks import CameraClocks


def run(clocks, errors, *, start=0.0, seconds=3.0, rate=30, delay=0.08):
    """For each camera, its corrected stamps less the exposures' times; NaN for a dropped frame."""
    rng, rows = np.random.default_rng(0), []
    for time in np.arange(start, start + seconds, 1 / rate):
        stamps = [
            clocks.correct(camera, time + error, time + delay + rng.uniform(-0.01, 0.01))
            for camera, error in enumerate(errors)
        ]
        rows.append([np.nan if stamp is None else stamp - time for stamp in stamps])
    return np.array(rows)


@pytest.mark.parametrize("delay", [0.01, 0.08, 0.3])
def test_true_stamps_are_left_alone(delay):
    assert (run(CameraClocks(4), [0.0] * 4, delay=delay)[10:] == 0).all()


@pytest.mark.parametrize("rate", [10, 30, 60])
@pytest.mark.parametrize("seed", range(5))
def test_any_constant_errors_come_to_one_clock(rate, seed):
    errors = np.random.default_rng(seed).uniform(-1, 1, 4)
    left = run(CameraClocks(4), errors, rate=rate, delay=0.16)[-rate:]
    assert np.ptp(left) < 0.02
    assert left.mean() == pytest.approx(0.06, abs=0.02)  # the estimator learns this part


def test_a_restarted_driver_gets_a_new_offset_and_the_others_keep_theirs():
    clocks = CameraClocks(2)
    run(clocks, [0.0, 0.0])
    after = run(clocks, [0.0, -0.7], start=3.0)
    assert np.isnan(after[:5, 1]).all()
    assert np.abs(after[10:]).max() < 0.015


def test_frames_that_waited_in_a_queue_or_repeat_one_stamp_are_dropped():
    clocks = CameraClocks(1)
    run(clocks, [0.0])
    queued = [clocks.correct(0, stamp, 5.0) for stamp in np.arange(3.0, 4.5, 1 / 30)]
    frozen = [clocks.correct(0, 4.5, now) for now in np.arange(5.0, 9.0, 1 / 30)]
    assert set(queued + frozen) == {None}
    assert clocks.correct(0, 8.95, 9.03) == 8.95
