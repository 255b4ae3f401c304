"""The summary's figures against plain arithmetic on a scripted run."""

import json
import math
from itertools import pairwise

import pytest
from analysis.made_up import ERROR, LEG_SECONDS, make_bag, make_log, script

from beluga_mab.analysis import log as log_module
from beluga_mab.analysis.bag_reader import read_bag
from beluga_mab.analysis.log import RunLog
from beluga_mab.analysis.outputs import FILES, write_outputs
from beluga_mab.analysis.summary import summarise
from beluga_mab.common import topics
from beluga_mab.common.angles import wrap
from beluga_mab.common.records import Event, Masked, Sample, State
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.driver import Mission
from beluga_mab.mission.inputs import prepare


@pytest.mark.parametrize("minimise", [False, True])
def test_the_figures_of_one_vehicle(minimise):
    log = make_log(script(steps=12, minimise=minimise))
    summary, arms = summarise(log), log.last(topics.ARMS)
    visited = [sample.arm for sample in log.records(topics.SAMPLES)]
    best = (min if minimise else max)(arms.value)
    places = [(arms.x[arm], arms.y[arm]) for arm in visited]
    straight = sum(math.dist(*pair) for pair in pairwise(places))
    expected = {
        "steps": 12,
        "arms": 37,
        "regret": sum(abs(best - arms.value[arm]) for arm in visited),
        "time_s": 11 * LEG_SECONDS,
        "distance_m": straight,
        "straight_distance_m": straight,
        "mean_speed_mps": straight / (11 * LEG_SECONDS),
        "max_radius_m": max(math.hypot(*place) for place in [(arms.x[0], arms.y[0]), *places]),
        "pose_rms_m": ERROR,
        "heading_rms_deg": math.degrees(ERROR),
        "saturated_fraction": 1 / 3,
        "station_rms_m": 0,
        "wall_s": 2.5,
    }
    assert {key: summary[key] for key in expected} == pytest.approx(expected, abs=1e-5)
    assert (summary["outcome"], summary["partial"], summary["sequence"]) == (
        "completed",
        False,
        visited,
    )
    assert (summary["answer"]["true_value"], summary["answer"]["shortfall"]) == (
        pytest.approx(best),
        0,
    )
    assert "min_separation_m" not in summary


def test_a_team_s_figures_are_its_vehicles_together():
    log = make_log(script(steps=12, vehicles=3))
    log.add(topics.EVENTS, 0, Event(1.0, 2, "wall_contact", ""))
    summary = summarise(log)
    for key in ("steps", "regret", "distance_m", "straight_distance_m", "wall_contacts"):
        assert summary[key] == pytest.approx(sum(each[key] for each in summary["per_vehicle"]))
    assert [each["wall_contacts"] for each in summary["per_vehicle"]] == [0, 0, 1]
    assert summary["distance_m"] == pytest.approx(summary["straight_distance_m"])
    moments = zip(*(log.records(topics.TRUTH, vehicle) for vehicle in range(3)), strict=True)
    gaps = (math.dist(p[1:3], q[1:3]) for a, b, c in moments for p, q in ((a, b), (a, c), (b, c)))
    assert summary["min_separation_m"] == pytest.approx(min(gaps))


def test_with_a_real_sensor_nothing_about_the_truth_is_invented():
    summary = summarise(make_log(script(virtual=False)))
    assert summary["regret"] is summary["answer"]["true_value"] is None
    assert "pose_rms_m" not in summary
    assert summary["distance_m"] == pytest.approx(summary["straight_distance_m"])


def test_repeated_and_passing_samples_are_not_steps():
    run = list(script())
    log = make_log(run + [message for message in run if message[0].qos == "history"])
    log.add(topics.SAMPLES, 0, Sample(5.0, 0, 2, 7, 80.0, 5.0, passing=True))
    assert summarise(log) == summarise(make_log(run)) | {"passing_samples": 1}
    assert len(log.events) == 1


def test_the_night_between_a_run_and_its_resumption_is_not_counted():
    def resumed(topic, index, record, stamp):
        if topic is topics.SAMPLES:
            record = record._replace(waypoint=record.waypoint + 4)
        return (
            topic,
            index,
            record._replace(session="b") if topic is topics.STATUS else record,
            stamp,
        )

    later = [resumed(*message) for message in script(steps=4, start=50_000.0)]
    summary = summarise(make_log([*script(steps=4), *later]))
    assert (summary["steps"], summary["time_s"]) == (8, pytest.approx(6 * LEG_SECONDS))


