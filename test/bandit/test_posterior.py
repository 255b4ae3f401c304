"""The learnt belief's fast algebra, against the same model written out with dense matrices."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.spatial.distance import cdist

from beluga_mab import Search
from beluga_mab.bandit import assumptions, evidence, observations
from beluga_mab.bandit.dome import Dome
from beluga_mab.bandit.evidence import DRIFTS, RATIOS, Guesses, ScaledKernel
from beluga_mab.bandit.layout import ArmLayout
from beluga_mab.bandit.observations import ProbePath, direct
from beluga_mab.bandit.posterior import Component
from beluga_mab.bandit.readings import ProbeReadings
from beluga_mab.common.kernels import MATERN32
from beluga_mab.field.layouts import box

LAYOUT = ArmLayout(box([3, 2], 0.5))
SHAPE = ScaledKernel(MATERN32, 1.3, 1.0)
DOME = Dome(LAYOUT, 1.0)


def kernel(first, second):
    return SHAPE.correlation(cdist(first, second)) + np.outer(DOME(first), DOME(second))


def walk(seed, count, vehicles=1):
    """Readings at random arms, their columns, and weights of which the first is 0."""
    rng = np.random.default_rng(seed)
    arm, duration = rng.integers(len(LAYOUT), size=count), rng.choice([0.5, 1.0, 2.0], count)
    time, value = np.cumsum(duration + rng.uniform(0, 4, count)), rng.normal(size=count)
    vehicle = rng.integers(vehicles, size=count)
    readings = ProbeReadings(arm, value, vehicle, time, duration, LAYOUT.places[arm])
    columns = np.column_stack([value, np.ones(count), time / time[-1]])
    return readings, columns, duration * (np.arange(count) > 0)


def model(seed, count, lag):
    """The compressed observations, and the sites, operator, columns and weights behind them."""
    readings, columns, weight = walk(seed, count, vehicles=2)
    if lag:
        path = ProbePath(readings, LAYOUT)
        seen, sites, operator = (
            path.observations(lag, columns, weight),
            path.sites,
            path.weights(lag),
        )
    else:
        seen, sites, operator = (
            direct(readings, LAYOUT, columns, weight),
            readings.place,
            np.eye(count),
        )
    return seen, sites, operator[1:], columns[1:], weight[1:]


def covariance(sites, operator, columns, weight, ratio, drift):
    field = operator @ kernel(sites, sites) @ operator.T
    drifting = drift * (1 + ratio) * np.outer(columns[:, 2], columns[:, 2])
    return field + drifting + np.diag(ratio / weight)


@settings(max_examples=25)
@given(st.integers(0, 1000), st.integers(4, 90), st.sampled_from([0, 0.7, 6]))
def test_the_odds_of_the_hypotheses_are_their_marginal_likelihoods(seed, count, lag):
    seen, *dense = model(seed, count, lag)
    y, ones = dense[2][:, 0], dense[2][:, 1]
    odds = evidence.weigh(seen, [SHAPE], Guesses(None, None, 0.0, DOME)).log_odds[0]
    odds -= evidence.LOG_PRIOR
    gaps = []
    for d, r in [(0, 30), (0, 45), (1, 38), (3, 50)]:
        matrix = covariance(*dense, RATIOS[r], DRIFTS[d])
        inverse = np.linalg.inv(matrix)
        level = ones @ inverse @ ones
        misfit = y @ inverse @ y - (ones @ inverse @ y) ** 2 / level
        volume = np.linalg.slogdet(matrix)[1] + np.log(level)
        gaps.append(odds[d, r] + (volume + (len(y) - 1) * np.log(misfit)) / 2)
    assert np.ptp(gaps) < 1e-4


@pytest.mark.parametrize("lag", [0, 3])
@pytest.mark.parametrize("count", [12, 120])
@pytest.mark.parametrize("drift", [0, 30])
def test_one_hypothesis_gives_the_exact_gaussian_posterior(lag, count, drift):
    seen, *dense = model(5, count, lag)
    sites, operator, columns, _ = dense
    wide = 1e7  # stands for a level about which nothing is known
    cross = operator @ kernel(sites, LAYOUT.places) + wide
    gain = np.linalg.solve(covariance(*dense, 0.2, drift) + wide, cross).T
    prior = kernel(LAYOUT.places, LAYOUT.places)

    own = seen.apply(seen.apply(SHAPE.correlation(cdist(seen.sites, seen.sites))).T)
    part = Component(seen, own, DOME, 0.2, drift, 3.0)
    mean, less, more = part.condition(
        seen.apply(SHAPE.correlation(cdist(seen.sites, LAYOUT.places))), DOME(LAYOUT.places)
    )
    assert mean == pytest.approx(gain @ columns[:, 0], abs=1e-5)
    stationary = SHAPE.correlation(cdist(LAYOUT.places, LAYOUT.places))
    assert stationary - less.T @ less + more.T @ more == pytest.approx(
        prior + wide - gain @ cross, abs=1e-5
    )


@pytest.mark.parametrize("lag", [1.0, 8.0])
def test_the_path_follows_the_probes_differential_equation(lag):
    readings, _, _ = walk(3, 15)
    slope = np.array([1.0, -0.5, 0.0])
    times = np.column_stack([readings.time - readings.duration, readings.time]).ravel()
    field = np.repeat(readings.place @ slope, 2)

    def change(t, state):  # the probe's value and its integral
        return [(np.interp(t, times, field) - state[0]) / lag, state[0]]

    solved = solve_ivp(change, times[[0, -1]], [0.0, 0.0], t_eval=times, max_step=0.05)
    expected = np.diff(solved.y[1])[::2] / readings.duration
    path = ProbePath(readings, LAYOUT)
    at_sites = np.append(path.sites[:-1] @ slope, 0.0)  # the last site is the probe's first value
    assert path.weights(lag) @ at_sites == pytest.approx(expected, abs=0.03 * np.ptp(field))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_dome_or_bowl_seen_on_one_side_is_expected_on_the_other(sign, monkeypatch):
    points = box([6, 6], 0.5)
    offsets = points - points.mean(axis=0)
    field, seen = sign * (offsets**2).sum(axis=1), offsets[:, 0] < 0.6

    def error(seed):
        search, rng = Search(points, policy="map"), np.random.default_rng(seed)
        for arm in np.flatnonzero(seen):
            search.tell(arm, field[arm] + rng.normal(0, 2), counts=False)
        return np.abs(search.answer().mean - field)[~seen].mean()

    with_dome = sum(map(error, range(8)))
    monkeypatch.setattr(assumptions, "OPEN", assumptions.OPEN._replace(dome_sd=0.0))
    assert with_dome < 0.7 * sum(map(error, range(8)))


def test_more_places_than_sites_still_give_a_fair_map_and_the_best_arm():
    points = box([6, 6], 0.15)
    assert len(points) > 3 * observations.MAX_SITES
    field = np.sin(points[:, 0]) * np.cos(points[:, 1] / 2) + points[:, 1] / 7
    search = Search(points, policy="map")
    for arm, value in enumerate(field):
        search.tell(arm, value, counts=False)
    answer = search.answer()
    assert field.max() - field[answer.arm] < 0.005
    assert np.abs(answer.mean - field).max() < 0.05 * np.ptp(field)
    assert np.mean(np.abs(answer.mean - field) < 1.96 * answer.sd) > 0.88


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.integers(0, 5), st.floats(-1e9, 1e9) | st.integers(0, 2)), max_size=25),
    st.sampled_from(["adaptive_ucl", "find", "map", "lawnmower"]),
    st.sampled_from([{}, {"probe_lag": 4}, {"dwell": 0}, {"noise_sd": 0}, {"continuous": True}]),
    st.integers(1, 3),
)
def test_any_readings_leave_a_sound_belief(readings, policy, options, axes):
    points = np.random.default_rng(axes).random((6, axes))
    points[5] = points[0]
    search = Search(points, policy=policy, **options)
    for arm, value in readings:
        search.tell(arm, value)
    answer = search.answer()
    assert np.isfinite([answer.mean, answer.sd]).all()
    assert 0 <= answer.probability <= 1
    assert 0 <= search.ask(pending=[1]) < 6
    assert all(warning.endswith(".") for warning in search.warnings)
