"""What a detector is given, and what it gives back."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.records import Sighting, State
from beluga_mab.common.tank import Tank
from beluga_mab.perception.images import Image
from beluga_mab.perception.settings import TrackerSettings
from beluga_mab.perception.tank_view import TankView

Found = list[tuple[int, Sighting]]
"""Vehicles, numbered from 0, each with its sighting."""


class CameraFrame(NamedTuple):
    """An 8-bit RGB image, with its camera's view at the same size."""

    camera_index: int
    stamp: float
    image: Image
    view: TankView


class Priors(NamedTuple):
    """What is known of the vehicles without the frame."""

    heights: list[float]  # m, each vehicle's latest
    states: list[State | None]  # the estimator's latest
    calling: int = -1  # the vehicle that a roll call turns
    called_at: float = 0.0


class Detections(NamedTuple):
    """What one frame shows. The last two fields are for a detector that needs a roll call."""

    found: Found
    outlines: Sequence[NDArray[np.float32]] = ()  # polygons of pixels, for the overlay
    unnamed: Collection[int] = ()  # vehicles that it cannot yet tell from the others
    unidentified: int = 0  # hulls in steady view that have no identity


class Detector(Protocol):
    """One instance takes the frames of all cameras. A subclass need only define `detect`."""

    def __init__(self, settings: TrackerSettings, tank: Tank, vehicles: int) -> None:
        return

    def detect(self, frame: CameraFrame, priors: Priors) -> Detections:
        """The vehicles in a frame."""
