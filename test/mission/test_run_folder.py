"""A run's folder is complete by itself, and is made only for a run that can begin."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from beluga_mab.analysis.bag_reader import read_bag
from beluga_mab.analysis.footage import Footage
from beluga_mab.bringup.replay_graph import prepare_replay
from beluga_mab.cli.main import main
from beluga_mab.common.named_files import named_files
from beluga_mab.common.share import SHARE
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.folder import RunFolder
from beluga_mab.mission.inputs import prepare
from beluga_mab.perception.images import encode_image

GAINS = "/**/controller:\n  ros__parameters:\n    max_speed: 0.1\n"
FILES = {
    "field.csv": "x,y,value\n0,0,1\n1,0,5\n0,1,2\n1,1,3\n",
    "route.csv": "x,y\n0,0\n0.8,0\n",
    "colour.yaml": "hue: 305\n",
    "believed/profile.yaml": "surge_mass: 31\n",
    "true/Profile.yaml": "surge_mass: 33\n",
    "gains.yaml": GAINS,
    "mine.py": "def score(situation):\n    return situation.mean + situation.sd\n",
    "lab.yaml": """vision: ideal
policy: mine.py:score
field: field.csv
profile: believed/profile.yaml
world: {profile: true/Profile.yaml}
rendering: {backgrounds: [empty.png, empty.png, empty.png, empty.png]}
tracker:
  colour: colour.yaml
  cameras: [1/camera.yaml, 2/camera.yaml, 3/camera.yaml, 4/camera.yaml]
