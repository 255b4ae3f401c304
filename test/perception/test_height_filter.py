import numpy as np
import pytest

from beluga_mab.perception import adaptive_noise as module
from beluga_mab.perception.height_filter import HeightFilter
from beluga_mab.perception.settings import EstimatorSettings


def test_it_is_the_textbook_kalman_filter(monkeypatch):
    monkeypatch.setattr(module, "_ADAPTATION", 0.0)
    monkeypatch.setattr(module, "_MAX_BOOST", 1.0)
    rng, q, r = np.random.default_rng(0), 0.2**2, 0.01**2
    settings = EstimatorSettings(height_sd=0.01, heave_noise=0.2, model_time=0.5, gate=100)
    fast = HeightFilter(1.0, settings)
    state, covariance = np.array([1.0, 0, 0]), np.diag([r, 0.15**2, 0.15**2])
    for dt, lead, z in rng.uniform((0.01, -0.1, 0.98), (0.05, 0.03, 1.02), (40, 3)):
        fast.predict(fast.value + dt * fast.rate, fast.rate, dt)
        assert fast.correct(z, lead)
        f = np.array([[1, dt, dt**2 / 2], [0, 1, dt], [0, 0, 1]])
        noise = q * np.array([[dt**3 / 3, dt**2 / 2, 0], [dt**2 / 2, dt, 0], [0, 0, dt / 0.25]])
        state, covariance = f @ state, f @ covariance @ f.T + noise
        h = np.array([1, lead, lead**2 / 2])
        gain = covariance @ h / (h @ covariance @ h + r + q * abs(lead) ** 3 / 3)
        state, covariance = (
            state + gain * (z - h @ state),
            covariance - np.outer(gain, h @ covariance),
        )
    assert [fast.value, fast.rate, fast.bias] == pytest.approx(state)
    assert fast.variances == pytest.approx(covariance.diagonal()[:2])


def test_a_measurement_beyond_the_gate_changes_nothing():
    height = HeightFilter(1.0, EstimatorSettings(height_sd=0.5**0.5, gate=5))
    before = height.variances
    assert not height.correct(6.1, 0.0)
    assert (height.value, height.variances) == (1.0, before)
    assert height.correct(5.9, 0.0)
