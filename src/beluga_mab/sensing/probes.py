"""What the sensor needs from its probes, be they real or virtual."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple, Protocol

from beluga_mab.common.records import Health, Place


class Reading(NamedTuple):
    """An average, less so many `wild` messages. With no `place`, it spans its time evenly."""

    value: float
    wild: int = 0
    place: Place | None = None


class Probes(Protocol):
    """Where readings come from."""

    def begin(self, vehicle: int) -> None:
        """Forget what this vehicle has measured so far."""

    def read(self, vehicle: int, waypoint: int, arm: int, stamp: float) -> Reading | None:
        """The reading since `begin`, or None if there is none yet."""

    def health(self) -> Health:
        """Whether readings are to be had."""


def mean_place(places: Sequence[Place]) -> Place:
    """The centroid."""
    x, y, z = map(fmean, zip(*places, strict=True))
    return x, y, z
