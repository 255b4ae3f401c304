"""What can be done with a bag's camera frames, and the arguments of a replay."""

import json

import numpy as np
import pytest
from analysis.filmed import TICKS, make_filmed_run
from analysis.made_up import make_bag, script

from beluga_mab.analysis.bag_reader import read_bag, read_search
from beluga_mab.analysis.footage import SIZE, Footage
from beluga_mab.bringup.replay_graph import prepare_replay
from beluga_mab.common import topics
from beluga_mab.common.errors import InputError
from beluga_mab.mission.rerun import Rerun


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return make_filmed_run(tmp_path_factory.mktemp("filmed"))


def rerun(run, *arguments):
    settings, config = prepare_replay([f"bag:={run}", *arguments])
    assert settings.rerun
    again = Rerun(config, run)
    for message in read_search(run, settings.source):
        again.feed(message)
    return again


def test_the_same_settings_give_the_same_estimate(run, tmp_path):
    again = rerun(run, "rerun:=true")
    again.write(tmp_path)
    result = json.loads((tmp_path / "rerun.json").read_text())
    (vehicle,) = result["vehicles"]
    assert (result["frames"], result["notes"]) == (read_bag(run).frames, [])
    assert result["frames"] > 3 * TICKS
    assert vehicle["rerun"]["poses"] >= vehicle["recorded"]["poses"] - 2 > 10
    assert vehicle["difference"]["pose_rms_m"] < 0.01
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["pose_rms_m"] == pytest.approx(vehicle["rerun"]["pose_rms_m"])
    assert "beluga1 differs by" in again.as_text()


def test_a_new_setting_changes_the_estimate(run):
    (vehicle,) = rerun(run, "tracker.min_area:=0.2").comparison()["vehicles"]
    assert vehicle["rerun"]["sightings"] == 0 < vehicle["recorded"]["sightings"]


def test_footage_shows_the_hull_where_it_was(run):
    log = read_bag(run)
    state, picture = log.last(topics.TRUTH), np.zeros((SIZE, SIZE, 3), np.uint8)
    Footage(run, log).blend(picture, state.stamp)
    blue, green, red = picture.astype(int).transpose(2, 0, 1)
    across = ((np.arange(SIZE) + 0.5) / SIZE * 2 - 1) * log.tank.radius
    rows, columns = np.nonzero((red - green > 40) & (blue - green > 20))
    assert (across[columns].mean(), -across[rows].mean()) == pytest.approx(state[1:3], abs=0.05)


def test_a_run_on_the_tank_is_replayed_as_a_simulation_in_its_own_namespace(tmp_path):
    config = "{backend: tank, port: [a, b], namespace: tank, vehicles: 2, tank: {radius: 4}}"
    bag = make_bag(tmp_path, [*script(steps=2), (topics.CONFIG, 0, config, 6.0)], namespace="tank")
    _, config = prepare_replay([f"bag:={bag}"])
    assert (config.backend, config.port, config.root) == ("sim", (), "/replay")
    assert (config.vehicles, config.tank.radius) == (2, 4)
    assert prepare_replay([f"bag:={bag}", "namespace:=/tank"])[1].root == "/tank/replay"


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ("backend:=tank", "unknown key 'backend'"),
        ("lop:=true", "did you mean 'loop'"),
        ("fast", "not of the form name:=value"),
        ("speed:=0", "speed"),
        ("rerun:=false tracker.pixel_sd:=-1", "tracker.pixel_sd"),
        ("estimator.gate:=3", "record_images:=true"),
        ("out:=new", "only a rerun writes files"),
    ],
)
def test_a_bad_argument_is_named(tmp_path, arguments, problem):
    bag = make_bag(tmp_path, script(steps=1))
    with pytest.raises(InputError, match=problem):
        prepare_replay([f"bag:={bag}", *arguments.split()])


def test_a_rerun_never_writes_over_a_run(run):
    with pytest.raises(InputError, match="is not empty"):
        prepare_replay([f"bag:={run}", "rerun:=true", f"out:={run}"])
