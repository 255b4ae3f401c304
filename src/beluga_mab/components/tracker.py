"""Feeds the tracker with frames, heights and estimates, and publishes what it sees."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from beluga_mab.common import topics
from beluga_mab.common.codec import to_seconds
from beluga_mab.common.records import Event, Health, Status
from beluga_mab.common.wire import Wire
from beluga_mab.components.settings import TrackerNodeSettings
from beluga_mab.perception.camera_files import load_cameras
from beluga_mab.perception.camera_info import binning, cropped, is_same_lens
from beluga_mab.perception.camera_monitor import LOST_AFTER_S, CameraMonitor
from beluga_mab.perception.image_messages import is_raw, pixels
from beluga_mab.perception.tracker import Tracker


class TrackerComponent:
    """One tracker for all cameras and vehicles."""

    def __init__(self, wire: Wire, settings: TrackerNodeSettings) -> None:
        self._wire = wire
        self.cameras = load_cameras(settings.tracker)
        self.tracker = Tracker(
            settings.tracker, cameras=self.cameras, tank=settings.tank, vehicles=settings.vehicles
        )
        self.monitor = CameraMonitor(wire, cameras=len(self.cameras), vehicles=settings.vehicles)
        self.frames = 0
        self.stamps: dict[int, float] = {}
        """That of each camera's latest frame."""
        self._raw_heard = [-math.inf] * len(self.cameras)
        self._latest: dict[int, np.ndarray] = {}
        self._infos: dict[int, tuple[object, ...]] = {}
        self._calling = -1
        self._stamp = 0.0
        self._event = wire.sender(topics.EVENTS)
        for vehicle in range(settings.vehicles):
            wire.listen(topics.HEIGHT, vehicle, partial(self.tracker.set_height, vehicle))
            wire.listen(topics.ODOMETRY, vehicle, partial(self.tracker.set_state, vehicle))
        if settings.vehicles > 1:
            wire.listen(topics.STATUS, 0, self._on_status)
        wire.report(self._health)

    def take_frame(self, camera: int, message: Any) -> None:
        """Track an Image, or a CompressedImage from a camera that is sending no raw ones."""
        if is_raw(message):
            self._raw_heard[camera] = self._wire.steady()
        elif self._wire.steady() - self._raw_heard[camera] < LOST_AFTER_S:
            return
        self.see(camera, to_seconds(message.header.stamp), pixels(message))

    def take_info(self, camera: int, info: Any) -> None:
        """Follow a CameraInfo's region of interest, and speak up if its lens is not the file's."""
        roi = info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height
        size = info.width, info.height, *binning(info)
        content = *size, info.distortion_model, *info.k, *info.d, *roi
        if content == self._infos.get(camera):
            return
        calibrated = self.cameras[camera]
        self.tracker.set_camera(camera, replace(calibrated, lens=cropped(calibrated.lens, info)))
        self._infos[camera] = content
        if not is_same_lens(calibrated.lens, info):
            text = (
                f"The lens in the camera_info of {topics.camera_name(camera)} is not the one in "
                "its file, which is used. Give each driver its own camera_name, or calibrate again."
            )
            self._event(Event(self._wire.stamp(), -1, "camera_info", text))

    def overlay(self, camera: int) -> np.ndarray:
        """The latest frame of a camera in `stamps`, with what the tracker saw in it."""
        return self.tracker.overlay(camera, self._latest[camera])

    def see(self, camera: int, stamp: float, image: np.ndarray) -> None:
        """Look for the vehicles in a frame that has just arrived, stamped by its camera's clock."""
        self.frames += 1
        if (corrected := self.monitor.correct(camera, stamp)) is not None:
            self.monitor.publish(camera, self.tracker.process(camera, corrected, image))
            self._latest[camera] = image
            self.stamps[camera] = self._stamp = corrected

    def _on_status(self, status: Status) -> None:
        if status.calling != self._calling:
            self._calling = status.calling
            self.tracker.call(status.calling, self._stamp)

    def _health(self) -> list[Health]:
        identified = self.tracker.identified
        unnamed = [v for v, known in enumerate(identified) if len(identified) > 1 and not known]
        health = self.monitor.health(("frames", str(self.frames)))
        return [health._replace(vehicles=tuple(unnamed), unidentified=self.tracker.unidentified)]
