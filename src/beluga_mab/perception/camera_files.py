"""Camera files: the intrinsics that calibration tools save, and ours, which add the pose."""

import re
import reprlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import dump_yaml
from beluga_mab.common.headings import plain
from beluga_mab.common.share import SHARE
from beluga_mab.common.tank import Tank
from beluga_mab.perception.calibration_formats import MATRIX_KEYS, Entries, read_calibrations
from beluga_mab.perception.camera import Camera
from beluga_mab.perception.lens import MAX_NUMBER, Array, Lens, is_model, model_named
from beluga_mab.perception.settings import TrackerSettings

_COEFFICIENT_KEYS = (
    *("distortion_coefficients", "distortion_coeffs", "D", "distortion"),
    *("dist_coeffs", "dist_coeff", "dist"),
)
_MODEL_KEYS = ("distortion_model", "camera_model", "distortion_type", "lens_model")
_MAY_NAME_A_MODEL = re.compile("model|type|projection|^lens$|^distortion$")
_FISHEYE_FLAG = re.compile("(is|use)?fisheye(model|lens|camera)?")
_FLAGGED_MODELS = dict.fromkeys(("1", "10", "true", "yes", "y", "on"), "fisheye")  # 10 is 1.0
_FLAGGED_MODELS |= dict.fromkeys(("0", "00", "false", "no", "n", "off", "none"), "plumb_bob")
_ROI_KEYS = ("x_offset", "y_offset", "width", "height")


def load_cameras(settings: TrackerSettings) -> list[Camera]:
    """The cameras that the settings name, or else the four of 2013."""
    paths = settings.cameras or sorted((SHARE / "config" / "cameras" / "2013").glob("camera*.yaml"))
    return [read_camera(path) for path in paths]


def read_lens(path: Path, camera_name: str | None = None) -> Lens:
    """The intrinsics in a calibration file. The name is needed if it holds several cameras."""
    with _entries(path, camera_name) as entries:
        return _lens(entries)


def read_camera(path: Path) -> Camera:
    """A file from `calibrate cameras`."""
    with _entries(path) as entries:
        lens = _lens(entries)
        if "position" not in entries:
            raise InputError("intrinsics but no position; fit the pose with `calibrate cameras`")
        if _numbers(entries, "format", count=1) != 1:
            raise InputError(f"format {entries['format']} is not known; this version reads 1")
        rotation = _numbers(entries, "rotation", count=9).reshape(3, 3)
        left, stretch, right = np.linalg.svd(rotation)
        if np.abs(stretch - 1).max() > 0.01 or np.linalg.det(rotation) < 0:
            raise InputError("rotation is not a rotation matrix")
        level = _numbers(entries, "water_level", count=1).item()
        Tank.parse({"water_level": level})
        position = _numbers(entries, "position", count=3)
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
def _entries(path: Path, name: str | None = None) -> Iterator[Entries]:
    """One camera's keys and values; an error raised while reading them gains the file's name."""
    cameras = read_calibrations(path)
    try:
        yield _choose(cameras, name)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _choose(cameras: dict[str, Entries], name: str | None) -> Entries:
    def names(key: str) -> set[str]:
        own = (str(cameras[key].get(entry)) for entry in ("cameraname", "rostopic"))
        return {part.lower() for each in (key, *own) for part in (each, *each.split("/"))}

    chosen = [key for key in cameras if name is None or name.lower() in names(key)]
    if len(chosen) == 1:
        return cameras[chosen[0]]
    held = ", ".join(list(cameras)[:20])
    if not chosen:
        raise InputError(f"has no camera {name!r}" + f", only {held}" * bool(held))
    raise InputError(f"holds the cameras {held}; choose one with `calibrate cameras --camera-name`")


