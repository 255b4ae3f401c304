"""A frame is taken as the sensor gave it, however its file or message stores it."""

import io
import json
import struct
import zlib
from types import SimpleNamespace

import cv2
import numpy as np
import PIL.Image
import pytest

from beluga_mab.cli.main import main
from beluga_mab.common.errors import InputError
from beluga_mab.common.records import State
from beluga_mab.perception.camera_files import dump_camera
from beluga_mab.perception.image_messages import pixels
from beluga_mab.perception.images import decode_compressed, read_image
from beluga_mab.sim.scenery import load_photograph

RGB = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)


def saved(image, kind, orientation=1, **options):
    tags, stream = PIL.Image.Exif(), io.BytesIO()
    tags[274] = orientation
    image = PIL.Image.fromarray(image) if isinstance(image, np.ndarray) else image
    image.save(stream, kind, exif=tags, **options)
    return stream.getvalue()


def deep(rgb, bits):
    return rgb.astype(np.uint16) << (bits - 8)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["PNG", "TIFF", "JPEG"])
def test_no_exif_tag_turns_a_frame(kind, orientation):
    unturned = decode_compressed(saved(RGB, kind)) if kind == "JPEG" else RGB
    assert np.array_equal(decode_compressed(saved(RGB, kind, orientation)), unturned)


@pytest.mark.parametrize("orientation", [1, 3, 6])
@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_alpha_and_a_palette_change_no_colour(kind, orientation):
    faint = np.dstack([RGB, np.full(RGB.shape[:2], 40, np.uint8)])
    assert np.array_equal(decode_compressed(saved(faint, kind, orientation)), RGB)
    indexed = PIL.Image.fromarray(RGB).quantize(50)
    image = decode_compressed(saved(indexed, kind, orientation))
    assert np.array_equal(image, indexed.convert("RGB"))


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_a_sensor_s_bits_in_16_bit_words_give_the_same_frame(bits):
    bgr = deep(RGB, bits)[..., ::-1]
    opaque = np.dstack([bgr, np.full(RGB.shape[:2], 65535, np.uint16)])
    for suffix, array in ((".png", bgr), (".tiff", bgr), (".ppm", bgr), (".png", opaque)):
        assert np.array_equal(decode_compressed(cv2.imencode(suffix, array)[1]), RGB), suffix
    for order in "<>":
        layout = {"width": 32, "height": 24, "step": 192, "is_bigendian": order == ">"}
        data = bgr.astype(f"{order}u2").tobytes()
        assert np.array_equal(pixels(SimpleNamespace(data=data, encoding="bgr16", **layout)), RGB)


def test_locate_finds_the_hull_in_a_tagged_jpeg_and_a_12_bit_png(rig, cameras, tmp_path, capsys):
    frame = rig(cameras[:1]).renderer.render(0, 0.0, [State(0, 1.5, 1.1, 2.0, 0.4)])
    (tmp_path / "camera.yaml").write_text(dump_camera(cameras[0]))
    (tmp_path / "a.jpg").write_bytes(saved(frame, "JPEG", 3, quality=95))
    cv2.imwrite(str(tmp_path / "b.png"), deep(frame, 12)[..., ::-1])
    for name in ("a.jpg", "b.png"):
        files = [str(tmp_path / name), "--camera", str(tmp_path / "camera.yaml")]
        assert main(["locate", *files, "--height", "2", "--json"]) == 0
        [hull] = json.loads(capsys.readouterr().out)["detections"]
        assert (hull["x"], hull["y"], hull["yaw"]) == pytest.approx((1.5, 1.1, 0.4), abs=0.03)


@pytest.mark.parametrize("mode", ["L", "LA"])
def test_a_grey_picture_is_a_background_but_no_frame(tmp_path, cameras, mode):
    PIL.Image.new(mode, (64, 48), 90).save(path := tmp_path / "grey.png")
    assert (load_photograph(path, cameras[0]) == 90).all()
    with pytest.raises(InputError, match=r"grey\.png: a grey image has no colour"):
        read_image(path)


@pytest.mark.parametrize("size", [(8193, 100), (12_000, 9000), (32_000, 24_000)])
def test_a_huge_image_is_refused_by_its_header(tmp_path, size):
    data = bytearray(saved(RGB, "PNG"))
    data[16:24] = struct.pack(">II", *size)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (path := tmp_path / "huge.png").write_bytes(data)
    with pytest.raises(InputError, match=r"huge\.png: .*limit of 8192 pixels a side"):
        read_image(path)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "JPEG"])
def test_a_damaged_image_is_read_or_refused(kind):
    whole, rng = saved(RGB, kind), np.random.default_rng(1)
    with pytest.raises(InputError, match="cut short"):
        decode_compressed(whole[: len(whole) // 2])
    for _ in range(100):
        data = np.frombuffer(whole, np.uint8).copy()
        data[rng.integers(200, size=2)] = rng.integers(256, size=2)
        try:
            assert decode_compressed(data).shape[2] == 3
        except InputError as error:
            assert any(cause in str(error) for cause in ("readable", "limit", "colour", "bits"))
