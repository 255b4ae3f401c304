"""The `simulate` command and the folder that it leaves."""

import json
import resource
import signal
import subprocess
import sys
import time

import pytest

from beluga_mab.cli.main import main
from beluga_mab.common.records import Sample
from beluga_mab.mission.journal import read_journal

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
    assert first["pose_rms_m"] < 0.02
    assert first["heading_rms_deg"] < 5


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


def test_a_disk_that_takes_no_more_stops_the_search_and_says_so(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4_100_000, 4_100_000))

    command = [*COMMAND, "steps:=20000", f"out:={tmp_path}"]
    done = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    summary = summary_of(tmp_path)
    assert (done.returncode, summary["outcome"]) == (3, "stopped")
    assert "cannot write the bag" in done.stdout
    assert summary["steps"] == len(samples_of(tmp_path)) > 0
