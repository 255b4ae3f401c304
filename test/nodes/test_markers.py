"""The messages for rviz, as rclpy builds and serialises them."""

from array import array
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from analysis.made_up import make_log, script
from rclpy.serialization import deserialize_message, serialize_message
from scipy.spatial.transform import Rotation
from visualization_msgs.msg import Marker, MarkerArray

from beluga_mab.analysis import shapes
from beluga_mab.analysis.serialisation import decoder, encoder
from beluga_mab.common import codec, topics
from beluga_mab.common.tank import Tank
from beluga_mab.nodes.base import message_class
from beluga_mab.nodes.markers import camera_transform, marker_array
from beluga_mab.perception.camera_files import load_cameras
from beluga_mab.perception.settings import TrackerSettings

pytestmark = pytest.mark.ros

CAMERAS = load_cameras(TrackerSettings())
RUN = list(script(steps=2))
LOG = make_log(RUN)
ARMS, BELIEF = LOG.last(topics.ARMS), LOG.last(topics.BELIEF)


def display(shown, drawn):
    """Apply a picture to the markers that are `shown`, with the checks that rviz makes."""
    markers = deserialize_message(serialize_message(marker_array(drawn)), MarkerArray).markers
    assert len({(marker.ns, marker.id) for marker in markers}) == len(markers)
    for marker in markers:
        assert marker.header.frame_id == topics.MAP_FRAME
        if marker.action == Marker.DELETEALL:
            shown.clear()
            continue
        shown[marker.ns, marker.id] = marker
        turn = marker.pose.orientation
        assert turn.z**2 + turn.w**2 == pytest.approx(1) and marker.color.a > 0 < marker.scale.x
        assert np.isfinite([(p.x, p.y, p.z) for p in [*marker.points, marker.scale]]).all()
        assert len(marker.colors) in (0, len(marker.points))
        corners = {Marker.LINE_LIST: 2, Marker.TRIANGLE_LIST: 3}.get(marker.type, 1)
        assert len(marker.points) % corners == 0
    return shown


def test_markers_for_50_samples_and_then_for_5():
    maps, shown = shapes.Maps(ARMS), {}
    for count, expected in ((50, 37), (5, 5)):
        display(shown, maps.belief(BELIEF, [sample % 37 for sample in range(count)]))
        labels = [marker for (group, _), marker in shown.items() if group == "visits"]
        assert (len(labels), sum(int(label.text) for label in labels)) == (expected, count)


def test_every_picture_is_valid():
    drawn = [*shapes.scene(Tank(), CAMERAS), *shapes.Maps(ARMS).field()]
    for index in range(4):
        drawn += shapes.vehicle(index, LOG.last(topics.TRUTH), [(0, 0, 2)], stale=index == 1)
        drawn.append(shapes.waypoint(index, LOG.last(topics.WAYPOINT)))
    shown = display({}, [*drawn, shapes.status(Tank(), LOG.last(topics.STATUS), BELIEF)])
    assert shown["status", 0].text.startswith("completed 2/2\nbest: arm 30")
    assert shown["names", 1].text == "beluga2\nlost"
    assert shapes.Maps(ARMS._replace(value=())).field() == []


def test_a_picture_of_many_arms_is_bounded():
    x, y, z = map(tuple, np.random.default_rng(0).uniform(0, 2, (3, 10_000)))
    maps = shapes.Maps(ARMS._replace(x=x, y=y, z=z, value=x))
    shown = display({}, maps.field() + maps.belief(BELIEF._replace(mean=y, sd=z), range(10_000)))
    assert len(shown["mean", 0].points) <= shapes.MAX_ARMS and len(shown) < shapes.MAX_LABELS + 9


def test_a_camera_s_quaternion_is_its_rotation():
    for rotation in (np.diag([1.0, -1, -1]), np.eye(3), *Rotation.random(20, 0).as_matrix()):
        q = camera_transform(0, replace(CAMERAS[0], rotation=rotation)).transform.rotation
        assert Rotation.from_quat([q.x, q.y, q.z, q.w]).as_matrix() == pytest.approx(rotation)


def test_rclpy_and_our_bags_read_each_other_s_bytes():
    for topic, record in {topic: record for topic, _, record, _ in RUN}.items():
        kind = message_class(topic.type)
        message = codec.encode(record, kind(), array=partial(array, "d"))
        assert deserialize_message(encoder(topic, 0)(record), kind) == message
        assert decoder(topic)(serialize_message(message)) == codec.decode(topic.record, message)
