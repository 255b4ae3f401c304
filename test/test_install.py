"""The wheel holds all that the commands need, and works away from the checkout."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]


def test_a_wheel_simulates_and_analyses_outside_the_checkout(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site = tmp_path / "site"
    zipfile.ZipFile(wheel).extractall(site)
    source = ROOT / "src" / "beluga_mab"
    wanted = {
        path.relative_to(source)
        for path in source.rglob("*.*")
        if path.suffix in (".py", ".js", ".css", ".html")
    }
    assert [name for name in wanted if not (site / "beluga_mab" / name).is_file()] == []

    def run(*words):
        environment = os.environ | {"PYTHONPATH": str(site)}
        done = subprocess.run(
            [sys.executable, *words], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert str(site) in run("-c", "from beluga_mab.common.share import SHARE; print(SHARE)")
    run("-m", "beluga_mab", "simulate", "config:=thesis", "steps:=3", "vision:=ideal", "out:=a")
    summary = json.loads(run("-m", "beluga_mab", "analyze", "a/bag", "--out", "b", "--json"))
    assert summary == json.loads((tmp_path / "a" / "summary.json").read_text())
