"""Arms that are left out: by which vehicle, for how long, and how that is reported."""

import numpy as np
import pytest

from beluga_mab.common import topics
from beluga_mab.common.records import Phase
from beluga_mab.common.share import SHARE

CORNER = 2.4, 0.8  # an arm that only camera 1 sees
WALL = "field.keep_out:=[[0,-2.6,0.7],[0,-1.3,0.7],[0,0,0.7],[0,1.3,0.7],[0,2.6,0.7]]"


def places(mission, arms):
    known = mission.log.last(topics.ARMS)
    return np.array([(known.x[arm], known.y[arm]) for arm in arms])


def camera_out(at, duration, index=0):
    return f"faults:=[{{kind: dropout, at: {at}, duration: {duration}, index: {index}}}]"


@pytest.mark.parametrize("at", [0, 10])
def test_the_search_completes_on_the_arms_that_a_lost_camera_leaves(flight, at):
    mission = flight(
        "policy:=ucb", "dwell:=0", "steps:=21", "field.spacing:=1.2", camera_out(at, 1e5)
    ).run()
    summary = mission.summary
    assert (summary["outcome"], summary["wall_contacts"]) == ("completed", 0)
    assert (places(mission, summary["masked"]) > -0.1).all()  # camera 1 hangs over +x, +y
    assert set(summary["sequence"]) == set(range(21)) - set(summary["masked"]) != set(range(21))
    (named,) = mission.warnings("out of view without camera1")
    assert ", ".join(map(str, summary["masked"])) in named
    assert mission.warnings("camera1: no frames")


def test_a_waypoint_out_of_view_is_called_off_and_flown_when_the_camera_is_back(flight, route):
    mission = flight(*route(CORNER, (-0.8, -1.6)), camera_out(6, 5)).run(5.9)
    assert mission.log.last(topics.WAYPOINT)[3:5] == pytest.approx(CORNER)
    assert mission.run(2.5).log.last(topics.WAYPOINT)[3:5] == pytest.approx((-0.8, -1.6))
    assert len(mission.summary["masked"]) > 0
    summary = mission.run().summary
    assert (summary["outcome"], summary["masked"]) == ("completed", [])
    assert places(mission, summary["sequence"])[-1] == pytest.approx(CORNER)


@pytest.mark.parametrize(("place", "is_skipped"), [(CORNER, True), ((-1.6, -1.6), False)])
def test_a_sequence_is_said_to_change_only_if_one_of_its_arms_is_lost(
    flight, route, place, is_skipped
):
    mission = flight(*route((-0.8, -1.6), place), camera_out(2, 1e5)).run(5)
    (named,) = mission.warnings("out of view without camera1")
    assert ("not flown as written" in named) == is_skipped


@pytest.mark.parametrize("layout", ["three cameras", "a wide tank"])
def test_arms_that_no_camera_sees_are_left_out_from_the_start(flight, layout):
    three = ",".join(str(SHARE / "config" / "cameras" / "2013" / f"camera{n}.yaml") for n in "234")
    argument = f"tracker.cameras:={three}" if layout == "three cameras" else "tank.radius:=5"
    mission = flight(argument, "policy:=ucb", "dwell:=0", "steps:=6").run()
    summary = mission.summary
    assert summary["outcome"] == "completed"
    assert summary["masked"] and mission.warnings("out of every camera's view")
    assert not {each.arm for each in mission.log.records(topics.WAYPOINT)} & set(summary["masked"])


def test_a_sampled_arm_that_goes_out_of_view_can_still_be_the_answer(flight, route, tmp_path):
    rows = [(2.0, 1.6, 100), (-2.0, -1.6, 0), (-1.0, -1.6, 10), (1.0, 2.0, 0)]
    (tmp_path / "f.csv").write_text("x,y,value\n" + "".join("{},{},{}\n".format(*r) for r in rows))
    field = f"field:={tmp_path / 'f.csv'}", "noise_sd:=1", "policy:=lawnmower", "steps:=100"
    mission = flight(*field)
    mission.run(until=lambda: mission.status.step >= 4 and mission.tank.world.state(0).x < -1)
    lost = flight(*field, camera_out(mission.tank.elapsed, 1e5))
    summary = lost.run(mission.tank.elapsed + 4).summary
    assert summary["answer"]["true_value"] == 100
    assert summary["answer"]["arm"] in summary["masked"]


def test_a_search_whose_every_arm_is_out_of_view_fails_by_its_patience(flight, route):
    mission = flight(*route(CORNER), "patience:=3", camera_out(0, 1e5)).run(30)
    assert mission.status.phase == Phase.FAILED
    assert mission.status.reason.startswith("every arm is left out")


def test_an_arm_given_up_in_a_snag_is_sampled_once_the_snag_has_cleared(flight):
    mission = flight("policy:=ucb", "steps:=3", "faults:=[{kind: snag, at: 8, duration: 45}]")
    mission.run(until=lambda: mission.log.masked)
    assert mission.summary["masked"] == [0]
    summary = mission.run().summary
    assert (summary["outcome"], summary["masked"]) == ("completed", [])
    assert 0 in summary["sequence"]
    assert mission.warnings("gave up") and mission.warnings("times)")


@pytest.mark.parametrize("allocation", ["free", "regions"])
def test_in_a_split_tank_each_vehicle_takes_the_arms_that_the_other_cannot(flight, allocation):
    team = "vehicles:=2", f"allocation:={allocation}", "policy:=ucb", "dwell:=0"
    mission = flight(*team, WALL, "field.spacing:=1.2", "steps:=20").run()
    summary = mission.summary
    assert (summary["outcome"], summary["masked"]) == ("completed", [])
    assert summary["arms_visited"] == summary["arms"]
    for vehicle in range(2):
        own = [sample.arm for sample in mission.log.samples if sample.vehicle == vehicle]
        assert len(set(np.sign(places(mission, own)[:, 0]))) == 1
