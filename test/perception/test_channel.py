import numpy as np
import pytest

from beluga_mab.perception import channel as module
from beluga_mab.perception.channel import Channel


def test_it_is_the_textbook_kalman_filter(monkeypatch):
    monkeypatch.setattr(module, "_ADAPTATION", 0.0)
    monkeypatch.setattr(module, "_MAX_BOOST", 1.0)
    rng, q, r = np.random.default_rng(0), 0.2**2, 0.01**2
    fast = Channel(1.0, variance=r, rate_sd=0.3, noise=0.2, model_time=0.5)
    state, covariance = np.array([1.0, 0, 0]), np.diag([r, 0.09, 0.09])
    for dt, lead, z in rng.uniform((0.01, -0.1, 0.98), (0.05, 0.03, 1.02), (40, 3)):
        fast.predict(fast.value + dt * fast.rate, fast.rate, dt)
        assert fast.correct(z - fast.at(lead), r, lead, 100)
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
    channel = Channel(0j, variance=0.5, rate_sd=1.0, noise=1.0, model_time=1.0)
    assert not channel.correct(3 + 4.1j, 0.5, 0.0, 5)
    assert (channel.value, channel.variances) == (0, (0.5, 1.0))
    assert channel.correct(3 + 3.9j, 0.5, 0.0, 5)
