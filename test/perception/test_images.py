from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from beluga_mab.common.errors import InputError
from beluga_mab.common.records import State
from beluga_mab.perception.image_messages import pixels
from beluga_mab.perception.images import decode_compressed, encode_image, view_image

HULL = [State(0, 1.3, 1.2, 1.5, 2.0)]


def bayer(rgb, pattern):
    mosaic = np.empty(rgb.shape[:2], np.uint8)
    for cell, letter in enumerate(pattern):
        rows, columns = slice(cell // 2, None, 2), slice(cell % 2, None, 2)
        mosaic[rows, columns] = rgb[rows, columns, "rgb".index(letter)]
    return mosaic


def yuv422(rgb, order):
    bt601 = [[65.48, 128.55, 24.97], [-37.80, -74.20, 112.0], [112.0, -93.79, -18.21]]
    y, u, v = np.moveaxis(rgb @ np.transpose(bt601) / 255 + (16, 128, 128), 2, 0)
    parts = {"0": y[:, ::2], "1": y[:, 1::2]}
    parts |= {"u": (u[:, ::2] + u[:, 1::2]) / 2, "v": (v[:, ::2] + v[:, 1::2]) / 2}
    return np.dstack([parts[name] for name in order]).round().astype(np.uint8)


ENCODERS = {
    "rgb8": lambda rgb: rgb,
    "bgr8": lambda rgb: rgb[..., ::-1],
    "rgba8": lambda rgb: rgb[..., [0, 1, 2, 0]],
    "bgra8": lambda rgb: rgb[..., [2, 1, 0, 1]],
    "yuv422": lambda rgb: yuv422(rgb, "u0v1"),
    "yuv422_yuy2": lambda rgb: yuv422(rgb, "0u1v"),
} | {f"bayer_{p}8": lambda rgb, p=p: bayer(rgb, p) for p in ("rggb", "bggr", "gbrg", "grbg")}


@pytest.mark.parametrize("encoding", ENCODERS)
def test_colour_encodings_agree(rig, cameras, encoding):
    def through(_, frame):
        data = ENCODERS[encoding](frame).tobytes()
        image = view_image(data, encoding=encoding, width=640, height=480, step=len(data) // 480)
        assert np.abs(image.astype(int) - frame).mean() < 4
        return image

    [(_, _, metres, degrees)] = rig(cameras[:1]).show(HULL, edit=through)
    assert metres < 0.006
    assert degrees < 1.5


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_compressed_frames_agree(rig, cameras, suffix):
    [(_, _, metres, degrees)] = rig(cameras[:1]).show(
        HULL, edit=lambda _, frame: decode_compressed(encode_image(frame, suffix))
    )
    assert metres < 0.006
    assert degrees < 1.5


def test_padded_rows_give_the_same_position_without_a_copy(rig, cameras):
    def padded(_, frame):
        rows = np.pad(frame.reshape(480, 1923), ((0, 0), (0, 1)))
        image = view_image(rows, encoding="rgb8", width=641, height=480, step=1924)
        assert np.shares_memory(image, rows)
        return image

    wide = [cameras[0].resized(641, 480)]
    assert rig(wide).show(HULL, edit=padded) == rig(wide).show(HULL) != []


@pytest.mark.parametrize(
    ("encoding", "size", "step", "cause"),
    [
        ("rgb8", 480 * 1920 - 1, 1920, "short frame"),
        ("rgb8", 480 * 1920, 640, "step of 640"),
        ("mono8", 480 * 640, 640, "no colour"),
        ("32FC1", 480 * 2560, 2560, "32FC1"),
    ],
)
def test_unusable_frames_are_refused_with_the_cause(encoding, size, step, cause):
    with pytest.raises(InputError, match=cause):
        view_image(bytes(size), encoding=encoding, width=640, height=480, step=step)


def test_unusable_compressed_frames_are_refused():
    grey = cv2.imencode(".png", np.zeros((8, 8), np.uint8))[1]
    for data, cause in ((b"", "readable"), (b"not a picture", "readable"), (grey, "no colour")):
        with pytest.raises(InputError, match=cause):
            decode_compressed(data)


def compressed(array, suffix, label):
    return SimpleNamespace(data=cv2.imencode(suffix, array)[1].tobytes(), format=label)


@pytest.mark.parametrize(
    ("pattern", "suffix", "label"),
    [
        ("rggb", ".jpg", "bayer_rggb8; jpeg compressed mono8"),
        ("bggr", ".jpg", "bayer_bggr8; jpeg compressed "),
        ("rggb", ".png", "bayer_rggb8; png compressed "),
        ("gbrg", ".png", "bayer_gbrg16; png compressed "),
        ("grbg", ".tiff", "bayer_grbg8; tiff compressed "),
    ],
)
def test_compressed_bayer_frames_are_demosaiced(rig, cameras, pattern, suffix, label):
    def through(_, frame):
        mosaic = bayer(frame, pattern)
        mosaic = mosaic.astype(np.uint16) * 257 if "16" in label else mosaic
        image = pixels(compressed(mosaic, suffix, label))
        assert np.abs(image.astype(int) - frame).mean() < 4
        return image

    [(_, _, metres, degrees)] = rig(cameras[:1]).show(HULL, edit=through)
    assert metres < 0.006
    assert degrees < 1.5


def test_a_bayer_frame_that_compression_made_grey_is_refused_with_the_cure(rig, cameras):
    def through(_, frame):
        grey = cv2.cvtColor(bayer(frame, "rggb"), cv2.COLOR_BayerBG2GRAY)  # as cv_bridge does
        return pixels(compressed(grey, ".jpg", "bayer_rggb8; jpeg compressed mono8"))

    with pytest.raises(InputError, match=r"lost its colour.*png"):
        rig(cameras[:1]).show(HULL, edit=through)


@pytest.mark.parametrize(
    ("stored", "suffix", "label"),
    [
        ((10, 100, 200), ".tiff", "rgb8; tiff compressed "),
        ((200, 100, 10), ".tiff", "bgr8; tiff compressed "),
        ((200, 100, 10), ".png", "rgb8; png compressed bgr8"),
        ((200, 100, 10), ".png", "bayer_rggb8; png compressed bgr8"),
        ((200, 100, 10), ".png", "png"),
    ],
)
def test_compressed_colours_come_in_the_right_order(stored, suffix, label):
    image = pixels(compressed(np.full((8, 8, 3), stored, np.uint8), suffix, label))
    assert image[0, 0].tolist() == [10, 100, 200]
