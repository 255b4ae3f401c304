"""Feeds the tracker with frames, heights and estimates, and publishes what it sees."""

import math
from functools import partial
from typing import Any

import numpy as np

from beluga_mab.common import topics
from beluga_mab.common.codec import to_seconds
from beluga_mab.common.records import Health, Level, Status
from beluga_mab.common.wire import Wire
from beluga_mab.mission.config import Config
from beluga_mab.perception.camera_files import load_cameras
from beluga_mab.perception.frames import is_raw, pixels
from beluga_mab.perception.tracker import Tracker

SILENT_S = 1.0


class Lookout:
    """One tracker for all cameras and vehicles. `problems` says why frames are refused."""

    def __init__(self, wire: Wire, config: Config) -> None:
        self._wire = wire
        self.cameras = load_cameras(config.tracker)
        self.tracker = Tracker(
            config.tracker, cameras=self.cameras, tank=config.tank, vehicles=config.vehicles
        )
        self.problems: dict[int, str] = {}
        self.frames = 0
        self._heard = [-math.inf] * len(self.cameras)
        self._raw_heard = self._heard.copy()
        self._latest: dict[int, np.ndarray] = {}
        self._lenses: dict[int, dict[str, Any]] = {}
        self._calling = -1
        self._stamp = 0.0
        self._publish = [wire.sender(topics.SIGHTING, v) for v in range(config.vehicles)]
        for vehicle in range(config.vehicles):
            wire.listen(topics.HEIGHT, vehicle, partial(self.tracker.set_height, vehicle))
            wire.listen(topics.ODOMETRY, vehicle, partial(self.tracker.set_state, vehicle))
        if config.vehicles > 1:
            wire.listen(topics.STATUS, 0, self._on_status)
        wire.report(self._health)

    def take_frame(self, camera: int, message: Any) -> None:
        """Track an Image, or a CompressedImage from a camera that is sending no raw ones."""
        if is_raw(message):
            self._raw_heard[camera] = self._wire.steady()
        elif self._wire.steady() - self._raw_heard[camera] < SILENT_S:
            return
        self.see(camera, to_seconds(message.header.stamp), pixels(message))

    def take_info(self, camera: int, info: Any) -> None:
        """Use the lens in a CameraInfo, unless the driver is uncalibrated and sends zeros."""
        lens = {"width": info.width, "height": info.height, "model": info.distortion_model}
        lens |= {"k": list(info.k), "d": list(info.d)}
        if info.k[0] and lens != self._lenses.get(camera):
            self._lenses[camera] = lens
            self.tracker.set_camera(camera, self.cameras[camera].with_intrinsics(**lens))

    def overlays(self) -> dict[int, np.ndarray]:
        """Each camera's latest frame, with what the tracker saw in it."""
        return {camera: self.tracker.overlay(camera, im) for camera, im in self._latest.items()}

    def see(self, camera: int, stamp: float, image: np.ndarray) -> None:
        """Look for the vehicles in one frame."""
        for vehicle, sighting in self.tracker.process(camera, stamp, image):
            self._publish[vehicle](sighting)
        self.frames += 1
        self._latest[camera] = image
        self._stamp, self._heard[camera] = stamp, self._wire.steady()

    def _on_status(self, status: Status) -> None:
        if status.calling != self._calling:
            self._calling = status.calling
            self.tracker.call(status.calling, self._stamp)

    def _health(self) -> list[Health]:
        now = self._wire.steady()
        faults = [
            f"{topics.camera_name(camera)}: {self.problems.get(camera, 'no frames')}"
            for camera, heard in enumerate(self._heard)
            if now - heard > SILENT_S
        ]
        level = Level.ERROR if len(faults) == len(self._heard) else Level.WARN
        identified = self.tracker.identified
        team = len(identified) > 1
        unnamed = [str(vehicle) for vehicle, known in enumerate(identified) if team and not known]
        values = (
            ("frames", str(self.frames)),
            ("strangers", str(self.tracker.strangers)),
            ("unnamed", " ".join(unnamed)),
        )
        message = "; ".join(faults) or f"{len(self._heard)} cameras"
        return [Health("cameras", level if faults else Level.OK, message, values)]
