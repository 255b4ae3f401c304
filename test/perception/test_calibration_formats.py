"""One fisheye, saved as each tool saves it, is the same lens; and no lens model is guessed."""

import json
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beluga_mab.cli.main import main
from beluga_mab.common.errors import InputError
from beluga_mab.perception.camera_files import read_lens
from beluga_mab.perception.camera_info import cropped, is_same_lens
from beluga_mab.perception.lens import Lens

K = [410.0, 0.0, 800.0, 0.0, 412.0, 590.0, 0.0, 0.0, 1.0]
D = [0.15, -0.03, 0.001, -0.0005]
FISHEYE = Lens.from_matrix(width=1600, height=1200, k=K, d=D, model="equidistant")

ROS = f"""image_width: 1600
image_height: 1200
camera_name: above
camera_matrix: {{rows: 3, cols: 3, data: {K}}}
distortion_model: equidistant
distortion_coefficients: {{rows: 1, cols: 4, data: {D}}}
"""
KALIBR = f"""cam0:
  camera_model: pinhole
  distortion_coeffs: {D}
  distortion_model: equidistant
  intrinsics: [410.0, 412.0, 800.0, 590.0]
  resolution: [1600, 1200]
  rostopic: /left/image_raw
"""
SECOND = KALIBR.replace("cam0", "cam1").replace("left", "right").replace("410.0", "500.0")
OST = """# oST version 5.0 parameters

[image]

width
1600

height
1200

[narrow_stereo/left]

camera matrix
410.000000 0.000000 800.000000
0.000000 412.000000 590.000000
0.000000 0.000000 1.000000

distortion
0.150000 -0.030000 0.001000 -5e-4

rectification
1 0 0
0 1 0
0 0 1
"""
PRINTED = (
    "sensor_msgs.msg.CameraInfo(header=std_msgs.msg.Header(stamp=builtin_interfaces.msg.Time("
    "sec=4, nanosec=0), frame_id='above'), height=1200, width=1600, distortion_model='equidistant',"
    f" d={D}, k={np.array(K)!r}, binning_x=0, binning_y=0, roi=sensor_msgs.msg.RegionOfInterest("
    "x_offset=0, y_offset=0, height=0, width=0, do_rectify=False))\n"
)


def echoed(second=0, *, binning=0, roi=(0, 0, 0, 0), k=K, d=D):
    """As `ros2 topic echo` prints it."""
    d, k = ("".join(f"\n- {number}" for number in numbers) for numbers in (d, k))
    return (
        f"header:\n  stamp:\n    sec: {second}\n    nanosec: 0\n  frame_id: above\n"
        f"height: 1200\nwidth: 1600\ndistortion_model: equidistant\nd:{d}\nk:{k}\n"
        f"binning_x: {binning}\nbinning_y: {binning}\n"
        "roi:\n  x_offset: {}\n  y_offset: {}\n  width: {}\n  height: {}\n---\n".format(*roi)
    )


def indented(text):
    return "".join(f"    {line}\n" for line in text.splitlines())


UNNAMED = ROS.replace("distortion_model: equidistant\n", "")
PADDED = UNNAMED.replace("cols: 4", "cols: 5").replace("05]", "05, 0]")
LAYOUTS = {
    "ROS": ROS,
    "a camera_type": f"{PADDED}camera_type: Fisheye\n",
    "a flag": f"{PADDED}fisheye: true\n",
    "a section for the lens": f"{PADDED}lens: {{type: KANNALA_BRANDT}}\n",
    "a make beside the model": f"{ROS}model: OmniVision OV5647\nlens: fisheye 1.8 mm\n",
    "Melodic": ROS.replace("distortion_model: equidistant", "camera_model: fisheye"),
    "a fifth coefficient of 0": ROS.replace("cols: 4", "cols: 5").replace("05]", "05, 0]"),
    "flat": f"Width: 1600\nHeight: 1200\nModel: Fisheye\nK: {K}\nD: {D}\n",
    "ROS parameters": f"/**:\n  ros__parameters:\n{indented(ROS)}",
    "dotted ROS parameters": "driver:\n  ros__parameters:\n"
    + indented(ROS.replace(f": {{rows: 3, cols: 3, data: {K}}}", f".data: {K}")),
    "JSON": json.dumps({"width": 1600, "height": 1200, "K": K, "D": D, "camera_model": "fisheye"}),
    "Kalibr": KALIBR,
    "Kalibr for OpenCV": f"%YAML:1.0\n{KALIBR}",
    "ost.txt, told its model": f"{OST}distortion_model: equidistant\n",
    "ros2 topic echo": echoed(),
    "many messages, the last cut": "".join(map(echoed, range(400)))[:-150],
    "after a warning": f"WARNING: topic [/info] does not appear to be published yet\n{echoed()}",
    "rostopic echo": 'header: \n  seq: 7\n  frame_id: "above"\nheight: 1200\nwidth: 1600\n'
    f'distortion_model: "equidistant"\nD: {D}\nK: {K}\nbinning_x: 0\nbinning_y: 0\n---\n',
    "print(message)": PRINTED * 2,
}


