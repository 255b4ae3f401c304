"""When a vehicle on a route needs its next corner, and from where that is chosen."""

import math

from beluga_mab.common.records import Leg, Place, Progress, Waypoint
from beluga_mab.planning.settings import PlannerNodeSettings

LOOK_AHEAD_S = 2.0
"""The policy plans as if turns were free. Asked from so far ahead, it favours gentle ones."""

_BASELINE_S = 0.2, 1.0
"""Two reports give a velocity if they are between these times apart."""


class FlyThrough:
    """Follows one vehicle's reports. A corner is chosen at most once for each reading."""

    def __init__(self, settings: PlannerNodeSettings) -> None:
        self._control = control = settings.control
        self._radius = max(settings.pass_radius, control.arrival_radius)
        self._latest = self._earlier = Progress(-math.inf, 0, Leg.IDLE, 0.0, 0.0, 0.0, 0.0)
        self._velocity = 0.0, 0.0
        self.has_news = False
        """Whether a reading has come since the last choice."""

    def follow(self, progress: Progress) -> None:
        """Note where the vehicle is."""
        self._latest, earlier = progress, self._earlier
        seconds = progress.stamp - earlier.stamp
        if 0 <= seconds < _BASELINE_S[0]:
            return
        self._earlier, self._velocity = progress, (0.0, 0.0)
        if 0 < seconds < _BASELINE_S[1]:
            east, north = progress.x - earlier.x, progress.y - earlier.y
            seconds = max(seconds, math.hypot(east, north) / self._control.max_speed)  # a jump
            self._velocity = east / seconds, north / seconds

    def is_due(self, goal: Waypoint) -> bool:
        """Whether to choose the corner after `goal` now."""
        done = (self._latest.waypoint, self._latest.leg) == (goal.id, Leg.DONE)
        return self.has_news and (done or self.is_near(goal))

    def is_near(self, goal: Waypoint) -> bool:
        """Whether the vehicle is within the pass radius of `goal`, and level with it."""
        here, control = self._latest, self._control
        level = abs(goal.z - here.z) <= control.arrival_height * control.hold_factor
        return level and math.hypot(goal.x - here.x, goal.y - here.y) <= self._radius

    @property
    def ahead(self) -> Place:
        """Where the vehicle's way would take it."""
        here, (east, north) = self._latest, self._velocity
        return here.x + LOOK_AHEAD_S * east, here.y + LOOK_AHEAD_S * north, here.z
