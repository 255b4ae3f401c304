"""One vehicle's pilot: takes waypoints and estimates, gives commands and progress."""

import math
from collections.abc import Iterable
from itertools import pairwise

from beluga_mab.common.records import RATE, Command, Event, Leg, Progress, Sighting, State, Waypoint
from beluga_mab.common.tank import Tank
from beluga_mab.vehicle.compensated import CompensatedLaw
from beluga_mab.vehicle.dynamics import clip
from beluga_mab.vehicle.guidance import cut_inward, steer, swing_inward
from beluga_mab.vehicle.handling import Demand, Handling, Limits
from beluga_mab.vehicle.leg import Arrival, Headway, Verdict
from beluga_mab.vehicle.route import Circle, Point
from beluga_mab.vehicle.settings import Controller, ControlSettings, Profile, SafetySettings
from beluga_mab.vehicle.surroundings import Course, Surroundings
from beluga_mab.vehicle.thesis import ThesisLaw

MAX_STEP = 0.5
"""Seconds between estimates beyond which the clock is taken to have jumped."""

_REPLAN = 0.2  # s between routes
_GIVE_WAY_AFTER = 0.5  # s, in which the next waypoint usually comes
_AIM = 0.6  # m; a nearer corner is aimed through, so that the vehicle does not slow for it
_RUN_OUT = 0.3  # m beyond an arm with no dwell, within which the vehicle must be able to stop
_TAKEN = 0.4  # m; nearing an arm is no progress while another vehicle covers it this deeply
_CROWDED = 0.6  # m of clearance that the thesis's law needs, since it cannot brake
_BACK_OFF_SPEED = 0.15  # m/s
_MANUAL_LEAD = 0.2  # m by which a manual height may run ahead of the vehicle
_MAX_TURN = 1.5  # rad/s
_UNDER_WAY = (Leg.FLYING, Leg.DWELLING)


