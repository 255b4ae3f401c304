import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from beluga_mab.common.errors import InputError
from beluga_mab.common.records import Height, State
from beluga_mab.common.tank import Tank
from beluga_mab.perception.camera_files import read_lens
from beluga_mab.perception.colour.partial_view import HEADINGS, PartialView, join
from beluga_mab.perception.images import read_image
from beluga_mab.perception.lens import Lens
from beluga_mab.perception.survey import fit_camera, read_survey

MAGENTA = (235, 45, 200)


def at(x, y, z=2.0, yaw=0.0):
    return [State(0, x, y, z, yaw)]


def check(seen, *, metres=0.01, degrees=2.0):
    assert seen
    assert max(row[2] for row in seen) < metres
    assert max(row[3] for row in seen) < degrees


def drawing(draw):
    def edit(_, frame):
        frame = frame.copy()
        draw(frame)
        return frame

    return edit


@pytest.mark.parametrize("z", [0.4, 1.3, 2.3])
def test_a_lap_is_handed_from_camera_to_camera(rig, z):
    one, cameras = rig(glare=0), set()
    for angle in np.linspace(0, math.tau, 120):
        seen = one.show(at(1.5 * math.cos(angle), 1.5 * math.sin(angle), z, angle + math.pi / 2))
        check(seen, metres=0.02, degrees=3)
        cameras |= {row[1] for row in seen}
    assert cameras == {0, 1, 2, 3}


@pytest.mark.parametrize(
    "vision",
    [
        {"hull_length": 0.4, "hull_width": 0.1},
        {"hull_length": 0.9, "hull_width": 0.3},
        {"hull_colour": (170, 60, 230)},
        {"hull_colour": (255, 60, 140)},
        {"hull_colour": (255, 140, 240)},
        {"hull_colour": (75, 55, 170), "dimming": 0},
        {"dimming": 1.0},
        {"noise": 12.0},
        {"tether": 0.03},
    ],
)
def test_other_hulls_and_conditions(rig, cameras, vision):
    for yaw in (-2.0, 0.3, 1.6):
        check(
            rig(cameras[:1], glare=0, **vision).show(at(0.8, 1.5, 0.8, yaw)), metres=0.02, degrees=3
        )


@pytest.mark.parametrize(
    "draw",
    [
        lambda frame: None,
        lambda frame: cv2.line(frame, (300, 200), (300, 200), MAGENTA),
        lambda frame: cv2.line(frame, (260, 200), (340, 200), MAGENTA),
        lambda frame: cv2.line(frame, (260, 160), (340, 240), MAGENTA),
        lambda frame: cv2.circle(frame, (300, 200), 20, MAGENTA, -1),
        lambda frame: cv2.ellipse(frame, (300, 200), (40, 10), 0, 0, 360, (230, 120, 20), -1),
        lambda frame: cv2.rectangle(frame, (0, 0), (640, 480), MAGENTA, -1),
        lambda frame: frame.fill(0),
        lambda frame: np.copyto(
            frame, np.random.default_rng(0).integers(0, 256, frame.shape, "u1")
        ),
    ],
)
def test_what_is_not_a_hull_is_not_seen(rig, cameras, draw):
    one = rig(cameras[:1])
    assert one.show([], edit=drawing(draw)) == []
    assert (one.tracker.identified, one.tracker.unidentified) == ([False], 0)


def test_a_hull_in_the_room_is_masked_out(rig, cameras):
    assert rig(cameras[:1]).show(at(2.5, 2.7, 2.38, -0.8)) == []


@pytest.mark.parametrize("yaw", [0.0, 1.0, math.pi / 2, -math.pi / 2])
def test_cut_hulls_can_be_ignored(rig, cameras, yaw):
    one = rig(cameras[:1], glare=0, tracker={"min_in_view": 1})
    frames = [one.show(at(1.0, y, yaw=yaw)) for y in np.arange(0.2, -0.8, -0.01)]
    check([row for seen in frames for row in seen])
    assert frames[0]
    assert not any(frames[-45:])


def test_a_cut_hull_can_be_followed_by_its_outline(rig, cameras):
    counts = []
    for share in (1.0, 0.5):
        one = rig(cameras[:1], glare=0, tracker={"min_in_view": share})
        seen = [row for y in np.arange(0.2, -0.8, -0.01) for row in one.show(at(1.0, y, yaw=-1.3))]
        check(seen, metres=0.015, degrees=3)
        counts.append(len(seen))
    assert counts[1] > counts[0] + 10


@pytest.mark.parametrize("yaw", [0.0, 0.7, math.pi / 2, 2.6, -math.pi / 2])
def test_a_hull_is_followed_across_the_blind_strip_by_its_parts(rig, untilted, yaw):
    one = rig(untilted, glare=0)
    frames = [one.show(at(-2.4, y, yaw=yaw)) for y in np.arange(0.6, -0.6, -0.01)]
    assert sum(not seen for seen in frames) < (14 if yaw == 0 else 1)  # slivers go unused
    errors = np.array([row[2:] for seen in frames for row in seen])
    assert (np.percentile(errors, 90, axis=0) < (0.015, 3)).all()
    assert (errors.max(axis=0) < (0.1, 12)).all()


