"""find and map in flight: the probe is read all along the path."""

import csv
import json
import math

import numpy as np
import pytest

from beluga_mab.analysis.bag_reader import read_bag
from beluga_mab.analysis.summary import summarise
from beluga_mab.cli.main import main
from beluga_mab.common import topics
from beluga_mab.common.inputs import read_inputs
from beluga_mab.common.kernels import distances
from beluga_mab.common.records import Phase
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.inputs import prepare
from beluga_mab.planning.journal import read_journal
from beluga_mab.planning.search_state import SearchState


def simulate(folder, *arguments):
    assert main(["simulate", "vision:=ideal", f"out:={folder}", *arguments]) == 0
    return json.loads((folder / "summary.json").read_text())


@pytest.mark.parametrize("policy", ["find", "map"])
def test_every_second_of_the_path_is_a_sample_and_the_vehicle_flies_through(flight, policy):
    mission = flight(f"policy:={policy}", "time_budget:=60").run()
    samples, summary = mission.log.samples, mission.summary
    assert (summary["outcome"], summary["warnings"]) == ("completed", [])
    assert summary["steps"] in (59, 60)
    assert [s.arrived for s in samples[1:]] == [s.stamp for s in samples[:-1]]
    assert np.diff([s.flown for s in samples]) == pytest.approx(1.0, abs=0.04)
    assert summary["mean_speed_mps"] > 0.2
    assert summary["straight_distance_m"] == pytest.approx(summary["distance_m"], rel=0.15)
    assert summary["station_rms_m"] is None


def test_the_probe_reads_where_the_vehicle_truly_is(flight):
    words = "policy:=map", "steps:=15", "sensor.noise_sd:=0"
    log = flight(*words, field=lambda places: places[:, 0]).run().log
    stamps, x = log.table(topics.TRUTH, 0, "x").T
    true = [np.interp(np.linspace(s.arrived, s.stamp, 999), stamps, x).mean() for s in log.samples]
    assert [sample.value for sample in log.samples] == pytest.approx(true, abs=1e-3)
    assert 0.01 < np.abs([sample.x - sample.value for sample in log.samples]).max() < 0.2


def test_among_close_arms_the_vehicle_keeps_its_way(flight):
    words = "field.spacing:=0.35", "field_length_scale:=1.5", "noise_sd:=3", "time_budget:=50"
    assert flight("policy:=map", *words).run().summary["mean_speed_mps"] > 0.25


def test_a_lawnmower_crosses_the_whole_tank_within_its_budget(flight):
    log = flight("policy:=lawnmower", "field.spacing:=0.35", "time_budget:=100").run().log
    arms = log.last(topics.ARMS)
    places = np.column_stack([arms.x, arms.y])
    read = places[[sample.arm for sample in log.samples]]
    assert distances(places, read).min(axis=1).max() < 1.5


def test_a_team_searches_layers_round_a_keep_out_zone(flight):
    layout = "field.heights:=[1.0, 2.0]", "field.keep_out:=[[1.2, 0, 0.5]]"
    mission = flight("policy:=map", "vehicles:=2", "steps:=120", *layout).run()
    samples, summary = mission.log.samples, mission.summary
    assert (summary["outcome"], summary["steps"]) == ("completed", 120)
    assert summary["elapsed_s"] < 75
    assert min(each["steps"] for each in summary["per_vehicle"]) > 50
    assert min(s.z for s in samples) < 1.3 < 1.8 < max(s.z for s in samples)
    assert min(math.hypot(s.x - 1.2, s.y) for s in samples) > 0.5
    assert summary["min_separation_m"] > 0.7


def test_a_stop_probability_alone_ends_the_search_or_else_ten_minutes_do(flight):
    words = "policy:=find", "stop_probability:=0.8", "noise_sd:=2", "seed:=3"
    config, _ = prepare(load_config(words))
    assert (config.steps, config.time_budget) == (None, 600)
    mission = flight(*words).run()
    assert "is the best with probability" in mission.status.reason
    assert mission.summary["answer"]["shortfall"] < 3


def test_a_vehicle_that_reads_on_without_its_link_does_not_keep_the_search_alive(flight):
    cut = "faults:=[{kind: link_cut, at: 10, duration: 999}]"
    mission = flight("policy:=find", "time_budget:=200", "patience:=10", cut).run()
    assert mission.status.phase == Phase.FAILED
    assert mission.summary["elapsed_s"] < 30


def test_a_snagged_vehicle_is_found_to_be_stuck(flight):
    snag = "faults:=[{kind: snag, at: 10, duration: 999}]"
    words = "safety.stall_time:=3", "safety.retries:=0", "sensor.window:=5"
    mission = flight("policy:=map", "time_budget:=300", snag, *words).run()
    assert "is stuck" in mission.status.reason


def test_a_resumed_run_has_the_same_belief_and_the_rest_of_the_budget(tmp_path):
    first = simulate(tmp_path, "policy:=find", "time_budget:=20")
    state = SearchState(load_config([f"config:={tmp_path}"]), read_inputs(tmp_path))
    for entry in read_journal(tmp_path / "journal.jsonl"):
        state.apply(entry)
    live = read_bag(tmp_path).last(topics.BELIEF)
    assert state.belief(live.stamp, np.ones(37, bool)) == live

    second = simulate(tmp_path, f"resume:={tmp_path}", "time_budget:=35")
    log = read_bag(tmp_path)
    assert second["sequence"][: first["steps"]] == first["sequence"]
    assert second["elapsed_s"] == pytest.approx(35, abs=0.6)
    assert min(np.diff([sample.flown for sample in log.samples])) > 0.9
    assert json.loads(json.dumps(summarise(log))) == second
    rows = list(csv.DictReader((tmp_path / "samples.csv").read_text().splitlines()))
    assert [float(row["x"]) for row in rows] == [sample.x for sample in log.samples]


def test_as_a_prior_its_samples_keep_their_places(tmp_path):
    simulate(tmp_path / "a", "policy:=map", "steps:=5")
    simulate(tmp_path / "b", "steps:=1", f"prior:={tmp_path / 'a'}")
    _, inputs = prepare(load_config([f"prior:={tmp_path / 'b'}"]))
    places = [list(sample.place) for sample in read_bag(tmp_path / "a").samples]
    assert inputs.prior_places == [*places, None]
