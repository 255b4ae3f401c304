"""Trials against the clock, curves of the answer, fields from a function and a faulty probe."""

import math

import numpy as np
import pytest

from beluga_mab.bandit.search import Search
from beluga_mab.common.errors import InputError
from beluga_mab.study import calibration, grid, runner
from beluga_mab.study.problem import prepare
from beluga_mab.study.results import Result
from beluga_mab.study.team_trial import TeamTrial
from beluga_mab.study.trials import play_compiled, play_team

LINE = {"shape": "line", "length": 4, "spacing": 1}
SQUARE = {"shape": "rectangle", "length": 2.4, "width": 2.4, "spacing": 0.6}


def problems(**description):
    return prepare(grid.cells(description))


def run(**description):
    return runner.run(problems(**description), workers=1)


@pytest.fixture
def route(tmp_path):
    """A policy that goes to these arms in turn."""

    def policy(*arms):
        (tmp_path / "arms.csv").write_text("\n".join(["arm", *map(str, arms)]))
        return {"policy": "sequence", "sequence": str(tmp_path / "arms.csv")}

    return policy


@pytest.fixture
def field(tmp_path):
    """A field of the user's, which returns this expression."""

    def function(expression, parameters="p"):
        (tmp_path / "mine.py").write_text(f"def f({parameters}):\n    return {expression}\n")
        return f"{tmp_path / 'mine.py'}:f"

    return function


@pytest.fixture
def told(monkeypatch):
    """Each reading that any search is told."""
    readings, tell = [], Search.tell

    def noting(search, arm, reading, **options):
        readings.append(reading)
        tell(search, arm, reading, **options)

    monkeypatch.setattr(Search, "tell", noting)
    return readings


def test_a_trial_ends_when_the_next_sample_would_not_fit(route, field):
    # From arm 0 at 0.5 m/s, with a dwell of 1 s, samples end at 5, 10, 13 and 20 s.
    common = {"policy": route(2, 4, 3, 0), "layout": LINE, "field": field("p[:, 0]"), "trials": 1}
    short, exact = run(time_budget=[19.9, 20], speed=0.5, noise_sd=0, **common)
    (capped,) = run(time_budget=20, steps=2, speed=0.5, **common)
    for result, totals in ((short, [3, 13, 5, 3]), (exact, [4, 20, 8, 7]), (capped, [2, 10, 4, 2])):
        metrics = ("samples", "time_s", "distance_m", "regret")
        assert [result.total(metric).mean for metric in metrics] == pytest.approx(totals)
    distance = dict(zip(exact.moments("distance_m"), exact.curve("distance_m").mean, strict=True))
    assert [distance[time] for time in (4.8, 5, 12.8, 13)] == [0, 2, 4, 5]
    assert exact.moments("answer_regret").tolist() == list(range(2, 21, 2))
    shortfall, error = exact.curve("answer_regret").mean, exact.curve("map_rmse").mean
    assert shortfall[:2].tolist() == [2, 2]  # no answer yet: the mean over the arms
    assert np.isnan(error).tolist() == [True] * 2 + [False] * 8
    assert shortfall[-1] == 0


@pytest.mark.parametrize("policy", ["ucl", "adaptive_ucl", "lawnmower", "find", "map"])
def test_a_team_uses_its_budget_and_no_more(policy):
    one, two = run(
        policy=policy, layout=SQUARE, time_budget=40, vehicles=[1, 2], trials=2, checkpoints=1
    )
    for result in (one, two):
        assert 40 - math.hypot(2.4, 2.4) / 0.25 - 1 < result.arrays["time_s"].min()
        assert result.arrays["time_s"].max() <= 40 + 1e-9
    assert two.total("samples").mean > one.total("samples").mean


def test_a_trial_stops_at_the_first_answer_that_is_sure_enough():
    (problem,) = problems(policy="ucl", layout=LINE, noise_sd=5, stop_probability=0.9, steps=200)
    draws = problem.draws(0, 1)
    trial, search = TeamTrial(problem, draws, 0), problem.search()
    trial.play()
    stated = []
    for arm, noise in zip(trial.arms, draws.noise[0], strict=False):
        search.tell(arm, draws.fields[0, arm] + noise)
        stated.append(search.answer().probability)
    assert trial.stopped and max(stated[:-1]) < 0.9 <= stated[-1]
    assert trial.time == pytest.approx(sum(trial.legs) / 0.25 + len(trial.arms))
    assert trial.verdicts[-1].probability == stated[-1]


@pytest.mark.parametrize("policy", ["ucl", "adaptive_ucl"])
def test_compiled_trials_have_the_answers_that_search_gives_on_the_way(policy):
    (problem,) = problems(policy=policy, steps=30, checkpoints=3, field={"minimise": True})
    draws = problem.draws(0, 2)
    fast, slow = play_compiled(problem, draws), play_team(problem, draws)
    assert fast.verdicts == pytest.approx(slow.verdicts, abs=0.02)


def test_scoring_the_answers_changes_no_choice():
    common = {"layout": SQUARE, "field": "plume", "noise_share": 0.05, "probe_lag": 2, "trials": 1}
    unscored, scored = run(policy="find", time_budget=60, checkpoints=[0, 20], **common)
    assert np.array_equal(unscored.arrays["first_arms"], scored.arrays["first_arms"])
    assert unscored.arrays["answer_regret"] == scored.arrays["answer_regret"]


