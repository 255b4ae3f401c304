"""What a driver's sensor_msgs/CameraInfo may change about a calibrated camera.

The camera's pose was fitted with the lens in its file, so that lens stays. A CameraInfo says only
which part of the sensor the frames show, and is otherwise checked against the file.
"""

from contextlib import suppress
from typing import Any

import numpy as np

from beluga_mab.common.errors import InputError
from beluga_mab.perception.lens import Lens

_SAME_LENS = 0.005  # focal lengths between the pixels that two calibrations give for one ray


def cropped(lens: Lens, info: Any) -> Lens:
    """The lens for the frames that a driver sends, which show only its region of interest."""
    roi = info.roi
    across, down = binning(info)
    if not (roi.width and roi.height) and across == down:
        return lens
    with suppress(InputError):
        if _agree(lens, _delivered(_stated(lens, info), info)):
            return lens  # its file was made from such frames
    if (roi.width, roi.height) == (lens.width, lens.height) and across == down:
        return lens
    whole = lens.resized(info.width, info.height) if info.width and info.height else lens
    return _delivered(whole, info)


def binning(info: Any) -> tuple[int, int]:
    """How many of the sensor's pixels make one of the frame's, across and down."""
    return getattr(info, "binning_x", 0) or 1, getattr(info, "binning_y", 0) or 1


def is_same_lens(lens: Lens, info: Any) -> bool:
    """Whether a CameraInfo agrees with a lens. That of an uncalibrated driver, all zeros, does."""
    if not info.k[0]:
        return True
    try:
        stated = _stated(lens, info)
        return _agree(lens, stated) or _agree(lens, _delivered(stated, info))
    except InputError:
        return False


def describe_lens(lens: Lens, info: Any) -> Any:
    """Fill in a CameraInfo as the driver of a camera with this lens would."""
    info.width, info.height = lens.width, lens.height
    info.distortion_model, info.d = lens.model, list(lens.coefficients)
    info.k, info.r = lens.matrix, np.eye(3).ravel().tolist()
    info.p = np.pad(np.reshape(lens.matrix, (3, 3)), ((0, 0), (0, 1))).ravel().tolist()
    return info


def _stated(lens: Lens, info: Any) -> Lens:
    """The CameraInfo's own lens. Where it leaves the model open, the file's settles that."""
    model = info.distortion_model or (lens.model if len(info.d) == 4 else "")
    return Lens.from_matrix(width=info.width, height=info.height, k=info.k, d=info.d, model=model)


def _delivered(whole: Lens, info: Any) -> Lens:
    roi = info.roi
    region = whole.cropped(roi.x_offset, roi.y_offset, roi.width, roi.height)
    return region.binned(*binning(info))


def _agree(lens: Lens, other: Lens) -> bool:
    try:
        own = lens.resized(other.width, other.height)
    except InputError:
        return False
    u, v = np.meshgrid(*(np.linspace(0.1, 0.9, 5) * side for side in (own.width, own.height)))
    x, y = own.unproject(u, v)
    seen = np.isfinite(x)  # a fisheye's corners have no ray
    gaps = np.subtract(other.project(x[seen], y[seen]), (u[seen], v[seen]))
    return bool(seen.any() and np.abs(gaps).max() < _SAME_LENS * own.fx)