class Pilot:
    """Flies waypoints inside the geofence and clear of obstacles, and holds station between them.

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
    ) -> None:
        self.progress = Progress(0.0, 0, Leg.IDLE, 0.0, 0.0, 0.0, 0.0)
        self.events: list[Event] = []
        self.law = CompensatedLaw(control, profile)
        self._thesis = ThesisLaw(control) if controller == "thesis" else None
        self._index = index
        self._profile = profile
        self._handling = Handling(control, profile)
        self._safety = safety
        self._around = Surroundings(safety, tank, self._handling.pivot)
        self._state: State | None = None
        self._command = Command(0.0)
        self._now = 0.0  # seconds of flying, which no jump of the clock disturbs
        self._arrival: Arrival | None = None
        self._station: tuple[float, float, float] | None = None
        self._manual_height: float | None = None
        self._course = Course([], 0.0)
        self._planned = self._replan_at = self._back_off_until = self._idle_since = 0.0
        self._headway = Headway(safety)
        self._stalls = 0
        self._good_trim = 0.0

    def set_gains(self, control: ControlSettings) -> None:
        """Use new gains from the next step on."""
        self.law.gains, self._handling = control, Handling(control, self._profile)
        if self._thesis:
            self._thesis.gains = control

    def set_keep_out(self, circles: Iterable[Circle]) -> None:
        """Keep the vehicle's centre out of these circles: (x, y, radius)."""
        self._around.zones = [(float(x), float(y), float(radius)) for x, y, radius in circles]
        self._replan_at = 0.0

    def observe(self, other: int, state: State) -> None:
        """Note where another vehicle is. It stays an obstacle if no more news comes."""
        if other != self._index and _is_finite(state):
            self._around.hear(other, state, self._now)

    def observe_sighting(self, other: int, sighting: Sighting) -> None:
        """Note where a camera sees another vehicle. It counts once the estimates have stopped."""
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
        self._stalls = 0
        self._restart()
        if self._thesis:
            self._thesis.reset()
        self.progress = Progress(waypoint.stamp, waypoint.id, Leg.FLYING, 0.0, *self.progress[4:7])

    def halt(self) -> None:
        """Note that the motors have been off: restart timers and any dwell, and keep the trims."""
        self._state = self._station = self._manual_height = None
        self._restart()
        self.law.halt()
        if self._arrival:
            self._arrival.restart()
        if self.progress.leg == Leg.DWELLING:
            self.progress = self.progress._replace(leg=Leg.FLYING, arrived=0.0)

    def step(self, state: State) -> Command:
        """The command for a new estimate."""
        if self._manual_height is not None:
            self.halt()
        dt = self._tick(state)
        if dt is None:
            return self._command._replace(stamp=state.stamp)
        limits = self._around.limits(state, self._handling, self._now)
        if self._arrival and self.progress.leg in _UNDER_WAY:
            self._check_arrival(state, self._arrival)
        x, y, z = self._station = self._station or (state.x, state.y, state.z)
        z = clip(z, *self._around.heights)
        if self._now >= self._replan_at:
            self._plan(state, x, y, z)
        if self._thesis and self._now >= self._back_off_until and self._in_the_open(state):
            self.law.halt()
            self._command = self._thesis.step(state, *self._course.corners[0], z, dt)
        else:
            self._command = self.law.step(state, self._demand(state, z, limits), z, limits, dt)
        return self._command

    def drive(self, state: State, forward: float, turn: float, up: float) -> Command:
        """The command for a speed (m/s), turn rate (rad/s) and climb (m/s), inside the geofence."""
        if self._manual_height is None:
            self.halt()
        dt = self._tick(state)
        if dt is None:
            return self._command._replace(stamp=state.stamp)
        if not math.isfinite(forward + turn + up):
            forward = turn = up = 0.0
        gains = self.law.gains
        z = state.z if self._manual_height is None else self._manual_height + up * dt
        z = clip(z, state.z - _MANUAL_LEAD, state.z + _MANUAL_LEAD)
        z = self._manual_height = clip(z, *self._around.heights)
        limits = self._around.limits(state, self._handling, self._now)
        speed = clip(forward, -gains.max_speed / 2, gains.max_speed)
        demand = speed, clip(turn, -_MAX_TURN, _MAX_TURN)
        # Lead by as much as the damping of the climb would hold back.
        z = clip(z + up * gains.height_d / gains.height_p, *self._around.heights)
        self._command = self.law.step(state, demand, z, limits, dt)
        return self._command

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
            self._station = state.x, state.y, state.z
            self._restart()

    def _tell(self, state: State, kind: str, text: str) -> None:
        self.events.append(Event(state.stamp, self._index, str(kind), text))

    def _check_arrival(self, state: State, arrival: Arrival) -> None:
        gains, waypoint = self.law.gains, arrival.waypoint
        if self._now >= self._replan_at:
            if objection := self._around.objection(waypoint, gains.arrival_height):
                self._report(state, Leg.UNREACHABLE, objection)
                return
            self._station = waypoint.x, waypoint.y, waypoint.z
        if (leg := arrival.check(state, gains)) != self.progress.leg:
            self._report(state, leg)

    def _plan(self, state: State, x: float, y: float, z: float) -> None:
        self._replan_at = self._now + _REPLAN
        here = state.x, state.y
        idle = self.progress.leg not in _UNDER_WAY
        give_way = idle and self._now - self._idle_since > _GIVE_WAY_AFTER
        corners = self._course.corners
        self._course = self._around.course(here, (x, y), corners, self._now, give_way=give_way)
        if give_way and self._course.corners:
            self._station = *self._course.corners[-1], z
        if self.progress.leg == Leg.FLYING and self._now >= self._back_off_until:
            self._check_headway(state, (x, y), z)
        self._planned = self._now

    def _check_headway(self, state: State, goal: Point, z: float) -> None:
        if self._stalls > self._safety.retries:
            detail = f"no progress in {self._stalls} tries; check the tether"
            self._report(state, Leg.UNREACHABLE, detail)
            return
        around, radius = self._around, self.law.gains.arrival_radius
        here, (corners, shortfall) = (state.x, state.y), self._course
        shut_out = shortfall >= radius or not corners
        if shut_out and around.walled_off(here, goal, radius):
            self._report(state, Leg.UNREACHABLE, "keep-out zones leave no way there")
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

    def _in_the_open(self, state: State) -> bool:
        """The thesis's law cannot brake, so it flies only inside the fence and far from things."""
        around = self._around
        inside = math.hypot(state.x, state.y) <= around.fence
        return inside and around.clearance > _CROWDED and len(self._course.corners) == 1

    def _demand(self, state: State, z: float, limits: Limits) -> Demand:
        (corners, shortfall), handling = self._course, self._handling
        if self._now < self._back_off_until:
            return -_BACK_OFF_SPEED, 0.0
        if not corners:
            return 0.0, 0.0
        x, y = point = corners[0]
        if len(corners) > 1:
            stretch = max(1.0, _AIM / (math.hypot(x - state.x, y - state.y) + 1e-9))
            point = state.x + stretch * (x - state.x), state.y + stretch * (y - state.y)
            return steer(state, point, _AIM, handling, limits)
        arrival, leg, fence = self._arrival, self.progress.leg, self._around.fence
        early, run_out = None, 0.0
        if arrival and not shortfall and abs(z - state.z) < handling.gains.arrival_height:
            if leg == Leg.FLYING and not arrival.waypoint.dwell:
                early, run_out = cut_inward(state, point, fence, handling, limits), _RUN_OUT
            elif leg == Leg.DWELLING and not arrival.repeat and arrival.left(state.stamp) <= 1:
                early = swing_inward(state, point, fence, handling, arrival.left(state.stamp))
        return early or steer(state, point, run_out, handling, limits)


def _is_finite(state: State) -> bool:
    return math.isfinite(sum(state[:9]))
