"""A search is completed only if it has done its job, and says all that went wrong."""

import json
import math

import pytest

from beluga_mab.common import topics
from beluga_mab.common.records import Health, Level, Phase
from beluga_mab.sensing.probes import Reading
from beluga_mab.sensing.virtual_field import VirtualField


def test_a_clean_run_has_no_warnings(flight):
    mission = flight("steps:=12").run()
    summary = mission.summary
    assert (summary["outcome"], summary["warnings"], summary["masked"]) == ("completed", [], [])
    assert summary["time_s"] < summary["elapsed_s"] < mission.tank.elapsed
    assert 0.3 < summary["max_speed_mps"] < 0.6


def test_a_time_budget_that_allows_no_sample_is_not_completed(flight):
    mission = flight("time_budget:=5", "dwell:=30").run()
    assert (mission.status.phase, mission.status.step) == (Phase.FAILED, 0)
    assert mission.warnings("ran out before the first sample")


@pytest.mark.parametrize(
    ("kind", "cause"), [("dropout", "cameras"), ("link_cut", "link"), ("snag", "the last sample")]
)
def test_a_time_budget_runs_out_on_a_vehicle_that_is_lost(flight, kind, cause):
    fault = f"faults:=[{{kind: {kind}, at: 15, duration: 1e5}}]"
    mission = flight("time_budget:=60", "patience:=1000", fault).run()
    summary = mission.summary
    assert (summary["outcome"], summary["steps"] > 0) == ("failed", True)
    assert cause in summary["reason"]
    assert summary["elapsed_s"] == pytest.approx(60, abs=0.5)
    lost = 0 if kind == "snag" else mission.tank.elapsed - 15
    assert summary["longest_pose_gap_s"] == pytest.approx(lost, abs=1)


def test_patience_runs_out_on_a_pose_that_keeps_coming_back(flight):
    gaps = [{"kind": "dropout", "at": 8 + 4 * turn, "duration": 3.3} for turn in range(100)]
    mission = flight("patience:=10", "dwell:=2", f"faults:={json.dumps(gaps)}").run(60)
    assert mission.status.phase == Phase.FAILED
    assert "pose" in mission.status.reason


def test_a_planner_that_stood_still_blames_no_other_part(flight):
    mission = flight("steps:=4", "patience:=5").run(8)
    mission.bus.elapsed += 12
    assert mission.run().status.phase == Phase.COMPLETED
    (warning,) = mission.summary["warnings"]
    assert "stood still for 12 s" in warning


@pytest.mark.parametrize("vehicles", [1, 2])
def test_a_fatal_fault_takes_a_vehicle_out_for_good(flight, vehicles):
    mission = flight(f"vehicles:={vehicles}", "steps:=6").run(7)
    cause = "the tail acts the wrong way"
    reports = [[Health("controller", Level.ERROR, cause, fatal=True)]] * 2
    mission.bus.report(lambda: reports.pop() if reports else [], vehicle=0)
    mission.run(1.5)
    if vehicles == 1:
        assert mission.status[1:3] == (Phase.FAILED, cause)
    else:
        taken = len(mission.log.samples)
        assert {sample.vehicle for sample in mission.run().log.samples[taken:]} == {1}
        assert mission.status.phase == Phase.COMPLETED
        assert mission.warnings(f"beluga1 dropped out of the search: {cause}")


@pytest.mark.parametrize("silent_from", [0, 12])
def test_a_vehicle_whose_probe_is_silent_drops_out(flight, real_probes, silent_from):
    real_probes(
        lambda probes, bus: [probes.add(v, 1.0) for v in range(1 + (bus.time < silent_from))]
    )
    mission = flight("vehicles:=2", "steps:=8", "sensor:=/{vehicle}/probe").run(120)
    assert mission.status.phase == Phase.COMPLETED
    assert mission.warnings(
        "beluga2 dropped out of the search: beluga2/sensor: nothing on /beluga2"
    )


def test_a_vehicle_whose_probe_gives_only_nan_drops_out(flight, monkeypatch):
    read = VirtualField.read
    monkeypatch.setattr(
        VirtualField, "read", lambda *args: Reading(math.nan) if args[1] else read(*args)
    )
    mission = flight("vehicles:=2", "steps:=8").run(150)
    assert mission.status.phase == Phase.COMPLETED
    assert mission.warnings("beluga2's sensor gave no finite reading")
    assert {sample.vehicle for sample in mission.log.records(topics.SAMPLES)} == {0}


def test_the_smallest_tank_that_is_accepted_for_a_team_is_searched(flight):
    summary = flight("vehicles:=4", "tank.radius:=2", "steps:=16").run(300).summary
    assert (summary["outcome"], summary["wall_contacts"]) == ("completed", 0)
