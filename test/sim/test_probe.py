"""The virtual probe, against a slow integration and the statistics of its readings."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from beluga_mab.sim.probe import ERROR_CODES, VirtualProbe
from beluga_mab.sim.probe_settings import ProbeSettings


def readings(count, *, level=21.0, span=0.5, noise_sd=0.0, dwell=1.0, seconds=1.0, **faults):
    probe = VirtualProbe(
        ProbeSettings(**faults), [level, level + span], noise_sd=noise_sd, dwell=dwell
    )
    rng, found = np.random.default_rng(0), []
    probe.advance(0.0, level)
    for step in range(1, count + 1):
        probe.begin()
        probe.advance(step * seconds, level)
        found.append(probe.read(rng))
    return np.array(found)


@pytest.mark.parametrize("lag", [0.05, 3.0, 500.0])
def test_the_lag_is_that_of_a_slow_integration(lag):
    times, field = [0.0, 2.0, 2.5, 7.0, 8.0], [1.0, 4.0, -2.0, 0.5, 0.5]
    probe = VirtualProbe(ProbeSettings(probe_lag=lag), field, noise_sd=0.0, dwell=1.0)
    for time, value in zip(times, field, strict=True):
        probe.advance(time, value)
        if time == 2.5:
            probe.begin()

    def rates(time, state):
        return (np.interp(time, times, field) - state[0]) / lag, state[0]

    slow = solve_ivp(rates, (0, 8), [1.0, 0.0], t_eval=[2.5, 8], rtol=1e-10, atol=1e-12)
    assert probe.read(np.random.default_rng(0)) == pytest.approx(np.diff(slow.y[1])[0] / 5.5)


@pytest.mark.parametrize(
    ("dwell", "seconds", "sd"),
    [(2.0, 2.0, 1.0), (2.0, 8.0, 0.5), (0.0, 0.25, 2.0), (0.0, 0.0, 1.0)],
)
def test_the_noise_is_white(dwell, seconds, sd):
    found = readings(4000, noise_sd=1.0, dwell=dwell, seconds=seconds)
    assert found.std() == pytest.approx(sd, rel=0.04)


def test_the_drift_is_that_of_the_middle_of_a_reading():
    assert readings(3, probe_drift=-0.1) == pytest.approx([20.95, 20.85, 20.75])


def test_readings_are_rounded_to_the_nearest_step():
    found = readings(500, level=21.04, noise_sd=0.02, probe_step=0.1)
    assert set(found.round(9)) == {21.0, 21.1}
    assert np.mean(found > 21.05) == pytest.approx(0.31, abs=0.06)


@pytest.mark.parametrize(("level", "span"), [(21.0, 0.5), (0.0, 1e-6), (50.0, 400.0)])
def test_wild_readings_are_wild_in_any_unit(level, span):
    found = readings(4000, level=level, span=span, probe_glitches=0.1)
    wild = found[found != level]
    assert len(wild) == pytest.approx(400, abs=60)
    assert np.abs(wild - level).min() > span
    assert min(wild) < level < max(wild)


def test_a_thermometer_gives_its_error_codes():
    assert set(ERROR_CODES) < set(readings(200, probe_glitches=0.5))
