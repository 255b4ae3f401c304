"""The guide's steps on a real tank's folder, where they need no simulator."""

from types import SimpleNamespace

import numpy as np
import pytest

from beluga_mab.common.errors import InputError
from beluga_mab.common.share import SHARE
from beluga_mab.console.frames import Frames
from beluga_mab.console.guide import Guide
from beluga_mab.mission.lab import Lab
from beluga_mab.perception.camera_files import read_camera

CAMERA = SHARE / "config" / "cameras" / "camera1.yaml"
OWN = """# Pool 2
backend: tank
port:\u00a0unplugged
tank.radius: 3.0  # by tape
control: {max_speed: 0.2}
---
"""


@pytest.fixture
def guide(tmp_path):
    (tmp_path / "lab.yaml").write_text(OWN)
    (lab := Lab(tmp_path)).prepare(rehearse=False)
    guide = Guide(lab, Frames(), scratch=tmp_path, hands=lambda *_: None, leave=pytest.fail)
    return SimpleNamespace(lab=lab, failure=lambda: lab.notes["failed"]["text"], **guide.actions)


def test_a_labs_own_file_keeps_its_comments_and_other_keys(guide, tmp_path):
    guide.tank(radius=2.5, water_level=2.0, ports=f"{tmp_path}/a, {tmp_path}/b")
    config, text = guide.lab.config(), guide.lab.file.read_text()
    assert (config.tank.radius, config.tank.water_level, config.vehicles) == (2.5, 2.0, 2)
    assert config.control.max_speed == 0.2 and "# Pool 2" in text and "# by tape" in text
    assert (guide.lab.files / "lab.original.yaml").read_text() == OWN


@pytest.mark.parametrize(
    ("radius", "ports", "cause"), [(320, "a", "tank.radius"), (3, "a,a", "port"), (3, " ", "port")]
)
def test_a_bad_value_is_named_and_leaves_the_file_alone(guide, radius, ports, cause):
    guide.tank(radius=radius, water_level=2.0, ports=ports)
    assert cause in guide.failure()
    assert guide.lab.file.read_text() == OWN
    assert {path.name for path in guide.lab.file.parent.iterdir()} == {"lab.yaml", "setup"}


def test_missing_hardware_is_named(guide, tmp_path):
    guide.motors()
    assert "save the tank's ports first" in guide.failure()
    guide.tank(radius=3, water_level=2, ports=str(tmp_path / "unplugged"))
    guide.board()
    assert "unplugged: no such port" in guide.failure()
    guide.lab.conclude("drive", "", "poor", run="drive_1")
    guide.fit()
    assert "drive the whole pattern first" in guide.failure()
    guide.frames()
    assert "nothing publishes /tank/camera1/image_raw" in guide.failure()


def survey(guide, shifts):
    """Marks 11 to 19 are in view. Each is measured wrongly by its shift."""
    camera = read_camera(CAMERA).at_level(2.38)
    pixels = [(u, v) for u in (60.0, 320.0, 580.0) for v in (50.0, 240.0, 430.0)]
    places = (camera.unproject(*map(np.array, at), 0.0).tolist() for at in pixels)
    marks = [(x + shift, y, 0.0) for (x, y), shift in zip(places, shifts, strict=True)]
    guide.survey(
        camera=0, marks=[(None,) * 3] * 10 + marks, clicks={0: dict(enumerate(pixels, 10))}
    )
    return guide.lab.notes["fits"]["0"]


@pytest.fixture
def surveyed(guide):
    guide.lab.note(cameras=1)
    guide.lens(camera=0, content=[*CAMERA.read_text().encode("utf-16")])
    assert survey(guide, [0] * 9)["grade"] == "good"
    return guide


def test_a_poor_survey_or_a_wrong_file_does_not_replace_a_good_one(surveyed):
    (good,) = surveyed.lab.config().tracker.cameras
    surveyed.lens(camera=0, content=[*b"not a calibration"])
    assert "the chosen file" in surveyed.failure()
    assert "mark 15 disagrees" in survey(surveyed, [0, 0, 0, 0, 1, 0, 0, 0, 0])["verdict"]
    surveyed.lab.change({"tracker.cameras": [good]})
    assert survey(surveyed, [0.3 * (-1) ** k for k in range(9)])["grade"] == "poor"
    assert surveyed.lab.config().tracker.cameras == (good,)
    assert read_camera(good).position == pytest.approx(read_camera(CAMERA).position, abs=1e-3)


def test_a_new_water_level_reopens_the_survey_and_nothing_flies_unchecked(surveyed):
    with pytest.raises(InputError, match="check the motors"):
        surveyed.launch(stage="drive")
    surveyed.tank(radius=3, water_level=2.2, ports="unplugged")
    notes = surveyed.lab.notes
    assert (notes["steps"]["survey"]["grade"], notes["fits"]) == ("begun", {})
    assert len(notes["clicks"]["0"]) == 9
    with pytest.raises(InputError, match="survey every camera"):
        surveyed.launch(stage="search")


@pytest.mark.parametrize("ports", ["b, a", "a"])
def test_other_ports_take_back_what_was_found_on_the_earlier_ones(guide, ports):
    guide.tank(radius=3, water_level=2.38, ports="a, b")
    guide.lab.change({"per_vehicle.beluga2.link.reversed": "thrust"})
    guide.lab.conclude("motors", "")
    guide.tank(radius=3, water_level=2.38, ports=ports)
    assert ([*guide.lab.notes["steps"]], guide.lab.config().per_vehicle) == (["tank"], {})


def test_a_folder_of_other_files_and_a_real_tanks_are_not_rehearsed_in(guide, tmp_path):
    with pytest.raises(InputError, match="is of a real tank"):
        Lab(tmp_path).prepare(rehearse=True)
    with pytest.raises(InputError, match="not empty"):
        Lab(tmp_path / "setup").prepare(rehearse=True)
    (own := tmp_path / "own").mkdir()
    (own / "lab.yaml").write_text("tank: {radius: 2}")
    with pytest.raises(InputError, match="backend: tank"):
        Lab(own).prepare(rehearse=False)
