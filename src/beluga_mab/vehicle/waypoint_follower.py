"""Follows one waypoint after another: the route, arrival, stalls, and when to give up."""

import math
from itertools import pairwise

from beluga_mab.common.records import Event, Leg, Progress, State, Waypoint
from beluga_mab.vehicle import guidance
from beluga_mab.vehicle.checkers import GoalChecker, Headway, ProgressChecker
from beluga_mab.vehicle.collision_avoidance import CollisionAvoidance, Route
from beluga_mab.vehicle.control_model import ControlModel, Demand, VelocityLimits
from beluga_mab.vehicle.dynamics import clip
from beluga_mab.vehicle.guidance import INWARD_MISS_SHARE, STOP_BEYOND_M, Target
from beluga_mab.vehicle.laws.interface import Setpoint
from beluga_mab.vehicle.route import Point, towards
from beluga_mab.vehicle.settings import SafetySettings
from beluga_mab.vehicle.tether import Tether
from beluga_mab.vehicle.visibility import Visibility

_REPLAN_PERIOD_S = 0.2
_GIVE_WAY_AFTER_S = 0.5  # of idling, in which the next waypoint usually comes
_RUN_OUT_M = 0.3  # beyond an arm with no dwell, within which the vehicle must be able to stop
_RELAX_WALL_WITHIN_M = 0.8  # of a station, where the margins at the wall give way to it
_LONG_DWELL_S = 10.0  # a longer one is worth preparing for
_HOLD_SHORT_M = 0.07  # by which a long hold in a blind strip lies short, where it was seen coming
_MAX_STRAY_SHARE = 0.85  # of the way to a broken dwell, at which a hold gives up its heading
_ARM_OCCUPIED_M = 0.4  # nearing an arm is no progress while another vehicle covers it this deeply
_OPEN_CLEARANCE_M = 0.6  # with less, a route must be followed closely
_SIDESTEP_CLEARANCE_M = 0.2  # with less, the route is not left to stay in view
_BACK_OFF_MPS = 0.15
_UNWIND_RADPS = 1.2
_MIN_UNWIND_RADPS = 0.1  # unwinding this fast is no stall
_TURN_INTO_VIEW_RADPS = 0.8
_UNDER_WAY = (Leg.FLYING, Leg.DWELLING)


