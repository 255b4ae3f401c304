"""The `simulate` command and the folder that it leaves."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from beluga_mab.analysis.bag_reader import read_bag
from beluga_mab.analysis.summary import summarise
from beluga_mab.cli.main import main
from beluga_mab.common.errors import InputError
from beluga_mab.common.records import Sample
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.inputs import prepare
from beluga_mab.planning.journal import read_journal

COMMAND = [sys.executable, "-m", "beluga_mab", "simulate", "vision:=ideal"]


def simulate(folder, *arguments):
    assert main(["simulate", "vision:=ideal", f"out:={folder}", *arguments]) == 0
    return summary_of(folder)


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


def samples_of(folder):
    entries = read_journal(folder / "journal.jsonl")
    return [(e.waypoint, e.arm, e.value) for e in entries if isinstance(e, Sample)]


@pytest.mark.parametrize("vision", ["ideal", "images"])
def test_one_seed_gives_one_run(tmp_path, vision):
    first, again, other = (
        simulate(tmp_path / str(number), "steps:=6", f"seed:={seed}", f"vision:={vision}")
        | {"wall_s": None}
        for number, seed in enumerate([4, 4, 5])
    )
    assert first == again
    assert first["regret"] != other["regret"]
    assert first["pose_rms_m"] < 0.1  # a degree of camera error is 6 cm at the surface
    assert first["heading_rms_deg"] < 5


@pytest.mark.parametrize("policy", ["adaptive_ucl", "find"])
def test_nothing_is_compiled_in_mid_flight(policy):
    words = [f"policy:={policy}", "vision:=ideal", "steps:=30", "stop_probability:=0.99"]
    words += ["noise_sd:=1", "world.probe_lag:=4", "world.probe_glitches:=0.1"]
    code = f"""
import gc
from numba.core.registry import CPUDispatcher
from beluga_mab.mission.driver import Mission, prepare
from beluga_mab.mission.arguments import load_config

def loaded():
    functions = (each for each in gc.get_objects() if isinstance(each, CPUDispatcher))
    return sorted(each.py_func.__name__ for each in functions for _ in each.signatures)

mission = Mission(*prepare(load_config({words})))
print(loaded())
while not mission.ended:
    mission.step()
print(loaded())
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    before, after = done.stdout.splitlines()
    assert before == after != "[]"


