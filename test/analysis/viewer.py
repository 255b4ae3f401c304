"""What rviz makes of config/search.rviz and of our markers: their places, and its default view."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from beluga_mab.common.files import read_yaml
from beluga_mab.common.share import SHARE

CONFIG = read_yaml(SHARE / "config" / "search.rviz")
MANAGER = CONFIG["Visualization Manager"]
TYPES = {
    "rviz_default_plugins/MarkerArray": "visualization_msgs/msg/MarkerArray",
    "rviz_default_plugins/RobotModel": "std_msgs/msg/String",
    "rviz_default_plugins/Image": "sensor_msgs/msg/Image",
    "rviz_default_plugins/SetGoal": "geometry_msgs/msg/PoseStamped",
}
ASPECT = 1.05
"""Width over height of the 3D pane, beside the config's docks."""

_VIEW = MANAGER["Views"]["Current"]
_PITCH, _YAW = _VIEW["Pitch"], _VIEW["Yaw"]
_BACK = np.array([math.cos(_YAW), math.sin(_YAW), math.tan(_PITCH)]) * math.cos(_PITCH)
_RIGHT = np.array([-math.sin(_YAW), math.cos(_YAW), 0])
_UP = np.cross(_BACK, _RIGHT)
_EYE = np.array([_VIEW["Focal Point"][axis] for axis in "XYZ"]) + _VIEW["Distance"] * _BACK
_HALF_VIEW = math.tan(math.radians(45 / 2))


def subscriptions(vehicles, *, overlay=False):
    """The type and the QoS of each topic that the displays need for so many vehicles."""
    absent = [f"beluga{n}" for n in range(vehicles + 1, 5)] + ["Tracker"] * (not overlay)
    return {
        topic["Value"]: (TYPES[display["Class"]], topic)
        for display in MANAGER["Displays"]
        if display["Name"] not in absent
        and (topic := display.get("Topic") or display.get("Description Topic"))
    }


def shown(*pictures):
    """The markers of some MarkerArrays by group and id, after the checks that rviz makes."""
    groups = {}
    for picture in pictures:
        clear, *markers = picture.markers
        assert (clear.action, clear.ns) == (clear.DELETEALL, "")
        for marker in markers:
            assert marker.id not in groups.setdefault(marker.ns, {})
            groups[marker.ns][marker.id] = marker
            assert marker.frame_locked == (marker.header.frame_id != "map")
            assert marker.color.a > 0 < marker.scale.x and np.isfinite(places(marker)).all()
            assert len(marker.colors) in (0, len(marker.points)) and marker.text.isascii()
            assert marker.type != marker.LINE_LIST or len(marker.points) % 2 == 0
    return groups


def places(marker):
    """A marker's points, or else its centre, in its frame."""
    at, q = marker.pose.position, marker.pose.orientation
    assert math.isclose(math.hypot(q.x, q.y, q.z, q.w), 1)
    points = [(p.x, p.y, p.z) for p in marker.points] or [(0, 0, 0)]
    return Rotation.from_quat([q.x, q.y, q.z, q.w]).apply(points) + np.array([at.x, at.y, at.z])


def on_screen(points):
    """Right and up, where the pane's top is 1."""
    rays = np.asarray(points) - _EYE
    return np.column_stack([rays @ _RIGHT, rays @ _UP]) / (_HALF_VIEW * rays @ -_BACK)[:, None]


def picked(right, up):
    """The x and y that the goal tool sends for a click: where its ray meets z = 0."""
    ray = _HALF_VIEW * (right * _RIGHT + up * _UP) - _BACK
    return (_EYE - ray * _EYE[2] / ray[2])[:2]


def box(marker, origin=(0, 0, 0)):
    """The lower left and upper right corners of a marker on the screen."""
    points = places(marker) + origin
    if marker.text:
        lines = marker.text.splitlines()
        half = 0.5 * max(map(len, lines)) * _RIGHT + len(lines) * _UP
        points = points + marker.scale.z / 2 * np.array([-half, half])
    corners = on_screen(points)
    return corners.min(axis=0), corners.max(axis=0)


def overlap(first, second):
    return bool((first[0] < second[1]).all() and (second[0] < first[1]).all())
