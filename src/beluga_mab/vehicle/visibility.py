"""Keeps a vehicle where the cameras can see it, and brings it back when they cannot."""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.records import State, Waypoint
from beluga_mab.vehicle.route import Circle, Point, in_sight, is_free, offset, towards

# Gaps, from the hull's centre to the nearest view; negative inside one.
_BLIND_GAP_M = 0.3  # an area with a larger gap is an obstacle; any other is a strip to be crossed
_BLIND_EDGE_GAP_M = 0.15  # where such an obstacle ends
_SEEN_GAP_M = -0.06  # the hull shows however it lies
_WHOLE_GAP_M = -0.4  # all of it shows

_LOOK_NEAR_M, _LOOK_FAR_M = 0.7, 1.2  # a route that is blind at both runs along a strip
_SIDESTEPS_M = [side * 0.04 * step for step in range(1, 10) for side in (1, -1)]
_STRIP_PROBE_M = 0.7  # either way, at which the gaps tell which way a strip runs
_GAP_TOLERANCE_M = 0.1  # by which those gaps may differ and mean nothing
_LEAD_IN_M = 1.2  # of straight approach, after which the tether trails behind the hull
_LEAD_IN_REACHED_M, _REFUGE_REACHED_M = 0.3, 0.1
_UNSEEN_AFTER_S, _LOST_AFTER_S = 0.5, 4.0  # without a sighting
_REFUGE_FENCE_SHARE = 0.7  # of the fence's radius, within which a lost vehicle seeks a view


