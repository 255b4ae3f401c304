"""The answer and its probability, with probes and fields that are not what a model expects."""

import re

import numpy as np
import pytest
from bandit.trips import GRID, bump, fly, is_right, source, start, two_clear_peaks, two_peaks

from beluga_mab import Search
from beluga_mab.bandit.changes import likeliest_change
from beluga_mab.common.errors import InputError

STEERING = ["adaptive_ucl", "find"]


def figure(search, words):
    (warning,) = [warning for warning in search.warnings if words in warning]
    return float(re.search(r"[-+]?\d+\.?\d*", warning)[0])


def test_exact_repeats_at_a_lesser_peak_leave_the_rest_in_doubt():
    search, values = Search(GRID), two_peaks(GRID)
    for _ in range(200):
        arm = search.ask()
        search.tell(arm, values[arm])
    answer = search.answer()
    assert is_right(search, two_peaks) or answer.probability < 0.5
    assert np.mean(np.abs(answer.mean - values) < 1.96 * answer.sd) > 0.85


@pytest.mark.parametrize("options", [{}, {"prior_sd": 0.3, "noise_sd": 0.01}])
def test_readings_that_fit_yesterdays_map_do_not_rule_out_a_new_source(options):
    search = start("adaptive_ucl", prior_mean=0.7 * bump(0.24, 0.31, 0.2)(GRID), **options)
    fly(search, two_clear_peaks, 200, noise=0.01)
    assert is_right(search, two_clear_peaks) or search.answer().probability < 0.7


def test_one_distant_arm_does_not_make_the_others_seem_known():
    search, values = Search([*GRID, [120, 0]]), np.append(two_peaks(GRID), 0.5)
    for _ in range(200):
        arm = search.ask()
        search.tell(arm, values[arm])
    assert values[search.best()] > 0.9 or search.answer().probability < 0.7


def test_repeats_at_one_arm_do_not_shrink_the_sd_elsewhere():
    search, values, rng = Search(GRID), two_peaks(GRID), np.random.default_rng(0)
    arms = rng.permutation(len(GRID))[:25]
    search.tell_all(arms, values[arms])
    before = search.answer().sd
    search.tell_all([arms[0]] * 500, [values[arms[0]]] * 500)
    assert np.median(search.answer().sd / before) > 0.7


@pytest.mark.parametrize("policy", STEERING)
@pytest.mark.parametrize("seed", range(2))
def test_a_search_stops_on_the_higher_of_two_peaks(policy, seed):
    search = start(policy, stop_probability=0.9)
    fly(search, two_clear_peaks, 900, noise=0.005, seed=seed, stop=0.9)
    assert is_right(search, two_clear_peaks)
    assert search.time < 400


def test_the_level_of_a_field_does_not_change_the_search():
    def arms(level):
        def field(p):  # in steps that 21 can be added to without rounding
            return level + np.round(0.5 * bump(0.5, 0.6, 0.06)(p) * 2**40) / 2**40

        search = start("adaptive_ucl")
        chosen = fly(search, field, 250, probe_step=2.0**-40)
        assert is_right(search, field)
        return chosen

    assert arms(21.0) == arms(0.0)


def test_a_rounding_probe_gives_no_sure_and_wrong_answer():
    rng, right, stated = np.random.default_rng(0), [], []
    for seed in range(12):
        plume, search = bump(*rng.uniform(0.15, 0.85, 2), 0.07), Search(GRID, speed=0.3)
        fly(search, lambda p, f=plume: 21 + 0.5 * f(p), 300, noise=0.01, seed=seed, probe_step=0.1)
        right.append(is_right(search, plume))
        stated.append(search.answer().probability)
    assert all(good for good, sure in zip(right, stated, strict=True) if sure >= 0.9)
    assert np.mean(stated) <= np.mean(right) >= 0.5


