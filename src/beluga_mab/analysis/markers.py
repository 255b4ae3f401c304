"""Glyphs and poses as the serialised messages that rviz takes, for a publisher or a bag alike."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import cache
from itertools import starmap
from typing import Any

import numpy as np

from beluga_mab.analysis.drawing import rgb
from beluga_mab.analysis.glyphs import Glyph
from beluga_mab.analysis.schemas import new_message
from beluga_mab.analysis.serialisation import serialise
from beluga_mab.common import codec
from beluga_mab.common.records import State
from beluga_mab.common.topics import MAP_FRAME, SCENE, TF, body_frame, camera_frame
from beluga_mab.perception.camera import Camera

_MARKER = "visualization_msgs/msg/Marker"


def marker_array(glyphs: Iterable[Glyph]) -> bytes:
    """A whole picture: it clears its display first, so it is right whatever came before.

    Stamps are zero, which tells rviz to draw a marker whatever its own clock says.
    """
    clear = copy(_blank(MAP_FRAME))
    clear.action = clear.DELETEALL
    return serialise(_class(SCENE.type)([clear, *map(_marker, glyphs)]))


def body_frames(states: Mapping[int, State]) -> bytes:
    """The TFMessage from the tank's frame to that of each of some vehicles."""
    transforms = []
    for index, state in states.items():
        transform = _transform(body_frame(index), state.position, state.stamp)
        codec.set_yaw(transform.transform.rotation, state.yaw)
        transforms.append(transform)
    return serialise(_class(TF.type)(transforms))


def camera_frames(cameras: Sequence[Camera]) -> bytes:
    """The TFMessage from the tank's frame to each camera's optical frame."""
    transforms = []
    for index, camera in enumerate(cameras):
        transform = _transform(camera_frame(index), camera.position, 0.0)
        transform.transform.rotation = _class("geometry_msgs/msg/Quaternion")(*camera.quaternion)
        transforms.append(transform)
    return serialise(_class(TF.type)(transforms))


def _transform(frame: str, position: Iterable[float], stamp: float) -> Any:
    message = _kept_transform(frame)
    codec.set_time(message.header.stamp, stamp)
    shift = message.transform.translation
    shift.x, shift.y, shift.z = position
    return message


def _marker(glyph: Glyph) -> Any:
    point, colour = _class("geometry_msgs/msg/Point"), _class("std_msgs/msg/ColorRGBA")
    marker = copy(_blank(glyph.frame))
    marker.ns, marker.id, marker.text = glyph.group, glyph.id, glyph.text
    marker.type = getattr(marker, glyph.kind)
    turn = _class("geometry_msgs/msg/Quaternion")(0, 0, 0, 1)
    codec.set_yaw(turn, glyph.yaw)
    points = glyph.points
    if glyph.kind == "CUBE_LIST":  # rviz shades a cube's top to 50%, and its bottom to only 90%
        turn.x, turn.y, turn.z, turn.w = turn.w, turn.z, 0.0, 0.0
        points = np.multiply(points, (1, -1, -1))
    marker.pose = _class("geometry_msgs/msg/Pose")(point(*glyph.position), turn)
    marker.scale = _class("geometry_msgs/msg/Vector3")(*glyph.scale)
    red, green, blue = rgb(glyph.colour)
    marker.color = colour(red / 255, green / 255, blue / 255, glyph.alpha)
    marker.points = list(starmap(point, _rows(points)))
    marker.colors = [colour(r, g, b, glyph.alpha) for r, g, b in _rows(glyph.colours)]
    return marker


def _rows(table: Any) -> Any:
    return table.tolist() if isinstance(table, np.ndarray) else table


@cache
def _class(message_type: str) -> Any:
    return type(new_message(message_type))


@cache
def _blank(frame: str) -> Any:
    marker = new_message(_MARKER, frame_locked=frame != MAP_FRAME)
    marker.header.frame_id = frame
    return marker


@cache
def _kept_transform(frame: str) -> Any:
    """One message for each frame, filled in again and again: making one costs more than that."""
    message = new_message("geometry_msgs/msg/TransformStamped", child_frame_id=frame)
    message.header.frame_id = MAP_FRAME
    return message
