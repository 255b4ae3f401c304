"""The tracker's view of every camera, as one image for rviz and as a JPEG each for the console."""

import itertools
import math
from array import array
from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
from sensor_msgs.msg import CompressedImage, Image

from beluga_mab.common import codec, topics
from beluga_mab.components.tracker import TrackerComponent
from beluga_mab.nodes.base import BelugaNode
from beluga_mab.perception.images import encode_image

PERIOD_S = 0.4
MAX_WIDTH, MAX_HEIGHT = 1280, 960
"""Four of the lab's cameras at full size, which is also what fits in a message of 4 MB."""

Views = Mapping[int, np.ndarray]


def publish_overlay(node: BelugaNode[Any], tracker: TrackerComponent) -> None:
    """Keep publishing what the tracker sees, but only while anyone is looking."""
    _publish_mosaic(node, tracker)
    _publish_each(node, tracker)


def _publish_each(node: BelugaNode[Any], tracker: TrackerComponent) -> None:
    """The cameras take turns, so that no frame waits for more than one picture to be made."""
    publishers = [node.advertise(topics.CAMERA_OVERLAY, n) for n in range(len(tracker.cameras))]
    turns, shown = itertools.cycle(enumerate(publishers)), dict(tracker.stamps)

    def show() -> None:
        camera, publisher = next(turns)
        if publisher.get_subscription_count() and tracker.stamps.get(camera) != shown.get(camera):
            shown[camera] = tracker.stamps[camera]
            jpeg = encode_image(tracker.overlay(camera), ".jpg")
            image = CompressedImage(format="jpeg", data=array("B", jpeg))
            image.header.frame_id = topics.camera_frame(camera)
            codec.set_time(image.header.stamp, shown[camera])
            publisher.publish(image)

    node.every(PERIOD_S / len(publishers), show)


def _publish_mosaic(node: BelugaNode[Any], tracker: TrackerComponent) -> None:
    publisher = node.advertise(topics.OVERLAY)

    def show() -> None:
        if publisher.get_subscription_count() and tracker.stamps:
            tiles = mosaic({camera: tracker.overlay(camera) for camera in tracker.stamps})
            height, width, _ = tiles.shape
            image = Image(height=height, width=width, step=3 * width, encoding="rgb8")
            image.data, image.header.frame_id = array("B", tiles.tobytes()), topics.MAP_FRAME
            codec.set_time(image.header.stamp, node.stamp())
            publisher.publish(image)

    node.every(PERIOD_S, show)


def mosaic(views: Views) -> np.ndarray:
    """The views in a grid, each under its camera's name, and no smaller than they have to be."""
    columns = math.ceil(math.sqrt(count := max(views) + 1))
    rows = math.ceil(count / columns)
    height, width, _ = np.max([view.shape for view in views.values()], axis=0)
    scale = min(MAX_WIDTH / (columns * width), MAX_HEIGHT / (rows * height), 1.0)
    height, width = int(height * scale), int(width * scale)
    tiles = np.zeros((rows * height, columns * width, 3), np.uint8)
    for camera, view in views.items():
        top, left = camera // columns * height, camera % columns * width
        down, across = (max(int(length * scale), 1) for length in view.shape[:2])
        shrunk = cv2.resize(view, (across, down), interpolation=cv2.INTER_AREA)
        tiles[top : top + down, left : left + across] = shrunk
        name, corner = topics.camera_name(camera), (left + 10, top + 30)
        cv2.putText(tiles, name, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.9, (255,) * 3, 2, cv2.LINE_AA)
    return tiles
