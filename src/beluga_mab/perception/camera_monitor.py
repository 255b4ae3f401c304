"""Watches frames arrive: corrects their stamps, and says which cameras are lost."""

import math

from beluga_mab.common import topics
from beluga_mab.common.records import RATE, Cameras, Health, Level, Sighting
from beluga_mab.common.wire import Wire
from beluga_mab.perception.camera_clocks import CameraClocks

LOST_AFTER_S = 1.0
HEARTBEAT_S = 0.5
UNSEEN_S = 0.05
"""A vehicle that has had no sighting for this long needs a heartbeat for every frame."""


class CameraMonitor:
    """Stands between the cameras and whatever finds the vehicles, be that real or ideal.

    `problems` says why a camera's frames are refused.
    """

    def __init__(self, wire: Wire, *, cameras: int, vehicles: int) -> None:
        self._wire = wire
        self.problems: dict[int, str] = {}
        self.clocks = CameraClocks(cameras)
        self._heard = [-math.inf] * cameras
        self._sighted = [-math.inf] * vehicles
        self._live = (1 << cameras) - 1
        self._sending_since = self._beat = -math.inf
        self._publish = [wire.sender(topics.SIGHTING, vehicle) for vehicle in range(vehicles)]
        self._heartbeat = wire.sender(topics.CAMERAS)

    def correct(self, camera: int, stamp: float) -> float | None:
        """The stamp of a frame that has just arrived, on the run's clock; None to drop it."""
        return self.clocks.correct(camera, stamp, self._wire.stamp())

    def publish(self, camera: int, found: list[tuple[int, Sighting]]) -> None:
        """Pass on what a frame showed, even if that is nothing."""
        now, stamp, before = self._wire.steady(), self._wire.stamp(), self._live
        for vehicle, sighting in found:
            self._sighted[vehicle] = stamp
            self._publish[vehicle](sighting)
        if now - max(self._heard) > LOST_AFTER_S / 2:  # silence of all is no one camera's fault
            self._sending_since = now
        self._heard[camera] = now
        self._live |= 1 << camera
        self.problems.pop(camera, None)
        if now - self._sending_since > LOST_AFTER_S:
            self._live &= ~sum(1 << silent for silent in self._silent(now))
        unseen = any(abs(stamp - sighted) > UNSEEN_S for sighted in self._sighted)
        if self._live != before or abs(stamp - self._beat) > (
            0.9 / RATE if unseen else HEARTBEAT_S
        ):
            self._beat = stamp
            self._heartbeat(Cameras(stamp, self._live))

    def health(self, *values: tuple[str, str]) -> Health:
        """A warning while some cameras are silent, and an error if all are."""
        faults = [
            f"{topics.camera_name(camera)}: {self.problems.get(camera, 'no frames')}"
            for camera in self._silent(self._wire.steady())
        ]
        level = Level.ERROR if len(faults) == len(self._heard) else Level.WARN
        offsets = "clock_offsets_s", " ".join(f"{offset:.3f}" for offset in self.clocks.offsets)
        message = "; ".join(faults) or f"{len(self._heard)} cameras"
        return Health("cameras", level if faults else Level.OK, message, (*values, offsets))

    def _silent(self, now: float) -> list[int]:
        return [camera for camera, heard in enumerate(self._heard) if now - heard > LOST_AFTER_S]