def test_simulate_never_imports_ros(tmp_path):
    arguments = ["simulate", "steps:=1", f"out:={tmp_path}"]
    code = (
        f"import sys; from beluga_mab.cli.main import main; main({arguments}); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "beluga_mab.mission.driver" in loaded
    assert not {"rclpy", "beluga_mab.msg", "std_msgs"} & set(loaded.split())


def test_an_earlier_run_is_never_overwritten(tmp_path, capsys, monkeypatch):
    simulate(tmp_path / "a", "steps:=2")
    before = (tmp_path / "a" / "summary.json").read_bytes()
    assert main(["simulate", f"out:={tmp_path / 'a'}"]) == 2
    assert "not empty" in capsys.readouterr().err
    assert (tmp_path / "a" / "summary.json").read_bytes() == before
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        assert main(["simulate", "vision:=ideal", "steps:=1"]) == 0
    assert len(list(tmp_path.glob("runs/*/report.html"))) == 2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_resumed_run_loses_and_doubles_no_sample(tmp_path, number):
    folder = tmp_path / "cut"
    process = subprocess.Popen([*COMMAND, "steps:=5000", "policy:=ucl", f"out:={folder}"])
    while process.poll() is None and len(samples_of(folder)) < 5:
        time.sleep(0.005)
    process.send_signal(number)
    assert process.wait() != 0
    before = samples_of(folder)
    steps = f"steps:={len(before) + 5}"
    assert main(["simulate", f"resume:={folder}", steps]) == 0
    simulate(tmp_path / "whole", steps, "policy:=ucl")
    assert samples_of(folder)[:-5] == before
    assert samples_of(folder) == samples_of(tmp_path / "whole")
    assert summary_of(folder)["regret"] == summary_of(tmp_path / "whole")["regret"]


def resume(folder, *arguments):
    summary = simulate(folder, f"resume:={folder}", *arguments)
    assert summarise(read_bag(folder)) == summary
    return summary


def test_the_time_between_the_parts_of_a_run_is_not_counted(tmp_path):
    first = simulate(tmp_path, "policy:=ucb", "steps:=2")
    both = resume(tmp_path, "steps:=4")
    log = read_bag(tmp_path)
    _, stopped, resumed, _ = (event.stamp for event in log.events)
    assert resumed - stopped > 10
    span = log.samples[-1].arrived - log.samples[0].arrived
    assert both["time_s"] == pytest.approx(span - (resumed - stopped))
    assert both["elapsed_s"] == pytest.approx(first["elapsed_s"] + log.events[-1].stamp - resumed)
    assert both["wall_s"] > first["wall_s"]
    assert (both["longest_pose_gap_s"] < 0.5, both["warnings"]) == (True, [])


@pytest.mark.parametrize("budget", ["steps:=3", "time_budget:=20"])
def test_resuming_a_finished_run_changes_no_figure(tmp_path, budget):
    first, again = simulate(tmp_path, budget), resume(tmp_path)
    assert again["wall_s"] == pytest.approx(first["wall_s"], abs=0.3)
    for key in ("outcome", "sequence", "answer", "time_s", "distance_m", "elapsed_s", "warnings"):
        assert again[key] == first[key]


@pytest.mark.parametrize("lines", [0, 3])
def test_a_journal_that_is_lost_or_cut_is_restored_from_the_bag(tmp_path, lines):
    simulate(tmp_path, "steps:=3")
    before, journal = samples_of(tmp_path), tmp_path / "journal.jsonl"
    kept = journal.read_text().splitlines(keepends=True)[:lines]
    journal.unlink()
    if kept:
        journal.write_text("".join(kept))
    summary = resume(tmp_path, "steps:=4")
    assert (summary["steps"], summary["partial"]) == (4, False)
    assert samples_of(tmp_path)[:-1] == before


def test_a_run_whose_bag_is_lost_keeps_its_samples_and_is_marked_partial(tmp_path):
    first = simulate(tmp_path, "steps:=3")
    shutil.rmtree(tmp_path / "bag")
    summary = resume(tmp_path, "steps:=4")
    assert (summary["sequence"][:3], summary["steps"]) == (first["sequence"], 4)
    assert summary["warnings"] == [
        "Partial recording: the flight to 3 of the samples was not recorded."
    ]


def test_arms_outside_one_margin_come_back_with_a_narrower_one(tmp_path):
    simulate(tmp_path, "policy:=ucb", "steps:=1")
    wide = resume(tmp_path, "steps:=2", "safety.wall_margin:=1.0")
    assert len(wide["masked"]) == 37 - 21
    assert not set(wide["masked"]) & set(wide["sequence"][1:])
    assert any("outside the geofence" in warning for warning in wide["warnings"])
    narrow = resume(tmp_path, "steps:=3", "safety.wall_margin:=0.4")
    assert (narrow["masked"], narrow["sequence"][-1]) == ([], 1)


def test_a_run_of_the_first_release_goes_on_without_its_masks(tmp_path):
    folder = tmp_path / "run"
    shutil.copytree(Path(__file__).parents[1] / "stored" / "format_1" / "unfinished", folder)
    with (folder / "journal.jsonl").open("a") as journal:
        journal.write('{"kind": "mask", "arm": 22}\n')
    summary = resume(folder, "faults:=[]", "steps:=4", "patience:=60")
    assert (summary["sequence"], summary["masked"]) == ([18, 12, 7, 8], [])


def test_trouble_that_repeats_is_one_line_and_then_one_warning_with_a_count(tmp_path, capsys):
    cuts = [{"kind": "dropout", "at": 8 + 6 * turn, "duration": 2} for turn in range(4)]
    summary = simulate(tmp_path, "policy:=ucb", "steps:=5", f"faults:={json.dumps(cuts)}")
    printed = capsys.readouterr()
    (warning,) = (each for each in summary["warnings"] if each.startswith("beluga1/pose"))
    assert warning.endswith("(4 times).")
    assert f"warning: {warning}\n" in printed.out
    assert printed.err.count("paused") == printed.err.count("\nbeluga1/pose") == 1
    assert summarise(read_bag(tmp_path)) == summary


def test_a_first_start_says_that_it_compiles(tmp_path):
    command = [*COMMAND, "steps:=1", f"out:={tmp_path / 'run'}"]
    empty_cache = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    with subprocess.Popen(command, env=empty_cache, stderr=subprocess.PIPE, text=True) as process:
        line = process.stderr.readline()
        process.kill()
    assert line.startswith("compiling the planner")


@pytest.mark.parametrize(
    ("arguments", "key"),
    [
        ("field.spacing:=0.006", "more than the 10,000 of a flight"),
        ("safety.wall_margin:=0.1", "safety.wall_margin"),
        ("safety.hull_radius:=0.45", "safety.wall_margin"),
        ("tank.radius:=1.5 vehicles:=4", "vehicles: 4 need a tank.radius of 2 m"),
        ("vehicles:=2 safety.separation:=0.4", "safety.separation"),
        ("vehicles:=2 field.spacing:=3 field.heights:=[1,2]", "room for only 1"),
    ],
)
def test_what_cannot_be_flown_is_refused_before_a_folder_is_made(tmp_path, capsys, arguments, key):
    assert main(["simulate", *arguments.split(), f"out:={tmp_path / 'run'}"]) == 2
    assert key in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


def test_resuming_cannot_change_the_experiment(tmp_path, capsys):
    simulate(tmp_path, "steps:=1")
    assert main(["simulate", f"resume:={tmp_path}", "policy:=ucb"]) == 2
    assert "policy: cannot be changed" in capsys.readouterr().err
    assert simulate(tmp_path, f"resume:={tmp_path}", "seed:=0", "steps:=2")["steps"] == 2


def test_an_earlier_run_can_be_the_prior(tmp_path):
    first = simulate(tmp_path / "a", "steps:=40", "noise_sd:=3")
    second = simulate(tmp_path / "b", "steps:=3", "noise_sd:=3", f"prior:={tmp_path / 'a'}")
    assert second["steps"] == 3
    assert second["answer"]["sd"] < 3
    assert second["answer"]["true_value"] == pytest.approx(first["answer"]["true_value"], abs=3)


@pytest.mark.parametrize("other", ["seed:=1", "field_length_scale:=2", "sensor:=/probe"])
def test_a_run_on_another_random_field_cannot_be_the_prior(tmp_path, other):
    simulate(tmp_path, "steps:=2")
    with pytest.raises(InputError, match="searched another field"):
        prepare(load_config([f"prior:={tmp_path}", other]))


def test_a_disk_that_takes_no_more_stops_the_search_and_says_so(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4_100_000, 4_100_000))

    command = [*COMMAND, "steps:=20000", f"out:={tmp_path}"]
    done = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    summary = summary_of(tmp_path)
    assert (done.returncode, summary["outcome"]) == (3, "stopped")
    assert "cannot write the bag" in done.stdout
    assert summary["steps"] == len(samples_of(tmp_path)) > 0
