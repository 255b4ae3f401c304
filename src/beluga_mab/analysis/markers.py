"""Glyphs as the serialised messages that rviz takes, for a publisher or a bag alike."""

from collections.abc import Iterable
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
from beluga_mab.common.topics import MAP_FRAME, SCENE


def marker_array(glyphs: Iterable[Glyph]) -> bytes:
    """A whole picture: it clears its display first, so it is right whatever came before.

    Stamps are zero, which tells rviz to draw a marker whatever its own clock says.
    """
    clear = copy(_blank(MAP_FRAME))
    clear.action = clear.DELETEALL
    return serialise(_class(SCENE.type)([clear, *map(_marker, glyphs)]))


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
    marker = new_message("visualization_msgs/msg/Marker", frame_locked=frame != MAP_FRAME)
    marker.header.frame_id = frame
    return marker