@pytest.mark.parametrize("yaw", np.arange(0.4, 6.2, 0.7))
def test_it_starts_from_a_hull_that_no_camera_sees_whole(rig, untilted, yaw):
    one = rig(untilted)
    frames = [one.show(at(0.0, 0.08, yaw=yaw)) for _ in range(12)]
    assert frames[-1]
    assert (np.median([row[2:] for seen in frames for row in seen], axis=0) < (0.02, 3)).all()
    assert max(row[3] for seen in frames for row in seen) < 15


def test_the_parts_that_two_cameras_see_settle_what_neither_does():
    costs = np.full((2, len(HEADINGS)), 50.0)
    costs[0, [10, 30]] = costs[1, [30, 46]] = 1.0
    nose, tail = (PartialView(np.full(len(HEADINGS), 0.1j * k), costs[k], 60.0) for k in range(2))
    assert join([nose]) is join([tail]) is None
    assert join([nose, tail]) == (0j, HEADINGS[30])
    assert join([nose, tail._replace(places=tail.places + 1)]) is None


@pytest.mark.parametrize("colour", [MAGENTA, (255, 196, 250)])
def test_a_box_at_the_frames_edge_starts_no_track(rig, untilted, colour):
    one = rig(untilted[:1])
    box = drawing(lambda frame: cv2.rectangle(frame, (280, 450), (340, 479), colour, -1))
    assert not any(one.show([], edit=box) for _ in range(20))
    assert one.tracker.identified == [False]


@pytest.mark.parametrize(("speed", "turn"), [(0, 0), (0, 0.03), (-0.005, 0)])
def test_heading_never_flips_when_still_turning_or_reversing(rig, cameras, speed, turn):
    one = rig(cameras[:1], noise=10.0)
    frames = [one.show(at(1.5 + speed * k, 1.5, 0.5, turn * k)) for k in range(215)]
    assert all(frames)
    check([row for seen in frames for row in seen], metres=0.03, degrees=5)


def test_a_wrong_first_guess_of_the_nose_is_outvoted(rig, cameras):
    one = rig(cameras[:1])
    one.show(at(1.0, 1.5, yaw=math.pi))
    check([one.show(at(1.0, 1.5)) for _ in range(3)][-1])


@pytest.mark.parametrize("along", [0.22, 0.0, -0.3])
def test_glare_on_the_nose_the_middle_or_the_tail(rig, cameras, along):
    one = rig(cameras[:1], glare=0)
    spot = tuple(round(part) for part in cameras[0].project(1.0 + along, 1.5, 2.0))
    glare = drawing(lambda frame: cv2.circle(frame, spot, 13, (255, 255, 255), -1))
    for _ in range(5):
        one.show(at(1.0, 1.5))
    for _ in range(20):
        check(one.show(at(1.0, 1.5), edit=glare), metres=0.015)


@pytest.mark.parametrize("x", [0.95, 0.8])
def test_a_hull_that_glare_splits_is_found_in_one_frame(rig, cameras, x):
    spot = tuple(round(part) for part in cameras[0].project(x, 1.5, 2.0))
    glare = drawing(lambda frame: cv2.circle(frame, spot, 13, (255, 255, 255), -1))
    check(rig(cameras[:1], glare=0).show(at(1.0, 1.5), edit=glare))


@pytest.mark.parametrize("yaw", [0.0, math.pi])
def test_glare_over_the_whole_tail_does_not_flip_a_first_view(rig, cameras, yaw):
    spot = tuple(round(part) for part in cameras[0].project(1.0 - 0.24 * math.cos(yaw), 1.5, 2.0))
    glare = drawing(lambda frame: cv2.circle(frame, spot, 26, (255, 255, 255), -1))
    check(rig(cameras[:1], glare=0).show(at(1.0, 1.5, yaw=yaw), edit=glare), metres=0.1, degrees=5)


def test_passing_under_a_false_blob(rig):
    one, decoys = rig(glare=0), [(1.0, 1.55, 2.38, 0.15)]
    for x in np.arange(0.0, 2.0, 0.015):
        check(one.show(at(x, 1.5), decoys=decoys), metres=0.03, degrees=3)


def test_reacquires_after_a_jump_and_after_darkness(rig):
    one = rig()
    check(one.show(at(1.0, 1.5)))
    check([one.show(at(-1.0, -1.5, yaw=2.0)) for _ in range(14)][-1])
    assert not any(one.show([]) for _ in range(60))
    assert one.tracker.identified == [False]
    check(one.show(at(0.5, -2.0, yaw=-1.0)))


def test_a_second_hull_never_takes_the_vehicles_place(rig):
    one, other = rig(), State(0, -0.5, 1.0, 2.0, 1.0)
    one.show(at(1.0, 1.5))
    for _ in range(40):
        check(one.show([*at(1.0, 1.5), other]))
    assert one.tracker.unidentified == 1
    assert not any(one.show([other]) for _ in range(100))


