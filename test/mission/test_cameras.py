"""Searches through cameras that are partly blind, miscalibrated, late and on their own clocks."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from mission.worlds import CAMERAS, TILTED, draw_world, errors_and_variances, mission_in

from beluga_mab.analysis.summary import summarise
from beluga_mab.common import topics
from beluga_mab.common.records import Height, Phase, State
from beluga_mab.common.tank import Tank
from beluga_mab.components.tracker import TrackerComponent
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.bus import Bus
from beluga_mab.sim.renderer import Renderer
from beluga_mab.sim.vision_settings import VisionSettings


def assert_flown_well(mission):
    summary = summarise(mission.log)
    assert (summary["outcome"], summary["wall_contacts"]) == ("completed", 0), (
        mission.planner.status
    )
    errors, variances = errors_and_variances(mission.log)
    assert np.mean(np.abs(errors) < 3 * np.sqrt(variances), axis=0)[:4].min() > 0.97
    assert summary["pose_rms_m"] < 0.12


def test_the_row_in_the_blind_strip_is_sampled_through_the_labs_cameras(flight, tmp_path):
    (tmp_path / "row.csv").write_text("x,y\n" + "".join(f"{0.8 * k:.1f},0\n" for k in range(-3, 4)))
    named = ",".join(map(str, sorted((CAMERAS / "2013").iterdir())))
    row = "policy:=sequence", f"sequence:={tmp_path / 'row.csv'}"
    mission = flight("vision:=images", f"tracker.cameras:={named}", *row).run()
    assert [sample.arm for sample in mission.log.samples] == [1, 5, 11, 18, 25, 31, 35]
    assert_flown_well(mission)


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_a_search_completes_in_a_world_drawn_at_random(seed):
    mission = mission_in(draw_world(seed) | {"steps": 8})
    while not mission.ended:
        mission.step()
    assert_flown_well(mission)


def test_it_completes_over_the_labs_photographs(data):
    world = draw_world(6, sorted((data / "frames").glob("*.png")))
    mission = mission_in(world | {"steps": 8})
    while not mission.ended:
        mission.step()
    assert_flown_well(mission)


@pytest.mark.parametrize(("rate", "delay"), [(10, 0.16), (30, 0.25), (60, 0.02)])
def test_clock_errors_and_the_delay_are_learnt_at_any_rate(flight, rate, delay):
    world = f"world.camera_rate:={rate}", f"world.camera_delay:={delay}"
    mission = flight(*world, "world.camera_clock_error:=1", "policy:=ucb", "steps:=12").run()
    assert_flown_well(mission)
    errors, _ = errors_and_variances(mission.log)
    turning = np.array([state.yaw_rate for state in mission.log.records(topics.ODOMETRY)])
    lateness = -np.polyfit(turning[600:], errors[600:, 3], 1)[0]
    assert abs(lateness) < 0.03
    assert summarise(mission.log)["longest_pose_gap_s"] < 0.05


@pytest.mark.parametrize("world", [[], ["world.camera_delay:=0.25"], ["world.camera_rate:=10"]])
def test_silent_cameras_stop_the_motors_within_300_ms_even_in_the_blind_strip(flight, world):
    mission = flight(*world, "faults:=[{kind: dropout, at: 7, duration: 99}]", "seed:=1")
    assert mission.run(7).motors() > 0
    assert mission.run(0.3).motors() == 0


@pytest.mark.parametrize("vision", ["ideal", "images"])
@pytest.mark.parametrize(("allowed", "metres"), [(0, 0.01), (1.5, 0.04)])
def test_exact_cameras_give_a_close_pose(flight, vision, allowed, metres):
    exact = "world.camera_error:=0", f"estimator.camera_error:={allowed}"
    log = flight(*exact, f"vision:={vision}", "steps:=4", "seed:=4").run().log
    assert summarise(log)["pose_rms_m"] < metres


@pytest.mark.parametrize("vision", ["ideal", "images"])
def test_an_automatic_start_turns_a_hull_that_lies_unseen_along_the_strip(flight, vision):
    afloat = "world.start_height:=2.3", "world.buoyancy:=1", "world.camera_error:=0"
    mission = flight(*afloat, f"vision:={vision}", "steps:=2")
    mission.tank.world.place(0, State(0.0, -1.75, 0.04, 2.3, 0.0))
    assert mission.run(5).status.phase == Phase.WAITING
    assert not mission.log.records(topics.SIGHTING)
    assert_flown_well(mission.run())


@pytest.mark.parametrize("degrees", [4, 10])
def test_a_grossly_wrong_calibration_is_warned_of(flight, degrees):
    log = flight(f"world.camera_error:={degrees}", "steps:=5").run(60).log
    assert any("cameras disagree with camera" in text for text in summarise(log)["warnings"])


def test_a_camera_is_lost_after_a_second_of_silence_unless_all_are_silent(flight):
    faults = "[{kind: dropout, at: 2, duration: 3}, {kind: dropout, at: 6, duration: 2, index: 2}]"
    log = flight("autostart:=false", f"faults:={faults}").run(9).log
    lost = [beat.stamp for beat in log.records(topics.CAMERAS) if beat.live != 0b1111]
    assert {beat.live for beat in log.records(topics.CAMERAS)} == {0b1111, 0b1011}
    assert 6.9 < min(lost) < 7.1 < max(lost) < 8.2


def test_a_simulated_vehicle_starts_outside_a_keep_out_zone(flight):
    mission = flight("field.keep_out:=[[0, 0, 1]]", "steps:=3").run()
    _, x, y = mission.log.table(topics.TRUTH, 0, "x", "y").T
    assert (mission.status.phase, np.hypot(x, y).min() > 1) == (Phase.COMPLETED, True)


def camera_info(lens, roi=(0, 0, 0, 0)):
    box = SimpleNamespace(
        **dict(zip(("x_offset", "y_offset", "width", "height"), roi, strict=True))
    )
    return SimpleNamespace(
        width=lens.width,
        height=lens.height,
        k=lens.matrix,
        d=lens.coefficients,
        distortion_model=lens.model,
        roi=box,
    )


@pytest.mark.parametrize(
    ("change", "roi", "step", "warnings"),
    [
        ({}, (0, 0, 0, 0), 1, 0),
        ({"fx": 0.0, "fy": 0.0}, (0, 0, 0, 0), 1, 0),
        ({"fx": 560.0, "fy": 560.0, "cx": 330.0}, (0, 0, 0, 0), 1, 1),
        ({}, (40, 200, 320, 240), 1, 0),
        ({}, (40, 160, 400, 280), 2, 0),
    ],
    ids=["the same", "uncalibrated", "another camera's", "a region", "a region, binned"],
)
def test_camera_info_never_misplaces_a_hull(change, roi, step, warnings):
    bus, sightings, events = Bus(), [], []
    bus.listen(topics.SIGHTING, 0, sightings.append)
    bus.listen(topics.EVENTS, 0, events.append)
    component = TrackerComponent(bus, load_config([f"tracker.cameras:={TILTED}"]))
    cameras, rng = component.cameras, np.random.default_rng(0)
    renderer = Renderer(VisionSettings(glare=0), cameras=cameras, tank=Tank(), rng=rng)
    left, top, width, height = roi if any(roi) else (0, 0, 640, 480)
    component.tracker.set_height(0, Height(0.0, 2.0))
    for bus.time in np.arange(15) / 30:
        component.take_info(0, camera_info(replace(cameras[0].lens, **change), roi))
        frame = renderer.render(0, bus.time, [State(0, 0.2, 1.0, 2.0, 0.5)])
        component.see(
            0, bus.time, frame[top : top + height : step, left : left + width : step].copy()
        )
    bus.deliver()
    assert sightings[-1][2:4] == pytest.approx((0.2, 1.0), abs=0.015)
    assert ["camera1" in event.text for event in events] == [True] * warnings
