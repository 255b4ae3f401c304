import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beluga_mab.common.errors import InputError
from beluga_mab.perception.camera_files import dump_camera, read_camera, read_lens

ROS = """image_width: 640
image_height: 480
camera_matrix:
  rows: 3
  cols: 3
  data: [500, 0, 320.,
         0, 5e2, 240,
         0, 0, 1]
distortion_model: rational_polynomial
distortion_coefficients: {rows: 1, cols: 14, data: [-0.1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0.01]}
"""


def test_integers_wrapped_rows_and_fourteen_coefficients_load_whole(tmp_path):
    (path := tmp_path / "a.yaml").write_text(ROS)
    lens = read_lens(path)
    assert (lens.fx, lens.fy, lens.cx, lens.coefficients[13]) == (500, 500, 320, 0.01)


def test_a_file_written_by_opencv_loads(tmp_path):
    storage = cv2.FileStorage(str(path := tmp_path / "a.yml"), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", 640)
    storage.write("image_height", 480)
    storage.write("camera_matrix", np.array([[500.0, 0, 320], [0, 501, 240], [0, 0, 1]]))
    storage.write("distortion_coefficients", np.array([[-0.25], [0.125], [0], [0], [0.5]]))
    storage.release()
    lens = read_lens(path)
    assert (lens.fy, lens.model, lens.coefficients) == (501, "plumb_bob", (-0.25, 0.125, 0, 0, 0.5))


@pytest.mark.parametrize(
    ("name", "width", "count", "first"),
    [
        ("depthai_plumb_bob_multiline.yaml", 1280, 5, 0.080921),
        ("opencv_left_intrinsics.yml", 640, 5, -0.266373),
        ("raspicam_plumb_bob_ints.yaml", 1280, 5, 0.164427),
        ("tier4_rational_polynomial.yaml", 2880, 14, -0.08989),
        ("usb_cam_plumb_bob.yaml", 640, 5, -0.361976),
    ],
)
def test_files_from_real_tools_load_whole(data, name, width, count, first):
    lens = read_lens(data / "calibration" / name)
    assert (lens.width, len(lens.coefficients)) == (width, count)
    assert lens.coefficients[0] == pytest.approx(first, abs=1e-6)


def test_a_camera_survives_its_file(tmp_path, cameras):
    (path := tmp_path / "a.yaml").write_text(dump_camera(cameras[2].at_level(2.1)))
    camera = read_camera(path)
    assert (camera.lens, camera.water_level) == (cameras[2].lens, 2.1)
    assert camera.rotation == pytest.approx(cameras[2].rotation)
    assert camera.position == pytest.approx(cameras[2].position)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("position", "place", "calibrate cameras"),
        ("format: 1", "format: 2", "format 2"),
        ("water_level: 2.38", "water_level: deep", "water_level.*deep"),
        ("cols: 5", "cols: 8", "8 numbers, not 5"),
        ("[1.0, 0.0, 0.0]", "[2.0, 0.0, 0.0]", "not a rotation"),
        ("image_width", "breadth", "no image_width"),
    ],
)
def test_a_damaged_file_is_refused_by_name(tmp_path, cameras, old, new, cause):
    (path := tmp_path / "a.yaml").write_text(dump_camera(cameras[0]).replace(old, new))
    with pytest.raises(InputError, match=f"a.yaml.*{cause}"):
        read_camera(path)


@given(st.integers(0, len(ROS)), st.integers(0, 12), st.text("[]{}:,-. \n0e9x", max_size=4))
def test_a_mutated_file_loads_or_is_refused(tmp_path_factory, start, length, text):
    path = tmp_path_factory.getbasetemp() / "mutated.yaml"
    path.write_text(ROS[:start] + text + ROS[start + length :])
    try:
        assert np.isfinite(read_lens(path).matrix).all()
    except InputError as error:
        assert "mutated.yaml" in str(error)
