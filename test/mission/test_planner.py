"""The operator's requests and the planner's answers to faults, on the closed loop."""

import math

import pytest

from beluga_mab.analysis.summary import summarise
from beluga_mab.common import topics
from beluga_mab.common.records import Phase
from beluga_mab.components.planner import RefusalError
from beluga_mab.link.messages import AIR, FLOOR
from beluga_mab.sim.board import BLANK_COUNTS


def under_thrust(mission):
    mission.run(30, until=lambda: mission.status.phase == Phase.RUNNING and mission.motors() > 30)
    assert mission.motors() > 30
    return mission


def test_nothing_moves_until_start(flight):
    mission = flight("steps:=3", "autostart:=false").run(10)
    assert (mission.status.phase, mission.status.reason) == (Phase.WAITING, "ready; call start")
    assert not any(c.thrust or c.vertical for c in mission.log.records(topics.COMMAND))
    with pytest.raises(RefusalError, match="call start"):
        mission.planner.resume()
    mission.planner.start()
    assert mission.run().status.phase == Phase.COMPLETED


@pytest.mark.parametrize(
    ("fault", "named"), [("dropout", ["cameras", "pose"]), ("link_cut", ["link", "height"])]
)
def test_start_names_what_is_missing(flight, fault, named):
    mission = flight(f"faults:=[{{kind: {fault}, at: 0, duration: 99}}]", "autostart:=false").run(4)
    with pytest.raises(RefusalError) as refusal:
        mission.planner.start()
    assert all(f"{name}: " in str(refusal.value) for name in named)


@pytest.mark.parametrize("counts", [BLANK_COUNTS, {AIR: 140, FLOOR: 140}, {AIR: 900, FLOOR: 1000}])
def test_an_uncalibrated_pressure_sensor_prevents_arming(flight, counts):
    mission = flight()
    mission.tank.boards[0].calibration = dict(counts)
    assert mission.run(5).status.phase == Phase.WAITING
    assert "calibrate the pressure sensor" in mission.status.reason
    assert not mission.log.records(topics.ODOMETRY)


def test_a_pause_stops_the_motors_and_costs_no_sample(flight):
    mission = under_thrust(flight("steps:=8"))
    mission.planner.pause()
    step = mission.run(0.1).status.step
    assert mission.motors() == 0
    assert (mission.run(100).status.phase, mission.status.step) == (Phase.PAUSED, step)
    mission.planner.resume()
    assert len(mission.run().log.samples) == 8


def test_the_outcome_is_repeated_with_the_present_stamp_and_the_run_gets_no_longer(flight):
    mission = flight("steps:=2").run()
    elapsed = mission.summary["elapsed_s"]
    for _ in range(90):
        mission.step()
    last = mission.log.last(topics.STATUS)
    assert last.phase == Phase.COMPLETED
    assert last.stamp == pytest.approx(mission.bus.time, abs=0.25)
    assert mission.summary["elapsed_s"] == elapsed


def test_an_emergency_stop_is_latched(flight):
    mission = under_thrust(flight("steps:=8"))
    planner = mission.planner
    planner.emergency_stop()
    for request in (planner.resume, planner.manual, planner.pause):
        with pytest.raises(RefusalError, match="latched"):
            request()
    assert mission.run(0.1).motors() == 0
    planner.reset()
    assert mission.run(3).motors() == 0
    planner.resume()
    assert mission.run().status.phase == Phase.COMPLETED


@pytest.mark.parametrize(
    "requests",
    [
        "manual start emergency_stop reset resume",
        "manual start pause resume",
        "manual start pause pause emergency_stop reset resume",
        "manual emergency_stop reset start",
        "manual pause start",
    ],
)
def test_an_interruption_of_manual_driving_ends_in_manual_driving(flight, requests):
    mission = flight("autostart:=false", "steps:=2").run(6)
    for request in requests.split():
        assert mission.planner.serve(request)[0]
        mission.run(0.5)
    assert mission.run(3).status.phase == Phase.MANUAL
    assert all(waypoint.arm < 0 for waypoint in mission.log.records(topics.WAYPOINT))
    mission.planner.resume()
    assert mission.run().status.phase == Phase.COMPLETED


