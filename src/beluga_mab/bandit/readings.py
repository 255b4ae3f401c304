"""Every reading of a search, with where and when it was taken."""

import math
from array import array
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beluga_mab.bandit.belief import Ints
from beluga_mab.bandit.layout import ArmLayout
from beluga_mab.common.kernels import Floats

Flags = NDArray[np.bool_]

_COLUMNS = 8


class ProbeReadings(NamedTuple):
    """One entry a reading, in the order told. Higher values are better."""

    arm: Ints
    value: Floats
    vehicle: Ints
    time: Floats  # at its end; NaN for one from before the search
    duration: Floats
    place: Floats  # (readings, 3)

    def take(self, which: slice | Ints | Flags) -> "ProbeReadings":
        """Some of the readings."""
        return ProbeReadings._make(column[which] for column in self)

    def at_arm(self, layout: ArmLayout, within: float = 0.0) -> Flags:
        """Whether each reading was taken at its arm, and not on the way past."""
        return np.asarray(np.linalg.norm(self.place - layout.places[self.arm], axis=1) <= within)

    @property
    def timed(self) -> Flags:
        """Whether each reading was taken during the search."""
        return ~np.isnan(self.time)

    @property
    def elapsed(self) -> Floats:
        """Seconds since the search's first reading; 0 for readings from before it."""
        return np.nan_to_num(self.time - np.nanmin(self.time, initial=math.inf))


def spans_by_arm(arm: Ints, values: Floats) -> Floats:
    """The range of the values at each arm, up to the last that has any."""
    low, high = np.full(arm.max() + 1, np.inf), np.full(arm.max() + 1, -np.inf)
    np.minimum.at(low, arm, values)
    np.maximum.at(high, arm, values)
    spans: Floats = (high - low).clip(0)
    return spans


class ReadingLog:
    """A list of readings to which it is cheap to add."""

    def __init__(self) -> None:
        self._numbers = array("d")

    def __len__(self) -> int:
        return len(self._numbers) // _COLUMNS

    def add(self, *numbers: float) -> None:
        """Add the fields of `ProbeReadings`, in their order and with the place as x, y and z."""
        self._numbers.extend(numbers)

    def first(self, count: int) -> ProbeReadings:
        """A copy of the first readings."""
        table = np.array(self._numbers[: count * _COLUMNS]).reshape(-1, _COLUMNS)
        arm, value, vehicle, time, duration = table[:, :5].T.copy()
        place = table[:, 5:].copy()
        return ProbeReadings(
            arm.astype(np.int64), value, vehicle.astype(np.int64), time, duration, place
        )
