"""Policies that plan against the clock."""

import itertools
import math

import numpy as np
import pytest
from bandit.trips import GRID, SPEED, bump, fly, is_right, source, start, two_clear_peaks, two_peaks
from scipy.spatial.distance import cdist

from beluga_mab import Search
from beluga_mab.bandit.team import Team
from beluga_mab.bandit.touring import Costs, Gains, plan_route
from beluga_mab.common.errors import InputError
from beluga_mab.field.layouts import box


def test_the_clock_follows_straight_lines_unless_it_is_told_the_time():
    search = Search([[0, 0], [3, 4]], policy="find", time_budget=100, speed=0.5, dwell=2)
    search.tell_all([0, 1, 1], [1.0, 2.0, 2.1])
    search.tell(0, 1.0, counts=False)
    assert (search.time, search.time_left) == (16, 84)
    search.tell(0, 1.0, time=130)
    assert (search.time, search.time_left) == (130, 0)
    assert search.ask() in (0, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"policy": "find", "time_budget": 10}, "needs a `speed`"),
        ({"speed": 0}, "speed"),
        ({"dwell": -1}, "dwell"),
        ({"time_budget": math.nan}, "time_budget"),
        ({"stop_probability": 1}, "stop_probability"),
        ({"probe_lag": -1}, "probe_lag"),
    ],
)
def test_bad_timing_is_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        Search(GRID, **options)


@pytest.mark.parametrize("wrong", [{"time": math.inf}, {"duration": -1}, {"position": [1]}])
def test_a_reading_with_a_bad_time_or_place_changes_nothing(wrong):
    search = start("find")
    with pytest.raises(InputError, match=next(iter(wrong))):
        search.tell(0, 1.0, **wrong)
    assert (search.steps, search.time) == (0, 0)


@pytest.mark.parametrize("seed", range(5))
def test_a_planned_route_fits_its_time_and_has_no_shorter_reversal(seed):
    places = np.random.default_rng(seed).random((31, 2))
    travel = cdist(places, places)
    prior, noise = np.exp(-travel[:-1, :-1] / 0.2), np.where(np.arange(30) < 5, np.inf, 0.3)
    gains = Gains(prior.copy(), prior.copy(), noise, np.zeros(0), np.zeros((0, 30)))
    route = plan_route(gains, Costs(travel, 0.1, 3.0, 0.0, 0.0), pending=np.array([7]))

    def length(stops):
        return travel[[30, *stops[:-1]], stops].sum()

    assert route.min() >= 5
    assert 2.8 < length(route) + 0.1 * len(route) <= 3
    for i, j in itertools.combinations(range(len(route) + 1), 2):
        assert length([*route[:i], *route[i:j][::-1], *route[j:]]) > length(route) - 1e-8
    read = [7, *route]
    gain = np.linalg.solve(prior[np.ix_(read, read)] + 0.3 * np.eye(len(read)), prior[read])
    assert gains.covariance == pytest.approx(prior - prior[:, read] @ gain)


@pytest.mark.parametrize("field", [two_clear_peaks, bump(0.62, 0.35, 0.07)])
def test_find_is_sure_and_right_after_ten_minutes(field):
    search = start("find", time_budget=600)
    fly(search, field, 600, noise=0.02)
    assert is_right(search, field)
    assert search.answer().probability > 0.9


def test_map_knows_the_whole_field_better_and_find_its_top():
    def flown(policy):
        search = start(policy, time_budget=180)
        fly(search, source, 180, noise=0.06)
        answer = search.answer()
        return np.std(answer.mean - source(GRID)), answer.sd[source(GRID).argmax()]

    (map_error, map_top_sd), (find_error, find_top_sd) = flown("map"), flown("find")
    assert map_error < min(find_error, 0.05)
    assert find_top_sd < 0.8 * map_top_sd


def test_find_climbs_to_the_top_among_thousands_of_arms_in_layers():
    points, top = box([6, 6, 1], 0.25), np.array([1.25, -2.0, 0.25])
    points -= points.mean(axis=0)
    search = Search(points, policy="find", time_budget=200, speed=SPEED)
    while search.time_left:
        arm = search.ask()
        search.tell(arm, -(math.dist(points[arm], top) ** 2))
    assert search.answer().location == pytest.approx(top)


@pytest.mark.parametrize("policy", ["find", "map"])
@pytest.mark.parametrize("allocation", ["free", "regions"])
def test_a_team_covers_the_field_in_a_time_that_one_vehicle_could_not(policy, allocation):
    search = start(policy, time_budget=50, vehicles=4)
    team = Team(search, vehicles=4, allocation=allocation)
    places, due = list(GRID[[0, 14, 210, 224]]), {}

    def send(vehicle, now):
        arm = team.assign(vehicle, places[vehicle], time=now)
        due[vehicle] = now + math.dist(places[vehicle], GRID[arm]) / SPEED + 1, arm

    for vehicle in range(4):
        send(vehicle, 0.0)
    while search.time_left:
        vehicle = min(due, key=due.get)
        now, arm = due[vehicle]
        places[vehicle] = GRID[arm]
        search.tell(arm, two_peaks(GRID[arm]), time=now, vehicle=vehicle)
        send(vehicle, now)
    assert math.dist(search.answer().location, GRID[two_peaks(GRID).argmax()]) < 0.7


@pytest.mark.parametrize("budget", [40, 180, 400])
@pytest.mark.parametrize(
    "points", [GRID, box([6, 6, 2], 1.0), np.random.default_rng(0).random((300, 2)) * 6]
)
def test_lawnmower_spreads_one_pass_over_its_budget(points, budget):
    search, arms = Search(points, policy="lawnmower", time_budget=budget, speed=SPEED), []
    while (arm := search.ask()) not in arms:
        arms.append(arm)
        search.tell(arm, 0.0)
    assert 0.55 * budget < search.time <= budget
    assert np.abs(points[arms].mean(axis=0) - points.mean(axis=0)).max() < 0.6
    huddled = np.argsort(cdist(points[:1], points)[0])[: len(arms)]
    gaps, huddled_gaps = (cdist(points, points[some]).min(axis=1) for some in (arms, huddled))
    assert gaps.max() < 0.7 * huddled_gaps.max()
