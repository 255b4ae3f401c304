"""Learning the model, the cameras' delay and the wiring in flight."""

import itertools
import math
import pickle
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from vehicle.lessons import PROFILES, Lesson, dead_reckoning, troubled

from beluga_mab.common.records import RATE, Command
from beluga_mab.vehicle.identification.fit import fit_profile
from beluga_mab.vehicle.identification.logs import read_run, run_from_records
from beluga_mab.vehicle.identification.prediction import cut_windows, predict, predict_lab, score
from beluga_mab.vehicle.learning.force_balance import ForceBalance
from beluga_mab.vehicle.learning.history import SURGE, TICKS, TURN, History
from beluga_mab.vehicle.learning.learner import ModelLearner
from beluga_mab.vehicle.learning.polarity_check import MOTORS
from beluga_mab.vehicle.settings import Profile

WIRINGS = [names for count in (1, 2, 3) for names in itertools.combinations(MOTORS, count)]
PLAIN = {"mass_factor": 1, "drag_factor": 1, "servo_lag": 0, "tether_pull": 0, "buoyancy": 0}


def miss(lesson, profile, starts):
    return np.mean([dead_reckoning(profile, lesson.states, lesson.commands, t) for t in starts])


@pytest.mark.parametrize("vehicle", PROFILES)
@pytest.mark.parametrize(("delay", "rate"), [(0.0, 30), (0.25, 60), (-0.2, 10)])
def test_the_model_and_the_delay_are_learnt(vehicle, delay, rate):
    lesson = Lesson(3, vehicle, delay=delay, rate=rate).run(25)
    learner, profile = lesson.learner, lesson.learner.profile
    assert lesson.learnt_after < 3.0
    assert learner.reversed == ()
    assert learner.doubt < 0.12
    assert learner.delay == pytest.approx(delay, abs=min(0.04, 2.5 * learner.delay_sd))
    assert profile.tail_misalignment == pytest.approx(lesson.settings.tail_misalignment, abs=0.04)
    assert profile.reverse_efficiency == pytest.approx(lesson.settings.reverse_efficiency, abs=0.15)
    assert miss(lesson.run(15), profile, range(25, 35, 3)) < 0.2


def test_a_vehicle_at_rest_teaches_nothing():
    lesson = Lesson(0, opening=[(math.inf, 0, 0.0, 0)]).run(10)
    learner = lesson.learner
    assert (learner.profile, learner.delay, learner.delay_sd) == (Profile(), 0.0, 0.1)
    assert (learner.learnt, learner.doubt, learner.reversed) == (False, 1.0, ())


def test_the_balance_is_that_of_the_equations_of_motion():
    changes = {"reverse_efficiency": 0.5, "tail_misalignment": 0.2}
    steps = (0.45, 170, 0, -150), (0.9, 170, 0, 150), (1.6, 170, 1.2, 0), (2.3, 170, -1.2, 0)
    opening = *steps, (3.1, -100, 0, 0)
    lesson, history = Lesson(1, "2013", opening=opening, **PLAIN | changes).run(15), History()
    for state, command in zip(lesson.states, lesson.commands, strict=True):
        history.add_command(command)
        history.add_height(state.stamp, state.z)
        history.add_pose(0, state.stamp + 0.12, state.x, state.y, state.yaw)
    balance = ForceBalance(history.trace(TICKS + 24))

    def errors(**wrong):
        values = PROFILES["2013"].model_dump() | changes | {"delay": 0.12, "buoyancy": 0.0} | wrong
        model = SimpleNamespace(**{name: np.array([[value]]) for name, value in values.items()})
        return np.sqrt((balance.errors(model)[0] ** 2).mean(axis=1))

    assert (errors() < [0.004, 0.004, 0.002, 0.03]).all()
    assert errors(delay=0.0)[TURN] > 4 * errors()[TURN]
    assert errors(surge_mass=12.0)[SURGE] > 4 * errors()[SURGE]


@pytest.mark.parametrize("vehicle", PROFILES)
def test_the_running_fit_agrees_with_a_fit_of_the_whole_log(vehicle):
    steps = np.random.default_rng(1).uniform([-80, -0.3, -200], [220, 1.5, 130], (50, 3))
    script = [(second + 0.99, *step) for second, step in enumerate(steps.tolist())]
    plain = {"reverse_efficiency": 1, "tail_misalignment": 0, "tether_pull": 0}
    lesson = Lesson(2, vehicle, opening=script, radius=12, **plain).run(50)
    assert lesson.world.contacts == 0  # which would spoil the slow fit
    windows = cut_windows([run_from_records("log", lesson.states, lesson.commands)])
    starts = [lesson.states[round(time * RATE)][5:9] for time in windows.time]
    windows.start[4:] = np.transpose(starts)  # true velocities, in place of slopes that lag
    slow = predict(fit_profile(windows), windows)
    gap = score(predict(lesson.learner.profile, windows), windows._replace(end=slow))
    assert (np.array(gap) < [0.025, 0.02, 0.08]).all(), gap


