import csv
import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from beluga_mab import Search
from beluga_mab.bandit.search import NoArmError
from beluga_mab.bandit.settings import POLICIES, PolicySettings
from beluga_mab.common.errors import InputError
from beluga_mab.common.kernels import EXPONENTIAL, draw_fields


def play(search, field, steps, seed=0):
    history = []
    for error in np.random.default_rng(seed).normal(0, 30, steps):
        arm = search.ask()
        history.append((arm, field[arm] + error))
        search.tell(*history[-1])
    return history


@pytest.fixture
def slope(tank):
    return 75 + 15 * tank[:, 0] + 4 * tank[:, 1]


@pytest.mark.parametrize("policy", POLICIES)
def test_replaying_the_tells_or_pickling_restores_a_search(make, slope, policy):
    first, second = (make(policy, sequence=[5, 2, 2, 30], horizon=90, seed=4) for _ in range(2))
    first.tell(2, 60.0, counts=False)
    second.tell(2, 60.0, counts=False)
    for arm, reward in play(first, slope, 45):
        second.tell(arm, reward)
    third = pickle.loads(pickle.dumps(first, protocol=5))
    assert play(first, slope, 45) == play(second, slope, 45) == play(third, slope, 45)


@pytest.mark.parametrize("policy", POLICIES)
def test_minimising_mirrors_maximising(make, slope, policy):
    up = make(policy, sequence=[5, 2, 30])
    down = make(policy, sequence=[5, 2, 30], prior_mean=-75, minimise=True)
    for arm, reward in play(up, slope, 60):
        assert down.ask() == arm
        down.tell(arm, -reward)
    assert down.answer().arm == up.answer().arm
    assert down.answer().mean == pytest.approx(-up.answer().mean)


@pytest.mark.parametrize("policy", POLICIES)
def test_masked_and_disallowed_arms_are_never_chosen(make, slope, policy):
    search = make(policy, sequence=range(37))
    for arm in range(30, 37):
        search.mask(arm)
    assert max(arm for arm, _ in play(search, slope, 80)) < 30
    assert search.answer().arm < 30
    assert search.ask(allowed=np.arange(37) == 11, pending=[3]) == 11
    with pytest.raises(NoArmError):
        search.ask(allowed=np.arange(37) >= 30)


def test_a_reading_that_is_no_step_informs_the_belief_only(make):
    search = make("sequence", sequence=[1, 2])
    search.tell(1, 200.0, counts=False)
    assert (search.steps, search.ask(), search.answer().arm) == (0, 1, 1)


@pytest.mark.parametrize("policy", ["ucl", "ucl_independent"])
def test_a_pending_sample_counts_like_one_that_confirms_the_mean(make, slope, policy):
    asked, told = make(policy), make(policy)
    for arm, reward in play(asked, slope, 6):
        told.tell(arm, reward)
    pending = []
    for _ in range(6):
        pending.append(asked.ask(pending=pending))
        assert pending[-1] == told.ask()
        told.tell(pending[-1], told.answer().mean[pending[-1]])
    assert len(set(pending)) > 1


def test_adaptive_ucl_starts_near_the_vehicle(make, tank):
    assert make("adaptive_ucl").ask(position=tank[20] + 0.1) == 20


@pytest.mark.parametrize("policy", ["adaptive_ucl", "ucl"])
def test_the_probability_of_being_best_is_calibrated(make, tank, policy):
    stated, right, rng = [], [], np.random.default_rng(0)
    for seed, scale in enumerate([1, 5, 25] * 150):
        unit = draw_fields(tank, EXPONENTIAL, scale, rng, 1)[0]
        search = make(
            policy, prior_sd=25, length_scale=scale if policy == "ucl" else None, horizon=100
        )
        play(search, 75 + 25 * unit, 100, seed)
        stated.append(search.answer().probability)
        right.append(search.best() == unit.argmax())
    stated, right = np.array(stated), np.array(right)
    for half in (stated < np.median(stated), stated >= np.median(stated)):
        assert right[half].mean() == pytest.approx(stated[half].mean(), abs=0.1)


def test_the_map_is_saved_as_csv(make, slope, tank, tmp_path):
    search = make()
    play(search, slope, 10)
    search.write_map(tmp_path / "map.csv")
    rows = list(csv.DictReader((tmp_path / "map.csv").read_text().splitlines()))
    assert [float(row["mean"]) for row in rows] == search.answer().mean.tolist()
    assert [float(rows[9][axis]) for axis in "xyz"] == tank[9].tolist()


