"""The layouts in which calibration tools save a camera, each brought to keys and values.

They are YAML (ROS, OpenCV, Kalibr, ROS parameters), OpenCV's XML, the Videre INI of ost.txt, and a
sensor_msgs/CameraInfo as `rostopic echo`, `ros2 topic echo` or Python prints it.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import MAX_YAML_DEPTH, parse_yaml, read_text
from beluga_mab.common.headings import plain
from beluga_mab.perception.settings import MAX_CAMERAS

MAX_CALIBRATION_BYTES = 2_000_000
_LONGEST_MESSAGE = 2500  # characters; a printed CameraInfo has at most half as many

Entries = dict[str, Any]
"""Keys are in lower case, and hold only letters and digits: `camera_matrix` is `cameramatrix`."""

MATRIX_KEYS = ("camera_matrix", "K", "intrinsics", "intrinsic_matrix", "mtx")

_INI_SECTION = re.compile(r"^[ \t]*+\[([^\[\]\n,]*+)\][ \t]*+(?:[#;].*)?$", re.MULTILINE)
_INI_ENTRY = re.compile(r"([A-Za-z][A-Za-z_ ]*+)[:=]?(.*)")
_ECHOED_HEADER = re.compile(r"^header:.*\n(?:[ \t].*\n)*", re.MULTILINE)
_PRINTED_FIELD = re.compile(r"\b(\w++)=(?:array\((?:'d', )?)?(\[[^\[\]]*\]|'[^']*'|\d+)")
# OpenCV's directive and tags are not YAML's, and its lists of every corner seen are not needed.
_OPENCV_DIALECT = re.compile(
    r"^%YAML[: ].*$|!!opencv-[\w-]+|^(?:image_points|grid_points|extrinsic_parameters):"
    r".*(?:\n[ \t].*)*",
    re.MULTILINE,
)


def read_calibrations(path: Path) -> dict[str, Entries]:
    """The entries of each camera in a file, by the camera's name there."""
    text = "\n".join(read_text(path, max_bytes=MAX_CALIBRATION_BYTES).splitlines()) + "\n"
    if text.isspace():
        raise InputError(f"{path}: is empty")
    if text.lstrip().startswith("<"):
        content = _parse_xml(text, path)
    elif "CameraInfo(header=" in text:
        content = _parse_printed(text, path)
    elif any(name.strip().lower() == "image" for name in _INI_SECTION.findall(text)):
        content = _parse_ini(text, path)
    elif _ECHOED_HEADER.search(text):
        content = _parse_echoed(text, path)
    else:
        text = _OPENCV_DIALECT.sub(lambda match: "\n" * match[0].count("\n"), text)
        content = parse_yaml(text, source=path)
    if not isinstance(content, dict):
        raise InputError(
            f"{path}: expected a camera calibration from ROS, OpenCV or Kalibr, or a CameraInfo"
        )
    if not (cameras := dict(_cameras(content, {}, ()))):
        raise InputError(f"{path}: no camera_matrix, K or intrinsics; is it a camera calibration?")
    return cameras


def _cameras(
    content: dict[Any, Any], outer: Entries, names: tuple[str, ...]
) -> Iterator[tuple[str, Entries]]:
    """Each mapping that has a camera matrix, together with the entries of those around it."""
    entries: Entries = {}
    for key, value in content.items():
        first, dot, rest = str(key).partition(".")  # ROS parameters: `camera_matrix.data`
        if dot and isinstance(section := entries.setdefault(plain(first), {}), dict):
            section[rest] = value
        else:
            entries[plain(str(key))] = value
    matrices = (entries[key] for key in map(plain, MATRIX_KEYS) if key in entries)
    if any(not isinstance(part, dict) or "data" in map(plain, map(str, part)) for part in matrices):
        yield "/".join(names), outer | entries
        return
    around = outer | {key: value for key, value in entries.items() if not isinstance(value, dict)}
    for key, value in content.items():
        if isinstance(value, dict):
            name = () if plain(str(key)) == "rosparameters" else (str(key).strip("/"),)
            yield from _cameras(value, around, (*names, *name))


