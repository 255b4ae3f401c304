"""What a driver's sensor_msgs/CameraInfo may change about a calibrated camera.

The camera's pose was fitted with the lens in its file, so that lens stays. A CameraInfo says only
which part of the sensor the frames show, and is otherwise checked against the file.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from beluga_mab.common.errors import InputError
from beluga_mab.perception.lens import Lens

_SAME_LENS = 0.005  # rad between the rays that two calibrations of one lens give for a pixel


def cropped(lens: Lens, info: Any) -> Lens:
    """The lens for the frames that a driver sends, which show only its region of interest."""
    roi = info.roi
    if not (roi.width and roi.height) or (roi.width, roi.height) == (lens.width, lens.height):
        return lens
    whole = lens.resized(info.width, info.height) if info.width and info.height else lens
    if roi.x_offset + roi.width > whole.width or roi.y_offset + roi.height > whole.height:
        raise InputError(
            f"the roi in camera_info lies outside its {whole.width}x{whole.height} frame"
        )
    centre = {"cx": whole.cx - roi.x_offset, "cy": whole.cy - roi.y_offset}
    return replace(whole, width=roi.width, height=roi.height, **centre)


def is_same_lens(lens: Lens, info: Any) -> bool:
    """Whether a CameraInfo agrees with a lens. That of an uncalibrated driver, all zeros, does."""
    if not info.k[0]:
        return True
    try:
        stated = Lens.from_matrix(
            width=info.width, height=info.height, k=info.k, d=info.d, model=info.distortion_model
        )
        own = lens.resized(stated.width, stated.height)
    except InputError:
        return False
    u, v = np.meshgrid(*(np.linspace(0.1, 0.9, 3) * side for side in (own.width, own.height)))
    return bool(np.abs(np.subtract(own.unproject(u, v), stated.unproject(u, v))).max() < _SAME_LENS)
