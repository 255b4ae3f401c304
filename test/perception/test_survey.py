from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beluga_mab.common.errors import InputError
from beluga_mab.perception.camera_files import read_lens
from beluga_mab.perception.survey import Survey, fit_camera, read_survey
from beluga_mab.perception.survey_verdict import judge_survey


def survey_of(camera, *, count=12, noise=0.0, heights=(0, 0, 0, 2.46), corner=(610, 450)):
    rng = np.random.default_rng(3)
    pixels, z = rng.uniform((30, 30), corner, (count, 2)), np.resize(heights, count) * 1.0
    points = np.column_stack([camera.unproject(*pixels.T, z), z])
    return Survey(pixels + rng.normal(0, noise, pixels.shape), points)


@settings(max_examples=12)
@given(st.floats(-0.4, 0.4), st.floats(-3.1, 3.1), st.sampled_from([(0,), (0, 0, 2.46), (0, 1)]))
def test_an_exact_survey_gives_the_exact_pose(cameras, tilt, spin, heights):
    turns = (cv2.Rodrigues(np.array(axis))[0] for axis in ([0, 0, spin], [0, tilt, 0.0]))
    true = replace(cameras[0], rotation=next(turns) @ next(turns) @ cameras[0].rotation)
    fit = fit_camera(true.lens, survey_of(true, heights=heights), water_level=2.38)
    assert fit.camera.position == pytest.approx(true.position, abs=1e-4)
    assert fit.camera.rotation == pytest.approx(true.rotation, abs=1e-5)
    assert not fit.outliers.any()


def test_four_points_are_enough(cameras):
    fit = fit_camera(cameras[0].lens, survey_of(cameras[0], count=4), water_level=2.38)
    assert fit.camera.position == pytest.approx(cameras[0].position, abs=1e-3)


def test_blunders_are_named_and_left_out(cameras):
    survey = survey_of(cameras[0], noise=0.5)
    survey.points[2, 0] += 0.4
    survey.points[7, :2] *= -1
    fit = fit_camera(cameras[0].lens, survey, water_level=2.38)
    assert np.flatnonzero(fit.outliers).tolist() == np.flatnonzero(~fit.used).tolist() == [2, 7]
    assert fit.residuals[2] == pytest.approx(0.4, abs=0.03)
    assert fit.camera.position == pytest.approx(cameras[0].position, abs=0.03)


@pytest.mark.parametrize("strict", [False, True])
def test_a_mild_outlier_is_named_and_left_out_only_on_request(cameras, strict):
    survey = survey_of(cameras[0], noise=1.5)
    survey.points[4, 1] += 0.17
    fit = fit_camera(cameras[0].lens, survey, water_level=2.38, strict=strict)
    assert (fit.outliers[4], fit.used[4]) == (True, not strict)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda pixels, points: (pixels[:3], points[:3]), "3 different points"),
        (lambda pixels, points: (pixels * 2, points), "outside the view of the 640x480"),
        (lambda pixels, points: (pixels, points * 1000), "metres"),
        (lambda pixels, points: (pixels, points * (1, 0, 0)), "one line"),
        (lambda pixels, points: (pixels, points * (1, -1, 1)), "no (camera|pose)"),
        (lambda pixels, points: (pixels, np.roll(points, 1, axis=0)), "no (camera|pose)"),
    ],
)
def test_a_useless_survey_is_refused_with_the_cause(cameras, damage, cause):
    with pytest.raises(InputError, match=cause):
        fit_camera(cameras[0].lens, Survey(*damage(*survey_of(cameras[0]))), water_level=2.38)


@pytest.mark.parametrize(
    ("options", "blunders", "grade", "cause"),
    [
        ({"noise": 1.5}, 0, "good", "12 well-spread points"),
        ({"count": 5}, 0, "usable", "5 points are too few"),
        ({"count": 4}, 0, "poor", "4 points are too few"),
        ({"corner": (300, 250)}, 0, "usable", "bunched"),
        ({"corner": (150, 130)}, 0, "poor", "bunched"),
        ({"noise": 0.5}, 1, "usable", "point 1 disagrees"),
        ({"noise": 0.5}, 4, "poor", "points 1, 2, 3, 4 disagree"),
        ({"noise": 6, "count": 30}, 0, "usable", "miss their rays"),
        ({"noise": 11, "count": 30}, 0, "poor", "miss their rays"),
    ],
)
def test_the_verdict_names_the_cause(cameras, options, blunders, grade, cause):
    survey = survey_of(cameras[0], **options)
    survey.points[:blunders, 0] += 0.8
    verdict = judge_survey(survey, fit_camera(cameras[0].lens, survey, water_level=2.38))
    assert verdict.grade == grade
    assert cause in verdict.sentence


@pytest.mark.parametrize(("number", "centimetres"), [(1, 5.6), (2, 10.5), (3, 9.1)])
def test_the_labs_surveys(data, number, centimetres):
    lens = read_lens(data / "frames/intrinsics_2011.yaml")
    survey = read_survey(data / f"frames/camera{number}_survey.csv")
    fit = fit_camera(lens, survey, water_level=2.286)
    assert fit.used.all()
    assert round(100 * fit.rms, 1) <= centimetres
