"""What earlier releases wrote still opens whole."""

import json
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest

from beluga_mab.bringup.replay_graph import prepare_replay
from beluga_mab.cli.main import main
from beluga_mab.common.share import SHARE
from beluga_mab.mission.arguments import load_config

STORED = Path(__file__).parent / "stored" / "format_1"


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


@pytest.mark.parametrize("run", ["finished", "unfinished", "team"])
def test_a_bag_gives_the_summary_that_it_gave_then(stored, tmp_path, run):
    assert main(["analyze", str(stored / run), "--out", str(tmp_path / "out"), "--csv"]) == 0
    then, now = summary_of(stored / run), summary_of(tmp_path / "out")
    for key in then.keys() - {"longest_pose_gap_s", "per_vehicle"}:
        assert now[key] == then[key], key
    assert len((tmp_path / "out/csv/beluga1_sighting.csv").read_text().splitlines()) > 100
    assert (tmp_path / "out/samples.csv").read_text() == (stored / run / "samples.csv").read_text()


@pytest.mark.parametrize(("run", "steps"), [("unfinished", 6), ("team", 5)])
def test_a_run_goes_on(stored, run, steps):
    before = summary_of(stored / run)["sequence"]
    assert main(["simulate", f"resume:={stored / run}", f"steps:={steps}", "patience:=60"]) == 0
    after = summary_of(stored / run)
    assert (after["steps"], after["sequence"][: len(before)]) == (steps, before)


def test_a_run_from_another_machine_goes_on_once_its_profile_is_named_anew(stored, capsys):
    run = stored / "unfinished"
    text = (run / "config.yaml").read_text().replace("profile: null", "profile: /gone/p.yaml")
    (run / "config.yaml").write_text(text.replace("table: null", "table: /gone/field.csv"))
    assert main(["simulate", f"resume:={run}"]) == 2
    assert "/gone/p.yaml: No such file" in capsys.readouterr().err
    anew = f"profile:={stored / 'profile.yaml'}"
    assert main(["simulate", f"resume:={run}", anew, "steps:=4", "patience:=60"]) == 0
    assert load_config([f"config:={run}"]).profile == run / "files/profile.yaml"


def test_a_config_keeps_the_world_that_it_described():
    config = load_config([f"config:={STORED / 'finished/config.yaml'}"])
    assert (config.world.camera_error, config.world.camera_delay) == (0, 0)
    assert config.tracker.cameras[0].samefile(SHARE / "config/cameras/camera1.yaml")
    assert prepare_replay([f"bag:={STORED / 'finished'}"])[1].tracker == config.tracker


def test_camera_colour_and_profile_files_and_a_prior_fly(stored, tmp_path):
    others = (SHARE / f"config/cameras/camera{number}.yaml" for number in (2, 3, 4))
    files = {
        "tracker.cameras": ",".join(map(str, [stored / "camera.yaml", *others])),
        "tracker.colour": stored / "colour.yaml",
        "profile": stored / "profile.yaml",
        "prior": stored / "unfinished",
        "out": tmp_path / "out",
    }
    assert main(["simulate", "steps:=2", *(f"{name}:={file}" for name, file in files.items())]) == 0


@pytest.mark.parametrize("name", sorted(path.name for path in STORED.glob("programs/*.py")))
def test_a_program_from_the_docs_runs(stored, name):
    command = [sys.executable, name]
    done = subprocess.run(command, cwd=stored / "programs", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_study_is_taken_up_without_running_its_cells_again(stored):
    cells = {path: path.stat().st_mtime_ns for path in (stored / "study/cells").iterdir()}
    assert main(["study", str(stored / "s.yaml"), "--out", str(stored / "study")]) == 0
    assert {path: path.stat().st_mtime_ns for path in (stored / "study/cells").iterdir()} == cells
    # That is sound only while running them again would give the same results.
    assert main(["study", str(stored / "s.yaml"), "--out", str(stored / "again")]) == 0
    for folder, name in product(("study", "again"), ("results.csv", "curves.csv")):
        assert (stored / folder / name).read_text() == (STORED / "study" / name).read_text()
