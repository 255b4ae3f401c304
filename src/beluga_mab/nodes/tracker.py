"""The tracker node: raw or compressed frames in, sightings and an overlay out."""

from array import array
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from beluga_mab.common import codec, topics
from beluga_mab.common.errors import InputError
from beluga_mab.mission.lookout import Lookout
from beluga_mab.nodes.base import BelugaNode, run
from beluga_mab.perception.images import decode_compressed, view_image

OVERLAY_PERIOD_S = 0.2
PREFER_RAW_S = 1.0


class TrackerNode(BelugaNode):
    """One for all cameras. Compressed frames are used only while a camera sends no raw ones."""

    def __init__(self) -> None:
        super().__init__("tracker")
        self._lookout = Lookout(self, self.config)
        cameras = range(len(self._lookout.cameras))
        self._raw_heard = [-PREFER_RAW_S for _ in cameras]
        self._lenses: dict[int, tuple[Any, ...]] = {}
        self._views: dict[int, np.ndarray] = {}
        self._wanted: set[int] = set()
        self._overlay = self.advertise(topics.OVERLAY)
        self._tracked = self.sender(topics.TRACKED) if self.config.pace > 1 else None
        for camera in cameras:
            self.listen(topics.IMAGE, camera, partial(self._on_raw, camera))
            self.listen(topics.COMPRESSED, camera, partial(self._on_compressed, camera))
            self.listen(topics.CAMERA_INFO, camera, partial(self._on_info, camera))
        self.every(OVERLAY_PERIOD_S, self._show)

    def _on_raw(self, camera: int, frame: Image) -> None:
        self._raw_heard[camera] = self.steady()
        layout = {name: getattr(frame, name) for name in ("encoding", "width", "height", "step")}
        self._process(camera, frame.header, partial(view_image, frame.data, **layout))

    def _on_compressed(self, camera: int, frame: CompressedImage) -> None:
        if self.steady() - self._raw_heard[camera] > PREFER_RAW_S:
            self._process(camera, frame.header, partial(decode_compressed, frame.data))

    def _process(self, camera: int, header: Header, decode: Callable[[], np.ndarray]) -> None:
        stamp = codec.to_seconds(header.stamp)
        try:
            if not self.is_fresh(stamp):
                raise InputError("its stamps are not of the present; check the driver's clock")
            image = decode()
            self._lookout.see(camera, stamp, image)
        except InputError as error:
            self._complain(camera, str(error))
            return
        if camera in self._wanted:
            self._wanted.remove(camera)
            self._views[camera] = self._lookout.tracker.overlay(camera, image)
        if self._tracked and camera == len(self._raw_heard) - 1:
            self._tracked(header)

    def _on_info(self, camera: int, info: CameraInfo) -> None:
        lens = info.width, info.height, tuple(info.k), tuple(info.d), info.distortion_model
        fresh = self.is_fresh(codec.to_seconds(info.header.stamp))
        if self._lenses.get(camera) == lens or not (fresh and info.k[0]):  # 0: uncalibrated
            return
        self._lenses[camera] = lens
        options: dict[str, Any] = dict(
            zip(("width", "height", "k", "d", "model"), lens, strict=True)
        )
        try:
            calibrated = self._lookout.cameras[camera].with_intrinsics(**options)
            self._lookout.tracker.set_camera(camera, calibrated)
        except InputError as error:
            self._complain(camera, f"camera_info: {error}")

    def _complain(self, camera: int, problem: str) -> None:
        if self._lookout.problems.get(camera) != problem:
            self._lookout.problems[camera] = problem
            self.get_logger().warning(f"{topics.camera_name(camera)}: {problem}")

    def _show(self) -> None:
        """Publish the cameras' latest overlays side by side, while anyone is looking."""
        if not self._overlay.get_subscription_count():
            return
        self._wanted = set(range(len(self._raw_heard)))
        if self._views:
            tiles = mosaic(self._views, len(self._raw_heard))
            height, width, _ = tiles.shape
            image = Image(height=height, width=width, step=3 * width, encoding="rgb8")
            image.data, image.header.frame_id = array("B", tiles.tobytes()), topics.MAP_FRAME
            codec.set_time(image.header.stamp, self.stamp())
            self._overlay.publish(image)


def mosaic(views: dict[int, np.ndarray], cameras: int) -> np.ndarray:
    """The views at half size, two to a row."""
    halves = {camera: view[::2, ::2] for camera, view in views.items()}
    height, width, _ = np.max([half.shape for half in halves.values()], axis=0)
    tiles = np.zeros((height * ((cameras + 1) // 2), width * min(cameras, 2), 3), np.uint8)
    for camera, half in halves.items():
        top, left = camera // 2 * height, camera % 2 * width
        tiles[top : top + half.shape[0], left : left + half.shape[1]] = half
    return tiles


if __name__ == "__main__":
    run(TrackerNode)