def test_resume_during_a_fault_does_not_end_manual_driving(flight):
    mission = flight("autostart:=false", "faults:=[{kind: dropout, at: 7, duration: 4}]").run(6)
    mission.planner.manual()
    mission.planner.start()
    assert mission.run(4).status.phase == Phase.PAUSED
    mission.planner.resume()
    assert mission.run(8).status.phase == Phase.MANUAL


def test_stop_ends_the_search_for_good(flight):
    mission = under_thrust(flight())
    mission.planner.stop()
    mission.step()
    assert (mission.status.phase, mission.motors()) == (Phase.STOPPED, 0)
    with pytest.raises(RefusalError, match="has ended"):
        mission.planner.resume()


def test_manual_driving_stays_inside_the_geofence_and_stops_with_its_input(flight):
    mission = under_thrust(flight("steps:=5"))
    with pytest.raises(RefusalError, match="manual"):
        mission.planner.go_to(0, 1.0, 1.0)
    mission.planner.manual()
    mission.run(1).planner.go_to(0, 1.0, -1.0)
    state = mission.run(30).tank.world.state(0)
    assert math.hypot(state.x - 1, state.y + 1) < 0.2
    for _ in range(150):
        mission.controllers[0].drive(0.5, 0.0, 0.5)
        mission.run(0.2)
    state = mission.tank.world.state(0)
    assert 2.3 < math.hypot(state.x, state.y) < 2.85
    assert state.z < 2.3
    assert mission.tank.world.contacts == 0
    assert mission.run(0.6).motors() == 0
    mission.planner.resume()
    assert len(mission.run().log.samples) == 5


def test_losing_every_camera_stops_the_motors_within_300_ms(flight):
    mission = flight("policy:=ucb", "steps:=6", "faults:=[{kind: dropout, at: 9, duration: 6}]")
    assert mission.run(9).motors() > 0
    assert mission.run(0.3).motors() == 0
    assert "cameras" in mission.run(4).status.reason
    assert mission.run().status.phase == Phase.COMPLETED


def test_a_fault_that_never_clears_fails_the_search_by_name(flight):
    mission = flight("patience:=5", "faults:=[{kind: link_cut, at: 8, duration: 999}]").run(30)
    assert mission.status.phase == Phase.FAILED
    assert "beluga1/link" in mission.status.reason
    assert mission.motors() == 0


def test_a_snag_puts_an_arm_off_and_a_lasting_one_fails_the_search(flight):
    quick = "policy:=ucb", "steps:=4", "safety.stall_time:=4", "safety.retries:=1"
    mission = flight(*quick, "faults:=[{kind: snag, at: 8, duration: 18}]").run()
    assert mission.status.phase == Phase.COMPLETED
    assert {"stall", "unreachable"} <= {event.kind for event in mission.log.events}
    assert [sample.arm for sample in mission.log.samples] == [1, 0, 2, 3]
    mission = flight(*quick, "faults:=[{kind: snag, at: 8, duration: 999}]").run()
    assert (mission.status.phase, "stuck" in mission.status.reason) == (Phase.FAILED, True)


@pytest.mark.parametrize("jump", [-9.0, -0.4, 0.6, 400.0])
def test_the_search_goes_on_after_the_clock_jumps(flight, jump):
    mission = flight("steps:=10", f"faults:=[{{kind: clock_jump, at: 10, duration: {jump}}}]").run()
    assert (mission.status.phase, len(mission.log.samples)) == (Phase.COMPLETED, 10)
    assert mission.tank.elapsed < 90
    assert summarise(mission.log)["pose_rms_m"] < 0.1


def test_a_false_blob_that_every_camera_sees_does_not_capture_the_estimate(flight):
    for seed in range(4):
        faults = "faults:=[{kind: blob, at: 6, duration: 999}]"
        summary = summarise(flight("steps:=4", f"seed:={seed}", faults).run(120).log)
        assert (summary["outcome"], summary["pose_rms_m"] < 0.1) == ("completed", True)
