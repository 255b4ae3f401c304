import json

import numpy as np
import pytest

from beluga_mab.cli.main import main
from beluga_mab.common.records import State
from beluga_mab.common.tank import Tank
from beluga_mab.perception.camera_files import dump_camera
from beluga_mab.perception.images import encode_image, read_image

HULL = State(0, -0.4, 1.3, 0.9, -2.2)
CALIBRATE = "calibrate cameras --intrinsics true.yaml --survey survey.csv --water-level 2 --out"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, rig, cameras):
    """Runs commands beside a survey and three frames, all made at a water level of 2 m."""
    monkeypatch.chdir(tmp_path)
    camera = cameras[0].at_level(2.0)
    (tmp_path / "true.yaml").write_text(dump_camera(camera))
    points = [(x, y, 0) for x in (-1, 1, 2.5) for y in (0, 1.2, 2.5)]
    rows = [";".join(map(str, (*camera.project(*point), *point))) for point in points]
    (tmp_path / "survey.csv").write_text("\n".join(["U;V;X (m);Y (m);Z (m)", *rows]))
    for name, states, vision in (
        ("empty", [], {}),
        ("hull", [HULL], {}),
        ("orange", [HULL], {"hull_colour": (255, 130, 10)}),
    ):
        renderer = rig([camera], tank=Tank(water_level=2.0), **vision).renderer
        (tmp_path / f"{name}.png").write_bytes(encode_image(renderer.render(0, 0.0, states)))

    def command(line):
        status = main(line.split())
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in line else out

    return command


def is_the_hull(result):
    [found] = result["detections"]
    return (found["x"], found["y"], found["yaw"]) == pytest.approx((-0.4, 1.3, -2.2), abs=0.015)


def test_calibrate_then_locate_needs_no_second_mention_of_the_water_level(run):
    fit = run(f"{CALIBRATE} new/camera.yaml --json")
    assert (len(fit["points"]), fit["outliers"]) == (9, [])
    assert fit["rms_m"] < 1e-4
    assert fit["grade"] == "good"
    assert run(f"{CALIBRATE} new/camera.yaml").endswith(fit["verdict"] + "\n")
    assert is_the_hull(run("locate hull.png --camera new/camera.yaml --height 0.9 --json"))
    assert run("locate empty.png --camera new/camera.yaml --height 0.9 --json")["detections"] == []


def test_an_earlier_result_is_kept(run, tmp_path):
    (tmp_path / "camera.yaml").write_text("earlier")
    assert "RMS residual 0.0 cm over 9 of 9" in run(f"{CALIBRATE} camera.yaml")
    assert (tmp_path / "camera.yaml.1.bak").read_text() == "earlier"


def test_locate_draws_an_overlay(run, tmp_path):
    assert "hull 1: x -0.4" in run(
        "locate hull.png --camera true.yaml --height 0.9 --overlay o.png"
    )
    green = read_image(tmp_path / "o.png").astype(int) @ (-1, 1, 0) > 120
    assert np.count_nonzero(green) > 20


@pytest.mark.parametrize("pixel", [False, True])
def test_a_learnt_colour_finds_a_hull_that_the_default_does_not(run, cameras, pixel):
    locate = "locate orange.png --camera true.yaml --height 0.9 --json"
    assert run(locate)["detections"] == []
    u, v = cameras[0].at_level(2.0).project(*HULL[1:4])
    where = f"--pixel {u:.0f} {v:.0f}" * pixel
    learnt = run(f"calibrate colour orange.png --camera true.yaml --out c.yaml --json {where}")
    assert learnt["hue"] == pytest.approx(35, abs=10)
    assert is_the_hull(run(f"{locate} --colour c.yaml"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("locate hull.png --camera true.yaml --height -282.55", "not in the water"),
        ("locate hull.png --camera true.yaml --height nan", "not in the water"),
        ("locate survey.csv --camera true.yaml --height 1", "survey.csv: not a readable image"),
        ("locate none.png --camera true.yaml --height 1", "none.png: No such file"),
        ("locate hull.png --camera survey.csv --height 1", "expected a camera calibration"),
        ("locate hull.png --camera true.yaml --height 1 --overlay o.doc", ".png or .jpg"),
        ("calibrate colour empty.png --camera true.yaml --out c.yaml", "no whole hull"),
        (f"{CALIBRATE} c.yaml --water-level 238", "water_level"),
        (f"{CALIBRATE} .", "not a file"),
    ],
)
def test_bad_input_is_named(run, tmp_path, line, cause):
    assert cause in run(line)
    assert not (tmp_path / "c.yaml").exists()
