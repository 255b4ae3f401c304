"""Whatever a command is given, it ends in a result or in one message, and leaves no folder.

BELUGA_MAB_SEEDS=FIRST:LAST tries other seeds. Every port is a file of the test's own, `call` looks
in a domain of its own, and a launch that passes every check is stopped by the last: it asks for an
rviz that is not there, or for a port that cannot be.
"""

import os
import random
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from beluga_mab.bringup.replay_graph import ReplaySettings
from beluga_mab.cli.main import COMMANDS, main
from beluga_mab.common.records import State
from beluga_mab.common.settings import Settings
from beluga_mab.common.tank import Tank
from beluga_mab.mission.arguments import SHORTHANDS
from beluga_mab.mission.config import Config
from beluga_mab.perception.camera_files import dump_camera, load_cameras
from beluga_mab.perception.images import encode_image
from beluga_mab.perception.settings import TrackerSettings
from beluga_mab.sim.renderer import Renderer
from beluga_mab.sim.vision_settings import VisionSettings

SEEDS = range(*map(int, os.environ.get("BELUGA_MAB_SEEDS", "0:15").split(":")))
DOMAIN = 1000 + os.getpid()  # of no real search
LATIN_1 = os.fsdecode(b"caf\xe9")

NUMBERS = ["0", "-1", "1", "2", "0.5", "1,5", "1e-9", "1e-29", "1e-200", "1e12", "1e29", "1e200"]
NUMBERS += ["nan", "-inf", "9" * 25, "9" * 5000, "0x10", "٣"]
WORDS = ["", " ", "true", "null", "max", "%s%(a)s", "{0}", "a b", "é\n", "[", "[1]", "[]", "{}"]
WORDS += ["[[1, 2]]", "{a: 1}", "[1e200]", "[[0, 0, 1e29]]", "[" * 50, '["\\0"]', "&a [*a]", "*a"]
WORDS += ["[2027] run", "x.py:f", "x" * 300, LATIN_1, "[{kind: snag, at: 0, index: 7}]"]
PLACES = [".", "absent", "new/deeper/x.png", f"new/{'x' * 300}", "~", "~nouser/x", "loop", "pipe"]
PLACES += ["empty", "folder", "run", "run/bag", "run/config.yaml", "hull.png", "camera.yaml"]
PLACES += ["survey.csv", "survey.csv/x", "study.yaml", "noise.mcap", "noise.db3.zstd", "deep.yaml"]
ODD = NUMBERS + WORDS + PLACES

FRAME = "hull.png --camera camera.yaml --height 2 --water-level 2.38 --radius 3.2"
GOOD = {
    "search": "",
    "simulate": "vision:=ideal steps:=1 dwell:=0 time_budget:=15 patience:=1",
    "call": "pause",
    "study": "study.yaml --out out --trials 2 --seed 1 --workers 1",
    "analyze": "run run --out out --namespace sim --video-speed 8 --video-format mp4",
    "replay": "run",
    "setup": "lab --rehearse seed:=1",
    "calibrate motors": "empty --baud 57600 --timeout 0.1",
    "calibrate refine": "run --out out",
    "board": "empty --baud 57600 --timeout 0.1",
    "calibrate cameras": "--intrinsics camera.yaml --survey survey.csv --water-level 2.38 --out c",
    "calibrate pressure": "empty --baud 57600 --timeout 0.1",
    "calibrate colour": f"{FRAME} --out colour.yaml",
    "locate": f"{FRAME} --overlay seen.png",
    "coverage": "--out seen.png --without 1",
    "identify": "survey.csv --out out",
}
"""A line for each command, of which the test spoils one or two words."""

LAST_CHECK = {"search": "rviz:=true", "replay": "rviz:=true", "setup": "console_port:=-1"}

MORE = {
    "analyze": ["--force", "--csv", "--json"],
    "calibrate cameras": ["--camera-name ?", "--drop-outliers", "--json"],
    "calibrate colour": ["--pixel ? ?", "--pixel 5 ?", "--json"],
    "locate": ["--colour ?", "--json"],
    "identify": ["--check ?"],
    "call": ["--namespace 1?"],  # no namespace begins with a digit, so ROS is never asked
}


def keys_of(model, prefix=""):
    for name, field in model.model_fields.items():
        yield prefix + name
        if isinstance(field.default, Settings):
            yield from keys_of(type(field.default), f"{name}.")


KEYS = [*keys_of(Config), *SHORTHANDS, "a.b.c", "tank.radius.x", "options.a", ""]
KEYS += ["config", "out", "resume", "field", "prior", "policy", "faults", "tracker.cameras"] * 5
OF_REPLAY = [*ReplaySettings.model_fields, "speed", "profile", "tank.radius", "tracker.colour"]


