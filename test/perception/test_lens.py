import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beluga_mab.common.errors import InputError
from beluga_mab.perception.lens import Lens

K = [490.0, 0, 310, 0, 492, 247, 0, 0, 1]
FULL = [-0.3, 0.1, 2e-3, -1e-3, 0.02, 0.05, -0.02, 0.01, 3e-3, -1e-3, 2e-3, 1e-3, 0.02, -0.03]
MODELS = [("plumb_bob", FULL[:5]), ("equidistant", [-0.04, 0.01, -0.003, 0.001])]
MODELS += [("rational_polynomial", FULL[:count]) for count in (8, 12, 14)]


def lens(model="plumb_bob", d=FULL[:5], k=K, size=(640, 480)):
    return Lens.from_matrix(width=size[0], height=size[1], k=k, d=d, model=model)


@pytest.mark.parametrize(("model", "d"), MODELS)
def test_projection_matches_opencv(model, d):
    x, y = np.random.default_rng(0).uniform(-0.7, 0.7, (2, 100))
    points = np.column_stack([x, y, np.ones(100)])[None]
    oracle = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    expected = oracle(points, np.zeros(3), np.zeros(3), np.reshape(K, (3, 3)), np.array(d))[0]
    assert np.column_stack(lens(model, d).project(x, y)) == pytest.approx(expected.reshape(-1, 2))


@given(st.sampled_from(MODELS), st.floats(0, 639), st.floats(0, 479))
def test_unproject_undoes_project(model, u, v):
    one = lens(*model)
    back = one.project(*one.unproject(np.array([u]), np.array([v])))
    assert np.ravel(back) == pytest.approx([u, v], abs=1e-5)


def test_pixels_beyond_the_fold_of_the_polynomial_have_no_ray():
    folded = lens(d=[-0.6, 0, 0, 0, 0])
    assert folded.reach == pytest.approx(1 / 1.8, rel=0.05)
    assert np.isnan(folded.unproject(np.array([0.0]), np.array([0.0]))).all()


def test_a_calibration_is_rescaled_to_frames_of_the_same_shape():
    large = lens(k=[980, 0, 620.5, 0, 984, 494.5, 0, 0, 1], size=(1280, 960))
    assert large.resized(640, 480) == lens()


def test_frames_of_another_shape_are_refused_with_both_sizes():
    with pytest.raises(InputError, match=r"1280x720.*1280x960"):
        lens(size=(1280, 960)).resized(1280, 720)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "double_sphere"}, "double_sphere"),
        ({"d": FULL[:6]}, "not 6"),
        ({"model": "equidistant"}, "not 5"),
        ({"k": [0] * 9}, "calibrated"),
        ({"d": [np.nan] * 5}, "finite"),
        ({"size": (100_000, 480)}, "100000x480"),
    ],
)
def test_bad_intrinsics_are_refused_by_name(options, cause):
    with pytest.raises(InputError, match=cause):
        lens(**options)
