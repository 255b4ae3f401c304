"""The cameras as they really are: out of line, unsynchronised, late, and on clocks of their own."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from beluga_mab.common.errors import InputError
from beluga_mab.common.records import State
from beluga_mab.perception.camera import Camera
from beluga_mab.perception.camera_files import read_camera
from beluga_mab.sim.world_settings import WorldSettings

Decoy = tuple[float, float, float, float]
"""A false blob's x, y, z and radius."""

_SAME_TIME = 1e-9


class Exposure(NamedTuple):
    """The scene as one camera's shutter caught it. `stamp` is by that camera's clock."""

    camera: int
    stamp: float
    states: list[State]
    decoys: list[Decoy]


class _Delivery(NamedTuple):
    arrival: float
    exposure: Exposure


def load_true_cameras(settings: WorldSettings, calibrations: Sequence[Camera]) -> list[Camera]:
    """The cameras of `world.cameras`, which must pair with the calibrations, or else those."""
    if not settings.cameras:
        return list(calibrations)
    if len(settings.cameras) != len(calibrations):
        raise InputError(
            f"world.cameras: {len(settings.cameras)} true camera(s) for {len(calibrations)} "
            "calibration(s); name one file for each of tracker.cameras, in the same order"
        )
    cameras = list(map(read_camera, settings.cameras))
    for path, camera, calibration in zip(settings.cameras, cameras, calibrations, strict=True):
        try:
            calibration.resized(camera.width, camera.height)
        except InputError as error:
            raise InputError(f"world.cameras: {path}: {error}") from None
    return cameras


class CameraRig:
    """Fires the cameras in turn, and holds each frame back for its delay.

    `cameras` are the true ones, each turned a little from how it is `mounted`. Times are the
    simulator's elapsed seconds.
    """

    def __init__(
        self, settings: WorldSettings, mounted: Sequence[Camera], rng: np.random.Generator
    ) -> None:
        count = len(mounted)
        turns = math.radians(settings.camera_error) * rng.standard_normal((count, 3))
        self.cameras = [
            replace(camera, rotation=camera.rotation @ cv2.Rodrigues(turn)[0])
            for camera, turn in zip(mounted, turns, strict=True)
        ]
        self.clock_errors = (settings.camera_clock_error * rng.uniform(-1, 1, count)).tolist()
        self._delay = settings.camera_delay
        self._jitter = min(settings.camera_jitter, settings.camera_delay)
        self._interval = 1 / (settings.camera_rate * count)
        self._rng = rng
        self._fired = 0
        self._under_way: list[deque[_Delivery]] = [deque() for _ in mounted]

    def skip_to(self, time: float) -> None:
        """Go on from a later time, with no frames for the time between."""
        self._fired = math.floor(time / self._interval + _SAME_TIME)

    def shutters(self, until: float) -> list[tuple[float, int]]:
        """The time and the camera of each exposure that is due by `until`."""
        first, self._fired = self._fired, math.floor((until + _SAME_TIME) / self._interval)
        return [
            ((number + 1) * self._interval, number % len(self.cameras))
            for number in range(first, self._fired)
        ]

    def expose(self, camera: int, time: float, states: list[State], decoys: list[Decoy]) -> None:
        """Send a frame on its way."""
        arrival = time + self._delay + self._jitter * (2 * self._rng.random() - 1)
        stamp = states[0].stamp + self.clock_errors[camera]
        self._under_way[camera].append(_Delivery(arrival, Exposure(camera, stamp, states, decoys)))

    def arrivals(self, until: float) -> list[Exposure]:
        """The frames that have arrived by `until`. Those of one camera never overtake."""
        arrived = []
        for frames in self._under_way:
            arrival = -math.inf
            while frames and frames[0].arrival <= until + _SAME_TIME:
                arrival = max(arrival, frames[0].arrival)
                arrived.append(_Delivery(arrival, frames.popleft().exposure))
        return [each.exposure for each in sorted(arrived, key=lambda each: each.arrival)]