@pytest.fixture
def lens_in(tmp_path):
    def read(text, *name):
        (tmp_path / "lens.txt").write_text(text)
        return read_lens(tmp_path / "lens.txt", *name)

    return read


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_lens(lens_in, layout):
    assert lens_in(LAYOUTS[layout]) == FISHEYE
    assert lens_in("\ufeff" + LAYOUTS[layout].replace("\n", "\r\n")) == FISHEYE


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
def test_opencv_s_sample_gives_that_lens_however_many_corners_it_lists(tmp_path, suffix):
    storage = cv2.FileStorage(str(path := tmp_path / f"out{suffix}"), cv2.FILE_STORAGE_WRITE)
    for key, value in {"image_width": 1600, "image_height": 1200, "fisheye_model": 1}.items():
        storage.write(key, value)
    storage.write("camera_matrix", np.reshape(K, (3, 3)))
    storage.write("distortion_coefficients", np.reshape(D, (4, 1)))
    storage.write("image_points", np.ones((3 if suffix == ".json" else 100, 88, 2), np.float32))
    storage.release()
    assert read_lens(path) == FISHEYE


@pytest.mark.parametrize("layout", ["Melodic", "Kalibr", "ros2 topic echo"])
def test_a_fisheye_s_survey_gives_the_true_position(tmp_path, capsys, monkeypatch, layout):
    monkeypatch.chdir(tmp_path)
    points = np.array([(x, y, 2.38) for x in (-2, -0.6, 0.8, 2) for y in (-2, 0, 2)])
    optical = (points - (0.4, -0.1, 5.2)) * (1, -1, -1)
    still = np.zeros(3)
    pixels = cv2.fisheye.projectPoints(
        optical[None], still, still, np.reshape(K, (3, 3)), np.array(D)
    )
    np.savetxt(
        "s.csv", np.hstack([pixels[0][0], points]), "%.3f", ",", header="u,v,x,y,z", comments=""
    )
    (tmp_path / "lens.yaml").write_text(LAYOUTS[layout])
    line = "calibrate cameras --intrinsics lens.yaml --survey s.csv --water-level 2.38 --out c.yaml"
    assert main([*line.split(), "--json"]) == 0
    position = json.loads(capsys.readouterr().out)["position"]
    assert position == pytest.approx((0.4, -0.1, 5.2), abs=0.001)
    assert read_lens(tmp_path / "c.yaml") == FISHEYE


@pytest.mark.parametrize(
    ("text", "model", "coefficients"),
    [
        (OST.replace("-5e-4", "-5e-4 0.0"), "plumb_bob", [*D, 0]),
        (OST.replace("-5e-4", "-5e-4 0 0 0 0.5"), "rational_polynomial", [*D, 0, 0, 0, 0.5]),
        (KALIBR.replace("equidistant", "radtan"), "plumb_bob", D),
        (KALIBR.replace("equidistant", "none").replace(str(D), "[]"), "plumb_bob", []),
    ],
)
def test_a_name_or_the_number_of_coefficients_settles_the_model(lens_in, text, model, coefficients):
    assert lens_in(text) == replace(FISHEYE, model=model, coefficients=tuple(coefficients))


