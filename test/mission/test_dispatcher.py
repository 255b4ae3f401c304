"""Budgets, sensors and layouts, on the closed loop."""

import math

import numpy as np
import pytest

from beluga_mab import Search
from beluga_mab.analysis.summary import summarise
from beluga_mab.common import topics
from beluga_mab.common.records import Phase
from beluga_mab.sensing.probes import Reading
from beluga_mab.sensing.virtual_field import VirtualField


def test_the_flight_takes_the_arms_that_search_alone_would(flight):
    log = flight("config:=thesis", "steps:=15").run().log
    arms = log.last(topics.ARMS)
    options = {"noise_sd": 30, "prior_mean": 75, "prior_sd": 20, "length_scale": 5}
    search = Search(np.column_stack([arms.x, arms.y, arms.z]), policy="ucl", **options)
    assert len(log.samples) == 15
    for sample in log.samples:
        assert search.ask() == sample.arm
        search.tell(sample.arm, sample.value)
    assert log.last(topics.BELIEF).mean == pytest.approx(search.answer().mean)


def test_a_time_budget_ends_the_search(flight):
    mission = flight("time_budget:=40").run()
    assert (mission.status.phase, mission.status.steps) == (Phase.COMPLETED, 0)
    assert mission.summary["elapsed_s"] == pytest.approx(40, abs=0.3)
    assert mission.status.step > 5


def test_the_search_can_stop_once_confident(flight):
    mission = flight(
        "stop_probability:=0.8", "noise_sd:=2", "seed:=3", "field_length_scale:=3"
    ).run()
    assert mission.status.step < 120
    assert mission.log.last(topics.BELIEF).probability >= 0.8
    assert summarise(mission.log)["answer"]["shortfall"] < 3


def test_a_sequence_is_replayed_and_read_on_the_way(flight, tmp_path):
    (tmp_path / "s.csv").write_text("x,y\n-2.4,0\n2.4,0\n2.4,0\n")
    replay = "policy:=sequence", f"sequence:={tmp_path / 's.csv'}", "sensor.on_the_way:=true"
    mission = flight(*replay).run()
    samples = mission.log.samples
    assert [sample.arm for sample in samples if not sample.passing] == [1, 35, 35]
    assert 18 in [sample.arm for sample in samples if sample.passing]
    assert summarise(mission.log)["steps"] == mission.status.step == 3


def test_a_3d_search_flies_to_each_height(flight):
    log = flight("field.heights:=[0.8, 2.0]", "policy:=ucb", "steps:=4").run().log
    arms, truth = log.last(topics.ARMS), log.table(topics.TRUTH, 0, "z")
    heights = [arms.z[sample.arm] for sample in log.samples]
    flown = np.interp([sample.stamp for sample in log.samples], *truth.T)
    assert set(heights) == {0.8, 2.0}
    assert flown == pytest.approx(heights, abs=0.15)


def test_a_keep_out_zone_is_flown_round(flight, tmp_path):
    (tmp_path / "s.csv").write_text("x,y\n-2.4,0\n2.4,0\n")
    replay = "policy:=sequence", f"sequence:={tmp_path / 's.csv'}"
    log = flight(*replay, "field.keep_out:=[[1.2, 0, 0.6]]").run().log
    _, x, y = log.table(topics.TRUTH, 0, "x", "y").T
    assert len(log.samples) == 2
    assert np.hypot(x - 1.2, y).min() > 0.6


def test_a_nan_reading_is_refused_and_taken_again(flight, monkeypatch):
    read = VirtualField.read
    monkeypatch.setattr(
        VirtualField, "read", lambda *args: Reading(math.nan) if args[2] in (2, 3) else read(*args)
    )
    log = flight("steps:=5").run().log
    assert [sample.waypoint for sample in log.samples] == [1, 4, 5, 6, 7]
    assert [event.kind for event in log.events].count("bad_reading") == 2
    assert np.isfinite(log.last(topics.BELIEF).mean).all()


def test_a_team_finishes_the_search_of_a_vehicle_whose_link_is_cut(flight):
    cut = "faults:=[{kind: link_cut, at: 15, duration: 999, index: 1}]"
    mission = flight("vehicles:=4", "steps:=60", cut).run()
    samples = mission.log.samples
    assert (mission.status.phase, len(samples)) == (Phase.COMPLETED, 60)
    assert {sample.vehicle for sample in samples} == {0, 1, 2, 3}
    assert max(sample.stamp for sample in samples if sample.vehicle == 1) < 16
    assert summarise(mission.log)["min_separation_m"] > 0.7
