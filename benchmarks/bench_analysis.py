"""Bags, reports, films, markers and replay, on scripted runs of 10 and of 100 minutes."""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from harness import Row, command, timed
from matplotlib.figure import Figure

from beluga_mab.analysis import motion
from beluga_mab.analysis.bag_reader import read_bag, read_search
from beluga_mab.analysis.floor_maps import FloorMaps
from beluga_mab.analysis.markers import marker_array
from beluga_mab.analysis.outputs import write_outputs
from beluga_mab.analysis.sampling import Sampling
from beluga_mab.bringup.replay_graph import prepare_replay
from beluga_mab.common import topics
from beluga_mab.mission.rerun import Rerun

sys.path.append(str(Path(__file__).parents[1] / "test"))
from analysis.filmed import make_filmed_run
from analysis.made_up import LEG_SECONDS, make_bag, make_log, script

WITH_MEMORY = (
    "import sys; from beluga_mab.cli.main import main; assert not main(sys.argv[1:]);"
    "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
)


def run_of(minutes, vehicles=1):
    return script(steps=vehicles * minutes * 60 // LEG_SECONDS, vehicles=vehicles, seed=minutes)


def plot_with_matplotlib(log, path):
    """Four maps and twelve series, as many as the report has, with no summary, table or replay."""
    figure, sampling, track = Figure(figsize=(16, 12)), Sampling(log), motion.track(log, 0)
    axes = figure.subplots(4, 4).ravel()
    for axis in axes[:4]:
        figure.colorbar(axis.scatter(*sampling.points.T[:2], c=sampling.truth, marker="s"))
    for axis in axes[4:8]:
        axis.plot(sampling.legs().cumsum())
    for axis, column in zip(axes[8:], itertools.cycle(("x", "y", "z", "yaw"))):
        axis.plot(track["stamp"], track[column])
    figure.savefig(path)


def analyze(bag, out):
    """Seconds for the whole command, and its peak memory."""
    words = [sys.executable, "-c", WITH_MEMORY, "analyze", bag, "--out", out]
    printed = []
    seconds = timed(lambda: printed.append(subprocess.check_output(words)), repeat=1)
    return seconds, f"{int(printed[0].split()[-1]) / 1024:.0f} MB at the peak"


def bag_rows(fresh, bags):
    messages = list(run_of(10))
    seconds = timed(lambda: make_bag(fresh(), messages), repeat=1) / len(messages)
    yield Row("Write a message to a bag", "Python", "10 min", seconds)
    for size in ("10 min", "100 min"):
        seconds = timed(partial(read_bag, bags[size]), repeat=1)
        yield Row("Read a bag into memory", "Python", size, seconds)
        log = read_bag(bags[size])
        ours = timed(partial(write_outputs, log, fresh()), repeat=1)
        log.discard(topics.HEIGHT, 0)  # and with it the arrays that the log has made
        peer = timed(partial(plot_with_matplotlib, log, fresh().with_suffix(".png")), repeat=1)
        yield Row("Summary, CSV and report", "Python", size, ours, "Matplotlib, plots only", peer)


def command_rows(fresh, bags):
    for size, bag in bags.items():
        seconds, note = analyze(bag, fresh())
        yield Row("analyze", "command line", size, seconds, note=note)
    usual = bags["10 min"]
    short = make_bag(fresh(), run_of(2))
    for feature, size, words in (
        ("analyze --csv", "10 min", [usual, "--csv"]),
        ("analyze --video", "2 min", [short, "--video"]),
        ("analyze, comparing", "3 bags of 10 min", [usual] * 3),
    ):
        seconds = timed(partial(command, "analyze", *words, "--out", fresh()), repeat=1)
        yield Row(feature, "command line", size, seconds)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    seconds = timed(partial(command, "replay", usual, "speed:=max", "rviz:=false"), repeat=1)
    yield Row("replay speed:=max", "ROS", "10 min", seconds, note=f"{600 / seconds:.0f}x real time")


def rerun_rows(folder):
    folder.mkdir()
    settings, config = prepare_replay([f"bag:={make_filmed_run(folder)}", "rerun:=true"])

    def track():
        rerun = Rerun(config, folder)
        for message in read_search(folder, settings.source):
            rerun.feed(message)
        return rerun.tracker.frames

    frames = track()
    seconds = timed(track, repeat=3) / frames
    yield Row("Track a recorded frame afresh", "Python", f"{frames} frames", seconds)


def marker_rows():
    for spacing in (0.8, 0.1):
        log = make_log(script(steps=2, spacing=spacing))
        arms, belief = log.last(topics.ARMS), log.last(topics.BELIEF)
        maps = FloorMaps(arms, log.tank.radius, truth=arms.value, unit="")
        draw = partial(maps.belief, belief, range(37), [])
        seconds = timed(lambda draw=draw: marker_array(draw()))
        yield Row("Markers of the belief", "Python", f"{len(arms.x):,} arms", seconds)


def rows():
    scratch, numbers = Path(tempfile.mkdtemp()), itertools.count()

    def fresh():
        return scratch / str(next(numbers))

    try:
        sizes = {"10 min": (10, 1), "10 min, 4 vehicles": (10, 4), "100 min": (100, 1)}
        bags = {size: make_bag(fresh(), run_of(*shape)) for size, shape in sizes.items()}
        yield from bag_rows(fresh, bags)
        yield from command_rows(fresh, bags)
        yield from rerun_rows(fresh())
        yield from marker_rows()
    finally:
        shutil.rmtree(scratch)
