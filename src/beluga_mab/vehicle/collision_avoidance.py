"""What a vehicle must stay clear of: the geofence, keep-out zones, blind areas, other vehicles."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from beluga_mab.common.records import State, Waypoint
from beluga_mab.common.tank import Tank
from beluga_mab.vehicle.control_model import ControlModel, VelocityLimits
from beluga_mab.vehicle.dynamics import clip
from beluga_mab.vehicle.route import (
    Circle,
    Point,
    find_route,
    in_sight,
    is_free,
    nearest_free,
    towards,
)
from beluga_mab.vehicle.settings import SafetySettings

# Room to leave at the fence, at zones and at blind areas.
_STOP_MARGIN_M = 0.09  # at which the vehicle must have stopped
_TURN_ALLOWANCE_M = 0.05  # of that which a turn may use, or it could not leave a tight corner
_ROUTE_MARGIN_M = 0.1  # at which routes pass
_FENCE_MARGIN_SDS = 3.5  # of the position's error, which must fit between the vehicle and the fence
_MAX_MARGIN_FENCE_SHARE = 0.3  # the most of the fence's radius that such room may take
_SWAY_MARGIN_PIVOTS = 0.4  # more, there and between vehicles, for a hull that sways as it turns

# Room to leave between vehicles.
_VEHICLE_ROUTE_MARGIN_M = 0.05  # beyond the separation
_VEHICLE_MARGIN_SDS = 2.0  # of the error in their distance
_SEPARATION_SLACK_M = 0.1  # of such error, for which the separation has room already
_OWN_GAP_SHARE = 0.3  # of the gap to another vehicle, within which this one must stop
_YIELDING_BELOW_MPS = 0.1  # a vehicle that another slows to this is held up
_VEHICLE_LOOKAHEAD_S = 1.5  # of another vehicle's travel, which routes avoid

# A vehicle that has stopped sending estimates.
_SILENT_AFTER_S = 0.5
_COAST_S = 2.5  # at its last speed: about as far as it coasts
_UNSEEN_DRIFT_MPS = 0.08  # at which its place grows uncertain while nothing sees it
_MAX_DRIFT_M = 0.4  # its tether holds it
_SIGHTING_FILTER_POLE_RADPS = 1.5

# Limits on velocity.
_IGNORE_BEYOND_M = 3.0  # a more distant obstacle sets none
_TURN_LOOKAHEAD_S = 0.9  # of the present turn, which the speed limit allows for
_MIN_CLOSING_SHARE = 0.3  # of a velocity that only grazes an obstacle
_OBSTACLE_SWAY_MPS, _FENCE_SWAY_MPS = 0.03, 0.2  # towards either, that a turn may cause at the line


class Route(NamedTuple):
    """A route to the free point nearest a goal. With no route, `corners` is empty."""

    corners: list[Point]
    shortfall: float


class _Neighbour(NamedTuple):
    """Another vehicle's place and velocity as of `seen`, and when it last gave its own estimate."""

    x: float
    y: float
    east: float
    north: float
    seen: float
    reported: float
    variance: float = 0.0

    def after(self, seconds: float) -> Point:
        return self.x + seconds * self.east, self.y + seconds * self.north


