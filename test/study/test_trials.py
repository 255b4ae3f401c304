import numpy as np
import pytest

from beluga_mab.bandit.policies import CODES
from beluga_mab.common.statistics import estimate
from beluga_mab.study import grid, runner
from beluga_mab.study.marks import marks
from beluga_mab.study.problem import prepare
from beluga_mab.study.trials import play_compiled, play_team


def run(**description):
    return runner.run(prepare(grid.cells(description)), workers=1)


@pytest.mark.parametrize("policy", [name for name in CODES if name != "sequence"])
@pytest.mark.parametrize(("prior", "minimise"), [("master", False), ("specific", True)])
def test_compiled_trials_choose_the_arms_that_search_does(policy, prior, minimise):
    description = {"policy": {"policy": policy, "prior": prior}, "field": {"minimise": minimise}}
    (problem,) = prepare(grid.cells({**description, "steps": 150}))
    draws = problem.draws(3, 6)
    fast, slow = play_compiled(problem, draws), play_team(problem, draws)
    assert np.array_equal(fast.arms, slow.arms)
    assert np.array_equal(fast.recommended, slow.recommended)
    assert fast.legs == pytest.approx(slow.legs)
    assert fast.time == pytest.approx(slow.time)


def test_regret_and_distance_follow_their_definitions():
    (result,) = run(policy="ucl", steps=250, trials=1)
    arms, field = result.arrays["first_arms"], result.problem.draws(0, 1).fields[0]
    legs = np.linalg.norm(np.diff(result.problem.points[arms], axis=0), axis=1)
    regret = np.cumsum(field.max() - field[arms])
    assert result.curve("regret").mean == pytest.approx(regret[marks(250) - 1])
    assert result.total("distance_m").mean == pytest.approx(legs.sum())


def test_policies_meet_the_same_fields_and_noise_however_trials_are_split():
    first, second = prepare(grid.cells({"policy": ["ucb", "thompson"], "steps": 20}))
    whole, part = first.draws(125, 250), second.draws(130, 140)
    assert np.array_equal(whole.fields[5:15], part.fields)
    assert np.array_equal(whole.noise[5:15], part.noise)
    assert not np.array_equal(whole.fields, first.draws(0, 125).fields)


def test_intervals_cover_the_mean_95_times_in_100():
    mean, ci95 = estimate(np.random.default_rng(0).standard_normal((5, 20_000)))
    assert (np.abs(mean) < ci95).mean() == pytest.approx(0.95, abs=0.006)


@pytest.mark.parametrize(
    ("policy", "regret", "distance"),
    [
        ("ucb", (11095, 28), (975, 4)),
        ({"policy": "ucl_independent", "prior": "specific"}, (8175, 34), (767, 4)),
        ("ucl", (4692, 41), (306, 3)),
        ({"policy": "ucl", "length_scale": 1e4}, (9222, 142), (459, 2)),
    ],
)
def test_the_tank_study_meets_its_reference_values(policy, regret, distance):
    (result,) = run(policy=policy)
    for metric, (value, margin) in (("regret", regret), ("distance_m", distance)):
        mean, ci95 = result.total(metric)
        assert abs(mean - value) < ci95 + margin


@pytest.mark.parametrize(("steps", "regret", "distance"), [(1000, 0.8, 0.2), (120, 0.95, 0.35)])
def test_adaptive_ucl_beats_ucl_that_knows_the_length_scale(steps, regret, distance):
    field = {"length_scale": [1, 5, 25]}
    size = {"steps": steps, "trials": 500_000 // steps, "answers": False}
    results = run(policy=["adaptive_ucl", "ucl"], field=field, **size)
    for metric, limit in (("regret", regret), ("distance_m", distance)):
        means = [result.total(metric).mean for result in results]
        assert sum(means[::2]) < limit * sum(means[1::2])


def test_four_vehicles_are_quicker_than_one():
    one, four = run(policy="adaptive_ucl", vehicles=[1, 4], steps=120, trials=60, answers=False)
    assert four.total("time_s").mean < 0.45 * one.total("time_s").mean


@pytest.mark.parametrize("allocation", ["free", "regions"])
def test_a_crowded_team_still_takes_every_sample(allocation):
    layout = {"shape": "line", "length": 0.4, "spacing": 0.2}
    (result,) = run(
        policy="ucl", layout=layout, vehicles=4, allocation=allocation, steps=9, trials=2
    )
    assert result.total("time_s").mean >= 8


def test_a_replayed_flight_visits_the_planned_arms_by_a_longer_way():
    planned, flown = run(policy="ucl", steps=3, trials=1, dwell=0, fly=[False, "replay"])
    assert np.array_equal(flown.arrays["first_arms"], planned.arrays["first_arms"])
    straight = planned.total("distance_m").mean
    assert 0.85 * straight < flown.total("flown_distance_m").mean < 2 * straight
    assert straight / 1.0 < flown.total("time_s").mean < straight / 0.1
    assert flown.total("completed").mean == 1


def test_a_flight_plans_live_on_any_layout_that_fits_the_tank():
    layout = {"shape": "volume", "length": 0.8, "width": 0.8, "height": 0.8}
    (flown,) = run(policy="lawnmower", layout=layout, steps=2, trials=1, fly=True)
    assert flown.total("distance_m").mean == pytest.approx(0.8)
    assert flown.total("completed").mean == 1