def test_one_of_several_cameras_is_chosen_by_name_or_topic(lens_in):
    assert [lens_in(KALIBR + SECOND, name).fx for name in ("cam0", "right")] == [410, 500]
    left = LAYOUTS["ost.txt, told its model"]
    assert lens_in(left + left.replace("left", "right").replace("410.", "500."), "right").fx == 500
    with pytest.raises(InputError, match="no camera 'cam2', only cam0, cam1"):
        lens_in(KALIBR + SECOND, "cam2")


def test_a_printed_region_and_binning_give_the_lens_of_the_frames(lens_in):
    lens = lens_in(echoed(binning=2, roi=(200, 100, 1200, 1000)))
    u, v = FISHEYE.project(0.3, -0.2)
    assert (lens.width, lens.height) == (600, 500)
    assert lens.project(0.3, -0.2) == pytest.approx(((u - 200.5) / 2, (v - 100.5) / 2))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (OST, "fit two lens models.*distortion_model: equidistant"),
        (UNNAMED, "fit two lens models"),
        (f"{PADDED}model: mei", "'mei' is not one of"),
        (f"{PADDED}xi: 1.7", "'omni' is not one of"),
        (f"{PADDED}fisheye: maybe", "'maybe' is not one of"),
        (f"{ROS}is_fisheye: n", "name different lens models"),
        (KALIBR.replace("distortion_model: equidistant", ""), "fit two lens models"),
        (ROS + "camera_model: plumb_bob", "distortion_model and camera_model name different"),
        (KALIBR.replace("equidistant", "none"), "none, but there are"),
        (KALIBR.replace("equidistant", "fov"), "'fov' is not one of"),
        *((KALIBR.replace("pinhole", name), f"'{name}' is not") for name in ("omni", "ds", "eucm")),
        (KALIBR + SECOND, "holds the cameras cam0, cam1.*--camera-name"),
        (echoed() + echoed(binning=2), "holds the cameras above, above_2"),
        (echoed(d=[0.15, "'...'"]), "D was not printed whole.*--full-length"),
        (echoed(k=[0.0] * 9), "not calibrated"),
        (echoed(roi=(900, 0, 800, 600)), "roi lies outside"),
        (ROS.replace("410.0", "1e200"), "camera_matrix should hold finite numbers up to"),
        (ROS.replace("410.0", "0.26"), "fx and fy in pixels"),
        ("camera_info_url: file:///lens.yaml", "no camera_matrix"),
    ],
    ids=lambda value: value[-30:],
)
def test_what_does_not_settle_a_lens_is_refused_with_the_cure(lens_in, text, cause):
    with pytest.raises(InputError, match=f"lens.txt: .*{cause}"):
        lens_in(text)


def camera_info(model="equidistant", binning=0, roi=(0, 0, 0, 0)):
    box = SimpleNamespace(
        **dict(zip(("x_offset", "y_offset", "width", "height"), roi, strict=True))
    )
    layout = {"width": 1600, "height": 1200, "binning_x": binning, "binning_y": binning}
    return SimpleNamespace(k=K, d=D, distortion_model=model, roi=box, **layout)


def test_a_topic_s_lens_is_compared_under_the_model_that_it_or_the_file_names():
    agreed = [is_same_lens(FISHEYE, camera_info(m)) for m in ("fisheye", "", "plumb_bob", "omni")]
    assert agreed == [True, True, False, False]


def test_a_region_that_the_file_already_has_is_not_cut_out_twice(lens_in):
    frames = {"binning": 2, "roi": (200, 100, 1200, 1000)}
    lens, info = lens_in(echoed(**frames)), camera_info(**frames)
    assert cropped(lens, info) == cropped(FISHEYE, info) == lens
    assert is_same_lens(lens, info)


@given(
    st.sampled_from([KALIBR, OST.replace("-5e-4", "0 0"), echoed(), PRINTED]),
    st.floats(0, 1),
    st.integers(0, 12),
    st.text("[]{}:,-.=&*! \n0e9x", max_size=4),
)
def test_a_mutated_layout_is_read_or_refused_by_name(tmp_path_factory, text, place, length, new):
    path, start = tmp_path_factory.getbasetemp() / "mutated.txt", int(place * len(text))
    path.write_text(text[:start] + new + text[start + length :])
    try:
        assert np.isfinite(read_lens(path).matrix).all()
    except InputError as error:
        assert "mutated.txt" in str(error)
