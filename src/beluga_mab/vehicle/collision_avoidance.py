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

# Metres beyond a boundary at which a vehicle must have stopped, and at which routes pass it.
_STOP, _PASS = 0.09, 0.1
_SWING_IN = 0.05  # m of the first that a turn may use, or it could not leave a tight corner
_PASS_VEHICLE = 0.05  # m beyond the separation
_WALL_SDS = 3.5  # SDs of the position's error that must fit between the vehicle and the fence
_VEHICLE_SDS = 2.0  # the same for the separation
_OVERRUN = 0.1  # m of such error that the separation has room for already
_MAX_DOUBT = 0.3  # share of the fence's radius that such room may take
_SWAYING = 0.4  # extra room, as a share of the pivot, for a hull that sways as it turns
_PIVOTING = 0.4  # the same at the wall, beyond the pivot: turning inward swings the centre out
_LOOK_AHEAD = 1.5  # s of another vehicle's travel that routes avoid
_SILENT = 0.5  # s without news, after which a vehicle is taken to be coasting
_COAST = 2.5  # s at its last speed: about as far as it coasts
_DRIFT = 0.08  # m/s at which the place of a vehicle that nothing sees grows uncertain
_UNSEEN = 0.4  # m, the most that it does: its tether holds it
_FOLLOW = 1.5  # rad/s, the double pole of the filter on its sightings
_SWING = 0.9  # s of the present turn that the speed limit allows for
_SHARE = 0.3  # of the gap to another vehicle, within which this one must stop
_SIDLE, _SIDLE_WALL = 0.03, 0.2  # m/s of sway towards an obstacle that a turn may cause at the line
_FAR = 3.0  # m; a more distant obstacle sets no limit
_HELD_UP = 0.1  # m/s
_GRAZING = 0.3  # least share of the surge that counts as closing


class Route(NamedTuple):
    """A route to the free point nearest a goal. With no route, `corners` is empty."""

    corners: list[Point]
    shortfall: float


class _OtherVehicle(NamedTuple):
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
        self.others: dict[int, _OtherVehicle] = {}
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
        self.others[index] = _OtherVehicle(
            state.x, state.y, east, north, now, now, state.x_variance
        )

    def observe_sighting(self, index: int, x: float, y: float, now: float) -> None:
        """Follow a silent vehicle by its sightings, with an alpha-beta filter."""
        other = self.others.get(index) or _OtherVehicle(x, y, 0.0, 0.0, now, -math.inf)
        if now - other.reported < _SILENT:
            return
        elapsed = min(now - other.seen, _COAST)
        east, north = other.after(elapsed)
        gain = min(1.0, 2 * _FOLLOW * elapsed)
        dx, dy = gain * (x - east), gain * (y - north)
        velocity = other.east + _FOLLOW / 2 * dx, other.north + _FOLLOW / 2 * dy
        self.others[index] = _OtherVehicle(east + dx, north + dy, *velocity, now, other.reported)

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
        return self.fence - math.hypot(_STOP, uncertainty) - (1 + _PIVOTING) * model.pivot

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
        self._separation = self._least_separation + _SWAYING * model.pivot + model.stand_off
        obstacles = [(cx, cy, radius + _STOP, 1.0) for cx, cy, radius in (*self.zones, *self.blind)]
        obstacles += [(*circle, _SHARE) for circle in self._vehicles(now, 0.0)]
        self.clearance, self.yielding = math.inf, False
        bounds = _VelocityBounds(state, model)
        for cx, cy, radius, share in obstacles:
            gap = math.hypot(cx - x, cy - y) - radius
            self.clearance = min(self.clearance, gap)
            if gap < _FAR:
                angle = math.atan2(cy - y, cx - x) - state.yaw
                bounds.limit_turn(angle, share * gap + _SWING_IN * (share == 1), _SIDLE)
                ahead = bounds.limit_surge(angle, share * gap)
                self.yielding |= share < 1 and ahead < _HELD_UP
        radius, angle = math.hypot(x, y), math.atan2(y, x) - state.yaw
        gap = self.fence - radius - model.pivot * max(math.cos(angle) + _PIVOTING, 0.0)
        uncertainty = self._uncertainty_margin(state, model)
        room = gap - math.hypot(_STOP, uncertainty)
        bounds.limit_turn(angle, room, _SIDLE_WALL)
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
        fence, reach = self._route_fence(goal), self._separation + _PASS_VEHICLE
        circles = _passed([*self.zones, *self.blind]) + self._vehicles(now, _PASS_VEHICLE)
        wanted = []
        for index, other in self.others.items():
            if now - other.reported < _SILENT:
                wanted.append((*other.after(_LOOK_AHEAD), reach))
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
        return clip(math.hypot(*goal), self.fence - _PASS, self.fence)

    def _uncertainty_margin(self, state: State, model: ControlModel) -> float:
        """The room to leave inside the fence for what is not known of the place and the model."""
        uncertainty = math.hypot(_WALL_SDS * math.sqrt(state.x_variance), model.stand_off)
        return min(uncertainty, _MAX_DOUBT * self.fence)

    def _vehicles(self, now: float, margin: float) -> list[Circle]:
        """Where the others are, and where those that have fallen silent will have coasted to."""
        circles = []
        for other in self.others.values():
            uncertainty = max(
                _VEHICLE_SDS * math.sqrt(self._variance + other.variance) - _OVERRUN, 0.0
            )
            radius = (
                self._separation + margin + min(uncertainty + _DRIFT * (now - other.seen), _UNSEEN)
            )
            circles.append((other.x, other.y, radius))
            if now - other.reported >= _SILENT:
                circles.append((*other.after(_COAST), radius))
        return circles


class _VelocityBounds:
    """The ranges of surge and turn rate, narrowed by one obstacle after another."""

    def __init__(self, state: State, model: ControlModel) -> None:
        self.astern, self.ahead = -math.inf, math.inf
        self.clockwise, self.anticlockwise = -model.max_turn, model.max_turn
        self._state, self._model = state, model

    def limit_turn(self, angle: float, room: float, sidle: float) -> None:
        """Let no turn swing the hull too fast at what lies `room` metres off, at `angle`."""
        model = self._model
        if model.pivot:
            closing, sin = model.stopping_speed(room), math.sin(angle)
            turn = max(closing, sidle) / model.pivot / _GRAZING
            sidle = max(closing, sidle + 2 * min(closing, 0.0), sidle / 3) / model.pivot
            self.clockwise = max(self.clockwise, -turn, -sidle / sin if sin > 0 else -turn)
            self.anticlockwise = min(self.anticlockwise, turn, -sidle / sin if sin < 0 else turn)

    def limit_surge(self, angle: float, room: float) -> float:
        """Stay able to stop within `room` metres, `angle` off the bow. Returns its top speed."""
        state, cos = self._state, math.cos(angle)
        closing = self._model.stopping_speed(room) - state.sway * math.sin(angle)
        soon = math.cos(angle - _SWING * state.yaw_rate) if closing > 0 else cos
        if (share := -min(cos, soon)) > 0:
            self.astern = max(self.astern, -_surge(closing, share))
        ahead = _surge(closing, share) if (share := max(cos, soon)) > 0 else math.inf
        self.ahead = min(self.ahead, ahead)
        return ahead


def _passed(circles: Sequence[Circle]) -> list[Circle]:
    return [(x, y, radius + _PASS) for x, y, radius in circles]


def _surge(closing: float, share: float) -> float:
    """The surge that `closing` allows. Retreat is only as fast as it is useful: not when abeam."""
    return closing / max(share, _GRAZING) if closing > 0 else closing * share
