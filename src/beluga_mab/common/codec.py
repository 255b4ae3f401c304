"""Records to ROS messages and back.

These functions only read and set attributes, so they serve rclpy's classes and rosbags' alike.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any

from beluga_mab.common.records import State
from beluga_mab.common.topics import MAP_FRAME, body_frame, camera_frame

# Where x, y, z and yaw stand on the diagonal of a 6x6 covariance.
_DIAGONAL = (0, 7, 14, 35)


def to_seconds(time: Any) -> float:
    """A builtin_interfaces/Time in seconds."""
    return float(time.sec + time.nanosec / 1e9)


def set_time(time: Any, seconds: float) -> None:
    """Fill in a builtin_interfaces/Time."""
    time.sec, time.nanosec = divmod(round(seconds * 1e9), 1_000_000_000)


def to_yaw(q: Any) -> float:
    """The heading of a geometry_msgs/Quaternion."""
    return math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y * q.y + q.z * q.z))


def set_yaw(q: Any, yaw: float) -> None:
    """Fill in a geometry_msgs/Quaternion with a level heading."""
    q.x, q.y, q.z, q.w = 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)


def set_body_frame(message: Any, vehicle: int, state: State) -> Any:
    """Fill in a geometry_msgs/TransformStamped from the tank's frame to a vehicle's."""
    set_time(message.header.stamp, state.stamp)
    set_yaw(message.transform.rotation, state.yaw)
    return _set_origin(message, body_frame(vehicle), state.position)


def set_camera_frame(
    message: Any, camera: int, position: Iterable[float], quaternion: Iterable[float]
) -> Any:
    """Fill in a geometry_msgs/TransformStamped from the tank's frame to a camera's optical one."""
    q = message.transform.rotation
    q.x, q.y, q.z, q.w = map(float, quaternion)
    return _set_origin(message, camera_frame(camera), position)


def _set_origin(message: Any, frame: str, position: Iterable[float]) -> Any:
    message.header.frame_id, message.child_frame_id = MAP_FRAME, frame
    shift = message.transform.translation
    shift.x, shift.y, shift.z = map(float, position)
    return message


def encode(
    record: Any, message: Any, *, vehicle: int = 0, array: Callable[[Any], Any] = list
) -> Any:
    """Fill `message` from `record`. `array` makes the message's kind of float sequence."""
    if isinstance(record, str | bool):
        message.data = record
        return message
    set_time(message.header.stamp, record.stamp)
    message.header.frame_id = MAP_FRAME
    if isinstance(record, State):
        _fill_odometry(record, message, vehicle)
        return message
    for name, value in zip(record._fields[1:], record[1:], strict=True):
        # rclpy takes only the exact type that a field declares, which is its blank's type.
        convert = array if isinstance(value, tuple) else type(getattr(message, name))
        setattr(message, name, convert(value))
    return message


def decode(kind: Any, message: Any) -> Any:
    """The record of class `kind` that `message` carries. A field that it lacks has its default."""
    if kind in (str, bool):
        return message.data
    if kind is State:
        return _read_odometry(message)
    fields: dict[str, Any] = {"stamp": to_seconds(message.header.stamp)}
    for name in kind._fields:
        if (value := getattr(message, name, None)) is not None:
            fields[name] = tuple(value.tolist()) if hasattr(value, "tolist") else value
    return kind(**fields)


def _fill_odometry(state: State, message: Any, vehicle: int) -> None:
    message.child_frame_id = body_frame(vehicle)
    pose, twist = message.pose.pose, message.twist.twist
    pose.position.x, pose.position.y, pose.position.z = map(float, state.position)
    set_yaw(pose.orientation, state.yaw)
    velocity = state.surge, state.sway, state.heave, state.yaw_rate
    twist.linear.x, twist.linear.y, twist.linear.z, twist.angular.z = map(float, velocity)
    for offset, covariance in ((0, message.pose.covariance), (4, message.twist.covariance)):
        for index, place in enumerate(_DIAGONAL):
            covariance[place] = state.variance[offset + index]


def _read_odometry(message: Any) -> State:
    pose, twist = message.pose.pose, message.twist.twist
    blocks = (message.pose.covariance, message.twist.covariance)
    return State(
        to_seconds(message.header.stamp),
        pose.position.x,
        pose.position.y,
        pose.position.z,
        to_yaw(pose.orientation),
        twist.linear.x,
        twist.linear.y,
        twist.linear.z,
        twist.angular.z,
        tuple([block.item(place) for block in blocks for place in _DIAGONAL]),
    )
