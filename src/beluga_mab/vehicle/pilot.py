"""One vehicle's pilot: takes waypoints and estimates, gives commands and progress."""

import math
from collections.abc import Iterable
from itertools import pairwise

from beluga_mab.common.records import RATE, Command, Event, Leg, Progress, Sighting, State, Waypoint
from beluga_mab.common.tank import Tank
from beluga_mab.vehicle.compensated import CompensatedLaw
from beluga_mab.vehicle.dynamics import clip
from beluga_mab.vehicle.guidance import Target, cut_inward, spin, steer, swing_inward
from beluga_mab.vehicle.handling import Demand, Handling, Limits
from beluga_mab.vehicle.leg import Arrival, Headway, Verdict
from beluga_mab.vehicle.motor_check import MotorCheck
from beluga_mab.vehicle.route import Circle, Point, towards
from beluga_mab.vehicle.safety_filter import Effort, SafetyFilter
from beluga_mab.vehicle.settings import Controller, ControlSettings, Profile, SafetySettings
from beluga_mab.vehicle.surroundings import Course, Surroundings
from beluga_mab.vehicle.tether import Tether
from beluga_mab.vehicle.thesis import ThesisLaw
from beluga_mab.vehicle.visibility import Coverage, Visibility

MAX_STEP = 0.5
"""Seconds between estimates beyond which the clock is taken to have jumped."""

_REPLAN = 0.2  # s between routes
_GIVE_WAY_AFTER = 0.5  # s, in which the next waypoint usually comes
_AIM = 0.6  # m; a nearer corner is aimed through, so that the vehicle does not slow for it
_RUN_OUT = 0.3  # m beyond an arm with no dwell, within which the vehicle must be able to stop
_OFF_ARM = 0.6  # share of the arrival radius by which a station may lie off its arm
_AT_ARM = 0.8  # m from a station, within which the margins at the wall give way to it
_CREEP = 0.02  # m beyond the station that they then allow
_TAKEN = 0.4  # m; nearing an arm is no progress while another vehicle covers it this deeply
_CROWDED = 0.6  # m of clearance that the thesis's law needs, since it cannot follow a route
_PASS_CLEAR = 0.2  # m of clearance without which the route is not left to stay in view
_UNWINDING, _PEEKING = 1.2, 0.6  # rad/s
_TURNING = 0.1  # rad/s; unwinding this fast is no stall
_BACK_OFF_SPEED = 0.15  # m/s
_MANUAL_LEAD = 0.2  # m by which a manual height may run ahead of the vehicle
_MAX_TURN = 1.5  # rad/s
_UNDER_WAY = (Leg.FLYING, Leg.DWELLING)