class CoverageMap(Protocol):
    """What the live cameras see, as `perception.coverage.Coverage` has it."""

    live: int
    axis: NDArray[np.float64]

    def gaps(self, z: float) -> NDArray[np.float32]:
        """Metres from each cell [row y, column x] to the nearest view; negative inside one."""

    def gap(self, x: float, y: float, z: float) -> float:
        """`gaps` at one place."""

    def trackable(self, points: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Whether a hull can be tracked at each row of x, y and z."""


class Visibility:
    """Turns coverage into obstacles and detours.

    `seen` is when a camera last saw the vehicle. `losses` counts the times that it was lost on the
    present waypoint.
    """

    def __init__(self, coverage: CoverageMap, fence: float) -> None:
        self.seen = math.inf
        self.losses = 0
        self._refuge: Point | None = None
        self._lead_in: Point | None = None
        self._lead_in_due = False
        self._coverage, self._fence = coverage, fence
        self._x, self._y = np.meshgrid(coverage.axis, coverage.axis)
        self._radius = np.hypot(self._x, self._y)
        self._circles: dict[tuple[int, float], list[Circle]] = {}

    @property
    def lost(self) -> bool:
        """Whether the vehicle is to get back into view before anything else."""
        return self._refuge is not None

    @property
    def detour(self) -> Point | None:
        """Where to go before the waypoint."""
        return self._refuge or self._lead_in

    def begin(self, *, long_hold: bool) -> None:
        """Start on a waypoint. A long hold is worth an approach from across a strip."""
        self.losses, self._lead_in = 0, None
        self._lead_in_due = long_hold

    def update(
        self, state: State, arm: Waypoint | None, zones: Sequence[Circle], now: float
    ) -> None:
        """Set or clear the detour, on the way to an arm or with none."""
        gap, here = self._coverage.gap, (state.x, state.y)
        unseen = now - self.seen
        if not self._refuge:
            if unseen > (_UNSEEN_AFTER_S if gap(*here, state.z) > _BLIND_GAP_M else _LOST_AFTER_S):
                self._refuge, self._lead_in_due = self._nearest_view(state, zones), True
                self.losses += self.lost
        elif unseen < _UNSEEN_AFTER_S and gap(*here, state.z) < _WHOLE_GAP_M / 2:
            self._refuge = None
        elif (
            gap(*self._refuge, state.z) > _SEEN_GAP_M
            or math.dist(self._refuge, here) < _REFUGE_REACHED_M
        ):
            self._refuge = self._nearest_view(state, zones)  # it is no better there after all
        if arm and self._lead_in_due and not self._refuge:
            self._lead_in, self._lead_in_due = self._place_across(arm, state, zones), False
        if self._lead_in and (not arm or math.dist(self._lead_in, here) < _LEAD_IN_REACHED_M):
            self._lead_in = None

    def can_track(self, waypoint: Waypoint) -> bool:
        """Whether a live camera would see a vehicle at a waypoint."""
        return bool(self._coverage.trackable(np.array([[waypoint.x, waypoint.y, waypoint.z]]))[0])

    def is_marginal(self, waypoint: Waypoint) -> bool:
        """Whether part of a hull at a waypoint may be out of view."""
        return self._coverage.gap(waypoint.x, waypoint.y, waypoint.z) > _WHOLE_GAP_M

    def obstacles(self, state: State, z: float) -> list[Circle]:
        """Circles that cover the wide blind areas; none while the vehicle is to leave one."""
        if self._refuge or self._coverage.gap(state.x, state.y, z) > _BLIND_GAP_M:
            return []
        key = self._coverage.live, round(z, 1)
        if key not in self._circles:
            self._circles[key] = self._cover(z)
        return self._circles[key]

    def sidestep(self, here: Point, corner: Point, z: float) -> Point | None:
        """A point to head for, in view, if the way to `corner` runs along a blind strip."""
        gap, distance = self._coverage.gap, math.dist(here, corner)
        near, far = (towards(here, corner, ahead) for ahead in (_LOOK_NEAR_M, _LOOK_FAR_M))
        if distance < _LOOK_FAR_M or min(gap(*near, z), gap(*far, z)) <= _SEEN_GAP_M:
            return None
        (x, y), (east, north) = near, (part / distance for part in offset(here, corner))
        places = ((x - step * north, y + step * east) for step in _SIDESTEPS_M)
        seen = (place for place in places if gap(*place, z) <= _SEEN_GAP_M)
        # As far off as the corner, so that no law slows for it.
        return next((_along(here, _bearing(here, place), distance) for place in seen), None)

    def turn_into_view(self, state: State, arm: Point, now: float) -> float:
        """1 or -1 for the turn that brings an end of an unseen hull into view; else 0.

        Where either turn would do, it is the one that swings the centre towards `arm`.
        """
        if now - self.seen < _UNSEEN_AFTER_S:
            return 0.0

        here = state.x, state.y
        right, straight, left = (
            self._across(here, state.yaw + turn, state.z) for turn in (-math.pi / 4, 0, math.pi / 4)
        )
        if straight > max(left, right):
            return 0.0
        if abs(gain := left - right) < _GAP_TOLERANCE_M:
            gain = math.sin(state.yaw - _bearing(here, arm))
        return math.copysign(1.0, gain)

    def _place_across(
        self, waypoint: Waypoint, state: State, zones: Sequence[Circle]
    ) -> Point | None:
        """The place from which to approach an arm in a strip, so as to lie across the strip.

        A vehicle on station swings into line with its tether, which trails the way it came.
        """
        gap, arm, z = self._coverage.gap, (waypoint.x, waypoint.y), waypoint.z
        if not self.is_marginal(waypoint):
            return None
        costs = {}
        for bearing in np.linspace(0, math.tau, 24, endpoint=False).tolist():
            place = _along(arm, bearing, _LEAD_IN_M)
            free = is_free(place, zones, self._fence + _WHOLE_GAP_M)
            if free and in_sight(place, arm, zones) and gap(*place, z) <= _WHOLE_GAP_M:
                way = _GAP_TOLERANCE_M * math.dist(place, (state.x, state.y))
                costs[place] = way - self._across(arm, bearing, z)
        return min(costs, key=costs.__getitem__, default=None)

    def _across(self, point: Point, bearing: float, z: float) -> float:
        """How deep a line through a point reaches into the views; most across a strip."""
        ends = (_along(point, bearing, reach) for reach in (_STRIP_PROBE_M, -_STRIP_PROBE_M))
        return -sum(self._coverage.gap(*end, z) for end in ends)

    def _nearest_view(self, state: State, zones: Sequence[Circle]) -> Point | None:
        # The true views differ from the calibrated ones, so it must be better seen than here.
        worst = min(self._coverage.gap(state.x, state.y, state.z), 0.0) + _WHOLE_GAP_M
        good = self._coverage.gaps(state.z) <= worst
        good &= self._radius <= _REFUGE_FENCE_SHARE * self._fence
        x, y = self._x[good], self._y[good]
        order = np.argsort(np.hypot(x - state.x, y - state.y))
        places = ((float(x[index]), float(y[index])) for index in order)
        return next((place for place in places if is_free(place, zones, self._fence)), None)

    def _cover(self, z: float) -> list[Circle]:
        """Greedily: the largest circle about a blind cell that no circle covers yet."""
        gaps = np.where(self._radius <= self._fence, self._coverage.gaps(z), 0.0)
        circles: list[Circle] = []
        while gaps.flat[cell := gaps.argmax()] > _BLIND_GAP_M:
            x, y, gap = (float(each.flat[cell]) for each in (self._x, self._y, gaps))
            circles.append((x, y, gap - _BLIND_EDGE_GAP_M))
            gaps[np.hypot(self._x - x, self._y - y) < gap] = 0.0
        return circles


def _along(point: Point, bearing: float, distance: float) -> Point:
    x, y = point
    return x + distance * math.cos(bearing), y + distance * math.sin(bearing)


def _bearing(start: Point, end: Point) -> float:
    east, north = offset(start, end)
    return math.atan2(north, east)
