"""Shapes and poses as the messages that rviz takes."""

from collections.abc import Iterable

import numpy as np
from geometry_msgs.msg import Point, Quaternion, TransformStamped, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from beluga_mab.analysis.drawing import rgb
from beluga_mab.analysis.shapes import Glyph
from beluga_mab.common import codec
from beluga_mab.common.records import State
from beluga_mab.common.topics import MAP_FRAME, body_frame, camera_frame
from beluga_mab.perception.camera import Camera


def marker_array(shapes: Iterable[Glyph]) -> MarkerArray:
    """A whole picture: it clears its display first, so it is right whatever came before.

    Stamps are zero, which tells rviz to draw a marker whatever its own clock says.
    """
    markers = [Marker(action=Marker.DELETEALL), *map(_marker, shapes)]
    for marker in markers:
        marker.header.frame_id = MAP_FRAME
    return MarkerArray(markers=markers)


def _marker(shape: Glyph) -> Marker:
    marker = Marker(ns=shape.group, id=shape.id, type=getattr(Marker, shape.kind), text=shape.text)
    position, scale, colour = marker.pose.position, marker.scale, marker.color
    position.x, position.y, position.z = map(float, shape.position)
    codec.set_yaw(marker.pose.orientation, shape.yaw)
    scale.x, scale.y, scale.z = map(float, shape.scale)
    colour.r, colour.g, colour.b = (channel / 255 for channel in rgb(shape.colour))
    colour.a = shape.alpha
    points, colours = (np.asarray(rows, float).tolist() for rows in (shape.points, shape.colours))
    marker.points = [Point(x=x, y=y, z=z) for x, y, z in points]
    marker.colors = [ColorRGBA(r=r, g=g, b=b, a=shape.alpha) for r, g, b in colours]
    return marker


def body_transform(index: int, state: State) -> TransformStamped:
    """From the tank's frame to a vehicle's."""
    message = _transform(body_frame(index), *state.position)
    codec.set_time(message.header.stamp, state.stamp)
    codec.set_yaw(message.transform.rotation, state.yaw)
    return message


def camera_transform(index: int, camera: Camera) -> TransformStamped:
    """From the tank's frame to a camera's optical frame."""
    x, y, z, w = camera.quaternion.tolist()
    message = _transform(camera_frame(index), *camera.position.tolist())
    message.transform.rotation = Quaternion(x=x, y=y, z=z, w=w)
    return message


def _transform(frame: str, x: float, y: float, z: float) -> TransformStamped:
    message = TransformStamped(child_frame_id=frame)
    message.header.frame_id = MAP_FRAME
    message.transform.translation = Vector3(x=x, y=y, z=z)
    return message