def test_one_arm_is_certainly_the_best():
    search = Search([[1.0, 2.0]])
    search.tell(search.ask(), 3.0)
    assert (search.ask(), search.answer().probability) == (0, 1)


def test_a_function_or_a_file_serves_as_a_policy(make, tmp_path):
    assert make(lambda situation: -abs(np.arange(37) - situation.step)).ask(pending=[0]) == 2
    file = tmp_path / "mine.py"
    file.write_text("def away(situation, metres):\n    return -abs(situation.distance - metres)\n")
    search = make(f"{file}:away", points=np.arange(9.0), options={"metres": 3})
    assert search.ask(position=[2.0]) == 5
    with pytest.raises(InputError, match="no function 'near'"):
        make(f"{file}:near")
    with pytest.raises(InputError, match="options"):
        make(f"{file}:away", options={"feet": 3})
    with pytest.raises(InputError, match="score"):
        make(lambda situation: 3).ask()


def greedy(situation, bonus):
    return situation.mean + bonus * situation.sd


@pytest.mark.parametrize("named", [False, True])
def test_a_search_with_a_policy_of_ones_own_can_be_pickled(make, slope, named, monkeypatch):
    monkeypatch.setitem(sys.modules, __name__, SimpleNamespace(greedy=greedy))
    policy = f"{__file__}:greedy" if named else greedy
    first = make(policy, options={"bonus": 2}, length_scale=None)
    play(first, slope, 20)
    second = pickle.loads(pickle.dumps(first))
    assert play(first, slope, 30) == play(second, slope, 30)


@pytest.mark.parametrize(
    "options", [{}, {"length_scale": None}, {"noise_sd": None, "probe_lag": 2}]
)
def test_a_policy_of_ones_own_gets_places_time_covariances_and_draws(make, tank, slope, options):
    seen = []
    search = make(lambda s: seen.append(s) or s.mean + s.sd, time_budget=500, speed=1, **options)
    play(search, slope, 25)
    search.ask()
    situation = seen[-1]
    assert np.array_equal(situation.points, tank)
    assert situation.time_left == 500 - search.time < 475
    draws, scale = situation.draws(20_000), situation.sd.max()
    assert draws.mean(axis=0) == pytest.approx(situation.mean, abs=0.04 * scale)
    assert np.cov(draws.T)[9] == pytest.approx(situation.covariance(9), abs=0.06 * scale**2)
    assert situation.covariance(9)[9] == pytest.approx(situation.sd[9] ** 2, rel=1e-6)
    assert situation.draws(3, arms=[4, 9]).shape == (3, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"policy": "ulc"}, "did you mean 'ucl'"),
        ({"length_scale": None}, "ucl needs length_scale"),
        ({"length_scale": 0}, "length_scale"),
        ({"noise_sd": -1}, "noise_sd"),
        ({"prior_sd": float("nan")}, "prior_sd"),
        ({"prior_mean": [1, 2]}, "each of 37 arms"),
        ({"kernel": "cubic"}, "kernel"),
        ({"horizon": 2.5}, "horizon"),
        ({"seed": -1}, "seed"),
        ({"points": np.zeros((4, 4))}, "shape"),
        ({"points": []}, "shape"),
        ({"points": [0, np.inf]}, "finite"),
        ({"points": np.zeros(1_000_001)}, "limit of 1,000,000"),
        ({"policy": "sequence"}, "needs `sequence`"),
        ({"policy": "sequence", "sequence": [37]}, "no arm 37"),
        ({"policy": "absent.py:f"}, "no file"),
        ({"options": {"a": 1}}, "takes no"),
    ],
)
def test_bad_options_are_refused_by_name(make, options, message):
    with pytest.raises(InputError, match=message):
        make(**options)


@pytest.mark.parametrize(("arm", "reward"), [(-1, 0), (37, 0), (1.5, 0), (0, np.inf), (0, None)])
def test_a_bad_reading_changes_nothing(make, arm, reward):
    search = make()
    with pytest.raises(InputError):
        search.tell(arm, reward)
    assert search.steps == 0
    assert (search.answer().mean == 75).all()


def test_the_settings_are_options_of_search(tank):
    assert Search(tank, **PolicySettings(policy="ucl").search_options()).answer().length_scale == 5