class CollisionAvoidance:
    """Plans routes, and bounds the speed so that the vehicle can always stop in time.

    Two vehicles each keep to their own share of the gap between them, as in buffered Voronoi
    cells (Zhou, Wang, Bandyopadhyay and Schwager, 2017), so they need no agreement. Height is
    ignored, because tethers hang below the vehicles.
    """

    def __init__(self, safety: SafetySettings, tank: Tank) -> None:
        self.fence = tank.radius - safety.wall_margin
        self.min_height = safety.min_height
        self.heights = self.min_height, tank.water_level - safety.surface_margin
        self.zones: Sequence[Circle] = ()
        self.blind: Sequence[Circle] = ()
        """Areas that no camera sees, which are avoided as zones are."""
        self.others: dict[int, _Neighbour] = {}
        self.waypoints: dict[int, Waypoint] = {}
        self.clearance = math.inf
        """The gap to the nearest zone or vehicle, as of the last `limits`."""
        self.yielding = False
        """Whether another vehicle all but stops this one, as of the last `limits`."""
        self._least_separation = self._separation = safety.separation
        self._variance = 0.0

    def observe_estimate(self, index: int, state: State, now: float) -> None:
        """Take in another vehicle's estimate."""
        cos, sin = math.cos(state.yaw), math.sin(state.yaw)
        east, north = state.surge * cos - state.sway * sin, state.surge * sin + state.sway * cos
        self.others[index] = _Neighbour(state.x, state.y, east, north, now, now, state.x_variance)

    def observe_sighting(self, index: int, x: float, y: float, now: float) -> None:
        """Follow a silent vehicle by its sightings, with an alpha-beta filter."""
        other = self.others.get(index) or _Neighbour(x, y, 0.0, 0.0, now, -math.inf)
        if now - other.reported < _SILENT_AFTER_S:
            return
        elapsed = min(now - other.seen, _COAST_S)
        east, north = other.after(elapsed)
        pole = _SIGHTING_FILTER_POLE_RADPS
        gain = min(1.0, 2 * pole * elapsed)
        dx, dy = gain * (x - east), gain * (y - north)
        velocity = other.east + pole / 2 * dx, other.north + pole / 2 * dy
        self.others[index] = _Neighbour(east + dx, north + dy, *velocity, now, other.reported)

    def why_forbidden(self, waypoint: Waypoint, height_tolerance: float) -> str:
        """Why the vehicle may never go to a waypoint; empty if it may."""
        point = waypoint.x, waypoint.y
        inside = abs(waypoint.z - clip(waypoint.z, *self.heights)) < height_tolerance
        if not (inside and is_free(point, (), self.fence)):
            return "outside the geofence"
        return "" if is_free(point, self.zones, self.fence) else "inside a keep-out zone"

    def holding_radius(self, state: State, model: ControlModel) -> float:
        """The largest radius at which the vehicle can lie, and turn, with its full margins."""
        uncertainty = self._uncertainty_margin(state, model)
        swing = (1 + _SWAY_MARGIN_PIVOTS) * model.pivot
        return self.fence - math.hypot(_STOP_MARGIN_M, uncertainty) - swing

    def room(self, state: State) -> tuple[float, float]:
        """Metres of free water to the nearest thing, and its angle from the bow."""
        x, y = state.x, state.y
        things = [(self.fence - math.hypot(x, y), math.atan2(y, x))]
        others = [(o.x, o.y, self._least_separation, 0.5) for o in self.others.values()]
        for cx, cy, radius, share in [*others, *((*zone, 1.0) for zone in self.zones)]:
            gap = share * (math.hypot(cx - x, cy - y) - radius)
            things.append((gap, math.atan2(cy - y, cx - x)))
        gap, bearing = min(things)
        return gap, bearing - state.yaw

    def limits(
        self, state: State, model: ControlModel, now: float, reach: float = 0.0
    ) -> VelocityLimits:
        """The speeds from which the vehicle can stop short of everything, or turn from the wall.

        The margins inside the fence give way as far as lets it creep out to the radius `reach`.
        """
        x, y = state.x, state.y
        self._variance = state.x_variance
        swing = _SWAY_MARGIN_PIVOTS * model.pivot
        self._separation = self._least_separation + swing + model.stand_off
        obstacles = [(cx, cy, r + _STOP_MARGIN_M, 1.0) for cx, cy, r in (*self.zones, *self.blind)]
        obstacles += [(*circle, _OWN_GAP_SHARE) for circle in self._vehicles(now, 0.0)]
        self.clearance, self.yielding = math.inf, False
        bounds = _VelocityBounds(state, model)
        for cx, cy, radius, share in obstacles:
            gap = math.hypot(cx - x, cy - y) - radius
            self.clearance = min(self.clearance, gap)
            if gap < _IGNORE_BEYOND_M:
                angle = math.atan2(cy - y, cx - x) - state.yaw
                room = share * gap + _TURN_ALLOWANCE_M * (share == 1)
                bounds.limit_turn(angle, room, _OBSTACLE_SWAY_MPS)
                ahead = bounds.limit_surge(angle, share * gap)
                self.yielding |= share < 1 and ahead < _YIELDING_BELOW_MPS
        radius, angle = math.hypot(x, y), math.atan2(y, x) - state.yaw
        gap = self.fence - radius - model.pivot * max(math.cos(angle) + _SWAY_MARGIN_PIVOTS, 0.0)
        uncertainty = self._uncertainty_margin(state, model)
        room = gap - math.hypot(_STOP_MARGIN_M, uncertainty)
        bounds.limit_turn(angle, room, _FENCE_SWAY_MPS)
        bounds.limit_surge(angle, max(room, reach - radius))
        astern, ahead = bounds.astern, bounds.ahead
        if astern > ahead:  # never back away from one thing into another
            astern = ahead = clip(0.0, ahead, astern)
        top = model.max_speed
        return VelocityLimits(
            *(clip(astern, -top, top), clip(ahead, -top, top)),
            *(bounds.clockwise, bounds.anticlockwise, gap - uncertainty, angle),
        )

    def route(
        self, start: Point, goal: Point, last: list[Point], now: float, *, give_way: bool
    ) -> Route:
        """The way to `goal`, keeping the `last` route while it is still open.

        A vehicle that is to `give_way` also leaves the others' waypoints and paths free.
        """
        fence, reach = self._route_fence(goal), self._separation + _VEHICLE_ROUTE_MARGIN_M
        circles = _passed([*self.zones, *self.blind]) + self._vehicles(now, _VEHICLE_ROUTE_MARGIN_M)
        wanted = []
        for index, other in self.others.items():
            if now - other.reported < _SILENT_AFTER_S:
                wanted.append((*other.after(_VEHICLE_LOOKAHEAD_S), reach))
                if give_way and (waypoint := self.waypoints.get(index)):
                    place = waypoint.x, waypoint.y
                    wanted += (*place, reach), (*towards(place, (other.x, other.y), reach), reach)
        end = nearest_free(goal, circles + wanted if give_way else circles, fence)
        shortfall = math.dist(end, goal) if end else math.inf
        if shortfall > reach / 2 and not give_way:  # wait on this side of whatever is there
            end = nearest_free(towards(goal, start, reach), circles, fence)
        if end is None:
            return Route([], math.inf)
        passing = [(x, y, radius) for x, y, radius in wanted if math.dist(end, (x, y)) > reach]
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
        return Route(corners, shortfall)

    def walled_off(self, start: Point, goal: Point, tolerance: float) -> str:
        """What, other than vehicles, leaves no way to within `tolerance` of `goal`; or nothing."""
        fence = self._route_fence(goal)
        for circles, cause in (
            (_passed(self.zones), "keep-out zones leave no way there"),
            (_passed([*self.zones, *self.blind]), "no live camera sees a way there"),
        ):
            end = nearest_free(goal, circles, fence)
            near = end and math.dist(end, goal) < tolerance
            if not (end and near and find_route(start, end, circles, fence)):
                return cause
        return ""

    def _route_fence(self, goal: Point) -> float:
        return clip(math.hypot(*goal), self.fence - _ROUTE_MARGIN_M, self.fence)

    def _uncertainty_margin(self, state: State, model: ControlModel) -> float:
        """The room to leave inside the fence for what is not known of the place and the model."""
        uncertainty = math.hypot(_FENCE_MARGIN_SDS * math.sqrt(state.x_variance), model.stand_off)
        return min(uncertainty, _MAX_MARGIN_FENCE_SHARE * self.fence)

    def _vehicles(self, now: float, margin: float) -> list[Circle]:
        """Where the others are, and where those that have fallen silent will have coasted to."""
        circles = []
        for other in self.others.values():
            error = _VEHICLE_MARGIN_SDS * math.sqrt(self._variance + other.variance)
            error = max(error - _SEPARATION_SLACK_M, 0.0) + _UNSEEN_DRIFT_MPS * (now - other.seen)
            radius = self._separation + margin + min(error, _MAX_DRIFT_M)
            circles.append((other.x, other.y, radius))
            if now - other.reported >= _SILENT_AFTER_S:
                circles.append((*other.after(_COAST_S), radius))
        return circles