""",
}


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cameras = {
        f"{n}/camera.yaml": (SHARE / f"config/cameras/camera{n}.yaml").read_text() for n in "1234"
    }
    for name, text in (FILES | cameras).items():
        (path := tmp_path / "lab" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    (tmp_path / "lab/empty.png").write_bytes(encode_image(np.full((48, 64, 3), 80, np.uint8)))
    return tmp_path / "lab"


def simulate(*arguments):
    assert main(["simulate", *arguments]) == 0


def summary_of(folder):
    return json.loads(Path(folder, "summary.json").read_text())


def test_a_moved_run_is_resumed_replayed_and_flown_again_without_the_originals(lab, tmp_path):
    simulate("config:=lab/lab.yaml", "steps:=1", "out:=lab/earlier")
    arguments = "config:=lab/lab.yaml", "prior:=lab/earlier", "steps:=2"
    originals = named_files(load_config(arguments))
    contents = {key: path.read_bytes() for key, path in originals.items() if path.is_file()}
    simulate(*arguments, "out:=run")
    simulate(*arguments, "resume:=run")  # the same files may be named again
    first = summary_of("run")
    shutil.rmtree(lab)
    moved = Path("run").rename(tmp_path / "[moved] run")

    copies = named_files(load_config([f"config:={moved}"]))
    assert copies.keys() == originals.keys()
    assert {key: copies[key].read_bytes() for key in contents} == contents
    assert len(list((moved / "files").iterdir())) == 11
    stored = [path.read_bytes() for path in moved.rglob("*") if path.is_file()]
    log = read_bag(moved)
    assert not any(str(tmp_path).encode() in data for data in [*stored, str(log.config).encode()])

    simulate(f"config:={moved / 'config.yaml'}", "out:=again")
    for key in ("sequence", "answer", "distance_m"):
        assert summary_of("again")[key] == first[key]
    replayed = named_files(prepare_replay([f"bag:={moved / 'bag'}"])[1])
    assert len(replayed) == 6 and replayed.items() <= copies.items()
    Footage(moved, log)
    simulate(f"resume:={moved}", "steps:=3")
    assert summary_of(moved)["sequence"][:2] == first["sequence"]
    assert summary_of(moved)["steps"] == 3


def test_a_sequence_and_the_values_of_a_params_file_are_kept_too(lab):
    arguments = ["policy:=sequence", "sequence:=lab/route.csv", "params_file:=lab/gains.yaml"]
    folder = RunFolder(*prepare(load_config([*arguments, "out:=run"])))
    folder.release()
    kept = {
        key: path.read_text() for key, path in named_files(load_config(["config:=run"])).items()
    }
    assert kept == {"sequence": FILES["route.csv"]}
    assert load_config(["config:=run"]).control.max_speed == 0.1


def test_a_resume_keeps_the_earlier_copy_of_a_changed_file_or_refuses_it(lab, capsys):
    simulate("config:=lab/lab.yaml", "steps:=1", "out:=run")
    (lab / "colour.yaml").write_text("hue: 310\n")
    simulate("resume:=run", "tracker.colour:=lab/colour.yaml")
    colours = [Path("run/files", name).read_text() for name in ("colour.yaml", "colour_2.yaml")]
    assert colours == ["hue: 305\n", "hue: 310\n"]
    (lab / "field.csv").write_text(FILES["field.csv"].replace("5", "6"))
    assert main(["simulate", "resume:=run", "field:=lab/field.csv"]) == 2
    assert "field: cannot be changed" in capsys.readouterr().err


def test_the_modules_and_files_that_a_policy_names_move_with_its_run(lab, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    reads = "import pathlib\n(pathlib.Path(__file__).parent / 'true/Profile.yaml').read_text()\n"
    (lab / "my_weights.py").write_text(reads)
    (lab / "mine.py").write_text("import my_weights\n" + FILES["mine.py"])
    simulate("vision:=ideal", "policy:=lab/mine.py:score", "steps:=1", "out:=run")
    shutil.rmtree(lab)
    del sys.modules["my_weights"]
    simulate(f"resume:={Path('run').rename('moved')}", "steps:=2")
    assert (
        Path(sys.modules.pop("my_weights").__file__).parent == Path("moved/files/policy").resolve()
    )
    assert not Path("moved/files/policy/field.csv").exists()


def test_a_resume_refuses_a_policy_whose_data_has_changed(lab, capsys):
    reads = "import pathlib\npathlib.Path(__file__).with_name('route.csv').read_text()\n"
    (lab / "mine.py").write_text(reads + FILES["mine.py"])
    simulate("vision:=ideal", "policy:=lab/mine.py:score", "steps:=1", "out:=run")
    simulate("resume:=run", "policy:=lab/mine.py:score", "steps:=2")
    (lab / "route.csv").write_text("x,y\n1,1\n")
    assert main(["simulate", "resume:=run", "policy:=lab/mine.py:score", "steps:=3"]) == 2
    assert "policy: cannot be changed" in capsys.readouterr().err


def test_a_policy_that_works_out_a_file_s_name_is_run_where_it_was_until_it_changes(lab, capsys):
    reads = "import pathlib\nnext(pathlib.Path(__file__).parent.glob('rou*')).read_text()\n"
    (lab / "mine.py").write_text(reads + FILES["mine.py"])
    simulate("vision:=ideal", "policy:=lab/mine.py:score", "steps:=1", "out:=run")
    simulate("resume:=run", "steps:=2")
    simulate("config:=run", "out:=again")
    simulate("resume:=again", "steps:=3")
    (lab / "mine.py").write_text(FILES["mine.py"])
    assert main(["simulate", "resume:=run", "steps:=3"]) == 2
    assert "files/policy/mine.py, line 2: StopIteration" in capsys.readouterr().err


def test_a_pipe_and_a_folder_whose_name_is_not_utf_8_serve(lab):
    reading, writing = os.pipe()
    os.write(writing, b"surge_mass: 32\n")
    os.close(writing)
    out = os.fsdecode(b"r\xe9sultat")
    simulate("vision:=ideal", "steps:=1", f"profile:=/dev/fd/{reading}", f"out:={out}")
    os.close(reading)
    assert load_config([f"config:={out}"]).model.surge_mass == 32
    simulate(f"resume:={out}", "steps:=2")
    assert main(["analyze", out]) == 0


@pytest.mark.parametrize(
    ("argument", "text", "cause"),
    [
        ("faults:=[{kind: snag, at: 1, index: 1}]", "", "faults.0.index: .*no vehicle 1"),
        ("faults:=[{kind: dropout, at: 1, index: 4}]", "", "no camera 4"),
        ("faults:=[{kind: snag, at: 1, duration: -1}]", "", "faults.0.duration"),
        ("tracker.colour:=bad", "hue: pink", "bad: hue: should be a valid number"),
        ("tracker.cameras:=bad", "hue: 3", "bad: no camera_matrix"),
        ("world.profile:=bad", "mass: 3", "bad: unknown key 'mass'"),
        ("rendering.backgrounds:=bad", "", "1 photographs for 4 cameras"),
        ("rendering.backgrounds:=bad,bad,bad,bad", "", "bad: not a readable image"),
        ("tank.water_level:=9", "", "tank.water_level: .*above a camera"),
        ("policy:=bad.py:f", "def f(s):\n    return s.maen", "bad.py, line 2: AttributeError"),
        ("policy:=bad.py:f", "def f(s):\n    return 1", "should return a score"),
    ],
)
def test_what_can_be_refused_is_refused_before_a_folder_is_made(lab, capsys, argument, text, cause):
    for name in ("bad", "bad.py"):
        Path(name).write_text(text)
    key, _, value = argument.partition(":=")
    own = {"policy": value} if key == "policy" else {"policy": "ucb", "mission": {key: value}}
    Path("study.json").write_text(json.dumps({"fly": True, "steps": 1, "trials": 1} | own))
    for command in (["simulate", argument], ["study", "study.json", "--workers", "1"]):
        assert main(command) == 2
        assert re.search(cause, capsys.readouterr().err)
        assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("simulator.json", lambda text: text[:30], "simulator.json is cut short"),
        ("simulator.json", lambda text: text.replace("[[", "[[0, 0, 0, 0], ["), "2 poses for 1"),
        ("inputs.json", lambda text: text.replace('"values": [', '"values": [1, '), "one value"),
        ("journal.jsonl", lambda text: text.replace('"arm": ', '"arm": 99'), "names an arm"),
        ("journal.jsonl", lambda text: text.replace('"id": 1', '"id": "1"'), "line 2.*: id "),
    ],
)
def test_a_damaged_run_is_refused_by_its_file_and_left_as_it_is(lab, capsys, name, damage, cause):
    simulate("vision:=ideal", "steps:=1", "out:=run")
    Path("run", name).write_text(damage(Path("run", name).read_text()))
    before = {path: path.is_file() and path.read_bytes() for path in Path("run").rglob("*")}
    assert main(["simulate", "resume:=run", "steps:=2"]) == 2
    assert re.search(cause, capsys.readouterr().err)
    assert {path: path.is_file() and path.read_bytes() for path in Path("run").rglob("*")} == before