def test_heading_errors_wrap_and_bad_poses_are_left_out():
    log = RunLog()
    for stamp, yaw in ((0.0, 3.1), (0.2, -3.1)):
        log.add(topics.TRUTH, 0, State(stamp, 0, 0, 1, yaw))
    for state in (
        State(0.1, 0, 0, 1, -math.pi),
        State(0.15, math.nan, 0, 1, 0),
        State(9, 5, 5, 1, 0),
    ):
        log.add(topics.ODOMETRY, 0, state)
    summary = summarise(log)
    assert (summary["pose_rms_m"], summary["heading_rms_deg"]) == pytest.approx((0, 0), abs=1e-9)


@pytest.mark.parametrize("length", [0, 2, 5, 460, 462])
def test_a_run_that_barely_began_has_every_output(tmp_path, length):
    summary = write_outputs(make_log(list(script())[:length]), tmp_path)
    assert (summary["outcome"], summary["partial"]) == ("failed", True)
    assert {path.name for path in tmp_path.iterdir()} == set(FILES)
    assert (
        json.loads((tmp_path / "summary.json").read_text(), parse_constant=pytest.fail) == summary
    )


def test_many_beliefs_keep_every_answer_but_few_maps(monkeypatch):
    monkeypatch.setattr(log_module, "MAX_MAP_VALUES", 370)
    beliefs = make_log(m for m in script(steps=60) if m[0] is topics.BELIEF).records(topics.BELIEF)
    assert [belief.step for belief in beliefs] == list(range(1, 61))
    assert [belief.step for belief in beliefs if belief.mean] == [*range(1, 60, 8), 60]


def test_stamps_of_the_wall_clock_give_the_same_summary_from_a_bag(tmp_path):
    run = list(script(start=1.8e9 + 1 / 7))
    assert summarise(read_bag(make_bag(tmp_path, run))) == summarise(make_log(run))


@pytest.mark.parametrize("vehicles", [1, 2])
def test_a_simulated_search_s_bag_gives_its_live_outputs_exactly(tmp_path, vehicles):
    config = load_config(["vision:=ideal", "policy:=ucl", "steps:=4", f"vehicles:={vehicles}"])
    mission = Mission(*prepare(config), folder=tmp_path)
    while not mission.ended:
        mission.step()
    assert write_outputs(mission.close(), tmp_path)["outcome"] == "completed"
    write_outputs(read_bag(tmp_path), tmp_path / "again")
    for name in set(FILES) - {"report.html"}:
        assert (tmp_path / "again" / name).read_text() == (tmp_path / name).read_text()


def test_twist_is_the_most_at_any_time_and_speed_the_highest():
    log = RunLog()
    headings = [*range(0, -20, -1), *range(-20, 1)]
    for tick, heading in enumerate(headings):
        log.add(topics.TRUTH, 0, State(tick, 0, 0, 1, wrap(heading), 0.03 * (tick == 7), 0.04))
    summary = summarise(log)
    assert (summary["tether_turns"], summary["max_speed_mps"]) == pytest.approx(
        (20 / math.tau, 0.05)
    )
    assert "beluga1: its tether was twisted by 3.2 turns" in summary["warnings"][-1]


def test_warnings_fold_repeats_and_leave_out_what_is_harmless():
    log = make_log(script(vehicles=2))
    for event in (
        Event(1.0, 0, "stall", "no progress for 10 s"),
        Event(2.0, 1, "stall", "no progress for 10 s"),
        Event(3.0, 0, "stall", "no progress for 12.5 s"),
        Event(4.0, 0, "note", "working again"),
        Event(5.0, -1, "paused", "paused by the operator"),
        Event(6.0, -1, "masked", "arms 1, 2 are left out"),
        Event(7.0, -1, "masked", "arms 3, 4 are left out"),
    ):
        log.add(topics.EVENTS, 0, event)
    log.add(topics.MASKED, 0, Masked(7.0, "3 4"))
    summary = summarise(log)
    assert summary["masked"] == [3, 4]
    assert summary["warnings"] == [
        "Left out at the end, of 37 arms: arms 3, 4.",
        "beluga1: no progress for 10 s (and 1 more like it).",
        "beluga2: no progress for 10 s.",
        "Arms 1, 2 are left out.",
        "Arms 3, 4 are left out.",
    ]
