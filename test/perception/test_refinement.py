"""One flight of the calibration pattern, with surveyed cameras and a vehicle unlike its model."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from perception.true_cameras import floor_grid, surveyed, true_errors

from beluga_mab.cli.main import main
from beluga_mab.common.errors import InputError
from beluga_mab.common.share import SHARE
from beluga_mab.common.tank import Tank
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.pattern import pattern_arguments
from beluga_mab.mission.recorded_drive import read_drive
from beluga_mab.perception.camera_files import dump_camera, read_camera
from beluga_mab.perception.refinement.drive import assemble
from beluga_mab.perception.refinement.refine import refine

TANK = Tank()
TRUE_FILES = sorted((SHARE / "config/cameras/2013").glob("*.yaml"))


@pytest.fixture(scope="module")
def run(tmp_path_factory, untilted):
    folder, rng = tmp_path_factory.mktemp("pattern"), np.random.default_rng(5)
    files = [folder / file.name for file in TRUE_FILES]
    for file, camera in zip(files, untilted, strict=True):
        file.write_text(dump_camera(surveyed(camera, TANK, rng)))
    lab = [
        f"tracker.cameras:={','.join(map(str, files))}",
        f"world.cameras:={','.join(map(str, TRUE_FILES))}",
        *("vision:=ideal", "world.camera_error:=0", "world.camera_rate:=15"),
        *("world.camera_delay:=0.2", "world.camera_clock_error:=0.5", "world.mass_factor:=1.3"),
    ]
    arguments = pattern_arguments(load_config(lab), folder)
    assert main(["simulate", *arguments, f"out:={folder / 'run'}"]) == 0
    return folder / "run"


@pytest.fixture(scope="module")
def flown(run):
    return read_drive(run)


def refined(flown, edit=lambda sighting: sighting, **changes):
    """The refinement once each sighting has been edited, or dropped."""
    [vehicle] = flown.vehicles
    sightings = [each for each in map(edit, vehicle.sightings) if each]
    return refine(
        assemble([vehicle._replace(sightings=sightings, **changes)], TANK), flown.cameras, TANK
    )


def share_left(untilted, flown, cameras):
    before, after = (true_errors(untilted, each, TANK) for each in (flown.cameras, cameras))
    return after.disagreement / before.disagreement


def test_the_pattern_is_short_and_gives_a_trusted_profile(run, tmp_path, capsys):
    assert 110 < json.loads((run / "summary.json").read_text())["elapsed_s"] < 190
    assert main(["identify", str(run), "--out", str(tmp_path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["trusted"]


def test_the_command_brings_the_cameras_into_line_in_the_surveys_frame(
    run, flown, untilted, tmp_path, capsys
):
    (tmp_path / "camera1.yaml").write_text("earlier")
    assert main(["calibrate", "refine", str(run), "--out", str(tmp_path), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    cameras = [read_camera(Path(camera["file"])) for camera in result["cameras"]]
    before, after = (true_errors(untilted, each, TANK) for each in (flown.cameras, cameras))
    assert after.disagreement < 0.1 * before.disagreement
    assert after.position < 0.5 * before.position
    assert result["before_m"] == pytest.approx(before.disagreement, rel=0.5)  # on the path alone
    assert after.disagreement < result["after_m"] < 0.2 * result["before_m"]
    assert (result["improved"], result["warnings"]) == (True, [])
    assert (tmp_path / "camera1.yaml.1.bak").read_text() == "earlier"

    x, y = floor_grid(TANK, 0.1, 0.0)
    old, new = [], []
    for was, now in zip(flown.cameras, cameras, strict=True):
        seen = was.sees(x, y, 0.0)
        old += list((x + 1j * y)[seen])
        new += list(now.unproject(*was.project(x[seen], y[seen], 0.0), 0.0) @ (1, 1j))
    turn_and_scale, shift = np.polyfit(old, new, 1)
    assert abs(turn_and_scale - 1) < 1e-3
    assert abs(shift) < 0.003


def test_the_model_ties_cameras_that_never_see_the_hull_together(flown, untilted):
    def on_its_own_side(sighting):
        return sighting.y * np.sign(untilted[sighting.camera].position[1]) > 0.25 and sighting

    found = refined(flown, on_its_own_side)
    assert found.refined == [0, 1, 2, 3]
    assert share_left(untilted, flown, found.cameras) < 0.5


def test_false_sightings_and_unequal_delays_do_no_harm(flown, untilted):
    rng = np.random.default_rng(0)

    def spoil(sighting):
        sighting = sighting._replace(stamp=sighting.stamp + (0.1, 0, -0.08, 0.03)[sighting.camera])
        false = sighting._replace(x=sighting.x + rng.uniform(0, 0.6), yaw=sighting.yaw + np.pi)
        return false if rng.random() < 0.15 else sighting

    found = refined(flown, spoil)
    assert found.improved
    assert share_left(untilted, flown, found.cameras) < 0.1


def test_a_camera_that_saw_too_little_is_named_and_left(flown):
    found = refined(flown, lambda each: (each.camera != 2 or each.stamp < 2) and each)
    assert (found.refined, found.improved) == ([0, 1, 3], True)
    assert found.cameras[2] is flown.cameras[2]
    assert found.warnings[0].startswith("camera3 saw too little")


def test_a_camera_with_the_wrong_file_is_named_and_the_result_is_not_to_be_used(flown):
    found = refined(flown, lambda each: each._replace(x=-each.x) if each.camera == 1 else each)
    assert not found.improved
    assert "camera2" in found.verdict


def test_cameras_that_agree_are_to_be_kept(flown, untilted):
    def by_the_true_camera(each):
        old, new = flown.cameras[each.camera], untilted[each.camera]
        centre = complex(each.x, each.y)
        place, ahead = (
            old.mistaken_for(new, point.real, point.imag, each.z)
            for point in (centre, centre + 0.1 * np.exp(1j * each.yaw))
        )
        whole = not (each.anchor_ahead or each.anchor_left)
        return whole and each._replace(x=place.real, y=place.imag, yaw=np.angle(ahead - place))

    found = refined(flown._replace(cameras=untilted), by_the_true_camera)
    assert not found.improved
    assert true_errors(untilted, found.cameras, TANK).position < 0.005


def test_a_team_or_a_broken_run_is_one_drive(flown, untilted):
    [vehicle] = flown.vehicles
    parts = [
        vehicle._replace(sightings=[each for each in vehicle.sightings if keep(each.stamp)])
        for keep in (lambda stamp: stamp > 70, lambda stamp: stamp < 30 or 40 < stamp < 70)
    ]
    found = refine(assemble(parts, TANK), flown.cameras, TANK)
    assert share_left(untilted, flown, found.cameras) < 0.1


def test_a_single_camera_is_left_as_it_is(flown):
    alone = flown._replace(cameras=flown.cameras[:1])
    found = refined(alone, lambda each: each.camera == 0 and each)
    assert (found.cameras, found.improved) == (alone.cameras, False)


def test_a_useless_drive_is_refused_with_the_cause(flown):
    [vehicle] = flown.vehicles
    parked = [state._replace(x=0.0, y=0.0) for state in vehicle.states]
    uncalibrated = [height._replace(z=-282.55) for height in vehicle.heights]
    for cause, changes in {
        "no sightings": {"edit": lambda _: None},
        "no commands": {"commands": []},
        "pressure sensor": {"heights": uncalibrated},
        "of one place": {"states": parked},
        "across every seam": {"edit": lambda each: each.camera == 0 and each},
        "the run's 4 camera": {"edit": lambda each: each._replace(camera=each.camera + 1)},
    }.items():
        with pytest.raises(InputError, match=cause):
            refined(flown, **changes)


def test_a_bag_without_its_cameras_is_refused(run, tmp_path, capsys):
    bag = shutil.copytree(run / "bag", tmp_path / "bag")
    assert main(["calibrate", "refine", str(bag), "--out", str(tmp_path / "out")]) == 2
    assert "a camera that it was flown with" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