def odd_line(command, rng):
    words = GOOD[command].split()
    keys = {"search": KEYS, "simulate": KEYS, "coverage": KEYS, "replay": OF_REPLAY}.get(command)
    for _ in range(rng.choice([1, 1, 1, 2])):
        choice, odd = rng.random(), rng.choice(ODD)
        values = [place for place, word in enumerate(words) if not word.startswith("--")]
        if keys and (choice < 0.85 or not words):
            words.append(f"{rng.choice(keys)}:={odd}")
        elif choice < 0.25 and command in MORE:
            words += [word.replace("?", odd) for word in rng.choice(MORE[command]).split()]
        elif choice < 0.93 and values and not any(word == "--namespace" for word in words[1:2]):
            words[rng.choice(values)] = odd
        else:
            words.append(rng.choice([odd, "--nonsense", "--out", "-"]))
    return [*command.split(), *words, *LAST_CHECK.get(command, "").split()]


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    camera, rng = load_cameras(TrackerSettings())[0], np.random.default_rng(0)
    renderer = Renderer(VisionSettings(), cameras=[camera], tank=Tank(), rng=rng)
    frame = renderer.render(0, 0.0, [State(0.0, 1.0, 1.5, 2.0, 1.0)])
    points = [(x, y, 0) for x in (0, 1, 2) for y in (0.5, 1.2, 2)]
    rows = (",".join(map(str, (*camera.project(*point), *point))) for point in points)
    for name, content in {
        "camera.yaml": dump_camera(camera),
        "survey.csv": "\n".join(["u,v,x,y,z", *rows]),
        "study.yaml": "policies: [ucb]\nsteps: 3\ntrials: 2\n",
        "deep.yaml": "- " * 3000,
        "empty": "",
        "hull.png": encode_image(frame),
        "noise.mcap": rng.bytes(99),
        "noise.db3.zstd": rng.bytes(99),
    }.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    (folder / "folder").mkdir()
    (folder / "loop").symlink_to("loop")
    assert main(["simulate", "vision:=ideal", "steps:=1", f"out:={folder / 'run'}"]) == 0
    return folder


@pytest.fixture
def run(originals, tmp_path, monkeypatch, capsys):
    """Runs a line in a fresh copy of the files: its status, its output and its errors."""
    home = tmp_path / "home"
    for name, usual in {"XDG_CACHE_HOME": ".cache", "XDG_CONFIG_HOME": ".config"}.items():
        monkeypatch.setenv(name, os.environ.get(name, str(Path.home() / usual)))
    for name in ("ROS_STATIC_PEERS", "ROS_AUTOMATIC_DISCOVERY_RANGE"):
        monkeypatch.delenv(name, raising=False)
    for name, value in {"HOME": home, "PATH": home / "folder", "ROS_DOMAIN_ID": DOMAIN}.items():
        monkeypatch.setenv(name, str(value))

    def run(line):
        shutil.rmtree(home, ignore_errors=True)
        monkeypatch.chdir(shutil.copytree(originals, home, symlinks=True))
        os.mkfifo("pipe")
        before = set(Path().rglob("*"))
        for stream in (sys.stdout, sys.stderr):
            stream.reconfigure(errors="backslashreplace")  # as a process's own stderr has it
        capsys.readouterr()
        try:
            status = main(line)
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr(), set(Path().rglob("*")) - before

    return run


@pytest.mark.parametrize("command", ["", "calibrate", *COMMANDS])
def test_every_command_has_help(run, command):
    status, out, err, left = run([*command.split(), "--help"])
    assert (status, err, left) == (0, "", set())
    assert out.startswith("usage: beluga-mab")


@pytest.mark.parametrize("command", COMMANDS)
def test_odd_arguments_end_in_a_result_or_one_message(run, command):
    for seed in SEEDS:
        line = odd_line(command, random.Random(f"{command} {seed}"))
        status, out, err, left = run(line)
        if status == 2:
            messages = re.findall(r"^(?:beluga-mab [a-z ]+: )?error: (.*)", err, re.MULTILINE)
            assert (len(messages), left) == (1, set()), (seed, line, err)
        else:
            assert status in (0, 3) and out, (seed, line, err)


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("config:=.", ".: is a folder, not a file"),
        ("config:=deep.yaml", "deep.yaml: nested deeper than the limit"),
        ("field:=~nouser/x", "~nouser/x: there is no such user"),
        ("field:=/dev/zero", "/dev/zero: is a device"),
        ("resume:=[1]", "[1] is not a run's folder"),
        ("prior_sd:=1e200", "prior_sd: is larger than the limit of 1e+30"),
        ("prior_sd:=1e-200", "prior_sd: is smaller than the limit of 1e-30"),
        ("out:=survey.csv/x", "survey.csv/x: Not a directory"),
    ],
)
def test_the_message_names_the_cause(run, argument, cause):
    status, _, err, left = run(["simulate", argument])
    assert (status, left, err.count("\n")) == (2, set(), 1)
    assert cause in err


@pytest.mark.parametrize(
    "line",
    [
        "analyze ?/run ?/run --out ?/? --video --video-speed 1000",
        "study ?/?.yaml --workers 1",
    ],
)
def test_names_that_are_not_utf_8_give_a_result(originals, tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    folder = shutil.copytree(originals / "run", tmp_path / LATIN_1 / "run").parent
    (folder / "f.csv").write_text("x,y,value\n0,0,1\n1,0,2\n0,1,3\n")
    (folder / f"{LATIN_1}.yaml").write_text("policies: [ucb]\nsteps: 3\ntrials: 2\nfield: f.csv")
    assert main(line.replace("?", LATIN_1).split()) == 0
    assert list(tmp_path.rglob("report.html")) != [folder / "run/report.html"]


def test_a_folder_s_name_may_look_like_a_list(run):
    status, *_, left = run(["simulate", *GOOD["simulate"].split(), "out:=[2027] run"])
    assert status == 0 and Path("[2027] run/report.html") in left
