"""Frames as cameras, bags and files deliver them, turned into RGB arrays."""

import math
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.errors import InputError

Image = NDArray[np.uint8]

MAX_IMAGE_BYTES = 200_000_000

# Channels and conversion of each 8-bit encoding in sensor_msgs/image_encodings. OpenCV names a
# Bayer pattern by its second row's second and third cells, ROS by its top left corner.
_ENCODINGS: dict[str, tuple[int, int | None]] = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2RGB),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
}
_NO_COLOUR = "has no colour, and the hull is found by its colour: use a colour or Bayer format"
# Demosaicing a grey frame gives false colour at edges, but less than this over a block of pixels.
_LEAST_COLOUR, _BLOCK = 12, 16


def view_image(data: Any, *, encoding: str, width: int, height: int, step: int) -> Image:
    """The RGB pixels of a sensor_msgs/Image, whose `data` is any buffer. rgb8 is not copied."""
    if encoding.startswith(("mono", "8UC1", "16UC1")):
        raise InputError(f"a {encoding} frame {_NO_COLOUR}")
    if encoding not in _ENCODINGS:
        raise InputError(f"the encoding {encoding!r} is not one of {', '.join(_ENCODINGS)}")
    channels, conversion = _ENCODINGS[encoding]
    if min(width, height) < 4 or step < width * channels or (channels == 2 and width % 2):
        raise InputError(f"no {encoding} frame is {width}x{height} with a step of {step} bytes")
    buffer = np.frombuffer(data, np.uint8)
    if buffer.size < height * step:
        raise InputError(f"a short frame: {buffer.size} bytes for {height} rows of {step}")
    pixels: Image = np.ndarray((height, width, channels), np.uint8, buffer, 0, (step, channels, 1))
    return pixels if conversion is None else np.asarray(cv2.cvtColor(pixels, conversion))


def decode_compressed(data: Any, label: str = "") -> Image:
    """The RGB pixels of a JPEG, PNG or TIFF, such as the `data` of a sensor_msgs/CompressedImage.

    `label` is that message's `format`. compressed_image_transport writes the camera's encoding
    there, then the codec and any encoding that it converted to: "rgb8; jpeg compressed bgr8".
    """
    encoding, _, codec = label.lower().partition(";")
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYCOLOR)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise InputError("not a readable image; use PNG or JPEG")
    if pixels.ndim == 2:
        return _demosaic(pixels, encoding.strip().replace("16", "8"), converted="mono" in codec)
    if encoding.startswith("rgb") and codec.split() == ["tiff", "compressed"]:
        return np.asarray(pixels)  # stored in the camera's order
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB))


def _demosaic(mosaic: Any, encoding: str, *, converted: bool) -> Image:
    """Colour from one channel. Conversion to mono8 may have kept the mosaic, or made it grey."""
    if not (encoding.startswith("bayer") and encoding in _ENCODINGS):
        raise InputError(f"a grey image {_NO_COLOUR}")
    height, width = mosaic.shape
    image = view_image(mosaic, encoding=encoding, width=width, height=height, step=width)
    if converted:
        size = math.ceil(width / _BLOCK), math.ceil(height / _BLOCK)
        blocks = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        if np.ptp(blocks, axis=2).max() < _LEAST_COLOUR:
            raise InputError(
                f"a {encoding} frame has lost its colour in compression to mono8: set the "
                "publisher's compressed format to png, or use the raw topic"
            )
    return image


def read_image(path: Path) -> Image:
    """The RGB pixels of an image file."""
    try:
        if path.stat().st_size > MAX_IMAGE_BYTES:
            raise InputError(f"larger than the limit of {MAX_IMAGE_BYTES / 1e6:g} MB")
        image = decode_compressed(path.read_bytes())
        if (image[..., :1] == image[..., 1:]).all():
            raise InputError(f"a grey image {_NO_COLOUR}")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return image


def encode_image(image: Image, suffix: str = ".png") -> bytes:
    """The bytes of an image file of the kind that `suffix` names."""
    if suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"an image's name should end in .png or .jpg, not {suffix!r}")
    return cv2.imencode(suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tobytes()
