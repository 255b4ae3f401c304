"""Keeps a vehicle where the cameras can see it, and brings it back when they cannot."""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.records import State
from beluga_mab.vehicle.route import Circle, Point, is_free, towards

# Gaps, in metres from the hull's centre to the nearest view; negative inside one.
_WIDE = 0.3  # an area with a larger gap is an obstacle; any other is a strip that may be crossed
_EDGE = 0.15  # where such an obstacle ends
_SHOWS = -0.06  # the hull shows however it lies
_WELL_SEEN = -0.4  # all of it shows

_LOOK_AHEAD = 0.7, 1.2  # m; a route that is blind at both runs along a strip, and not across it
_SIDESTEPS = [side * 0.04 * step for step in range(1, 10) for side in (1, -1)]  # m
_END = 0.35  # m from the centre to either end of the hull
_PEEK_AFTER, _LOST_AFTER = 0.7, 4.0  # s unseen
_SEEN_WITHIN = 0.5  # s
_INSIDE_FENCE = 0.7  # share of the fence's radius, within which a lost vehicle seeks a view


class Coverage(Protocol):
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
    """Turns coverage into obstacles, stations and detours.

    `seen` is when a camera last saw the vehicle. `refuge` is where it should go while it is lost.
    """

    def __init__(self, coverage: Coverage, fence: float) -> None:
        self.seen = 0.0
        self.refuge: Point | None = None
        self._coverage, self._fence = coverage, fence
        self._x, self._y = np.meshgrid(coverage.axis, coverage.axis)
        self._radius = np.hypot(self._x, self._y)
        self._circles: dict[tuple[int, float], list[Circle]] = {}

    def can_track(self, x: float, y: float, z: float) -> bool:
        """Whether a live camera would see a vehicle at a place."""
        return bool(self._coverage.trackable(np.array([[x, y, z]]))[0])

    def obstacles(self, state: State, z: float) -> list[Circle]:
        """Circles that cover the wide blind areas; none while the vehicle is to leave one."""
        if self.refuge or self._coverage.gap(state.x, state.y, z) > _WIDE:
            return []
        key = self._coverage.live, round(z, 1)
        if key not in self._circles:
            self._circles[key] = self._cover(z)
        return self._circles[key]

    def station(self, arm: Point, z: float, here: Point, reach: float) -> Point:
        """The best seen place within `reach` of an arm; of two alike, the nearer to `here`."""
        gap = self._coverage.gap
        if gap(*arm, z) <= _SHOWS:
            return arm
        bearings = [math.tau * k / 8 for k in range(8)]
        places = [(arm[0] + reach * math.cos(b), arm[1] + reach * math.sin(b)) for b in bearings]
        best = min(gap(*place, z) for place in places)
        good = [place for place in places if gap(*place, z) < best + reach / 2]
        nearest = min(good, key=lambda place: math.dist(place, here))
        alike = [place for place in good if math.dist(place, nearest) < 1.5 * reach]
        x, y = np.mean(alike, axis=0).tolist()
        return towards(arm, (arm[0] + 1e3 * (x - arm[0]), arm[1] + 1e3 * (y - arm[1])), reach)

    def sidestep(self, here: Point, corner: Point, z: float) -> Point | None:
        """A point to head for, in view, if the way to `corner` runs along a blind strip."""
        gap, distance = self._coverage.gap, math.dist(here, corner)
        near, far = (towards(here, corner, ahead) for ahead in _LOOK_AHEAD)
        if distance < _LOOK_AHEAD[1] or min(gap(*near, z), gap(*far, z)) <= _SHOWS:
            return None
        east, north = (here[1] - corner[1]) / distance, (corner[0] - here[0]) / distance
        places = ((near[0] + step * east, near[1] + step * north) for step in _SIDESTEPS)
        return next((place for place in places if gap(*place, z) <= _SHOWS), None)

    def peek(self, state: State, arm: Point, now: float) -> float:
        """1 or -1 for the turn that brings an end of an unseen hull into view; else 0.

        Where either turn would do, it is the one that swings the centre towards `arm`.
        """
        if now - self.seen < _PEEK_AFTER:
            return 0.0

        def gap_after(turn: float) -> float:
            east, north = _END * math.cos(state.yaw + turn), _END * math.sin(state.yaw + turn)
            ends = (state.x + east, state.y + north), (state.x - east, state.y - north)
            return sum(self._coverage.gap(*end, state.z) for end in ends)

        gain = gap_after(-math.pi / 4) - gap_after(math.pi / 4)
        if abs(gain) < _END / 2:
            gain = math.sin(state.yaw - math.atan2(arm[1] - state.y, arm[0] - state.x))
        return math.copysign(1.0, gain)

    def check(self, state: State, zones: Sequence[Circle], now: float) -> bool:
        """Set or clear the refuge. True if the vehicle has just been lost."""
        unseen, gap = now - self.seen, self._coverage.gap(state.x, state.y, state.z)
        if self.refuge:
            if unseen < _SEEN_WITHIN and gap < _WELL_SEEN / 2:
                self.refuge = None
            elif self._coverage.gap(*self.refuge, state.z) > _SHOWS:
                self.refuge = self._nearest_view(state, zones)
        elif unseen > (_SEEN_WITHIN if gap > _WIDE else _LOST_AFTER):
            self.refuge = self._nearest_view(state, zones)
            return self.refuge is not None
        return False

    def _nearest_view(self, state: State, zones: Sequence[Circle]) -> Point | None:
        good = self._coverage.gaps(state.z) <= _WELL_SEEN
        good &= self._radius <= _INSIDE_FENCE * self._fence
        x, y = self._x[good], self._y[good]
        order = np.argsort(np.hypot(x - state.x, y - state.y))
        places = ((float(x[index]), float(y[index])) for index in order)
        return next((place for place in places if is_free(place, zones, self._fence)), None)

    def _cover(self, z: float) -> list[Circle]:
        """Greedily: the largest circle about a blind cell that no circle covers yet."""
        gaps = np.where(self._radius <= self._fence, self._coverage.gaps(z), 0.0)
        circles: list[Circle] = []
        while gaps.flat[cell := gaps.argmax()] > _WIDE:
            x, y, gap = (float(each.flat[cell]) for each in (self._x, self._y, gaps))
            circles.append((x, y, gap - _EDGE))
            gaps[np.hypot(self._x - x, self._y - y) < gap] = 0.0
        return circles