def _parse_ini(text: str, path: Path) -> dict[str, Any]:
    """A key's line is followed by lines of numbers. Sections other than [image] are cameras."""
    _, *parts = _INI_SECTION.split(text)
    _check_count(len(parts) // 4, path)  # a stereo file repeats [image] before each camera
    size: dict[str, list[str]] = {}
    cameras: dict[str, Any] = {}
    for name, body in zip(parts[::2], parts[1::2], strict=True):
        entries: dict[str, list[str]] = {}
        words: list[str] = []
        for line in filter(None, map(str.strip, re.sub(r"[#;].*", "", body).splitlines())):
            if entry := _INI_ENTRY.match(line):
                words, line = entries.setdefault(entry[1].strip(), []), entry[2]
            words += line.split()
        if name.strip().lower() == "image":
            size = entries
        else:
            both = size | entries
            cameras[_unused(name.strip(), cameras)] = {
                key: words[0] if len(words) == 1 else words for key, words in both.items()
            }
    return cameras


def _parse_echoed(text: str, path: Path) -> dict[str, Any]:
    """Messages that differ only in their headers are one camera. The last may be cut short."""
    *whole, last = re.split(r"^---[ \t]*$", text, flags=re.MULTILINE)
    bodies: dict[str, str] = {}
    for message in [part for part in whole if _ECHOED_HEADER.search(part)] or [last]:
        if header := _ECHOED_HEADER.search(message):
            frame = re.search(r"frame_id:[ \"']*([\w/.-]*)", header[0])
            body = message[header.end() :]
            if header.start() and re.search(r"^[kK]:", message[: header.start()], re.MULTILINE):
                body = message[: header.start()] + body  # the keys have been sorted
            bodies.setdefault(body.strip("\n"), frame[1] if frame else "")
    _check_count(len(bodies), path)
    cameras: dict[str, Any] = {}
    for body, name in bodies.items():
        if len(body) > _LONGEST_MESSAGE:
            raise InputError(f"{path}: holds a message that is too long to be a CameraInfo")
        cameras[_unused(name, cameras)] = parse_yaml(body, source=path)
    return cameras


def _parse_printed(text: str, path: Path) -> dict[str, Any]:
    """The first message that rclpy has printed, as in `CameraInfo(header=..., k=array([...]))`."""
    message = text.split("CameraInfo(header=")[1][:_LONGEST_MESSAGE]

    def fields(part: str) -> dict[str, Any]:
        return {key: parse_yaml(value, source=path) for key, value in _PRINTED_FIELD.findall(part)}

    camera, _, roi = message.partition("roi=")
    return fields(camera) | {"roi": fields(roi.partition(")")[0])}


def _parse_xml(text: str, path: Path) -> Any:
    def content(element: ElementTree.Element, depth: int) -> Any:
        if depth > MAX_YAML_DEPTH:
            raise InputError(f"{path}: nested deeper than the limit of {MAX_YAML_DEPTH} levels")
        if len(element):
            return {child.tag: content(child, depth + 1) for child in element}
        words = (element.text or "").replace('"', "").split()
        return words[0] if len(words) == 1 else words

    if "<!ENTITY" in text:
        raise InputError(f"{path}: declares XML entities, which no calibration does")
    try:
        return content(ElementTree.fromstring(text.lstrip()), 0)
    except ElementTree.ParseError as error:
        raise InputError(f"{path}: not valid XML: {error}") from None


def _check_count(cameras: int, path: Path) -> None:
    if cameras > MAX_CAMERAS:
        raise InputError(f"{path}: holds more than the limit of {MAX_CAMERAS} cameras")


def _unused(name: str, cameras: dict[str, Any]) -> str:
    return f"{name}_{len(cameras) + 1}" if name in cameras else name