def test_yes_or_no_readings_are_averaged():
    search, rng = Search([0.0, 1.0, 2.0], policy="lawnmower"), np.random.default_rng(0)
    for _ in range(900):
        arm = search.ask()
        search.tell(arm, rng.random() < [0.02, 0.2, 0.05][arm])
    assert search.answer().mean == pytest.approx([0.02, 0.2, 0.05], abs=0.05)
    assert (search.answer().probability > 0.9, search.warnings) == (True, [])


@pytest.mark.parametrize("policy", STEERING)
@pytest.mark.parametrize(("step", "value"), [(0, 85), (2, 0), (14, 85), (25, -127), (40, 24)])
def test_a_wild_reading_is_left_out_and_named(policy, step, value):
    search = start(policy, time_budget=200)
    fly(search, source, 200, noise=0.005, wild={step: value})
    assert is_right(search, source)
    assert figure(search, "wild reading") == value
    assert np.abs(search.answer().mean - source(GRID)).max() < 0.3


@pytest.mark.parametrize("policy", [*STEERING, "lawnmower"])
@pytest.mark.parametrize("value", [85, -127])
def test_a_burst_of_wild_readings_is_left_out(policy, value):
    search, seconds = start(policy), 550 if policy == "lawnmower" else 250
    fly(search, source, seconds, noise=0.005, wild=dict.fromkeys([20, 21, 22], value))
    assert is_right(search, source)
    assert figure(search, "wild readings") == 3


@pytest.mark.parametrize("options", [{}, {"length_scale": 0.2}])
def test_a_front_between_two_lanes_is_not_taken_for_a_lag(options):
    search = start("lawnmower", **options)
    fly(search, lambda p: (p[..., 0] > 3.1) + p[..., 1] / 30, 550, noise=0.002)
    assert search.warnings == []


def test_one_arm_far_above_the_rest_is_believed_once_it_is_read_again():
    search = Search(np.arange(12.0), policy="lawnmower")
    values = np.where(np.arange(12) == 7, 50.0, 0.0) + np.random.default_rng(0).normal(0, 0.1, 12)
    search.tell_all(range(12), values)
    assert search.answer().probability < 0.9
    assert "arm 7" in search.warnings[-1]
    search.tell_all(range(12), values + np.random.default_rng(1).normal(0, 0.1, 12))
    assert (search.best(), search.warnings) == (7, [])


@pytest.mark.parametrize("policy", STEERING)
@pytest.mark.parametrize("lag", [3, 8])
def test_a_lag_is_learnt_and_the_source_found(policy, lag):
    search = start(policy, time_budget=300)
    fly(search, source, 300, noise=0.005, probe_lag=lag)
    assert is_right(search, source)
    assert figure(search, "lag") == pytest.approx(lag, rel=0.25)


@pytest.mark.parametrize("seed", range(3))
def test_a_lag_is_still_known_after_a_long_stay_at_the_source(seed):
    lanes = [*range(120, 135), *range(149, 134, -1), *range(150, 165), *range(179, 164, -1)]
    search = start("sequence", sequence=2 * lanes + [159] * 90 + [0] * 200)
    fly(search, source, 520, noise=0.02, seed=seed, probe_lag=8, probe_drift=0.001)
    assert figure(search, "lag") == pytest.approx(8, rel=0.15)


@pytest.mark.parametrize("sign", [1, -1])
def test_faults_that_the_user_states_are_allowed_for_without_a_warning(sign):
    faults = {"probe_lag": 8, "probe_drift": 0.002}
    search = start("find", time_budget=250, minimise=sign < 0, **faults)
    fly(search, lambda p: sign * source(p), 250, noise=0.005, **faults)
    assert (is_right(search, source), search.warnings) == (True, [])
    with pytest.raises(InputError, match="probe_lag and probe_drift need a belief that is learnt"):
        Search(GRID, policy="ucb", noise_sd=1, **faults)


