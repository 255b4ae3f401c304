"""A short tour through every camera's view and across every seam between views, at two heights.

Each leg is the one that gains most in a second. The gain of a view, a seam or a patch of the
tank is concave in the distance flown there, so that the tour moves on to what is new.
"""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.errors import InputError
from beluga_mab.perception.coverage import REACH, Coverage
from beluga_mab.perception.lens import Array
from beluga_mab.vehicle.route import Circle, in_sight

DURATION_S, LONGEST_S = 155.0, 600.0
"""The tour lasts about the first, and goes on while a view or a seam is still to be crossed."""

_SPEED, _CLIMB, _STOP_S = 0.38, 0.14, 2.5  # m/s, m/s and s, usual for the lab's vehicle
_IN_VIEW = -0.2  # m of gap at a waypoint, so that a rough calibration does not hide the hull
_BLIND = 0.3  # m of gap that no leg crosses
_LEGS_AT_A_HEIGHT = 4
_SAMPLES = 24  # along a leg
_PATCHES = 6  # across the tank
_ENOUGH = 0.6  # m flown in a view or a seam, after which it gains little more
_REGION_GAIN = 2.0  # of a view or a seam, in patches
_CROSSED = 0.1  # m


def plan_tour(
    coverage: Coverage,
    places: Array,
    *,
    heights: Sequence[float],
    zones: Sequence[Circle],
    max_speed: float,
) -> Array:
    """Waypoints (N, 3) among `places` (M, 2), whose straight legs are seen and miss the `zones`."""
    layers = [_Layer(coverage, places, z) for z in heights]
    if not (layers := [layer for layer in layers if len(layer.places) > 1]):
        raise InputError("the cameras see too little of the tank for a pattern; see `coverage`")
    first = layers[0]
    tour = [np.append(first.places[np.hypot(*first.places.T).argmin()], first.z)]
    seconds, speed = 0.0, min(_SPEED, max_speed)
    while seconds < LONGEST_S:
        here, open_layers = tour[-1], layers
        if seconds > DURATION_S:
            open_layers = [layer for layer in layers if layer.gains(here, zones, new=True).any()]
            if not open_layers:
                break
        layer = open_layers[(len(tour) - 1) // _LEGS_AT_A_HEIGHT % len(open_layers)]
        lengths = np.hypot(*(layer.places - here[:2]).T)
        times = np.maximum(lengths / speed, abs(layer.z - here[2]) / _CLIMB) + _STOP_S
        rates = layer.gains(here, zones, new=seconds > DURATION_S) / times
        if rates[best := int(rates.argmax())] <= 0:
            break
        layer.fly(here, layer.places[best])
        tour.append(np.append(layer.places[best], layer.z))
        seconds += times[best]
    if len(tour) < _LEGS_AT_A_HEIGHT:
        raise InputError("the cameras and field.keep_out leave no room for a pattern")
    return np.array(tour)


class _Layer:
    """The regions at one height, which are views and seams, and the metres flown in each."""

    def __init__(self, coverage: Coverage, places: Array, z: float) -> None:
        self.z, self._axis, self._gaps = z, coverage.axis, coverage.gaps(z)
        self.places = places[self._gaps[self._cells(places)] <= _IN_VIEW]
        live, own = coverage.live, []
        for camera in range(len(coverage.cameras)):
            coverage.live = 1 << camera
            own.append(coverage.gaps(z))
        coverage.live = live
        regions = [gaps <= _IN_VIEW for gaps in own]
        for one, other in combinations(own, 2):
            further = np.maximum(one, other)
            regions.append(further <= (REACH if further.min() <= REACH else _BLIND))
        self._regions = np.stack([each for each in regions if each.any()] or regions, axis=-1)
        count = self._regions.shape[-1]
        self._flown = np.zeros(count + _PATCHES**2)
        self._is_region = np.arange(len(self._flown)) < count

    def gains(self, start: Array, zones: Sequence[Circle], *, new: bool) -> Array:
        """What the leg to each place gains, or if `new` how many regions it is first to cross."""
        flown, seen = self._legs(start, self.places)
        before, after = self._flown, self._flown + flown
        if new:
            gains = (self._is_region & (before < _CROSSED) & (after >= _CROSSED)).sum(axis=1)
        else:
            gains = (_worth(after) - _worth(before)) @ np.where(self._is_region, _REGION_GAIN, 1.0)
        x, y, _ = start.tolist()
        free = [in_sight((x, y), end, zones) for end in self.places.tolist()]
        return np.asarray(gains * (seen & free), float)

    def fly(self, start: Array, end: Array) -> None:
        """Count a leg as flown."""
        self._flown += self._legs(start, end[None])[0][0]

    def _legs(self, start: Array, ends: Array) -> tuple[Array, NDArray[np.bool_]]:
        """Each leg's metres in each region and each patch, and whether it stays in sight."""
        shares, steps = (np.arange(_SAMPLES) + 0.5) / _SAMPLES, ends - start[:2]
        rows, columns = cells = self._cells(start[:2] + shares[:, None] * steps[:, None])
        row, column = (index * _PATCHES // len(self._axis) for index in (rows, columns))
        metres = np.hypot(*steps.T)[:, None] / _SAMPLES
        if not math.isclose(start[2], self.z):  # only the end of a climb is at this height
            metres = metres * (shares > 0.7)
        patches = (row * _PATCHES + column)[..., None] == np.arange(_PATCHES**2)
        flown = (np.dstack([self._regions[cells], patches]) * metres[..., None]).sum(axis=1)
        return flown, (self._gaps[cells] <= _BLIND).all(axis=1)

    def _cells(self, points: Array) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        index = np.rint((points - self._axis[0]) / (self._axis[1] - self._axis[0])).astype(np.intp)
        return index[..., 1], index[..., 0]


def _worth(metres: Array) -> Array:
    return np.asarray(metres / (metres + _ENOUGH))
