"""What a vehicle must stay clear of: the geofence, keep-out zones and the other vehicles."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from beluga_mab.common.records import State, Waypoint
from beluga_mab.common.tank import Tank
from beluga_mab.vehicle.dynamics import clip
from beluga_mab.vehicle.handling import Handling, Limits
from beluga_mab.vehicle.route import Circle, Point, find_route, in_sight, is_free, nearest_free
from beluga_mab.vehicle.settings import SafetySettings

# Metres beyond a boundary at which a vehicle must have stopped, and at which routes pass it.
_STOP, _PASS = 0.06, 0.1
_STOP_VEHICLE, _PASS_VEHICLE = 0.1, 0.2
_LOOK_AHEAD = 1.5  # s of another vehicle's travel that routes avoid
_SILENT = 0.5  # s without news, after which a vehicle is taken to be coasting
_COAST = 2.5  # s at its last speed: about as far as it coasts
_SWING = 0.6  # s of the present turn that the speed limit allows for
_SHARE = 0.5  # of the gap to another vehicle, within which this one must stop
_FAR = 3.0  # m; a more distant obstacle sets no limit
_HELD_UP = 0.1  # m/s
_GRAZING = 0.3  # least share of the surge that counts as closing


class Course(NamedTuple):
    """A route to the free point nearest a goal. With no route, `corners` is empty."""

    corners: list[Point]
    shortfall: float


class Surroundings:
    """Plans routes, and bounds the speed so that the vehicle can always stop in time.

    Two vehicles each keep to their own half of the gap between them, as in buffered Voronoi
    cells (Zhou, Wang, Bandyopadhyay and Schwager, 2017), so they need no agreement. Height is
    ignored, because tethers hang below the vehicles.
    """

    def __init__(self, safety: SafetySettings, tank: Tank) -> None:
        self.fence = tank.radius - safety.wall_margin
        self.heights = safety.min_height, tank.water_level - safety.surface_margin
        self.zones: Sequence[Circle] = ()
        self.others: dict[int, tuple[State, float]] = {}
        self.waypoints: dict[int, Waypoint] = {}
        self.clearance = math.inf
        """The gap to the nearest zone or vehicle, as of the last `limits`."""
        self.yielding = False
        """Whether another vehicle all but stops this one, as of the last `limits`."""
        self._separation = safety.separation

    def objection(self, waypoint: Waypoint, height_tolerance: float) -> str:
        """Why the vehicle may never go to a waypoint; empty if it may."""
        point = waypoint.x, waypoint.y
        inside = abs(waypoint.z - clip(waypoint.z, *self.heights)) < height_tolerance
        if not (inside and is_free(point, (), self.fence)):
            return "outside the geofence"
        return "" if is_free(point, self.zones, self.fence) else "inside a keep-out zone"

    def limits(self, state: State, handling: Handling, now: float) -> Limits:
        """The speeds from which the vehicle can stop short of everything, or turn from the wall."""
        x, y = state.x, state.y
        astern, ahead = -math.inf, math.inf
        self.clearance, self.yielding = math.inf, False
        margin = self._separation + _STOP_VEHICLE
        obstacles = [(cx, cy, radius + _STOP, 1.0) for cx, cy, radius in self.zones]
        obstacles += [(cx, cy, margin, _SHARE) for cx, cy in self._occupied(now)]
        for cx, cy, radius, share in obstacles:
            gap = math.hypot(cx - x, cy - y) - radius
            self.clearance = min(self.clearance, gap)
            if gap < _FAR:
                angle = math.atan2(cy - y, cx - x) - state.yaw
                low, high = _speeds(state, angle, handling.stopping_speed(share * gap))
                astern, ahead = max(astern, low), min(ahead, high)
                self.yielding |= share < 1 and high < _HELD_UP
        gap, angle = self.fence - math.hypot(x, y), math.atan2(y, x) - state.yaw
        low, high = _speeds(state, angle, handling.stopping_speed(gap - _STOP))
        left = min(ahead, max(high, handling.swerving_speed(gap, -angle)))
        right = min(ahead, max(high, handling.swerving_speed(gap, angle)))
        astern, ahead = max(astern, low), min(ahead, high)
        if astern > ahead:
            astern = ahead = (astern + ahead) / 2
        return Limits(astern, ahead, left, right)

    def course(
        self, start: Point, goal: Point, last: list[Point], now: float, *, give_way: bool
    ) -> Course:
        """The way to `goal`, keeping the `last` route while it is still open.

        A vehicle that is to `give_way` also leaves the others' waypoints and paths free.
        """
        fence, reach = self.fence - _PASS, self._separation + _PASS_VEHICLE
        circles = self._zones() + [(x, y, reach) for x, y in self._occupied(now)]
        wanted = []
        for index, (other, heard) in self.others.items():
            if now - heard < _SILENT:
                wanted.append((*_ahead_of(other, _LOOK_AHEAD), reach))
                if give_way and (waypoint := self.waypoints.get(index)):
                    wanted.append((waypoint.x, waypoint.y, reach))
        end = nearest_free(goal, circles + wanted if give_way else circles, fence)
        if end is None:
            return Course([], math.inf)
        passing = [each for each in wanted if math.dist(end, each[:2]) > reach]
        for obstacles in (circles + passing, circles):
            corners = [*last[:-1], end]
            while len(corners) > 1 and in_sight(start, corners[1], obstacles):
                del corners[0]
            if in_sight(start, end, obstacles):
                corners = [end]
            elif not all(in_sight(a, b, obstacles) for a, b in pairwise([start, *corners])):
                corners = find_route(start, end, obstacles, fence)
            if corners or not passing:
                break
        return Course(corners, math.dist(end, goal))

    def walled_off(self, start: Point, goal: Point, tolerance: float) -> bool:
        """Whether the zones alone leave no way to within `tolerance` of `goal`."""
        zones, fence = self._zones(), self.fence - _PASS
        end = nearest_free(goal, zones, fence)
        return not (
            end and math.dist(end, goal) < tolerance and find_route(start, end, zones, fence)
        )

    def _zones(self) -> list[Circle]:
        return [(x, y, radius + _PASS) for x, y, radius in self.zones]

    def _occupied(self, now: float) -> list[Point]:
        """Where the others are, and where those that have fallen silent will have coasted to."""
        points = []
        for other, heard in self.others.values():
            points.append((other.x, other.y))
            if now - heard >= _SILENT:
                points.append(_ahead_of(other, _COAST))
        return points


def _speeds(state: State, angle: float, closing: float) -> tuple[float, float]:
    """The range of surge that nears something `angle` off the bow at no more than `closing`."""
    closing -= state.sway * math.sin(angle)
    cos = math.cos(angle)
    share = max(cos, math.cos(angle - _SWING * state.yaw_rate)) if closing > 0 else cos
    return (
        closing / min(cos, -_GRAZING) if cos < 0 else -math.inf,
        closing / max(share, _GRAZING) if share > 0 else math.inf,
    )


def _ahead_of(state: State, seconds: float) -> Point:
    travel = state.surge * seconds
    return state.x + travel * math.cos(state.yaw), state.y + travel * math.sin(state.yaw)
