"""Puts into a bag what rviz needs, so that `ros2 bag play` shows the run with no node of ours.

The topics are in the root namespace, where a plain `rviz2 -d search.rviz` looks for them.
"""

import math
from collections.abc import Sequence
from typing import Any

from beluga_mab.analysis.bag_writer import BagWriter
from beluga_mab.analysis.drawing import URDF
from beluga_mab.analysis.pictures import SOURCES, Pace, Pictures
from beluga_mab.analysis.schemas import new_message
from beluga_mab.analysis.serialisation import UNREADABLE, decoder
from beluga_mab.analysis.shapes import Zone
from beluga_mab.common import codec, topics
from beluga_mab.common.tank import Tank
from beluga_mab.common.topics import Topic
from beluga_mab.perception.camera import Camera

PACE = Pace(vehicles=1.5, maps=2.5, repeat=5.0, bytes_per_second=7_000)
TF_PERIOD_S = 0.1
MODELS_PERIOD_S = 30.0
"""Robot models and cameras' frames outlast a reset. They are repeated for a start in mid-bag."""

_TRANSFORM = "geometry_msgs/msg/TransformStamped"
_SOURCES = {topic.pattern for topic in SOURCES}


class BagPictures:
    """Is shown each message that goes into a bag, and adds to the bag by the messages' times."""

    def __init__(
        self,
        bag: BagWriter,
        tank: Tank,
        *,
        vehicles: int,
        cameras: Sequence[Camera],
        keep_out: Sequence[Zone],
    ) -> None:
        self._bag, self._vehicles = bag, vehicles
        self._body_frames = [new_message(_TRANSFORM) for _ in range(vehicles)]
        self._camera_frames = [
            codec.set_camera_frame(new_message(_TRANSFORM), index, each.position, each.quaternion)
            for index, each in enumerate(cameras)
        ]
        self._pictures = Pictures(tank, cameras=cameras, keep_out=keep_out, pace=PACE)
        self._poses: dict[int, Any] = {}
        self._now, self._is_open = 0.0, True
        self._frames_due = self._models_due = -math.inf

    def take(self, topic: Topic, index: int, item: Any, stamp: float) -> None:
        """Note a record or a serialised message. Most poses are never decoded."""
        if topic.pattern not in _SOURCES:
            return
        self._now = max(self._now, stamp)
        if topic is topics.ODOMETRY:
            self._poses[index] = item
        else:
            self._pictures.take(index, _record(topic, item), self._now)
        if self._now >= self._frames_due:
            self._frames_due = self._now + TF_PERIOD_S - 1e-3
            self._write(final=False)

    def close(self) -> None:
        """Store the last pictures."""
        if self._is_open:
            self._is_open = False
            self._write(final=True)

    def _write(self, *, final: bool) -> None:
        bag, now = self._bag, self._now
        if now >= self._models_due:
            self._models_due = now + MODELS_PERIOD_S
            self._write_frames(topics.TF_STATIC, self._camera_frames)
            for vehicle in range(self._vehicles):
                bag.write(_in_root(topics.ROBOT_DESCRIPTION), vehicle, URDF.read_text("utf-8"), now)
        poses = self._poses.items()
        states = {index: s for index, item in poses if (s := _record(topics.ODOMETRY, item))}
        self._poses.clear()
        for index, state in states.items():
            self._pictures.take(index, state, now)
            codec.set_body_frame(self._body_frames[index], index, state)
        if states:
            self._write_frames(topics.TF, [self._body_frames[index] for index in states])
        for topic, data in self._pictures.due(now, final=final):
            bag.write(_in_root(topic), 0, data, now)

    def _write_frames(self, topic: Topic, frames: list[Any]) -> None:
        self._bag.write(topic, 0, new_message(topic.type, transforms=frames), self._now)


def _record(topic: Topic, item: Any) -> Any:
    try:
        return decoder(topic)(item) if isinstance(item, bytes) else item
    except UNREADABLE:
        return None


def _in_root(topic: Topic) -> Topic:
    return topic._replace(pattern=f"/{topic.pattern}")
