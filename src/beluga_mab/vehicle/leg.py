"""Arrival and stall: two checks that stand outside the control laws."""

import math

from beluga_mab.common.records import Leg, State, Waypoint
from beluga_mab.vehicle.settings import ControlSettings

_PROGRESS = 0.08  # m nearer that counts as progress


class Arrival:
    """Follows one waypoint from flying, through its dwell, to done."""

    def __init__(self, waypoint: Waypoint, *, counts_height: bool, holding: bool) -> None:
        """`holding`: the vehicle has just finished a dwell at the same place."""
        self.waypoint = waypoint
        self.since: float | None = None
        self._counts_height = counts_height
        self._holding = self.repeat = holding

    def restart(self) -> None:
        """Drop a dwell that is under way."""
        self.since, self._holding = None, False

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
        return Leg.DONE if state.stamp - self.since >= waypoint.dwell - 1e-6 else Leg.DWELLING


class Headway:
    """Keeps the time `since` which a vehicle has got no nearer than it had already been."""

    def __init__(self) -> None:
        self.since = 0.0
        self._nearest = math.inf

    def update(self, remaining: float, now: float) -> bool:
        """Note the distance still to go, and say whether it is progress."""
        if remaining >= self._nearest - _PROGRESS:
            return False
        self._nearest, self.since = remaining, now
        return True