def test_nothing_takes_the_place_of_a_vehicle_that_is_coasting_out_of_sight(rig):
    one, elsewhere = rig(), at(-0.5, -1.0)
    one.show(at(1.0, 1.5))
    for _ in range(60):
        one.tracker.set_state(0, State(one.time, 1.0, 1.5, 2.0, 0.0))
        assert not one.show(elsewhere if one.time > 0.5 else [])
    check([one.show(elsewhere) for _ in range(25)][-1])  # the estimator has given up


def test_of_two_hulls_neither_is_assumed_to_be_the_vehicle(rig, cameras):
    one = rig(cameras[:1])
    assert not any(one.show(at(1.0, 1.5) + at(0.0, 1.0)) for _ in range(8))
    assert one.tracker.unidentified == 2


@pytest.mark.parametrize("z", [-282.55, 9.1, math.inf, math.nan])
def test_impossible_heights_are_ignored(rig, cameras, z):
    one = rig(cameras[:1])
    one.show(at(0.0, 1.0, 1.0))
    one.tracker.set_height(0, Height(0, z))
    [(_, found)] = one.tracker.process(0, 0.05, one.renderer.render(0, 0.05, at(0.0, 1.0, 1.0)))
    assert (found.x, found.y, found.z) == pytest.approx((0, 1, 1), abs=0.01)


def test_a_sighting_made_without_a_height_lies_on_the_true_ray(rig, cameras):
    one = rig(cameras[:1])
    [(_, found)] = one.tracker.process(0, 0.0, one.renderer.render(0, 0.0, at(-0.5, 1.0, 0.5)))
    rise = 0.5 - found.z
    assert abs(found.x + 0.5) > 0.2
    place = found.x + found.dx_dz * rise, found.y + found.dy_dz * rise
    assert place == pytest.approx((-0.5, 1.0), abs=0.01)


def test_wild_stamps_do_not_stop_the_tracker(rig):
    one = rig()
    for one.time in (100.0, 100.1, 100.1, 5.0, 500.0):
        check(one.show(at(1.0, 1.5)))


def test_frames_of_another_size_are_rescaled_or_refused(rig, cameras):
    one = rig(cameras[:1])
    check(one.show(at(1.0, 1.5), edit=lambda _, frame: cv2.resize(frame, (1280, 960))))
    check(one.show(at(1.0, 1.5), edit=lambda _, frame: cv2.resize(frame, (320, 240))), metres=0.02)
    with pytest.raises(InputError, match=r"1280x720.*640x480"):
        one.show(at(1.0, 1.5), edit=lambda _, frame: cv2.resize(frame, (1280, 720)))


def test_a_camera_can_be_replaced(rig, cameras):
    k, d = [380, 0, 320, 0, 380, 240, 0, 0, 1], [-0.04, 0.01, 0, 0]
    lens = Lens.from_matrix(width=640, height=480, k=k, d=d, model="equidistant")
    fisheye = replace(cameras[0], lens=lens)
    one = rig([fisheye])
    one.tracker = rig(cameras[:1]).tracker
    one.tracker.set_camera(0, fisheye)
    check(one.show(at(-0.5, 1.0)))


def test_cameras_that_disagree_both_keep_the_hull(rig, cameras):
    one = rig(cameras[:2], glare=0)
    one.tracker.set_camera(1, replace(cameras[1], position=np.add(cameras[1].position, 0.11)))
    assert all(len(one.show(at(x, 1.5))) == 2 for x in np.arange(-0.5, 0.5, 0.02))


def test_the_overlay_dims_the_room_and_marks_the_hull(rig, cameras):
    one = rig(cameras[:1])
    one.show(at(1.0, 1.5))
    frame = one.renderer.render(0, 0.0, at(1.0, 1.5))
    picture = one.tracker.overlay(0, frame)
    u, v = map(round, cameras[0].project(1.0, 1.5, 2.0))
    assert picture[v, u, 1] > 200 > frame[v, u, 1]
    assert picture[0, -1].max() < 90 < frame[0, -1].min()


@pytest.mark.parametrize("lighting", ["", "_green"])
@pytest.mark.parametrize("name", ["camera1", "camera2", "camera3"])
def test_real_frames_are_empty_until_a_hull_is_drawn_on_them(rig, data, name, lighting):
    frames = data / "frames"
    lens, survey = read_lens(frames / "intrinsics_2011.yaml"), frames / f"{name}_survey.csv"
    camera = fit_camera(lens, read_survey(survey), water_level=2.286).camera
    path = frames / f"{name}{lighting}.png"
    one = rig([camera], tank=Tank(water_level=2.286), backgrounds=[path], glare=0)
    assert one.tracker.process(0, 0.0, read_image(path)) == []
    assert one.show([]) == []
    for z in np.linspace(2.25, 0.4, 40):
        check(one.show(at(*camera.position[:2], z, 2 * z)), metres=0.02, degrees=3)
