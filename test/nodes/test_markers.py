"""The messages for rviz and for bags, as rclpy reads them."""

from array import array
from functools import partial

import numpy as np
import pytest
from analysis import viewer
from analysis.made_up import make_log, script
from geometry_msgs.msg import TransformStamped
from rclpy.serialization import deserialize_message, serialize_message
from visualization_msgs.msg import MarkerArray

from beluga_mab.analysis import markers, shapes
from beluga_mab.analysis.floor_maps import FloorMaps
from beluga_mab.analysis.serialisation import decoder, encoder
from beluga_mab.common import codec, topics
from beluga_mab.nodes.base import message_class
from beluga_mab.nodes.overlay import mosaic

pytestmark = pytest.mark.ros

RUN = list(script(steps=2))
LOG = make_log(RUN)


def test_rclpy_reads_our_markers_and_frames():
    arms, state = LOG.last(topics.ARMS), LOG.last(topics.ODOMETRY)
    maps = FloorMaps(arms, 3.2, truth=arms.value, unit="")
    glyphs = maps.belief(LOG.last(topics.BELIEF), [4, 4], [])
    glyphs += shapes.vehicle(1, state, stale=False, missed=False)
    groups = viewer.shown(deserialize_message(markers.marker_array(glyphs), MarkerArray))
    assert viewer.places(groups["mean"][0])[:, 1] == pytest.approx(arms.y)
    assert (groups["visits"][4].text, groups["names"][1].text) == ("2", "beluga2")
    frame = codec.set_body_frame(TransformStamped(), 1, state)
    assert frame.child_frame_id == groups["names"][1].header.frame_id
    assert frame.transform.translation.x == state.x


def test_the_overlay_keeps_every_pixel_of_four_cameras():
    views = dict(enumerate(np.random.default_rng(0).integers(0, 256, (4, 480, 640, 3), np.uint8)))
    assert (mosaic(views)[480 + 50 :, 640:] == views[3][50:]).all()


@pytest.mark.parametrize("cameras", [1, 16])
def test_the_overlay_of_large_or_many_cameras_fits_in_a_message(cameras):
    views = {cameras - 1: np.full((1080, 1920, 3), 99, np.uint8)}
    image = mosaic(views)
    assert image.shape == (720, 1280, 3) and (image[-1, -1] == 99).all()


def test_rclpy_and_our_bags_read_each_other_s_bytes():
    for topic, record in {topic: record for topic, _, record, _ in RUN}.items():
        kind = message_class(topic.type)
        message = codec.encode(record, kind(), array=partial(array, "d"))
        assert deserialize_message(encoder(topic, 0)(record), kind) == message
        assert decoder(topic)(serialize_message(message)) == codec.decode(topic.record, message)
