"""A lens: directions in the optical frame to pixels, and back.

The distortion models are those of sensor_msgs/CameraInfo, with OpenCV's equations (calib3d and
its fisheye module). `project` takes floats or arrays alike.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.errors import InputError
from beluga_mab.common.headings import plain

Array = NDArray[np.float64]

MIN_SIDE, MAX_SIDE = 16, 8192
MAX_NUMBER = 1e9
"""The largest magnitude in a calibration."""

_POLYNOMIAL = (0, 4, 5, 8, 12, 14)
_COUNTS = {"plumb_bob": _POLYNOMIAL, "rational_polynomial": _POLYNOMIAL, "equidistant": (4,)}
_SPELLINGS = {
    "plumb_bob": ("plumbbob", "radtan", "radialtangential", "brownconrady", "pinholeradtan"),
    "rational_polynomial": ("rationalpolynomial", "rational"),
    "equidistant": (
        *("equidistant", "fisheye", "equi", "pinholeequi", "pinholeequidistant", "opencvfisheye"),
        *("kannalabrandt", "kannalabrandt4", "kannalabrandt8", "kb", "kb4", "kb8"),
    ),
    "none": ("none",),
}
_MODELS = {word: model for model, words in _SPELLINGS.items() for word in words}
_OTHER_MODELS = re.compile(
    r"c?mei|omni(directional|radtan|none)?|e?ucm|(extended)?unified.*|ds(none)?|doublesphere"
    r"|(pinhole)?fov|ocam.*|ftheta"
    r"|scaramuzza|catadioptric|division|equisolid.*|stereographic|orthographic|equirectangular"
    r"|spherical|(inverse|modified)brownconrady|fisheye624?|.*(radial|prism)fisheye"
)


def check_size(width: int, height: int) -> None:
    """Refuse a frame that is too small or too large to be a camera's."""
    if not (MIN_SIDE <= width <= MAX_SIDE and MIN_SIDE <= height <= MAX_SIDE):
        raise InputError(f"the image is {width}x{height}; sides run from {MIN_SIDE} to {MAX_SIDE}")


def is_model(name: str) -> bool:
    """Whether a name is that of a lens model, be it one that we have or not."""
    return plain(name) in _MODELS or bool(_OTHER_MODELS.fullmatch(plain(name)))


def model_named(name: str) -> str:
    """ROS's name for a distortion model, or `none`. A model that we lack is refused."""
    if plain(name) not in _MODELS:
        raise InputError(
            f"the lens model {name[:40]!r} is not one of {', '.join(_COUNTS)}; calibrate again "
            "with one of them, which in Kalibr are pinhole-radtan and pinhole-equi"
        )
    return _MODELS[plain(name)]


def _model_for(name: str, coefficients: list[float]) -> str:
    """The named model or, if there is no name, the only one with so many coefficients."""
    model = model_named(name) if name else ""
    if model == "none" and any(coefficients):
        raise InputError("the distortion_model is none, but there are distortion_coefficients")
    if not model and len(coefficients) == 4:
        raise InputError(
            "four distortion coefficients fit two lens models, and none is named; add the line "
            "`distortion_model: equidistant` for a fisheye, or else `distortion_model: plumb_bob`"
        )
    if model in _COUNTS:
        return model
    return "rational_polynomial" if len(coefficients) > 5 else "plumb_bob"


