"""The tracker node: raw or compressed frames in, sightings and an overlay out."""

from functools import partial

from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from beluga_mab.common import codec, topics
from beluga_mab.common.errors import InputError
from beluga_mab.mission.lookout import Lookout
from beluga_mab.nodes.base import BelugaNode, run
from beluga_mab.nodes.overlay import publish_overlay


class TrackerNode(BelugaNode):
    """One for all cameras."""

    def __init__(self) -> None:
        super().__init__("tracker")
        self._lookout = Lookout(self, self.config)
        self._tracked = self.sender(topics.TRACKED) if self.config.pace > 1 else None
        for camera in range(self.config.cameras):
            self.listen(topics.IMAGE, camera, partial(self._on_frame, camera))
            self.listen(topics.COMPRESSED, camera, partial(self._on_frame, camera))
            self.listen(topics.CAMERA_INFO, camera, partial(self._on_info, camera))
        publish_overlay(self, self._lookout.overlays)

    def _on_frame(self, camera: int, frame: Image | CompressedImage) -> None:
        try:
            if not self.is_fresh(codec.to_seconds(frame.header.stamp)):
                raise InputError("its stamps are not of the present; check the driver's clock")
            self._lookout.take_frame(camera, frame)
        except InputError as error:
            self._complain(camera, str(error))
        if self._tracked and camera == self.config.cameras - 1:
            self._tracked(frame.header)

    def _on_info(self, camera: int, info: CameraInfo) -> None:
        try:
            if self.is_fresh(codec.to_seconds(info.header.stamp)):
                self._lookout.take_info(camera, info)
        except InputError as error:
            self._complain(camera, f"camera_info: {error}")

    def _complain(self, camera: int, problem: str) -> None:
        if self._lookout.problems.get(camera) != problem:
            self._lookout.problems[camera] = problem
            self.get_logger().warning(f"{topics.camera_name(camera)}: {problem}")


if __name__ == "__main__":
    run(TrackerNode)
