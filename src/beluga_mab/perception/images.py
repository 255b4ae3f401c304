"""Frames as cameras, bags and files deliver them, turned into RGB arrays."""

import io
import math
import warnings
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import read_bytes
from beluga_mab.perception.lens import MAX_SIDE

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
_DEEP = {name.replace("8", "16"): name for name in _ENCODINGS if name.endswith("8")}
_SENSOR_BITS = (8, 10, 12, 14, 16)

_ORIENTATION = 274
# What undoes each value of that tag: whether to transpose, then the step along rows and columns.
_UNTURN = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, -1, 1),
    7: (True, -1, -1),
    8: (True, 1, -1),
}
_UNREADABLE = "not a readable image, or cut short; use PNG, JPEG or TIFF"
_TOO_LARGE = f"larger than the limit of {MAX_SIDE} pixels a side"
_NO_COLOUR = "has no colour, and the hull is found by its colour: use a colour or Bayer format"
# Demosaicing a grey frame gives false colour at edges, but less than this over a block of pixels.
_LEAST_COLOUR, _BLOCK = 12, 16


def view_image(
    data: Any, *, encoding: str, width: int, height: int, step: int, is_bigendian: bool = False
) -> Image:
    """The RGB pixels of a sensor_msgs/Image, whose `data` is any buffer. rgb8 is not copied."""
    if encoding.startswith(("mono", "8UC1", "16UC1")):
        raise InputError(f"a {encoding} frame {_NO_COLOUR}")
    if encoding not in _ENCODINGS and encoding not in _DEEP:
        known = ", ".join([*_ENCODINGS, *_DEEP])
        raise InputError(f"the encoding {encoding!r} is not one of {known}")
    channels, conversion = _ENCODINGS[_DEEP.get(encoding, encoding)]
    sample = np.dtype((">u2" if is_bigendian else "<u2") if encoding in _DEEP else "u1")
    pixel = channels * sample.itemsize
    if max(width, height) > MAX_SIDE:
        raise InputError(f"a frame of {width}x{height} is {_TOO_LARGE}")
    if min(width, height) < 4 or step < width * pixel or (channels == 2 and width % 2):
        raise InputError(f"no {encoding} frame is {width}x{height} with a step of {step} bytes")
    buffer = np.frombuffer(data, np.uint8)
    if buffer.size < height * step:
        raise InputError(f"a short frame: {buffer.size} bytes for {height} rows of {step}")
    strides = step, pixel, sample.itemsize
    pixels = _to_8_bits(np.ndarray((height, width, channels), sample, buffer, 0, strides))
    return pixels if conversion is None else np.asarray(cv2.cvtColor(pixels, conversion))


def _to_8_bits(pixels: Any) -> Image:
    """The top 8 of the sensor's bits. In 16-bit words, the brightest colour shows their number."""
    if pixels.dtype == np.uint8:
        return np.asarray(pixels)
    if pixels.dtype.kind != "u" or pixels.dtype.itemsize != 2:
        raise InputError(f"its pixels are {pixels.dtype}; save it with 8 or 16 bits a channel")
    brightest = int(np.atleast_3d(pixels)[..., :3].max())
    bits = next(bits for bits in _SENSOR_BITS if brightest < 1 << bits)
    return np.asarray(pixels >> (bits - 8), np.uint8)


def _decode(data: Any) -> Image:
    """The grey or BGR pixels of an image file as the sensor gave them: not turned, nor blended."""
    import PIL.Image

    try:
        with warnings.catch_warnings(action="ignore"), PIL.Image.open(io.BytesIO(data)) as header:
            if max(header.size) > MAX_SIDE:
                raise InputError(f"an image of {header.width}x{header.height} is {_TOO_LARGE}")
            is_tiff = header.format == "TIFF"
            orientation = header.getexif().get(_ORIENTATION, 1) if is_tiff else 1
            pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
            if pixels is None:
                raise InputError(_UNREADABLE)
            if is_tiff and header.mode == "RGBA" and pixels.dtype == np.uint8:
                pixels = np.asarray(header)[..., 2::-1]  # OpenCV has multiplied it by its alpha
    except InputError:
        raise
    except PIL.Image.DecompressionBombError:
        raise InputError(f"the image is {_TOO_LARGE}") from None
    except (OSError, ValueError, cv2.error):
        raise InputError(_UNREADABLE) from None
    if orientation in _UNTURN:  # both libraries turn a TIFF, whatever they are asked
        transposed, down, across = _UNTURN[orientation]
        pixels = (pixels.swapaxes(0, 1) if transposed else pixels)[::down, ::across]
    if pixels.ndim == 3:
        pixels = pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., 0]
    return np.ascontiguousarray(_to_8_bits(pixels))


def decode_compressed(data: Any, label: str = "") -> Image:
    """The RGB pixels of a JPEG, PNG or TIFF, such as the `data` of a sensor_msgs/CompressedImage.

    `label` is that message's `format`. compressed_image_transport writes the camera's encoding
    there, then the codec and any encoding that it converted to: "rgb8; jpeg compressed bgr8".
    """
    encoding, _, codec = label.lower().partition(";")
    pixels = _decode(data)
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


def read_image(path: Path, *, may_be_grey: bool = False) -> Image:
    """The RGB pixels of an image file."""
    data = read_bytes(path, max_bytes=MAX_IMAGE_BYTES)
    try:
        pixels = _decode(data)
        image = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB if pixels.ndim == 2 else cv2.COLOR_BGR2RGB)
        if not may_be_grey and (image[..., :1] == image[..., 1:]).all():
            raise InputError(f"a grey image {_NO_COLOUR}")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return np.asarray(image)


def encode_image(image: Image, suffix: str = ".png") -> bytes:
    """The bytes of an image file of the kind that `suffix` names."""
    if suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"an image's name should end in .png or .jpg, not {suffix!r}")
    return cv2.imencode(suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tobytes()
