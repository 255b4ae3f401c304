"""The calibration pattern suits any lab. test/perception/test_refinement.py flies it."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from beluga_mab.common.errors import InputError
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.inputs import prepare
from beluga_mab.mission.pattern import pattern_arguments
from beluga_mab.perception.camera_files import dump_camera, load_cameras
from beluga_mab.perception.coverage import REACH, Coverage
from beluga_mab.perception.settings import TrackerSettings


def pattern(folder, *lab):
    """The configuration that would be flown, and its waypoints."""
    arguments = pattern_arguments(load_config(lab), folder / "pattern")
    config, inputs = prepare(load_config([*lab, *arguments]))
    return config, np.array(inputs.points)[inputs.sequence]


def hung_at(folder, places):
    model = load_cameras(TrackerSettings())[0]
    files = [folder / f"{number}.yaml" for number in range(len(places))]
    for file, place in zip(files, places, strict=True):
        file.write_text(dump_camera(replace(model, position=np.array([*place, 5.52]))))
    return f"tracker.cameras:={','.join(map(str, files))}"


def test_the_labs_experiment_is_replaced_and_its_tank_is_kept(tmp_path):
    (tmp_path / "lab.yaml").write_text(
        """
        backend: tank
        vehicles: 2
        port: [one, two]
        policy: own.py:choose
        options: {greed: 2}
        steps: 500
        time_budget: 5
        stop_probability: 0.6
        prior: absent.csv
        dwell: 30
        record_images: true
        without: [sensor, visualizer]
        sensor: {topic: "{vehicle}/probe"}
        field: {table: absent.csv, heights: [1.0], keep_out: [[1, 1, 0.3]]}
        tank: {radius: 3.0, water_level: 2.0}
        per_vehicle: {beluga1.control.max_speed: 0.3, beluga2.control.max_speed: 0.1}
        """
    )
    config, waypoints = pattern(tmp_path, f"config:={tmp_path / 'lab.yaml'}")
    assert (config.policy, config.steps, config.time_budget) == ("sequence", len(waypoints), None)
    assert (config.sensor.topic, config.stop_probability, config.prior) == (None, None, None)
    assert (config.record_images, config.without) == (False, ("visualizer",))
    assert (config.backend, config.vehicles, config.port) == ("tank", 1, ("one",))
    assert (config.tank.water_level, config.control.max_speed) == (2.0, 0.3)
    assert config.field.keep_out == ((1, 1, 0.3),)


@pytest.mark.parametrize(
    ("places", "lab"),
    [
        ([], []),
        ([], ["field.keep_out:=[[0, 0, 0.5], [-1.5, 1.5, 0.3]]", "safety.wall_margin:=0.7"]),
        ([(0.5, 0)], []),
        ([(x, y) for x in (-3, 0, 3) for y in (-1.7, 1.7)], ["tank.radius:=4.5"]),
    ],
)
def test_it_stays_in_sight_and_crosses_each_view_and_overlap_at_two_heights(tmp_path, places, lab):
    config, waypoints = pattern(tmp_path, *lab, *[hung_at(tmp_path, places)] * bool(places))
    cameras = load_cameras(config.tracker)
    coverage = Coverage(cameras, config.tank)
    path = np.vstack([np.linspace(start, end, 40) for start, end in pairwise(waypoints)])
    assert max(coverage.gap(*point) for point in path) <= 2 * REACH
    assert np.hypot(*path[:, :2].T).max() < config.tank.radius - config.safety.wall_margin
    for x, y, radius in config.field.keep_out:
        assert np.hypot(*(path[:, :2] - (x, y)).T).min() > radius + config.safety.hull_radius

    high, low = config.field.heights
    assert high - low > 1
    fenced = np.hypot(*np.meshgrid(coverage.axis, coverage.axis)) < config.tank.radius - 1
    for z in high, low:
        x, y, _ = path[np.abs(path[:, 2] - z) < 0.4].T
        seen = np.array([camera.sees(x, y, z) for camera in cameras], int)
        views = np.array([view[fenced] for view in coverage.views(z)], int)
        assert (seen @ seen.T)[views @ views.T > 0.05 * fenced.sum()].all()


@pytest.mark.parametrize(
    ("lab", "cause"),
    [
        ("safety.wall_margin:=2.9", "safety.wall_margin"),
        ("safety.min_height:=2.2", "no room to climb"),
        ("field.keep_out:=[[0, 0, 2.5]]", "field.keep_out"),
        (None, "the cameras see too little"),
    ],
)
def test_a_lab_with_no_room_is_refused(tmp_path, lab, cause):
    with pytest.raises(InputError, match=cause):
        pattern(tmp_path, lab or hung_at(tmp_path, [(9, 0)]))
    assert not (tmp_path / "pattern").exists()
