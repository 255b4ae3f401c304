import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import norm

from beluga_mab import Search
from beluga_mab.common.kernels import EXPONENTIAL, draw_fields
from beluga_mab.field.layouts import box

K = np.sqrt(2 * np.pi * np.e)


def trial(points, seed, steps, scale=5.0):
    rng = np.random.default_rng(seed)
    return 75 + 25 * draw_fields(points, EXPONENTIAL, scale, rng, 1)[0], rng.normal(0, 30, steps)


def play(search, field, noise):
    arms = []
    for error in noise:
        arms.append(search.ask())
        search.tell(arms[-1], field[arms[-1]] + error)
    return arms


def literal_ucl(covariance, prior_mean, field, noise):
    """The thesis's equations, with the precision matrix inverted at every step."""
    precision, mean, arms = np.linalg.inv(covariance), prior_mean, []
    for step, error in enumerate(noise, 1):
        limits = mean + np.sqrt(np.linalg.inv(precision).diagonal()) * norm.ppf(1 - 1 / (K * step))
        arms.append(int(np.argmax(limits > limits.max() - 1e-10)))
        indicator = np.eye(len(field))[arms[-1]]
        information = (field[arms[-1]] + error) * indicator / 900 + precision @ mean
        precision = precision + np.outer(indicator, indicator) / 900
        mean = np.linalg.inv(precision) @ information
    return arms


@pytest.mark.parametrize("scale", [1, 5, 25, None])
@pytest.mark.parametrize("specific", [False, True])
def test_ucl_chooses_the_arms_of_the_literal_equations(make, tank, scale, specific):
    field, noise = trial(tank, scale or 0, 400)
    prior = field + noise[-37:] * 2 / 3 if specific else np.full(37, 75.0)
    covariance = 400 * (np.exp(-cdist(tank, tank) / scale) if scale else np.eye(37))
    search = make("ucl" if scale else "ucl_independent", length_scale=scale, prior_mean=prior)
    assert play(search, field, noise) == literal_ucl(covariance, prior, field, noise)


def test_ucb_tries_each_arm_in_order_and_then_follows_its_bound(tank):
    field, noise = trial(tank, 0, 300)
    count, total, expected = np.zeros(37), np.zeros(37), []
    for step, error in enumerate(noise, 1):
        if step <= 37:
            arm = step - 1
        else:
            arm = int(np.argmax(total / count + 30 * np.sqrt(2 * np.log(step) / count)))
        count[arm] += 1
        total[arm] += field[arm] + error
        expected.append(arm)
    assert play(Search(tank, policy="ucb", noise_sd=30), field, noise) == expected


def test_thompson_picks_each_arm_as_often_as_it_is_best(make):
    points, arms, rewards = np.arange(5.0), [0, 0, 3, 3, 3, 1], [90, 70, 95, 80, 60, 40]
    prior = 400 * np.exp(-np.abs(points[:, None] - points) / 5)
    gain = prior[:, arms] @ np.linalg.inv(prior[np.ix_(arms, arms)] + 900 * np.eye(6))
    mean, covariance = gain @ np.subtract(rewards, 75), prior - gain @ prior[arms]
    draws = np.random.default_rng(0).multivariate_normal(mean, covariance, 100_000)
    chosen = []
    for seed in range(2000):
        search = make("thompson", points=points, seed=seed)
        for arm, reward in zip(arms, rewards, strict=True):
            search.tell(arm, reward)
        chosen.append(search.ask())
    shares = np.bincount(draws.argmax(axis=1)) / len(draws)
    assert np.bincount(chosen) / 2000 == pytest.approx(shares, abs=0.035)
    assert search.answer().probability == pytest.approx(shares[search.best()], abs=0.04)