class Pilot:
    """Flies waypoints inside the geofence and clear of obstacles, and holds station between them.

    It is cautious until `set_model` gives it a learnt model. Without `coverage`, all is in view.
    `progress` is replaced only when the leg changes. The caller drains `events`.
    """

    def __init__(
        self,
        *,
        index: int,
        controller: Controller,
        control: ControlSettings,
        safety: SafetySettings,
        profile: Profile,
        tank: Tank,
        coverage: Coverage | None = None,
    ) -> None:
        self.progress = Progress(0.0, 0, Leg.IDLE, 0.0, 0.0, 0.0, 0.0)
        self.events: list[Event] = []
        self.law = CompensatedLaw()
        self.tether = Tether()
        self.handling = Handling(control, profile, learnt=False)
        self._thesis = ThesisLaw(control) if controller == "thesis" else None
        self._index = index
        self._safety = safety
        self._around = Surroundings(safety, tank)
        self._filter = SafetyFilter(self._around.heights)
        self._visibility = Visibility(coverage, self._around.fence) if coverage else None
        self._check = MotorCheck()
        self._state: State | None = None
        self._command = Command(0.0)
        self._now = 0.0  # seconds of flying, which no jump of the clock disturbs
        self._arrival: Arrival | None = None
        self._station: tuple[float, float, float] | None = None
        self._manual_height: float | None = None
        self._course = Course([], 0.0)
        self._planned = self._replan_at = self._back_off_until = self._idle_since = 0.0
        self._headway = Headway(safety)
        self._stalls = self._losses = 0
        self._in_view: Point | None = None  # where the waypoint is best seen
        self._good_trim = 0.0

    def set_gains(self, control: ControlSettings) -> None:
        """Use new gains from the next step on."""
        old = self.handling
        self.handling = Handling(control, old.profile, learnt=old.learnt, delay=old.delay)
        if self._thesis:
            self._thesis.gains = control

    def set_model(self, profile: Profile, *, learnt: bool, delay: float = 0.0) -> None:
        """Fly by a new model, and a new delay of the cameras, from the next step on."""
        self.handling = Handling(self.handling.gains, profile, learnt=learnt, delay=delay)

    def set_keep_out(self, circles: Iterable[Circle]) -> None:
        """Keep the vehicle's centre out of these circles: (x, y, radius)."""
        self._around.zones = [(float(x), float(y), float(radius)) for x, y, radius in circles]
        self._replan_at = 0.0

    def observe(self, other: int, state: State) -> None:
        """Note any vehicle's estimate, also while this one is not flying.

        Another vehicle stays an obstacle if no more news comes. This one's turns are counted.
        """
        if _is_finite(state):
            if other == self._index:
                self.tether.observe(state)
            else:
                self._around.hear(other, state, self._now)

    def observe_sighting(self, other: int, sighting: Sighting) -> None:
        """Note where a camera sees a vehicle. Another's counts once its estimates have stopped."""
        if other == self._index and self._visibility:
            self._visibility.seen = self._now
        if other != self._index and math.isfinite(sighting.x + sighting.y):
            self._around.see(other, sighting.x, sighting.y, self._now)

    def observe_waypoint(self, other: int, waypoint: Waypoint) -> None:
        """Note where another vehicle is going, so as to make room for it when idle."""
        if other != self._index and math.isfinite(waypoint.x + waypoint.y):
            self._around.waypoints[other] = waypoint

    def set_waypoint(self, waypoint: Waypoint) -> None:
        """Start on a waypoint, unless it has the id of the present one."""
        last = self._arrival.waypoint if self._arrival else None
        if last and last.id == waypoint.id:
            return
        repeat = bool(last and last[3:6] == waypoint[3:6] and self.progress.leg == Leg.DONE)
        self._arrival = Arrival(waypoint, counts_height=not self._thesis, repeat=repeat)
        self._stalls = self._losses = 0
        if not repeat:
            self._in_view = None
        self._restart()
        if self._thesis:
            self._thesis.reset()
        self.progress = Progress(waypoint.stamp, waypoint.id, Leg.FLYING, 0.0, *self.progress[4:7])

    def halt(self) -> None:
        """Note that the motors have been off: restart timers and any dwell, and keep the trims."""
        self._state = self._station = self._manual_height = None
        self._restart()
        self._command = Command(self._command.stamp)
        self._filter.tail.halt()
        if self._arrival:
            self._arrival.restart()
        if self.progress.leg == Leg.DWELLING:
            self.progress = self.progress._replace(leg=Leg.FLYING, arrived=0.0)

    def step(self, state: State, *, autonomous: bool = True) -> Command:
        """The command for a new estimate. The first `autonomous` seconds check the motors."""
        if self._manual_height is not None:
            self.halt()
        dt = self._tick(state)
        if dt is None:
            return self._command._replace(stamp=state.stamp)
        check = self._check
        if autonomous and not check.done and (check.begun or not self.handling.learnt):
            self._command = self._check_motors(state, dt)
            return self._command
        if self._now >= self._replan_at:
            self._check_view(state)
        if self._arrival and self.progress.leg in _UNDER_WAY:
            self._check_arrival(state, self._arrival)
        x, y, z = self._station = self._station or (state.x, state.y, state.z)
        z = clip(z, *self._around.heights)
        at_arm = not self._refuge and math.dist((x, y), state[1:3]) < _AT_ARM
        reach = (
            min(math.hypot(x, y) + _CREEP, self._around.fence) if at_arm and self._in_view else 0
        )
        limits = self._around.limits(state, self.handling, self._now, reach)
        if self._now >= self._replan_at:
            self._plan(state, x, y, z)
        if self._thesis and self._in_the_open():
            wish = self._thesis.step(
                state, *(self._sidestep(state) or self._course.corners[0]), z, dt
            )
            return self._send(state, wish, limits)
        return self._follow(state, self._demand(state, z, limits), z, limits, dt)

    def drive(self, state: State, forward: float, turn: float, up: float) -> Command:
        """The command for a speed (m/s), turn rate (rad/s) and climb (m/s), inside the geofence."""
        if self._manual_height is None:
            self.halt()
        dt = self._tick(state)
        if dt is None:
            return self._command._replace(stamp=state.stamp)
        if not math.isfinite(forward + turn + up):
            forward = turn = up = 0.0
        gains = self.handling.gains
        z = state.z if self._manual_height is None else self._manual_height + up * dt
        z = clip(z, state.z - _MANUAL_LEAD, state.z + _MANUAL_LEAD)
        z = self._manual_height = clip(z, *self._around.heights)
        self._around.blind = ()
        limits = self._around.limits(state, self.handling, self._now)
        speed = clip(forward, -gains.max_speed / 2, gains.max_speed)
        demand = speed, clip(turn, -_MAX_TURN, _MAX_TURN)
        # Lead by as much as the damping of the climb would hold back.
        z = clip(z + up * self.handling.height_d / self.handling.height_p, *self._around.heights)
        return self._follow(state, demand, z, limits, dt)

    @property
    def _refuge(self) -> Point | None:
        return self._visibility.refuge if self._visibility else None

    def _follow(self, state: State, demand: Demand, z: float, limits: Limits, dt: float) -> Command:
        effort = self.law.step(state, demand, z, self.handling, dt, obeyed=self._filter.obeyed)
        return self._send(state, effort, limits)

    def _send(self, state: State, wish: Effort | Command, limits: Limits) -> Command:
        self._command = self._filter.apply(state, wish, self.handling, limits)
        return self._command

    def _check_motors(self, state: State, dt: float) -> Command:
        around, gains = self._around, self.handling.gains
        if not self._check.begun:
            self._check.begin(*around.room(state), gains)
        handling = Handling(gains, self.handling.profile, learnt=False)
        handling.max_speed = gains.max_speed
        return self._check.step(state, around.limits(state, handling, self._now), gains, dt)

    def _tick(self, state: State) -> float | None:
        """Seconds since the last estimate, or None if this one is not to be acted on."""
        last = self._state
        if last and state.stamp == last.stamp:
            return None
        usable = _is_finite(state)
        if not usable or (last and not 0 < state.stamp - last.stamp <= MAX_STEP):
            self.halt()
            self._command = Command(state.stamp)
            if not usable:
                return None
        dt = state.stamp - self._state.stamp if self._state else 1 / RATE
        self._state = state
        self._now += dt
        self._filter.tail.observe(self._command, self.handling, dt)
        return dt

    def _restart(self) -> None:
        self._headway = Headway(self._safety)
        self._course = Course([], 0.0)
        self._replan_at = self._back_off_until = 0.0

    def _report(self, state: State, leg: Leg, detail: str = "") -> None:
        assert self._arrival
        waypoint, arrived = self._arrival.waypoint, self._arrival.since or 0.0
        self.progress = Progress(state.stamp, waypoint.id, leg, arrived, *state[1:4], detail)
        self._idle_since = self._now
        if detail:
            place = f"({waypoint.x:.2f}, {waypoint.y:.2f}, {waypoint.z:.2f})"
            self._tell(state, leg, f"gave up the waypoint at {place}: {detail}")
            self._station, self._in_view = (state.x, state.y, state.z), None
            self._restart()

    def _tell(self, state: State, kind: str, text: str) -> None:
        self.events.append(Event(state.stamp, self._index, str(kind), text))

    def _check_view(self, state: State) -> None:
        if self._visibility and self._visibility.check(state, self._around.zones, self._now):
            self._losses += 1
            self._restart()
            if self.progress.leg not in _UNDER_WAY:
                self._station = self._in_view = None

    def _check_arrival(self, state: State, arrival: Arrival) -> None:
        gains, waypoint = self.handling.gains, arrival.waypoint
        if self._now >= self._replan_at:
            if objection := self._objection(waypoint):
                self._report(state, Leg.UNREACHABLE, objection)
                return
            self._station = *self._station_for(state, waypoint), waypoint.z
        if self._refuge:
            arrival.restart()
        if (
            leg := Leg.FLYING if self._refuge else arrival.check(state, gains)
        ) != self.progress.leg:
            self._report(state, leg)

    def _objection(self, waypoint: Waypoint) -> str:
        if objection := self._around.objection(waypoint, self.handling.gains.arrival_height):
            return objection
        if self._visibility and not self._visibility.can_track(*waypoint[3:6]):
            return "no live camera sees it"
        if self._losses > self._safety.retries:
            return (
                f"the cameras lost the vehicle on each of {self._losses} tries; check their views"
            )
        return ""

    def _station_for(self, state: State, waypoint: Waypoint) -> Point:
        """Where to lie, inside the arrival circle: in view, and as clear of the wall as need be."""
        arm, off = (waypoint.x, waypoint.y), _OFF_ARM * self.handling.gains.arrival_radius
        if not self._visibility:
            self._in_view = arm
        elif not self._in_view or math.dist(arm, state[1:3]) > _AT_ARM:
            self._in_view = self._visibility.station(arm, waypoint.z, state[1:3], off)
        inward = towards(
            (0.0, 0.0), self._in_view, max(self._around.berth(state, self.handling), 1e-3)
        )
        return towards(arm, inward, off)

    def _plan(self, state: State, x: float, y: float, z: float) -> None:
        self._replan_at = self._now + _REPLAN
        here = state.x, state.y
        idle = self.progress.leg not in _UNDER_WAY
        give_way = idle and self._now - self._idle_since > _GIVE_WAY_AFTER
        if self._visibility:
            self._around.blind = self._visibility.obstacles(state, z)
        goal, corners = self._refuge or (x, y), self._course.corners
        self._course = self._around.course(here, goal, corners, self._now, give_way=give_way)
        if give_way and self._course.corners:
            self._station = *self._course.corners[-1], z
        unwinding = self.tether.unwinding * state.yaw_rate > _TURNING
        if self.progress.leg == Leg.FLYING and self._now >= self._back_off_until and not unwinding:
            self._check_headway(state, goal, z)
        self._planned = self._now

    def _check_headway(self, state: State, goal: Point, z: float) -> None:
        if self._stalls > self._safety.retries:
            detail = f"no progress in {self._stalls} tries; check the tether"
            self._report(state, Leg.UNREACHABLE, detail)
            return
        around, radius = self._around, self.handling.gains.arrival_radius
        here, (corners, shortfall) = (state.x, state.y), self._course
        shut_out = shortfall >= radius or not corners
        if shut_out and (cause := around.walled_off(here, goal, radius)):
            self._report(state, Leg.UNREACHABLE, cause)
            return
        length = sum(math.dist(a, b) for a, b in pairwise([here, *corners]))
        verdict = self._headway.check(
            state,
            length + abs(z - state.z) if corners and shortfall < _TAKEN else math.inf,
            min(self._now - self._planned, 2 * _REPLAN),
            hindered=shut_out or around.yielding,
            detouring=len(corners) > 1 and bool(around.others),
        )
        if verdict is Verdict.STALLED and shortfall and around.others:
            verdict = Verdict.BLOCKED  # what little of the arrival circle is free was not enough
        if verdict is Verdict.GAINING:
            self._good_trim = self.law.trim
        elif verdict is Verdict.BLOCKED:
            self._report(state, Leg.BLOCKED, "other vehicles are in the way")
        elif verdict is Verdict.STALLED:
            self._stall(state)

    def _stall(self, state: State) -> None:
        # Whatever the trims have learnt since the last progress is the snag's doing.
        self.law.trim, self.law.pull = self._good_trim, (0.0, 0.0)
        self._stalls += 1
        self._tell(state, "stall", f"no progress for {self._safety.stall_time:g} s; backing off")
        self._restart()
        self._back_off_until = self._now + self._safety.back_off_time

    def _in_the_open(self) -> bool:
        """Whether there is nothing to do but head straight for the waypoint, at a first try."""
        busy = self._stalls or self.tether.unwinding or self._refuge
        return not busy and self._around.clearance > _CROWDED and len(self._course.corners) == 1

    def _sidestep(self, state: State) -> Point | None:
        if not self._visibility or self._refuge or self._around.clearance < _PASS_CLEAR:
            return None
        return self._visibility.sidestep(state[1:3], self._course.corners[0], state.z)

    def _peek(self, state: State, arm: Point) -> float:
        return self._visibility.peek(state, arm, self._now) if self._visibility else 0.0

    def _demand(self, state: State, z: float, limits: Limits) -> Demand:
        (corners, shortfall), handling, tether = self._course, self.handling, self.tether
        if self._now < self._back_off_until:
            return -_BACK_OFF_SPEED, 0.0
        if tether.unwinding and not self._refuge:
            return spin(state, corners[-1] if corners else state[1:3], _UNWINDING * tether.unwinding, handling)
        if not corners:
            return 0.0, 0.0
        if (aside := self._sidestep(state)) or len(corners) > 1:
            x, y = aside or corners[0]
            stretch = max(1.0, _AIM / (math.hypot(x - state.x, y - state.y) + 1e-9))
            point = state.x + stretch * (x - state.x), state.y + stretch * (y - state.y)
            return steer(state, Target(point, _AIM), tether.twist, handling, limits)
        arrival, leg, fence = self._arrival, self.progress.leg, self._around.fence
        early, target, gains = None, Target(corners[0]), handling.gains
        if arrival and self._in_view and not (shortfall or self._refuge):
            arm = arrival.waypoint.x, arrival.waypoint.y
            radius = gains.arrival_radius * (1.0 if leg == Leg.FLYING else gains.hold_factor)
            target = target._replace(slack=max(radius - math.dist(arm, target.point), 0.01))
            if math.dist(arm, state[1:3]) < radius and (sense := self._peek(state, arm)):
                early = steer(state, target, tether.twist, handling, limits)[0], _PEEKING * sense
            elif abs(z - state.z) >= gains.arrival_height:
                pass
            elif leg == Leg.FLYING and not arrival.waypoint.dwell:
                early = cut_inward(state, arm, fence, handling)
                target = target._replace(run_out=_RUN_OUT)
            elif leg == Leg.DWELLING and not arrival.repeat and arrival.left(state.stamp) <= 1:
                early = swing_inward(state, arm, fence, handling, arrival.left(state.stamp))
        return early or steer(state, target, tether.twist, handling, limits)


def _is_finite(state: State) -> bool:
    return math.isfinite(sum(state[:9]) + state.variance[0]) and state.variance[0] >= 0
