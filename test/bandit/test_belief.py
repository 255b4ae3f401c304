import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_t
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

from beluga_mab import Search
from beluga_mab.bandit import priors
from beluga_mab.common.errors import InputError
from beluga_mab.common.kernels import KERNELS, correlation
from beluga_mab.field.layouts import box


def reference(points, arms, rewards, nu=0.5, length_scale=5.0):
    kernel = ConstantKernel(400, "fixed") * Matern(length_scale, "fixed", nu=nu)
    model = GaussianProcessRegressor(kernel, alpha=900, optimizer=None)
    mean, sd = model.fit(points[arms], np.subtract(rewards, 75)).predict(points, return_std=True)
    return mean + 75, sd


@pytest.mark.parametrize(("kernel", "nu"), list(zip(KERNELS, [0.5, 1.5, 2.5, np.inf], strict=True)))
def test_posterior_matches_scikit_learn(make, tank, kernel, nu):
    search, rng, arms = make(kernel=kernel), np.random.default_rng(0), []
    rewards = rng.normal(75, 40, 600)
    for reward in rewards:
        arms.append(search.ask())
        search.tell(arms[-1], reward)
    mean, sd = reference(tank, arms, rewards, nu)
    assert search.answer().mean == pytest.approx(mean, abs=1e-8, rel=0)
    assert search.answer().sd == pytest.approx(sd, abs=1e-8, rel=0)


@given(
    st.lists(st.tuples(st.integers(0, 8), st.floats(-200, 200), st.booleans()), min_size=1),
    st.integers(1, 3),
    st.floats(0.01, 1e4),
)
def test_any_order_of_readings_and_questions_gives_the_exact_posterior(readings, axes, scale):
    points = np.random.default_rng(axes).random((9, axes))
    points[8] = points[0]
    search = Search(
        points, policy="ucl", noise_sd=30, prior_mean=75, prior_sd=20, length_scale=scale
    )
    for arm, reward, look in readings:
        search.tell(arm, reward)
        if look:
            search.ask(pending=[arm, 3])
    arms, rewards, _ = map(list, zip(*readings, strict=True))
    mean, sd = reference(points, arms, rewards, length_scale=scale)
    assert search.answer().mean == pytest.approx(mean, abs=1e-8)
    assert search.answer().sd == pytest.approx(sd, abs=1e-8)


def test_many_arms_keep_one_row_for_each_visited_arm(make):
    points, rng = box([39.9, 24.9], 0.1), np.random.default_rng(1)
    search, arms = make(points=points), np.repeat(rng.integers(100_000, size=12), 2)
    rewards = rng.normal(75, 40, len(arms))
    for arm, reward in zip(arms, rewards, strict=True):
        search.tell(arm, reward)
    mean, sd = reference(points, arms, rewards)
    assert np.abs(search.answer().mean - mean).max() < 1e-8
    assert np.abs(search.answer().sd - sd).max() < 1e-8
    assert search.belief.rows.shape == (12, 1, 100_000)


def test_a_full_belief_refuses_a_new_arm_and_keeps_its_state(make, monkeypatch):
    search = make(points=np.arange(200_000.0))
    monkeypatch.setattr(priors, "MAX_BELIEF_BYTES", 2 * 8 * 200_000)
    search.tell(0, 80.0)
    search.tell(1, 80.0)
    with pytest.raises(InputError, match="holds samples at 2 of them"):
        search.tell(2, 80.0)
    search.tell(1, 80.0)
    assert search.steps == 3


def test_independent_arms_follow_the_conjugate_formula(make):
    search = make("ucl_independent")
    for reward in (100.0, 130.0, 70.0):
        search.tell(4, reward)
    precision, answer = 1 / 400 + 3 / 900, search.answer()
    assert answer.mean[4] == pytest.approx((75 / 400 + 300 / 900) / precision)
    assert answer.sd[4] == pytest.approx(precision**-0.5)
    assert (answer.mean[5], answer.sd[5], answer.length_scale) == pytest.approx((75, 20, 0))


def test_hypotheses_are_weighted_by_their_marginal_likelihood(make, tank):
    search, rng = make("adaptive_ucl"), np.random.default_rng(2)
    arms = rng.integers(37, size=40)
    rewards = 75 + 12 * tank[arms, 0] + rng.normal(0, 30, 40)
    for arm, reward in zip(arms, rewards, strict=True):
        search.tell(arm, reward)
    search.ask()
    logs = []
    for kernel, scale, amplitude, level, noise, prior, *_ in search.belief.hypotheses.tolist():
        field = amplitude * correlation(kernel, cdist(tank[arms], tank[arms]) / scale) + level
        density = multivariate_t(np.full(40, 75), noise * (field + np.eye(40)), priors.NOISE_TRUST)
        logs.append(prior + density.logpdf(rewards))
    weights = np.exp(np.subtract(logs, max(logs)))
    assert search.belief.hypotheses["weight"] == pytest.approx(weights / weights.sum(), 1e-3)


@pytest.mark.parametrize("policy", ["ucl", "ucl_independent", "adaptive_ucl", "thompson", "ucb"])
@pytest.mark.parametrize("noise_sd", [1e-9, 0.0])
@pytest.mark.parametrize("kernel", ["exponential", "squared_exponential"])
def test_noiseless_repeats_a_huge_scale_and_a_nan_leave_a_sound_belief(
    make, tank, policy, noise_sd, kernel
):
    search = make(policy, noise_sd=noise_sd, length_scale=1e4, kernel=kernel)
    field = 80 + 0.001 * tank[:, 0]
    for _ in range(500):
        search.tell(7, field[7])
    before = search.answer()
    with pytest.raises(InputError, match="finite"):
        search.tell(7, float("nan"))
    assert np.array_equal(search.answer().mean, before.mean)
    for _ in range(200):
        arm = search.ask()
        search.tell(arm, field[arm])
    answer = search.answer()
    assert answer.mean[7] == pytest.approx(field[7], abs=0.01)
    assert np.isfinite(answer.mean).all()
    assert (answer.sd >= 0).all()
    assert 0 <= answer.probability <= 1


@pytest.mark.parametrize("scale", [0.5, 3.0])
def test_a_smooth_noiseless_field_is_interpolated(make, scale):
    points = box([3, 3], 0.2)
    field = 75 + 10 * np.sin(points[:, 0]) * np.cos(points[:, 1] / 2)
    search = make(points=points, noise_sd=0, kernel="squared_exponential", length_scale=scale)
    for arm in np.random.default_rng(0).integers(len(points), size=600):
        search.tell(arm, field[arm])
    assert np.abs(search.answer().mean - field).max() < 0.1
