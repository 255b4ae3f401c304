"""The tracker's view of every camera, as one image for rviz."""

from array import array
from collections.abc import Callable, Mapping

import numpy as np
from sensor_msgs.msg import Image

from beluga_mab.common import codec, topics
from beluga_mab.nodes.base import BelugaNode

PERIOD_S = 0.2

Views = Mapping[int, np.ndarray]


def publish_overlay(node: BelugaNode, draw: Callable[[], Views]) -> None:
    """Keep publishing the views that `draw` returns by camera, but only while anyone is looking."""
    publisher = node.advertise(topics.OVERLAY)

    def show() -> None:
        if publisher.get_subscription_count() and (views := draw()):
            tiles = _mosaic(views, node.config.cameras)
            height, width, _ = tiles.shape
            image = Image(height=height, width=width, step=3 * width, encoding="rgb8")
            image.data, image.header.frame_id = array("B", tiles.tobytes()), topics.MAP_FRAME
            codec.set_time(image.header.stamp, node.stamp())
            publisher.publish(image)

    node.every(PERIOD_S, show)


def _mosaic(views: Views, cameras: int) -> np.ndarray:
    """The views at half size, two to a row."""
    halves = {camera: view[::2, ::2] for camera, view in views.items()}
    height, width, _ = np.max([half.shape for half in halves.values()], axis=0)
    tiles = np.zeros((height * ((cameras + 1) // 2), width * min(cameras, 2), 3), np.uint8)
    for camera, half in halves.items():
        top, left = camera // 2 * height, camera % 2 * width
        tiles[top : top + half.shape[0], left : left + half.shape[1]] = half
    return tiles
