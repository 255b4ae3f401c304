"""The whole graph: launch, fly, record, and read the bag back."""

import json

import numpy as np
import pytest

from beluga_mab.analysis.bag_reader import read_bag
from beluga_mab.analysis.summary import summarise
from beluga_mab.cli.main import main
from beluga_mab.common import topics
from beluga_mab.common.records import RATE

pytestmark = pytest.mark.ros


def test_a_search_through_rendered_images(launch, tmp_path):
    run = launch("steps:=20", "speed:=max", "seed:=3")
    assert run.wait() == 0, run.output
    assert not run.processes()
    assert "Traceback" not in run.output

    log, summary = read_bag(run.folder / "bag"), run.summary
    assert json.loads(json.dumps(summarise(log))) == summary
    assert (summary["outcome"], summary["steps"], summary["arms"]) == ("completed", 20, 37)
    assert summary["pose_rms_m"] < 0.02
    assert summary["heading_rms_deg"] < 5
    assert summary["max_radius_m"] < 2.8
    assert summary["wall_contacts"] == 0
    assert (run.folder / "report.html").stat().st_size > 10_000

    stamps = np.unique(log.table(topics.ODOMETRY, 0)[:, 0])
    flying = stamps[stamps > log.samples[0].stamp]
    assert len(flying) > 0.97 * RATE * np.ptp(flying)

    # One core, two drivers: the same seed meets the same field and readings in one process.
    alone = tmp_path / "alone"
    assert main(["simulate", "steps:=20", "seed:=3", "vision:=ideal", f"out:={alone}"]) == 0
    twin = read_bag(alone / "bag")
    assert twin.last(topics.ARMS) == log.last(topics.ARMS)
    assert twin.samples[0][1:5] == log.samples[0][1:5]


def test_a_bad_value_stops_the_launch_with_one_message(launch):
    run = launch("control.height_p:=-3")
    assert run.wait() == 2
    assert run.output.startswith("error: control.height_p:")
    assert run.output.count("\n") == 1
    assert not run.folder.exists()
