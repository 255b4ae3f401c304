import cv2
import numpy as np
import pytest

from beluga_mab.analysis.summary import summarise
from beluga_mab.common.files import dump_yaml
from beluga_mab.common.tank import Tank
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.driver import Mission, fly
from beluga_mab.mission.inputs import prepare
from beluga_mab.perception.camera_files import dump_camera, load_cameras, read_camera
from beluga_mab.perception.colour.hull_colour import HullColour
from beluga_mab.perception.colour.locate import learn_colour, locate
from beluga_mab.perception.survey import Survey, fit_camera
from beluga_mab.perception.tank_view import TankView
from beluga_mab.sim.board import BLANK_COUNTS
from beluga_mab.sim.marks import pixel_of
from beluga_mab.sim.rehearsal import rehearsal
from beluga_mab.sim.renderer import Renderer

TANK = Tank()


class FirstDay:
    """A rehearsal's tank, and the steps that a person takes in it."""

    def __init__(self, folder, seed):
        settings, self.marks = rehearsal(folder, TANK, np.random.default_rng(seed))
        (folder / "lab.yaml").write_text(dump_yaml(settings))
        self.folder, self.lab = folder, f"config:={folder / 'lab.yaml'}"
        self.config = load_config([self.lab])
        self.cameras = [*map(read_camera, self.config.world.cameras)]
        self.tank = Mission(
            *prepare(load_config([self.lab, "vision:=ideal", f"seed:={seed}"]))
        ).tank
        self.start = self.tank.world.state(0)
        self._seed = seed

    def frame(self, camera):
        rng, cameras = np.random.default_rng(self._seed), [self.cameras[camera]]
        renderer = Renderer(self.config.rendering, cameras=cameras, tank=TANK, rng=rng)
        return renderer.render(0, 0.0, [self.start])

    def survey(self, camera):
        pixels = [pixel_of(camera, mark, margin=10) for mark in self.config.rendering.marks]
        clicked = [(pixel, mark) for pixel, mark in zip(pixels, self.marks, strict=True) if pixel]
        pixels, points = map(np.array, zip(*clicked, strict=True))
        return Survey(pixels.round(), points)

    def colour(self):
        """By a click on the hull, before the cameras have been calibrated."""
        x, y, z = self.start.position
        pixel = tuple(map(round, self.cameras[0].project(x, y, z)))
        view = TankView(load_cameras(self.config.tracker)[0], TANK.radius)
        return learn_colour(self.frame(0), view, height=z, pixel=pixel)

    def calibrated(self):
        """The arguments for a search once all is done."""
        files = [self.folder / f"fitted{index}.yaml" for index in range(len(self.cameras))]
        for file, camera in zip(files, self.cameras, strict=True):
            fit = fit_camera(camera.lens, self.survey(camera), water_level=TANK.water_level)
            file.write_text(dump_camera(fit.camera))
        (colour := self.folder / "colour.yaml").write_text(dump_yaml(self.colour().model_dump()))
        return [
            *(self.lab, f"tracker.cameras:={','.join(map(str, files))}"),
            *(f"tracker.colour:={colour}", "world.board_memory:=null"),
            f"link.reversed:={','.join(self.config.world.reversed)}",
        ]


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_calibrated_and_all_can_be(tmp_path, seed):
    day = FirstDay(tmp_path, seed)
    assert day.tank.boards[0].calibration == BLANK_COUNTS
    assert day.config.world.reversed in (("thrust",), ("vertical",))
    for true, nominal in zip(day.cameras, load_cameras(day.config.tracker), strict=True):
        turn = np.linalg.norm(cv2.Rodrigues(true.rotation.T @ nominal.rotation)[0])
        assert 1.9 < np.degrees(turn) < 4
        assert 0.02 < np.linalg.norm(true.position - nominal.position) < 0.1
        pixels = day.survey(true).pixels
        assert len(pixels) >= 7
        assert (np.ptp(pixels, axis=0) > (0.6 * true.width, 0.6 * true.height)).all()
    assert sum(len(day.survey(camera).pixels) for camera in day.cameras) > len(day.marks) + 4
    errors = np.subtract(day.marks, day.config.rendering.marks)
    assert errors[:, :2].std() == pytest.approx(0.02, abs=0.007)
    assert not errors[:, 2].any()
    frame, view, z = day.frame(0), TankView(day.cameras[0], TANK.radius), day.start.z
    assert locate(frame, view, HullColour(), height=z).hulls == []
    assert len(locate(frame, view, day.colour(), height=z).hulls) == 1


def test_a_marks_centre_is_where_its_ray_meets_it(tmp_path):
    day = FirstDay(tmp_path, 0)
    camera, grey = day.cameras[2], cv2.cvtColor(day.frame(2), cv2.COLOR_RGB2GRAY)
    misses, enough = [], (cv2.TERM_CRITERIA_COUNT, 20, 0)
    for x, y, z in day.config.rendering.marks:
        if pixel := pixel_of(camera, (x, y, z), margin=10):
            guess = np.float32([pixel]).round() + 1
            ((u, v),) = cv2.cornerSubPix(grey, guess, (3, 3), (-1, -1), enough).astype(float)
            misses.append(np.hypot(*camera.unproject(np.array([u]), np.array([v]), z)[0] - (x, y)))
    assert len(misses) >= 7
    assert np.median(misses) < 0.003


def test_the_calibrated_tank_completes_a_search_through_its_frames(tmp_path):
    summary = summarise(fly(load_config([*FirstDay(tmp_path, 1).calibrated(), "steps:=3"])))
    assert (summary["outcome"], summary["wall_contacts"]) == ("completed", 0)
