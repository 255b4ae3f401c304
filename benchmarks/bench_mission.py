"""Whole searches through Python, the command line and ROS, beside the time that they simulate."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import Row, command, timed

from beluga_mab.common import topics
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.driver import fly

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "test"))
from system.launches import Launch  # noqa: E402

RUN = str(ROOT / "run")


def help_rows():
    for words in (["--help"], ["search", "--help"], ["study", "--help"]):
        seconds = timed(lambda words=words: subprocess.run([RUN, *words], capture_output=True))
        yield Row(f"`./run {' '.join(words)}`", "command line", "", seconds)


def simulate_rows(scratch):
    for vision in ("ideal", "images"):
        fly(load_config([f"vision:={vision}", "steps:=2"]))
        for steps in (120, 1200):
            arguments = [f"vision:={vision}", f"steps:={steps}", "seed:=71"]
            feature, size = f"simulate, {vision}", f"{steps} steps"
            start = time.perf_counter()
            flown = fly(load_config(arguments)).last(topics.TRUTH).stamp
            yield Row(feature, "Python", size, time.perf_counter() - start, "real time", flown)
            folder, start = scratch / f"{vision}{steps}", time.perf_counter()
            command("simulate", *arguments, f"out:={folder}")
            seconds = time.perf_counter() - start
            summary = json.loads((folder / "summary.json").read_text())
            note = f"with start-up, bag and report; the flight alone {summary['wall_s']:.2f} s"
            yield Row(feature, "command line", size, seconds, "real time", flown, note)


def search_rows(scratch):
    for vehicles in (1, 4):
        start = time.monotonic()
        run = Launch(scratch / f"start{vehicles}", f"vehicles:={vehicles}", command=[RUN, "search"])
        motors = run.watch(topics.MOTORS)
        run.until(lambda motors=motors: motors and motors[-1][1].thrust)
        seconds = time.monotonic() - start
        run.close()
        yield Row("`./run search` to the first thrust", "ROS", f"{vehicles} vehicle(s)", seconds)
    for vision, steps, vehicles in (
        ("ideal", 120, 1),
        ("ideal", 1200, 1),
        ("images", 120, 1),
    ):
        folder = scratch / f"ros_{vision}{steps}_{vehicles}"
        arguments = f"vision:={vision}", f"steps:={steps}", f"vehicles:={vehicles}", "seed:=71"
        run = Launch(folder, *arguments, "speed:=max")
        run.process.wait()
        run.close()
        size = f"{steps} steps, {vehicles} vehicle(s)"
        wall, flown = run.summary["wall_s"], run.summary["time_s"]
        yield Row(f"search at `speed:=max`, {vision}", "ROS", size, wall, "real time", flown)


def rows():
    with tempfile.TemporaryDirectory() as scratch:
        yield from help_rows()
        yield from simulate_rows(Path(scratch))
        yield from search_rows(Path(scratch))
