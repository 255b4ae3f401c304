"""The tracker node: raw or compressed frames in, sightings and an overlay out."""

from collections.abc import Callable
from functools import partial
from typing import Any

from std_msgs.msg import Header

from beluga_mab.common import codec, topics
from beluga_mab.common.errors import InputError
from beluga_mab.components.settings import TrackerNodeSettings
from beluga_mab.components.tracker import TrackerComponent
from beluga_mab.nodes.base import BelugaNode
from beluga_mab.nodes.overlay import publish_overlay
from beluga_mab.nodes.process import run
from beluga_mab.nodes.transforms import broadcast_cameras
from beluga_mab.perception.camera_clocks import MAX_LATENCY


class TrackerNode(BelugaNode[TrackerNodeSettings]):
    """One for all cameras."""

    def __init__(self) -> None:
        super().__init__("tracker", TrackerNodeSettings)
        self._tracker = TrackerComponent(self, self.settings)
        self._tracked = self.sender(topics.TRACKED) if self.settings.pace > 1 else None
        self._reached = 0.0
        for camera in range(self.settings.cameras):
            for topic, use in (
                (topics.IMAGE, self._tracker.take_frame),
                (topics.COMPRESSED, self._tracker.take_frame),
                (topics.CAMERA_INFO, self._tracker.take_info),
            ):
                self.listen(topic, camera, partial(self._take, use, camera))
        broadcast_cameras(self, self._tracker.cameras)
        publish_overlay(self, self._tracker)

    def work(self) -> float:
        """In a hurried simulation, say how far the tracker has got."""
        if self._tracked and (now := self.stamp()) != self._reached:
            self._reached, header = now, Header()
            codec.set_time(header.stamp, now)
            self._tracked(header)
        return super().work()

    def _take(self, use: Callable[[int, Any], None], camera: int, message: Any) -> None:
        """Pass a frame or a CameraInfo on, or else note why it cannot be used."""
        latency = self.stamp() - codec.to_seconds(message.header.stamp)
        try:
            if not self.simulated and not abs(latency) < MAX_LATENCY:
                raise InputError("its stamps are not of the present; check the driver's clock")
            use(camera, message)
        except InputError as error:
            self._tracker.monitor.problems[camera] = str(error)


if __name__ == "__main__":
    run(TrackerNode)