@pytest.mark.parametrize("vehicle", PROFILES)
@pytest.mark.parametrize("wiring", WIRINGS, ids="+".join)
def test_reversed_motors_are_named_within_four_seconds(vehicle, wiring):
    lesson = Lesson(4, vehicle, delay=0.25, reversed=wiring).run(6)
    assert lesson.learner.reversed == wiring
    assert lesson.named_after < 4.0
    assert not lesson.learner.learnt


@pytest.mark.parametrize("motor", MOTORS)
def test_a_reversed_motor_is_named_in_manual_driving(motor):
    driving = [(1.5, 120, 0.0, 0), (3.5, 120, 0.8, -120), (5.5, 120, -0.8, 0), (99, 0, 0.0, 0)]
    assert Lesson(0, opening=driving, reversed=[motor]).run(8).learner.reversed == (motor,)


@pytest.mark.parametrize("seed", range(16))
def test_snags_and_cut_links_are_not_taken_for_reversed_motors(seed):
    assert troubled(seed).run(16).learner.reversed == ()


def test_no_motor_is_blamed_while_the_board_is_silent():
    lesson = Lesson(4, reversed=["thrust"]).run(2)
    lesson.learner.add_height = lambda *_: None
    assert lesson.run(4).learner.reversed == ()


@pytest.mark.parametrize("vehicle", PROFILES)
@pytest.mark.parametrize("trouble", ["snag", "cut"])
def test_snags_and_cut_links_do_not_spoil_the_model(vehicle, trouble):
    lesson = Lesson(3, vehicle, **{trouble: (20, 50)}).run(50)
    profile = lesson.learner.profile
    assert lesson.learner.delay == pytest.approx(0.0, abs=0.04)
    assert miss(lesson, profile, range(5, 15, 3)) < 0.2


def test_what_is_learnt_outlasts_a_jump_of_the_clock():
    first, second = Lesson(3).run(15), Lesson(3)
    second.learner, doubt = first.learner, first.learner.doubt
    second.learner.restart()
    assert second.run(0.5).learner.learnt
    assert second.run(15).learner.doubt < doubt
    assert miss(second, second.learner.profile, [5, 10]) < 0.1


def test_absurd_numbers_are_ignored_and_results_repeat():
    clean, dirty = Lesson(3).run(8), Lesson(3).run(3)
    for wild in (math.nan, math.inf, 1e300):
        dirty.learner.add_pose(0, 2.91, wild, 0.0, wild)
        dirty.learner.add_pose(1, wild, 0.0, 0.0, 0.0)
        dirty.learner.add_height(2.91, wild)
        dirty.learner.add_command(Command(2.91, wild))
    assert dirty.run(5).learner.profile == clean.learner.profile != Profile()


def test_a_long_flight_costs_little_time_and_no_more_memory():
    lesson, sizes = Lesson(3), []
    for _ in range(3):
        sizes.append(len(pickle.dumps(lesson.run(42).learner._history)))
    assert sizes[2] < 1.5 * sizes[0]
    assert np.mean(lesson.costs[-1200:]) * RATE < 0.005


def test_the_learner_loads_no_heavy_library():
    code = f"import sys, {ModelLearner.__module__}; print({{'scipy', 'numba'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_labs_logs_name_no_motor_and_give_better_positions(data):
    before, after = [], []
    for path in sorted((data / "runs").glob("*.csv")):
        run, learner = read_run(path), ModelLearner(Profile())
        for stamp, (x, y, z, yaw), inputs in zip(*(part.tolist() for part in run[1:]), strict=True):
            learner.add_command(Command(stamp, *inputs))
            learner.add_pose(0, stamp, x, y, yaw)
            learner.add_height(stamp, z)
            learner.update(stamp)
        assert learner.reversed == (), path.name
        assert abs(learner.delay) < 2 * learner.delay_sd, path.name
        windows = cut_windows([run])
        before.append(score(predict_lab(windows), windows))
        after.append(score(predict(learner.profile, windows), windows))
    assert len(after) == 18
    assert (np.mean(after, axis=0) < [0.7, 0.85, 1.2] * np.mean(before, axis=0)).all()