def _lens(entries: Entries) -> Lens:
    """The lens for the frames that the camera delivers, after any cropping and binning."""
    model, matrix = _model(entries), _numbers(entries, *MATRIX_KEYS).tolist()
    if len(matrix) == 4:  # Kalibr's intrinsics
        fx, fy, cx, cy = matrix
        matrix = [fx, 0, cx, 0, fy, cy, 0, 0, 1]
    given = any(entries.get(plain(key)) is not None for key in _COEFFICIENT_KEYS)
    coefficients = _numbers(entries, *_COEFFICIENT_KEYS) if given or model != "none" else ()
    width, height = _size(entries)
    lens = Lens.from_matrix(width=width, height=height, k=matrix, d=list(coefficients), model=model)
    if isinstance(roi := entries.get("roi"), dict):
        roi = {plain(str(key)): value for key, value in roi.items()}
        lens = lens.cropped(*(_whole(roi, key) for key in _ROI_KEYS))
    binning = (_whole(entries, key) if key in entries else 1 for key in ("binningx", "binningy"))
    return lens.binned(*binning)


def _model(entries: Entries) -> str:
    """The one distortion model that the entries state, or "" if they state none."""
    stated = {key: str(entries.get(plain(key)) or "") for key in _MODEL_KEYS}
    for key, value in _single_values(entries):
        word = plain(str(value))
        if _FISHEYE_FLAG.fullmatch(key):
            stated[key] = _FLAGGED_MODELS.get(word, str(value))
        elif _MAY_NAME_A_MODEL.search(key) and key not in map(plain, _MODEL_KEYS):
            if word != "none" and is_model(word):  # else it is such as the camera's make
                stated[key] = str(value)
        elif key == "xi" and word.strip("0"):  # the mirror's parameter
            stated[key] = "omni"
    # Kalibr's `pinhole` goes with every distortion model, the fisheye's too.
    models = {
        key: model_named(name) for key, name in stated.items() if plain(name) not in ("", "pinhole")
    }
    if len({model == "equidistant" for model in models.values()}) > 1:
        raise InputError(f"{' and '.join(models)} name different lens models; keep the true one")
    return next(iter(models.values()), "")


def _single_values(entries: Entries) -> Iterator[tuple[str, object]]:
    """Each word or number with its key, also one level down, as in `lens: {type: fisheye}`."""
    for key, value in entries.items():
        for name, part in value.items() if isinstance(value, dict) else [(key, value)]:
            if isinstance(part, list) and len(part) == 1:
                yield plain(str(name)), part[0]
            elif isinstance(part, str | int | float):
                yield plain(str(name)), part
    if isinstance(xi := entries.get("xi"), dict):  # OpenCV saves it as a matrix
        yield "xi", xi.get("data")


def _size(entries: Entries) -> tuple[int, int]:
    if "resolution" in entries and "imagewidth" not in entries:
        width, height = _numbers(entries, "resolution", count=2).tolist()
        return round(width), round(height)
    return _whole(entries, "image_width", "width"), _whole(entries, "image_height", "height")


def _whole(entries: Entries, *keys: str) -> int:
    return round(float(_numbers(entries, *keys, count=1)[0]))


def _numbers(entries: Entries, *keys: str, count: int | None = None) -> Array:
    """Under the first of `keys` that is there: a number, a list, or `rows`, `cols` and `data`."""
    if (key := next((key for key in keys if plain(key) in entries), None)) is None:
        raise InputError(f"no {keys[0]}")
    value = entries[plain(key)]
    try:
        if isinstance(value, dict):
            value = {plain(str(name)): part for name, part in value.items()}
            if count is None and {"rows", "cols"} <= value.keys():
                count = int(value["rows"]) * int(value["cols"])
            value = value.get("data")
        numbers = np.array(value, dtype=float).ravel()
    except (TypeError, ValueError, OverflowError):
        numbers = np.array([np.nan])
    if not (np.abs(numbers) <= MAX_NUMBER).all():
        if "..." in (text := str(value)) or "type: " in text:
            raise InputError(
                f"{key} was not printed whole; use `ros2 topic echo --once --full-length`"
            )
        raise InputError(
            f"{key} should hold finite numbers up to {MAX_NUMBER:g}, not {reprlib.repr(value)}"
        )
    if count not in (None, numbers.size):
        raise InputError(f"{key} should hold {count} numbers, not {numbers.size}")
    return numbers
