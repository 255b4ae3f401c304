"""Camera files: the intrinsics that ROS and OpenCV save, and ours, which add the pose."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import MAX_YAML_BYTES, dump_yaml, parse_yaml, read_text
from beluga_mab.common.share import SHARE
from beluga_mab.perception.camera import Camera
from beluga_mab.perception.lens import Array, Lens
from beluga_mab.perception.settings import TrackerSettings

_OPENCV_DIALECT = re.compile(r"^%YAML[: ].*$|!!opencv-matrix", re.MULTILINE)


def load_cameras(settings: TrackerSettings) -> list[Camera]:
    """The cameras that the settings name, or else the four of 2013."""
    paths = settings.cameras or sorted((SHARE / "config" / "cameras" / "2013").glob("camera*.yaml"))
    return [read_camera(path) for path in paths]


def read_lens(path: Path) -> Lens:
    """The intrinsics in a file from ROS's camera_calibration, OpenCV or `calibrate cameras`."""
    with _entries(path) as entries:
        return _lens(entries)


def read_camera(path: Path) -> Camera:
    """A file from `calibrate cameras`."""
    with _entries(path) as entries:
        lens = _lens(entries)
        if "position" not in entries:
            raise InputError("intrinsics but no position; fit the pose with `calibrate cameras`")
        if _numbers(entries, "format", 1) != 1:
            raise InputError(f"format {entries['format']} is not known; this version reads 1")
        rotation = _numbers(entries, "rotation", 9).reshape(3, 3)
        left, stretch, right = np.linalg.svd(rotation)
        if np.abs(stretch - 1).max() > 0.01 or np.linalg.det(rotation) < 0:
            raise InputError("rotation is not a rotation matrix")
        level = _numbers(entries, "water_level", 1).item()
        position = _numbers(entries, "position", 3)
        camera = Camera(lens=lens, position=position, rotation=left @ right, water_level=level)
        return camera.at_level(level)


def dump_camera(camera: Camera) -> str:
    """The text of a camera file. The intrinsics keep the keys of ROS's calibration files."""
    lens = camera.lens
    coefficients = list(lens.coefficients)
    return "# Lengths in metres. `rotation` takes the optical frame to the tank's.\n" + dump_yaml(
        {
            "format": 1,
            "position": camera.position.round(6).tolist(),
            "rotation": camera.rotation.round(9).tolist(),
            "water_level": camera.water_level,
            "image_width": lens.width,
            "image_height": lens.height,
            "camera_matrix": {"rows": 3, "cols": 3, "data": lens.matrix},
            "distortion_model": lens.model,
            "distortion_coefficients": {"rows": 1, "cols": len(coefficients), "data": coefficients},
        }
    )


@contextmanager
def _entries(path: Path) -> Iterator[dict[str, Any]]:
    """The file's keys and values; an error raised while reading them gains the file's name."""
    text = _OPENCV_DIALECT.sub("", read_text(path, max_bytes=MAX_YAML_BYTES))
    content = parse_yaml(text, source=path)
    try:
        if not isinstance(content, dict):
            raise InputError("expected a camera calibration, with lines of the form `key: value`")
        yield {str(key).strip().lower(): value for key, value in content.items()}
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _lens(entries: Mapping[str, Any]) -> Lens:
    matrix = _numbers(entries, "camera_matrix", 9).tolist()
    coefficients = _numbers(entries, "distortion_coefficients").tolist()
    fisheye = entries.get("fisheye_model") == 1  # as OpenCV's calibration sample marks it
    implied = "rational_polynomial" if len(coefficients) > 5 else "plumb_bob"
    model = entries.get("distortion_model") or ("equidistant" if fisheye else implied)
    return Lens.from_matrix(
        width=round(_numbers(entries, "image_width", 1).item()),
        height=round(_numbers(entries, "image_height", 1).item()),
        k=matrix,
        d=coefficients,
        model=str(model).strip().lower(),
    )


def _numbers(entries: Mapping[str, Any], key: str, count: int | None = None) -> Array:
    """A number, a list or a matrix with `rows`, `cols` and `data`, flattened."""
    if key not in entries:
        raise InputError(f"no {key}")
    value = entries[key]
    try:
        if isinstance(value, dict):
            value = {str(name).strip().lower(): part for name, part in value.items()}
            if count is None and {"rows", "cols"} <= value.keys():
                count = int(value["rows"]) * int(value["cols"])
            value = value.get("data")
        numbers = np.array(value, dtype=float).ravel()
    except (TypeError, ValueError, OverflowError):
        numbers = np.array([np.nan])
    if not np.isfinite(numbers).all():
        raise InputError(f"{key} should hold finite numbers, not {str(value)[:80]}")
    if count not in (None, numbers.size):
        raise InputError(f"{key} should hold {count} numbers, not {numbers.size}")
    return numbers