class _VelocityBounds:
    """The ranges of surge and turn rate, narrowed by one obstacle after another."""

    def __init__(self, state: State, model: ControlModel) -> None:
        self.astern, self.ahead = -math.inf, math.inf
        self.clockwise, self.anticlockwise = -model.max_turn, model.max_turn
        self._state, self._model = state, model

    def limit_turn(self, angle: float, room: float, sway: float) -> None:
        """Let no turn swing the hull too fast at what lies `room` metres off, at `angle`."""
        model = self._model
        if model.pivot:
            closing, sin = model.stopping_speed(room), math.sin(angle)
            turn = max(closing, sway) / model.pivot / _MIN_CLOSING_SHARE
            sway = max(closing, sway + 2 * min(closing, 0.0), sway / 3) / model.pivot
            self.clockwise = max(self.clockwise, -turn, -sway / sin if sin > 0 else -turn)
            self.anticlockwise = min(self.anticlockwise, turn, -sway / sin if sin < 0 else turn)

    def limit_surge(self, angle: float, room: float) -> float:
        """Stay able to stop within `room` metres, `angle` off the bow. Returns its top speed."""
        state, cos = self._state, math.cos(angle)
        closing = self._model.stopping_speed(room) - state.sway * math.sin(angle)
        soon = math.cos(angle - _TURN_LOOKAHEAD_S * state.yaw_rate) if closing > 0 else cos
        if (share := -min(cos, soon)) > 0:
            self.astern = max(self.astern, -_surge(closing, share))
        ahead = _surge(closing, share) if (share := max(cos, soon)) > 0 else math.inf
        self.ahead = min(self.ahead, ahead)
        return ahead


def _passed(circles: Sequence[Circle]) -> list[Circle]:
    return [(x, y, radius + _ROUTE_MARGIN_M) for x, y, radius in circles]


def _surge(closing: float, share: float) -> float:
    """The surge that `closing` allows. Retreat is only as fast as it is useful: not when abeam."""
    return closing / max(share, _MIN_CLOSING_SHARE) if closing > 0 else closing * share