def test_a_belief_that_is_true_of_the_fields_is_found_calibrated():
    (result,) = run(
        policy={"policy": "ucl", "prior_sd": 25}, steps=60, noise_sd=10, trials=200, checkpoints=2
    )
    assert result.curve("coverage").mean == pytest.approx([0.95, 0.95], abs=0.02)
    assert result.total("right").mean == pytest.approx(result.total("probability").mean, abs=0.07)
    assert result.total("right").mean == np.mean(result.arrays["answer_regret"] == 0)


def test_each_trial_counts_once_in_a_bin_of_probability():
    (problem,) = problems(policy="ucl", checkpoints=3)
    stated = np.array([[0.9, 0.95, 1.0], [math.nan, 0.1, 0.91]])
    right = np.array([[1.0, 1, 1], [0, 0, 0]])
    low, high = calibration.rows(
        Result(problem, {"every_probability": stated, "every_right": right})
    )
    assert (low["trials"], low["probability"], low["right"]) == (1, 0.1, 0)
    assert (high["trials"], high["probability"], high["right"]) == (2, pytest.approx(0.93), 0.5)
    assert (high["right_low"], high["right_high"]) == pytest.approx((0.0945, 0.9055), abs=1e-4)


def test_answers_are_scored_by_default_only_where_the_study_is_about_them():
    def counts(**description):
        return {cell.checkpoints for cell in grid.cells({"policy": "ucl", **description})}

    assert counts(vehicles=[1, 4]) == counts(time_budget=60, checkpoints=0) == {0}
    assert counts(policy=["ucl", "find"]) == counts(probe_lag=[0, 3]) == {10}
    assert counts(time_budget=60) == counts(field="plume") == {10}


def test_a_family_gives_each_trial_its_own_field_and_tells_a_learner_nothing():
    learner, fixed = problems(
        policy=["find", "ucl"], field="hartmann3", layout="volume", noise_share=0.25, steps=2000
    )
    draws = learner.draws(0, 3)
    assert np.array_equal(draws.fields[1:], fixed.draws(1, 3).fields)
    assert len({field.tobytes() for field in draws.fields}) == 3
    assert draws.noise.std(axis=1) == pytest.approx([0.25] * 3, rel=0.06)
    told = learner.policy.model_dump(include={"noise_sd", "prior_mean", "prior_sd", "length_scale"})
    assert set(told.values()) == {None}
    assert fixed.policy.noise_sd == pytest.approx(0.25)


def test_a_function_of_ones_own_is_one_field_throughout_a_trial(field):
    function = field("slope * p[:, 0] + rng.random()", "p, rng, slope")
    described = {"function": function, "options": {"slope": 3}}
    (problem,) = problems(policy="ucb", layout=LINE, field=described, noise_share=0.5)
    draws, key = problem.draws(0, 2), problem.key()
    assert draws.fields[0, 0] != draws.fields[1, 0]
    assert draws.functions[1](np.array([[0.5]])) == pytest.approx(draws.fields[1, 0] + 1.5)
    assert draws.noise_sd == pytest.approx([6, 6])
    field("slope * p[:, 0] - rng.random()", "p, rng, slope")
    assert problem.key() != key


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("p[:, 7]", "mine.py, line 2: IndexError"),
        ("3.0", "one number for each row"),
        ("p[:, 0] * float('nan')", r"is nan at \[0.0\]"),
    ],
)
def test_a_function_that_fails_is_refused_before_any_trial(field, expression, message):
    with pytest.raises(InputError, match=message):
        problems(policy="find", layout=LINE, field=field(expression))


def test_a_lagging_probe_feels_the_field_between_the_arms(route, field, told):
    # A ridge of 1 lies from 3.2 to 3.8 m, where no arm is, and is crossed at 1 m/s.
    ridge = field("1.0 * (abs(p[:, 0] - 3.5) < 0.3)")
    common = {"layout": LINE, "field": ridge, "noise_sd": 0, "speed": 1, "dwell": 0, "trials": 1}
    run(policy=route(0, 4), steps=2, probe_lag=2, **common)
    assert told == pytest.approx([0, math.exp(-0.2 / 2) - math.exp(-0.8 / 2)], abs=0.015)


def test_a_probe_drifts_and_rounds_and_no_policy_is_told(route, field, told):
    common = {"layout": LINE, "field": field("p[:, 0]"), "noise_sd": 0, "speed": 1, "trials": 1}
    (result,) = run(policy=route(0, 4), steps=2, probe_drift=0.1, probe_step=0.2, **common)
    assert told == pytest.approx([0, 4.6])  # the second is read from 5 to 6 s
    assert (result.problem.policy.probe_drift, result.problem.policy.probe_lag) == (None, None)


def test_a_flown_trial_keeps_its_budget_and_reads_the_function_where_it_is(field):
    (flown,) = run(
        policy="find",
        layout=SQUARE,
        field=field("10 - abs(p[:, 0] - 1.8) - abs(p[:, 1] - 0.6)"),
        noise_sd=0.01,
        time_budget=60,
        fly=True,
        trials=1,
        checkpoints=3,
    )
    assert 57 < flown.total("time_s").mean <= 60.1
    assert flown.total("completed").mean == 1
    assert flown.total("answer_regret").mean == 0
    errors = flown.curve("map_rmse").mean
    assert errors[-1] < min(errors[0], 0.4)