class WaypointFollower:
    """Decides where a vehicle goes next, whichever law takes it there.

    The station is the place to hold: the waypoint's, a little inward if the wall is near, or
    where the vehicle was left.
    """

    def __init__(
        self,
        index: int,
        safety: SafetySettings,
        avoidance: CollisionAvoidance,
        visibility: Visibility,
        tether: Tether,
    ) -> None:
        self.progress = Progress(0.0, 0, Leg.IDLE, 0.0, 0.0, 0.0, 0.0)
        self.events: list[Event] = []
        self._index, self._safety = index, safety
        self._avoidance, self._visibility, self._tether = avoidance, visibility, tether
        self._goal: GoalChecker | None = None
        self._station: tuple[float, float, float] | None = None
        self._now = self._planned = self._idle_since = 0.0
        self._stalls = 0
        self._held_yaw: float | None = None  # the heading at which a long dwell began
        self._restart()

    def begin(self, waypoint: Waypoint, *, counts_height: bool) -> bool:
        """Start on a waypoint. False if it has the id of the present one."""
        last = self._goal.waypoint if self._goal else None
        if last and last.key == waypoint.key:
            return False
        same = last and (last.x, last.y, last.z) == (waypoint.x, waypoint.y, waypoint.z)
        repeat = bool(same and self.progress.leg == Leg.DONE)
        self._goal = GoalChecker(waypoint, counts_height=counts_height, repeat=repeat)
        long_hold = waypoint.dwell > _LONG_DWELL_S and not repeat
        self._visibility.begin(long_hold=long_hold)
        if long_hold:
            self._tether.slacken()
        self._stalls = 0
        self._restart()
        self.progress = self.progress._replace(
            stamp=waypoint.stamp, waypoint=waypoint.id, leg=Leg.FLYING, arrived=0.0, detail=""
        )
        return True

    def halt(self) -> None:
        """Restart the timers and any dwell."""
        self._station = None
        self._restart()
        if self._goal:
            self._goal.restart()
        if self.progress.leg == Leg.DWELLING:
            self.progress = self.progress._replace(leg=Leg.FLYING, arrived=0.0)

    def update(
        self, state: State, model: ControlModel, now: float
    ) -> tuple[float, VelocityLimits, Headway]:
        """Take in an estimate. Returns the height to hold, the limits and the news of headway."""
        self._now, avoidance = now, self._avoidance
        if now >= self._replan_at:
            self._check_view(state)
        if self._goal and self.progress.leg in _UNDER_WAY:
            self._check_arrival(state, self._goal, model)
        x, y, z = self._station = self._station or (state.x, state.y, state.z)
        z, reach = clip(z, *avoidance.heights), 0.0
        at_arm = self.progress.leg in (*_UNDER_WAY, Leg.DONE) and not self._visibility.lost
        if at_arm and math.dist((x, y), (state.x, state.y)) < _RELAX_WALL_WITHIN_M:
            reach = min(math.hypot(x, y) + STOP_BEYOND_M, avoidance.fence)
        limits = avoidance.limits(state, model, now, reach)
        if now < self._replan_at:
            return z, limits, Headway.WAITING
        return z, limits, self._plan(state, (x, y), z, model.gains.arrival_radius)

    @property
    def in_the_open(self) -> bool:
        """Whether this is a first try, straight to one point, with nothing near or to put right."""
        busy = self._stalls or self._tether.unwinding or self._visibility.detour
        clear = self._avoidance.clearance > _OPEN_CLEARANCE_M
        return clear and not busy and len(self._route.corners) == 1

    def setpoint(
        self, state: State, z: float, model: ControlModel, limits: VelocityLimits
    ) -> Setpoint:
        """The next point on the route, and the speed and turn rate to fly."""
        corners = self._route.corners
        aside = self._sidestep(state) if corners else None
        x, y = aside or (corners[0] if corners else (state.x, state.y))
        return Setpoint(x, y, z, *self._demand(state, aside, z, model, limits))

    def _demand(
        self,
        state: State,
        aside: Point | None,
        z: float,
        model: ControlModel,
        limits: VelocityLimits,
    ) -> Demand:
        corners, shortfall, tether = self._route.corners, self._route.shortfall, self._tether
        if self._now < self._back_off_until:
            return -_BACK_OFF_MPS, 0.0
        if tether.unwinding and not self._visibility.lost:
            place = corners[-1] if corners else (state.x, state.y)
            return guidance.spin(state, place, _UNWIND_RADPS * tether.unwinding, model)
        if not corners:
            return 0.0, 0.0
        if aside or len(corners) > 1:
            return guidance.pass_through(state, aside or corners[0], tether.twist, model, limits)
        bound = self.progress.leg in (*_UNDER_WAY, Leg.DONE)
        if self._goal and bound and not (shortfall or self._visibility.detour):
            return self._approach(state, self._goal, z, model, limits)
        return guidance.steer(state, Target(corners[0]), tether.twist, model, limits)

    def _approach(
        self,
        state: State,
        arrival: GoalChecker,
        z: float,
        model: ControlModel,
        limits: VelocityLimits,
    ) -> Demand:
        """The last stretch to an arm, and the hold there."""
        gains, leg, fence = model.gains, self.progress.leg, self._avoidance.fence
        waypoint, station = arrival.waypoint, self._route.corners[0]
        arm = waypoint.x, waypoint.y
        radius = gains.arrival_radius * (1.0 if leg == Leg.FLYING else gains.hold_factor)
        target = Target(station, slack=max(radius - math.dist(arm, station), radius / 4))
        early, left = None, arrival.left(state.stamp)
        if abs(z - state.z) < gains.arrival_height:
            if leg == Leg.FLYING and not waypoint.dwell:
                early = guidance.cut_inward(state, arm, fence, model)
                target = target._replace(run_out=_RUN_OUT_M)
            elif leg == Leg.DWELLING and not arrival.repeat and left <= 1:
                early = guidance.swing_inward(state, arm, fence, model, left)
        twist, dwelling = self._tether.twist, leg == Leg.DWELLING
        holding = self._hold_heading(state, waypoint, radius, model) if dwelling else None
        speed, rate = early or holding or guidance.steer(state, target, twist, model, limits)
        if not early and _distance(state, waypoint) < radius:
            side = self._visibility.turn_into_view(state, arm, self._now)
            rate = _TURN_INTO_VIEW_RADPS * side or rate
        return speed, rate

    def _hold_heading(
        self, state: State, arm: Waypoint, radius: float, model: ControlModel
    ) -> Demand | None:
        """The hold at a fixed heading, for as long as that keeps the vehicle within `radius`."""
        if _distance(state, arm) >= _MAX_STRAY_SHARE * radius:
            self._held_yaw = None
        if (yaw := self._held_yaw) is None:
            return None
        x, y = self._route.corners[0]
        short = _HOLD_SHORT_M * self._visibility.is_marginal(arm)
        point = x - short * math.cos(yaw), y - short * math.sin(yaw)
        return guidance.hold_heading(state, point, yaw, model)

    def _sidestep(self, state: State) -> Point | None:
        if self._visibility.lost or self._avoidance.clearance < _SIDESTEP_CLEARANCE_M:
            return None
        return self._visibility.sidestep((state.x, state.y), self._route.corners[0], state.z)

    def _restart(self) -> None:
        self._progress_checker = ProgressChecker(self._safety)
        self._route = Route([], 0.0)
        self._replan_at = self._back_off_until = 0.0

    def _report(self, state: State, leg: Leg, detail: str = "") -> None:
        assert self._goal
        waypoint, arrived = self._goal.waypoint, self._goal.since or 0.0
        self.progress = Progress(state.stamp, waypoint.id, leg, arrived, *state.position, detail)
        self._idle_since = self._now
        long_hold = leg == Leg.DWELLING and waypoint.dwell > _LONG_DWELL_S
        self._held_yaw = state.yaw if long_hold else None
        if detail:
            # An order to stay put, in a place that will not do, is nobody's loss.
            if waypoint.arm >= 0 or not _distance(state, waypoint) < _ARM_OCCUPIED_M:
                place = f"({waypoint.x:.2f}, {waypoint.y:.2f}, {waypoint.z:.2f})"
                self._add_event(state, leg, f"gave up the waypoint at {place}: {detail}")
            self._station = state.x, state.y, state.z
            self._restart()

    def _add_event(self, state: State, kind: str, text: str) -> None:
        self.events.append(Event(state.stamp, self._index, str(kind), text))

    def _check_view(self, state: State) -> None:
        arm = self._goal.waypoint if self._goal and self.progress.leg in _UNDER_WAY else None
        before = self._visibility.detour
        self._visibility.update(state, arm, self._avoidance.zones, self._now)
        if self._visibility.detour != before:
            self._restart()
            if not arm:  # it will stay where it is seen again
                self._station = None

    def _check_arrival(self, state: State, arrival: GoalChecker, model: ControlModel) -> None:
        gains, waypoint = model.gains, arrival.waypoint
        if self._now >= self._replan_at:
            if objection := self._why_unreachable(waypoint, gains.arrival_height):
                self._report(state, Leg.UNREACHABLE, objection)
                return
            arm = waypoint.x, waypoint.y
            radius = max(self._avoidance.holding_radius(state, model), STOP_BEYOND_M)
            inward = towards((0.0, 0.0), arm, radius)
            x, y = towards(arm, inward, INWARD_MISS_SHARE * gains.arrival_radius)
            self._station = x, y, waypoint.z
        if self._visibility.detour:
            arrival.restart()
        leg = Leg.FLYING if self._visibility.detour else arrival.check(state, gains)
        if leg != self.progress.leg:
            self._report(state, leg)

    def _why_unreachable(self, waypoint: Waypoint, height_tolerance: float) -> str:
        if objection := self._avoidance.why_forbidden(waypoint, height_tolerance):
            return objection
        if not self._visibility.can_track(waypoint):
            return "no live camera sees it"
        if (losses := self._visibility.losses) > self._safety.retries:
            return f"the cameras lost the vehicle on each of {losses} tries; check their views"
        return ""

    def _plan(self, state: State, station: Point, z: float, radius: float) -> Headway:
        now, avoidance = self._now, self._avoidance
        elapsed, self._planned, self._replan_at = now - self._planned, now, now + _REPLAN_PERIOD_S
        idle = self.progress.leg not in _UNDER_WAY
        give_way = idle and now - self._idle_since > _GIVE_WAY_AFTER_S
        avoidance.blind = self._visibility.obstacles(state, z)
        goal, last = self._visibility.detour or station, self._route.corners
        self._route = avoidance.route((state.x, state.y), goal, last, now, give_way=give_way)
        if give_way and self._route.corners:
            self._station = *self._route.corners[-1], z
        unwinding = self._tether.unwinding * state.yaw_rate > _MIN_UNWIND_RADPS
        if self.progress.leg != Leg.FLYING or now < self._back_off_until or unwinding:
            return Headway.WAITING
        return self._check_headway(state, goal, z, radius, min(elapsed, 2 * _REPLAN_PERIOD_S))

    def _check_headway(
        self, state: State, goal: Point, z: float, radius: float, dt: float
    ) -> Headway:
        avoidance, here = self._avoidance, (state.x, state.y)
        corners, shortfall = self._route.corners, self._route.shortfall
        shut_out = shortfall >= radius or not corners
        if self._stalls > self._safety.retries:
            cause = f"no progress in {self._stalls} tries; check the tether"
        else:
            cause = avoidance.walled_off(here, goal, radius) if shut_out else ""
        if cause:
            self._report(state, Leg.UNREACHABLE, cause)
            return Headway.WAITING
        length = sum(math.dist(a, b) for a, b in pairwise([here, *corners]))
        headway = self._progress_checker.check(
            state,
            length + abs(z - state.z) if corners and shortfall < _ARM_OCCUPIED_M else math.inf,
            dt,
            hindered=shut_out or avoidance.yielding,
            detouring=len(corners) > 1 and bool(avoidance.others),
        )
        if headway is Headway.STALLED and shortfall and avoidance.others:
            headway = Headway.BLOCKED  # what little of the arrival circle is free was not enough
        if headway is Headway.BLOCKED:
            self._report(state, Leg.BLOCKED, "other vehicles are in the way")
        elif headway is Headway.STALLED:
            self._stalls += 1
            text = f"no progress for {self._safety.stall_time:g} s; backing off"
            self._add_event(state, "stall", text)
            self._restart()
            self._back_off_until = self._now + self._safety.back_off_time
        return headway


def _distance(state: State, waypoint: Waypoint) -> float:
    return math.hypot(waypoint.x - state.x, waypoint.y - state.y)