@pytest.mark.parametrize("sides", [[4], [3, 2], [2, 3, 2]])
def test_lawnmower_covers_a_grid_in_single_hops_and_comes_back(sides):
    points = np.random.default_rng(0).permutation(box(sides, 1.0))
    count = len(points)
    arms = play(Search(points, policy="lawnmower"), np.zeros(count), np.zeros(3 * count))
    assert sorted(arms[:count]) == sorted(arms[count : 2 * count]) == list(range(count))
    assert np.linalg.norm(np.diff(points[arms], axis=0), axis=1).max() == 1


def test_lawnmower_makes_lanes_through_scattered_points():
    points = np.random.default_rng(0).random((100, 2))
    arms = play(Search(points, policy="lawnmower"), np.zeros(100), np.zeros(100))
    assert len(set(arms)) == 100
    assert np.linalg.norm(np.diff(points[arms], axis=0), axis=1).sum() < 13


def test_a_sequence_repeats_and_skips_masked_arms(make):
    search = make("sequence", sequence=[3, 3, 9, 1, 3])
    assert play(search, np.zeros(37), np.zeros(7)) == [3, 3, 9, 1, 3, 3, 3]
    search.mask(9)
    assert play(search, np.zeros(37), np.zeros(2)) == [1, 3]
    assert np.flatnonzero(search.in_play).tolist() == [1, 3]


@pytest.mark.parametrize(
    "told", [(), ("noise_sd",), ("prior_sd",), ("noise_sd", "prior_sd", "mean")]
)
@pytest.mark.parametrize(("length", "unit"), [(1024.0, 2.0**-20), (2.0**-10, 2.0**30)])
def test_adaptive_ucl_does_the_same_in_any_units(tank, told, length, unit):
    field, noise = trial(tank, 3, 200)

    def arms(length, unit):
        guesses = {"noise_sd": 30 * unit, "prior_sd": 20 * unit}
        options = {name: guesses[name] for name in told if name in guesses}
        mean = 375 * unit if "mean" in told else None
        search = Search(tank * length, prior_mean=mean, horizon=200, **options)
        return play(search, (field + 300) * unit, noise * unit)

    assert arms(length, unit) == arms(1.0, 1.0)


@pytest.mark.parametrize("horizon", [150, None])
@pytest.mark.parametrize("guesses", [{}, {"noise_sd": 3, "prior_mean": 0, "prior_sd": 10}])
def test_adaptive_ucl_finds_a_peak_at_a_level_that_it_was_not_told(tank, horizon, guesses):
    field = 101_325 + 40 * np.exp(-(cdist(tank, tank[[29]])[:, 0] ** 2) / 4)
    search = Search(tank, horizon=horizon, **guesses)
    arms = play(search, field, np.random.default_rng(0).normal(0, 3, 150))
    answer = search.answer()
    assert answer.arm == 29
    assert answer.probability > 0.6
    assert arms.count(29) > 90
    assert answer.mean[29] == pytest.approx(field[29], abs=1.5)
    assert 0.15 < answer.sd[29] < 0.6


def test_a_sensor_that_never_changes_is_searched_everywhere(tank):
    search = Search(tank, horizon=200)
    assert len(set(play(search, np.full(37, 4.0), np.zeros(200)))) > 18
    assert search.answer().probability < 0.5


def test_adaptive_ucl_learns_a_longer_scale_on_smoother_fields(make, tank):
    def learned(scale):
        searches = [make("adaptive_ucl", horizon=300) for _ in range(15)]
        for seed, search in enumerate(searches):
            play(search, *trial(tank, seed, 300, scale))
        return np.median([search.answer().length_scale for search in searches])

    assert 0.4 < learned(1) < 2.5
    assert learned(25) > 5


def test_travel_weight_shortens_the_path(make, tank):
    def distance(weight):
        search = make("adaptive_ucl", horizon=500, travel_weight=weight)
        arms = play(search, *trial(tank, 0, 500))
        return np.linalg.norm(np.diff(tank[arms], axis=0), axis=1).sum()

    assert distance(0) > 1.5 * distance(1) > 1.5 * distance(8)