@pytest.mark.parametrize("policy", [*STEERING, "map"])
def test_a_drift_with_no_source_gives_a_warning_and_no_sure_answer(policy):
    search = start(policy, time_budget=240)
    fly(search, lambda p: 21 + 0 * p[..., 0], 240, noise=0.02, probe_drift=0.1 / 60)
    assert search.answer().probability < 0.5
    assert figure(search, "drift") == pytest.approx(0.1, rel=0.2)


def test_one_pass_up_a_slope_is_not_taken_for_a_drift():
    search = Search(np.arange(20.0), policy="lawnmower")
    search.tell_all(range(20), np.arange(20.0))
    assert (search.best(), search.warnings) == (19, [])


@pytest.mark.parametrize("policy", STEERING)
def test_a_source_that_moves_is_found_again(policy):
    def moved(p):
        return source(6 - p)

    search = start(policy)
    before = len(fly(search, source, 300, noise=0.005))
    assert is_right(search, source)
    fly(search, moved, 400, noise=0.005)
    assert is_right(search, moved)
    assert figure(search, "changed") > before - 12  # one between visits may be dated later


def test_a_change_between_two_visits_is_dated_just_before_the_second():
    first, elsewhere = [0, 1, 2] * 6, list(range(10, 130))
    search, rng = Search(np.arange(130.0)), np.random.default_rng(0)
    values = [*np.ones(18), *np.linspace(1, 0, 120), *np.zeros(30)]
    search.tell_all(first + elsewhere + [0, 1, 2] * 10, values + rng.normal(0, 0.01, 168))
    assert figure(search, "changed") == 138


@pytest.mark.parametrize("seed", range(5))
def test_the_support_for_a_change_is_that_of_the_best_cut_tried_by_itself(seed):
    rng = np.random.default_rng(seed)
    arm, time = rng.integers(0, 12, 150), np.linspace(0, 1, 150)
    values = rng.random((2, 12))[1 * (np.arange(150) >= 97), arm] + rng.normal(0, 0.05, 150)

    def misfit(*columns):
        design = np.column_stack(columns).astype(float)
        residual = values - design @ np.linalg.lstsq(design, values, rcond=None)[0]
        return residual @ residual + 150 * 0.01**2, np.linalg.matrix_rank(design)

    levels = arm[:, None] == np.arange(12)
    drifting, supports = misfit(levels, time)[0], []
    for cut in range(1, 150):
        left, rank = misfit(levels, levels * (np.arange(150) >= cut)[:, None])
        supports.append((150 - rank) * np.log(drifting / left) - 2.5 * (rank - 12))
    cut, support = likeliest_change(arm, time, values, 0.01)
    assert support == pytest.approx(max(supports))
    assert 97 <= cut <= 101


def test_a_change_during_a_long_stay_is_not_lost_again():
    rng, search = np.random.default_rng(0), Search(np.arange(30.0))
    search.tell_all(range(30), np.linspace(0, 1, 30))
    for count in range(30, 260):
        search.tell(29, (count < 131) + rng.normal(0, 0.02))
        if count > 150 and count % 12 == 0:
            assert figure(search, "changed") == 131


@pytest.mark.parametrize("policy", [*STEERING, "map", "lawnmower"])
def test_a_sound_probe_raises_no_warning(policy):
    for seed, noise in enumerate([0, 0.02, 0.3]):
        search = start(policy, time_budget=150)
        fly(search, two_peaks, 150, noise=noise, seed=seed)
        assert search.warnings == []


@pytest.mark.parametrize("policy", [*STEERING, "map"])
def test_a_stated_length_scale_and_kernel_are_used(policy):
    def flown(**options):
        search = start(policy, **options)
        return fly(search, two_peaks, 60, noise=0.05), search.answer()

    (arms, _), (short, answer) = flown(), flown(length_scale=0.4)
    assert answer.length_scale == pytest.approx(0.4)
    assert arms != short != flown(length_scale=0.4, kernel="squared_exponential")[0]
