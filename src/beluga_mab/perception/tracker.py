"""Frames to sightings of named vehicles, by the detector that the settings choose."""

import math
from collections.abc import Sequence
from pkgutil import resolve_name

import cv2
import numpy as np

from beluga_mab.common.errors import InputError
from beluga_mab.common.records import Height, State
from beluga_mab.common.tank import Tank
from beluga_mab.perception.camera import Camera
from beluga_mab.perception.detectors import DETECTORS
from beluga_mab.perception.detectors.interface import (
    CameraFrame,
    Detections,
    Detector,
    Found,
    Priors,
)
from beluga_mab.perception.heights import is_plausible
from beluga_mab.perception.images import Image
from beluga_mab.perception.overlay import draw_overlay
from beluga_mab.perception.settings import TrackerSettings
from beluga_mab.perception.tank_view import TankView

_USUAL_DEPTH = 0.4  # m, assumed until a height arrives


class Tracker:
    """Checks the frames, heights and estimates, and hands them to the detector."""

    def __init__(
        self, settings: TrackerSettings, *, cameras: Sequence[Camera], tank: Tank, vehicles: int
    ) -> None:
        cv2.setNumThreads(0)  # on patches this small, waking a thread costs more than it saves
        detector: type[Detector] = resolve_name(DETECTORS[settings.detector])
        self._detector = detector(settings, tank, vehicles)
        self._tank, self._cameras = tank, list(cameras)
        self._views = [self._view(camera) for camera in cameras]
        self._priors = Priors([tank.water_level - _USUAL_DEPTH] * vehicles, [None] * vehicles)
        self._latest = Detections([], unnamed=range(vehicles))
        self._by_camera = [self._latest] * len(cameras)

    @property
    def identified(self) -> list[bool]:
        """For each vehicle, whether the tracker knows which hull it is."""
        return [v not in self._latest.unnamed for v in range(len(self._priors.heights))]

    @property
    def unidentified(self) -> int:
        """Hulls in steady view that have no identity."""
        return self._latest.unidentified

    def set_camera(self, index: int, camera: Camera) -> None:
        """Replace a camera, as when its CameraInfo arrives."""
        self._views[index], self._cameras[index] = self._view(camera), camera

    def set_height(self, vehicle: int, height: Height) -> None:
        """Take a vehicle's height. One that cannot be true is ignored."""
        if is_plausible(height.z, self._tank):
            self._priors.heights[vehicle] = min(height.z, self._tank.water_level)

    def set_state(self, vehicle: int, state: State) -> None:
        """Take the estimator's latest state, whose velocity sharpens the prediction."""
        if math.isfinite(state.stamp + sum(state.motion)):
            self._priors.states[vehicle] = state

    def call(self, vehicle: int, stamp: float) -> None:
        """Say which vehicle turns from `stamp` on, or -1. Repeating it has no effect."""
        if vehicle != self._priors.calling:
            self._priors = self._priors._replace(calling=vehicle, called_at=stamp)

    def process(self, camera_index: int, stamp: float, image: Image) -> Found:
        """Each vehicle found in an RGB frame, with its sighting."""
        frame = CameraFrame(camera_index, stamp, image, self._fitted(camera_index, image))
        self._latest = self._by_camera[camera_index] = self._detector.detect(frame, self._priors)
        return self._latest.found

    def overlay(self, camera_index: int, image: Image) -> Image:
        """A copy of the frame last processed, showing the mask, the outlines and the vehicles."""
        seen = self._by_camera[camera_index]
        poses = [(str(v + 1), s.x, s.y, s.z, s.yaw) for v, s in seen.found]
        return draw_overlay(image, self._fitted(camera_index, image), seen.outlines, poses)

    def _view(self, camera: Camera) -> TankView:
        return TankView(camera.at_level(self._tank.water_level), self._tank.radius)

    def _fitted(self, index: int, image: Image) -> TankView:
        """A camera's view, rescaled if the frames are not of the calibrated size."""
        if image.shape[2:] != (3,) or image.dtype != np.uint8:
            raise InputError("the tracker needs 8-bit RGB frames")
        rows, columns, _ = image.shape
        if self._views[index].mask.shape != (rows, columns):
            self._views[index] = self._view(self._cameras[index].resized(columns, rows))
        return self._views[index]