@dataclass(frozen=True, kw_only=True)
class Lens:
    """Intrinsics for frames of one size. Pixel (0, 0) is the centre of the top left pixel."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    skew: float = 0.0
    model: str = "plumb_bob"
    coefficients: tuple[float, ...] = ()

    @classmethod
    def from_matrix(
        cls, *, width: int, height: int, k: Sequence[float], d: Sequence[float], model: str
    ) -> Self:
        """Check and take the fields of a CameraInfo, in which `k` is the matrix row by row."""
        k, d = [float(value) for value in k], [float(value) for value in d]
        if len(k) == 9 and not any(k):
            raise InputError("camera_matrix is all zeros: the camera is not calibrated")
        model = _model_for(model, d)
        if model == "equidistant" and not any(d[4:]):  # some drivers always send five
            d = d[:4]
        if len(d) not in _COUNTS[model]:
            counts = " or ".join(map(str, _COUNTS[model]))
            raise InputError(f"{model} takes {counts} distortion_coefficients, not {len(d)}")
        check_size(width, height)
        if not all(map(math.isfinite, k + d)):
            raise InputError("camera_matrix and distortion_coefficients should be finite")
        fx, skew, cx, zero, fy, cy, *last_row = k if len(k) == 9 else [0.0] * 9
        if min(fx, fy) < 1 or [zero, *last_row] != [0, 0, 0, 1]:
            raise InputError(
                "camera_matrix should be [fx, 0, cx, 0, fy, cy, 0, 0, 1] row by row, "
                "with fx and fy in pixels"
            )
        return cls(
            width=int(width),
            height=int(height),
            fx=fx,
            skew=skew,
            cx=cx,
            fy=fy,
            cy=cy,
            model=model,
            coefficients=tuple(d),
        )

    @property
    def matrix(self) -> list[float]:
        """The camera matrix, row by row."""
        return [self.fx, self.skew, self.cx, 0.0, self.fy, self.cy, 0.0, 0.0, 1.0]

    def resized(self, width: int, height: int) -> Self:
        """The same lens for frames of another size and the same shape."""
        if abs(width * self.height - height * self.width) > max(self.width, self.height):
            raise InputError(
                f"the frames are {width}x{height} but the calibration is for "
                f"{self.width}x{self.height}, another shape; calibrate at the size in use"
            )
        return self._scaled(width, height, width / self.width, height / self.height)

    def cropped(self, x_offset: int, y_offset: int, width: int, height: int) -> Self:
        """The same lens for a CameraInfo's region of interest. One of no size is the whole."""
        if not (width and height):
            return self
        if not (0 <= x_offset <= self.width - width and 0 <= y_offset <= self.height - height):
            raise InputError(f"the roi lies outside its {self.width}x{self.height} frame")
        check_size(width, height)
        cx, cy = self.cx - x_offset, self.cy - y_offset
        return replace(self, width=width, height=height, cx=cx, cy=cy)

    def binned(self, across: int, down: int) -> Self:
        """The same lens with so many pixels joined into one. As in a CameraInfo, 0 means 1."""
        across, down = max(across, 1), max(down, 1)
        if across == down == 1:
            return self
        check_size(width := self.width // across, height := self.height // down)
        return self._scaled(width, height, 1 / across, 1 / down)

    def _scaled(self, width: int, height: int, across: float, down: float) -> Self:
        return replace(
            self,
            width=width,
            height=height,
            fx=self.fx * across,
            fy=self.fy * down,
            skew=self.skew * across,
            cx=(self.cx + 0.5) * across - 0.5,
            cy=(self.cy + 0.5) * down - 0.5,
        )

    def project(self, x: Any, y: Any) -> tuple[Any, Any]:
        """The pixel that sees the direction (x, y, 1)."""
        k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4, tilt_x, tilt_y = self._padded
        xx, yy = x * x, y * y
        r2 = xx + yy
        if self.model == "equidistant":
            radius = (r2 + 1e-30) ** 0.5
            angle = np.arctan(radius)
            a2 = angle * angle
            gain = angle / radius * (1 + a2 * (k1 + a2 * (k2 + a2 * (p1 + a2 * p2))))
            a, b = x * gain, y * gain
        else:
            gain = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
            if k4 or k5 or k6:
                gain = gain / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
            gain = gain + 2 * p1 * y + 2 * p2 * x
            a, b = x * gain + p2 * r2, y * gain + p1 * r2
            if s1 or s2 or s3 or s4:
                a, b = a + r2 * (s1 + r2 * s2), b + r2 * (s3 + r2 * s4)
            if tilt_x or tilt_y:
                cos_x, sin_x = math.cos(tilt_x), math.sin(tilt_x)
                cos_y, sin_y = math.cos(tilt_y), math.sin(tilt_y)
                depth = sin_y * a - cos_y * sin_x * b + cos_y * cos_x
                a, b = cos_x * a / depth, (cos_y * b - sin_x * sin_y * a) / depth
        return self.fx * a + self.skew * b + self.cx, self.fy * b + self.cy

    def unproject(self, u: Array, v: Array) -> tuple[Array, Array]:
        """The directions (x, y, 1) that pixels see, by Newton's method; NaN where there is none."""
        x, y, step = (u - self.cx) / self.fx, (v - self.cy) / self.fy, 1e-6
        with np.errstate(all="ignore"):
            for _ in range(20):
                shrink = np.minimum(1, np.sqrt(self.reach / (x * x + y * y)))
                x, y = x * shrink, y * shrink
                at_u, at_v = self.project(x, y)
                miss_u, miss_v = u - at_u, v - at_v
                found = np.hypot(miss_u, miss_v) < 1e-6
                if found.all():
                    break
                (ux, vx), (uy, vy) = self.project(x + step, y), self.project(x, y + step)
                ux, vx, uy, vy = ux - at_u, vx - at_v, uy - at_u, vy - at_v
                scale = step / (ux * vy - uy * vx)
                x = x + scale * (vy * miss_u - uy * miss_v)
                y = y + scale * (ux * miss_v - vx * miss_u)
        return np.where(found, x, np.nan), np.where(found, y, np.nan)

    @cached_property
    def reach(self) -> float:
        """The x² + y² past which the polynomial folds back, so that its pixels mean nothing."""
        x = np.tan(np.linspace(0.01, 1.45, 300))
        rising = np.diff(self.project(x, 0 * x)[0] - self.project(-x, 0 * x)[0]) > 0
        return float(x[-1 if rising.all() else max(int(rising.argmin()) - 1, 0)] ** 2)

    @cached_property
    def _padded(self) -> tuple[float, ...]:
        return self.coefficients + (0.0,) * (14 - len(self.coefficients))
