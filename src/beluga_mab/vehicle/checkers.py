"""Arrival and stall: two checks that stand outside the control laws."""

import math
from enum import Enum, auto

from beluga_mab.common.records import Leg, State, Waypoint
from beluga_mab.vehicle.settings import ControlSettings, SafetySettings

_MIN_PROGRESS_M = 0.08
_SNAGGED_WITHIN_M = 0.35  # a vehicle that has stayed within this is not going round anything


class GoalChecker:
    """Follows one waypoint from flying, through its dwell, to done.

    A `repeat` follows a finished dwell at the same place, so it need not arrive again.
    """

    def __init__(self, waypoint: Waypoint, *, counts_height: bool, repeat: bool) -> None:
        self.waypoint = waypoint
        self.repeat = self._holding = repeat
        self.since: float | None = None
        self._counts_height = counts_height

    def restart(self) -> None:
        """Drop a dwell that is under way."""
        self.since, self._holding = None, False

    def left(self, stamp: float) -> float:
        """Seconds of the dwell that are still to come."""
        return self.waypoint.dwell - (0.0 if self.since is None else stamp - self.since)

    def check(self, state: State, gains: ControlSettings) -> Leg:
        """Flying, dwelling or done."""
        waypoint = self.waypoint
        error = math.hypot(waypoint.x - state.x, waypoint.y - state.y) / gains.arrival_radius
        if self._counts_height:
            error = max(error, abs(waypoint.z - state.z) / gains.arrival_height)
        if error > (gains.hold_factor if self._holding else 1.0):
            self.restart()
            return Leg.FLYING
        if self.since is None:
            self.since, self._holding = state.stamp, True
        return Leg.DONE if self.left(state.stamp) < 1e-6 else Leg.DWELLING


class Headway(Enum):
    """What has become of a vehicle's headway."""

    GAINING = auto()
    WAITING = auto()
    BLOCKED = auto()
    STALLED = auto()


class ProgressChecker:
    """Times how long a vehicle gets no nearer than it has been, and tells traffic from a snag."""

    def __init__(self, safety: SafetySettings) -> None:
        self._safety = safety
        self._nearest = math.inf
        self._waited = 0.0
        self._place = 0.0, 0.0
        self._crowded = False

    def check(
        self, state: State, remaining: float, dt: float, *, hindered: bool, detouring: bool
    ) -> Headway:
        """Note `dt` seconds of flying, the distance to go, and what other vehicles do to it."""
        here = state.x, state.y
        if remaining < self._nearest - _MIN_PROGRESS_M:
            self._nearest, self._waited, self._place, self._crowded = remaining, 0.0, here, False
            return Headway.GAINING
        self._waited += dt
        moved = math.dist(here, self._place) > _SNAGGED_WITHIN_M
        self._crowded |= hindered or (detouring and moved)
        if self._waited > (self._safety.blocked_time if hindered else self._safety.stall_time):
            return Headway.BLOCKED if self._crowded else Headway.STALLED
        return Headway.WAITING
