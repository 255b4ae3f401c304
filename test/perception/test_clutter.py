"""The tracker beside things of nearly the hull's colour, and on slivers at a frame's edge."""

import math

import cv2
import numpy as np
import pytest

from beluga_mab.common.records import State
from beluga_mab.perception.camera_files import load_cameras
from beluga_mab.perception.colour.blob_finder import BlobFinder
from beluga_mab.perception.colour.hull_colour import HullColour
from beluga_mab.perception.colour.hull_shape import airfoil
from beluga_mab.perception.settings import TrackerSettings
from beluga_mab.perception.tank_view import TankView

PALE_PINK, DULL_PURPLE = (235, 185, 235), (95, 55, 90)


def at(x, y, yaw=0.0):
    return [State(0, x, y, 2.0, yaw)]


def painting(cameras, index, corners, colour):
    """An edit that fills a polygon, given in the tank's x + iy, in one camera's frames."""
    pixels = np.column_stack(cameras[index].project(corners.real, corners.imag, 2.0))

    def edit(camera, frame):
        painted = cv2.fillPoly(frame.copy(), [pixels.round().astype(np.int32)], colour)
        return painted if camera == index else frame

    return edit


def test_a_pale_thing_of_the_hulls_shape_does_not_capture_a_coasting_vehicle(rig, untilted):
    one = rig(untilted, glare=0)
    clutter = painting(untilted, 0, complex(1.0, 0.45) + airfoil(0.6, 0.2), PALE_PINK)
    assert one.show(at(1.0, -0.5))
    for _ in range(75):
        one.tracker.set_state(0, State(one.time, 1.0, 0.1, 2.0, 0.0))
        assert not one.show([], edit=clutter)


def test_a_faint_thing_is_passed_over_though_it_has_vivid_specks():
    camera = load_cameras(TrackerSettings())[0]
    finder = BlobFinder(TankView(camera, 3.2), HullColour())
    frame = np.full((camera.height, camera.width, 3), 70, np.uint8)
    frame[300:324, 300:360] = 110, 55, 105
    for row, column in np.ndindex(2, 2):
        frame[300 + row : 324 : 6, 300 + column : 360 : 6] = 175, 50, 165
    window = 280, 280, 380, 340
    assert [len(finder.find(frame, [window], level=level)) for level in (0, 100, 125)] == [1, 1, 0]


def test_a_pale_hull_is_taken_up_once_the_estimator_has_lost_the_vivid_one(rig, untilted):
    one = rig(untilted, glare=0)
    assert one.show(at(1.0, -0.5))
    one.renderer = rig(untilted, glare=0, hull_colour=PALE_PINK).renderer
    assert [one.show(at(1.0, 0.45)) for _ in range(45)][-1]


def test_a_hull_inside_a_bend_of_faint_clutter_is_found(rig, cameras):
    bend = complex(1.0, 1.5) + np.outer((0.7, 0.55), np.exp(1j * np.linspace(0.5, 5.8, 30)))
    clutter = painting(cameras, 0, np.concatenate([bend[0], bend[1, ::-1]]), DULL_PURPLE)
    [(_, _, metres, degrees)] = rig(cameras[:1], glare=0).show(at(1.0, 1.5), edit=clutter)
    assert metres < 0.01
    assert degrees < 2


@pytest.mark.parametrize("slide", [-0.6, 0.6])
@pytest.mark.parametrize("yaw", [-0.1, 0.1, math.pi - 0.1, math.pi + 0.1])
def test_a_sliver_of_the_hulls_side_does_not_follow_a_wrong_prediction(rig, untilted, yaw, slide):
    one, errors = rig(untilted[:1], glare=0), []
    for y in np.arange(0.6, 0.0, -0.004):
        one.tracker.set_state(0, State(one.time, 1.0, y, 2.0, yaw, surge=slide * (y < 0.2)))
        errors += [metres for _, _, metres, _ in one.show(at(1.0, y, yaw))]
    assert len(errors) > 100
    assert max(errors) < 0.03


def test_faint_clutter_beyond_a_bright_patch_is_no_piece_of_the_hull(rig, cameras):
    box = np.array([-0.15, 0.15, 0.15 + 0.12j, -0.15 + 0.12j])
    bright = painting(cameras, 0, complex(1.0, 1.62) + box, (255, 255, 255))
    faint = painting(cameras, 0, complex(1.0, 1.74) + box, (150, 110, 150))
    [(_, _, metres, degrees)] = rig(cameras[:1], glare=0).show(
        at(1.0, 1.5), edit=lambda camera, frame: faint(camera, bright(camera, frame))
    )
    assert metres < 0.01
    assert degrees < 2
