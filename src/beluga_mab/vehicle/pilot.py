"""One vehicle's pilot: takes waypoints and estimates, gives commands and progress."""

import math
from collections.abc import Iterable
from pkgutil import resolve_name

from beluga_mab.common.records import RATE, Command, Event, Progress, Sighting, State, Waypoint
from beluga_mab.common.tank import Tank
from beluga_mab.vehicle.collision_avoidance import CollisionAvoidance
from beluga_mab.vehicle.control_model import MAX_TURN_RADPS, ControlModel, VelocityLimits
from beluga_mab.vehicle.dynamics import clip
from beluga_mab.vehicle.laws import FALLBACK_LAW, LAWS
from beluga_mab.vehicle.laws.interface import ControlContext, ControlLaw, Setpoint
from beluga_mab.vehicle.motor_check import MotorCheck
from beluga_mab.vehicle.route import Circle
from beluga_mab.vehicle.safety_filter import SafetyFilter
from beluga_mab.vehicle.settings import ControlSettings, LawName, Profile, SafetySettings
from beluga_mab.vehicle.tether import Tether
from beluga_mab.vehicle.visibility import CoverageMap, Visibility
from beluga_mab.vehicle.waypoint_follower import WaypointFollower

_CLOCK_JUMP_S = 0.5  # between estimates, beyond which the clock is taken to have jumped
_MANUAL_HEIGHT_LEAD_M = 0.2  # by which a manual height may run ahead of the vehicle

# A model that was learnt slowly errs at speed, so the top speed is worked up to in shares.
_FIRST_SPEED_SHARE, _MIN_SPEED_SHARE = 0.7, 0.6
_SPEED_RISE_PER_S = 0.04  # while the vehicle flies at over the first share of its limit
_SPEED_FALL_PER_S = 8.0  # of any excess over the limit


class Pilot:
    """Flies waypoints inside the geofence and clear of obstacles, and holds station between them.

    The chosen law flies in open water, and the fallback law elsewhere. The safety filter binds
    both. The pilot is cautious until `set_model` gives it a learnt model.
    """

    def __init__(
        self,
        *,
        index: int,
        controller: LawName,
        control: ControlSettings,
        safety: SafetySettings,
        profile: Profile,
        tank: Tank,
        coverage: CoverageMap,
    ) -> None:
        self.model = ControlModel(control, profile, learnt=False)
        self._laws: dict[str, ControlLaw] = {
            name: resolve_name(LAWS[name])() for name in (controller, FALLBACK_LAW)
        }
        self.law, self._fallback = self._laws[controller], self._laws[FALLBACK_LAW]
        self.tether = Tether()
        self._index = index
        self._avoidance = avoidance = CollisionAvoidance(safety, tank)
        self._visibility = Visibility(coverage, avoidance.fence)
        self._follower = WaypointFollower(index, safety, avoidance, self._visibility, self.tether)
        self._filter = SafetyFilter(avoidance.heights)
        self._check = MotorCheck()
        self._state: State | None = None
        self._command = Command(0.0)
        self._now = 0.0  # seconds of flying, which no jump of the clock disturbs
        self._manual_height: float | None = None
        self._proven_speed = 0.0  # m/s that the vehicle has shown it can keep to

    @property
    def progress(self) -> Progress:
        """The report on the waypoint, which is replaced only when the leg changes."""
        return self._follower.progress

    @property
    def events(self) -> list[Event]:
        """Stalls and waypoints given up. The caller drains the list."""
        return self._follower.events

    def set_gains(self, control: ControlSettings) -> None:
        """Use new gains from the next step on."""
        old = self.model
        self.model = ControlModel(control, old.profile, learnt=old.learnt, delay=old.delay)

    def set_model(self, profile: Profile, *, learnt: bool, delay: float = 0.0) -> None:
        """Fly by a new model, and a new delay of the cameras, from the next step on."""
        self.model = ControlModel(self.model.gains, profile, learnt=learnt, delay=delay)

    def set_keep_out(self, circles: Iterable[Circle]) -> None:
        """Keep the vehicle's centre out of these circles: (x, y, radius)."""
        self._avoidance.zones = [(float(x), float(y), float(radius)) for x, y, radius in circles]

    def observe(self, other: int, state: State) -> None:
        """Note any vehicle's estimate, also while this one is not flying.

        Another vehicle stays an obstacle if no more news comes. This one's turns are counted.
        """
        if _is_finite(state):
            if other == self._index:
                self.tether.observe(state)
            else:
                self._avoidance.observe_estimate(other, state, self._now)

    def observe_sighting(self, other: int, sighting: Sighting) -> None:
        """Note where a camera sees a vehicle. Another's counts once its estimates have stopped."""
        if other == self._index:
            self._visibility.seen = self._now
        elif math.isfinite(sighting.x + sighting.y):
            self._avoidance.observe_sighting(other, sighting.x, sighting.y, self._now)

    def observe_waypoint(self, other: int, waypoint: Waypoint) -> None:
        """Note where another vehicle is going, so as to make room for it when idle."""
        if other != self._index and math.isfinite(waypoint.x + waypoint.y):
            self._avoidance.waypoints[other] = waypoint

    def set_waypoint(self, waypoint: Waypoint) -> None:
        """Start on a waypoint, unless it has the id of the present one."""
        if self._follower.begin(waypoint, counts_height=self.law.counts_height):
            for law in self._laws.values():
                law.reset()

    def halt(self) -> None:
        """Note that the motors have been off: restart timers and any dwell, and keep the trims."""
        self._state = self._manual_height = None
        self._command = Command(self._command.stamp)
        if not self._check.done:  # its steps were fitted to a place that the vehicle may have left
            self._check = MotorCheck()
        self._filter.halt()
        self._follower.halt()

    def step(self, state: State, *, autonomous: bool = True) -> Command:
        """The command for a new estimate. The first `autonomous` seconds check the motors."""
        interrupted = self._check.begun and not (self._check.done or autonomous)
        if self._manual_height is not None or interrupted:
            self.halt()
        dt = self._tick(state)
        if dt is None:
            return self._command._replace(stamp=state.stamp)
        check, follower, model = self._check, self._follower, self.model
        if autonomous and not check.done and (check.begun or not model.learnt):
            return self._check_motors(state, dt)
        z, limits, headway = follower.update(state, model, self._now)
        for law in self._laws.values():
            law.note_headway(headway)
        law = self.law if follower.in_the_open else self._fallback
        return self._fly(law, state, follower.setpoint(state, z, model, limits), limits, dt)

    def drive(self, state: State, forward: float, turn: float, up: float) -> Command:
        """The command for a speed (m/s), turn rate (rad/s) and climb (m/s), inside the geofence."""
        if self._manual_height is None:
            self.halt()
        dt = self._tick(state)
        if dt is None:
            return self._command._replace(stamp=state.stamp)
        if not math.isfinite(forward + turn + up):
            forward = turn = up = 0.0
        gains = self.model.gains
        z = state.z if self._manual_height is None else self._manual_height + up * dt
        z = clip(z, state.z - _MANUAL_HEIGHT_LEAD_M, state.z + _MANUAL_HEIGHT_LEAD_M)
        z = self._manual_height = clip(z, *self._avoidance.heights)
        self._avoidance.blind = ()
        limits = self._avoidance.limits(state, self.model, self._now)
        speed = clip(forward, -gains.max_speed / 2, gains.max_speed)
        # Lead by as much as the damping of the climb would hold back.
        z = clip(z + up * self.model.height_d / self.model.height_p, *self._avoidance.heights)
        setpoint = Setpoint(state.x, state.y, z, speed, clip(turn, -MAX_TURN_RADPS, MAX_TURN_RADPS))
        return self._fly(self._fallback, state, setpoint, limits, dt)

    def _fly(
        self, law: ControlLaw, state: State, setpoint: Setpoint, limits: VelocityLimits, dt: float
    ) -> Command:
        wish = law.step(state, setpoint, ControlContext(dt, self.model, self._filter.obeyed))
        self._command = self._filter.apply(state, wish, self.model, limits)
        return self._command

    def _check_motors(self, state: State, dt: float) -> Command:
        gains = self.model.gains
        if not self._check.begun:
            below = state.z - self._avoidance.min_height
            self._check.begin(*self._avoidance.room(state), below, gains)
        cautious = ControlModel(gains, self.model.profile, learnt=False)
        cautious.max_speed = gains.max_speed  # in open water the steps need not be cut short
        limits = self._avoidance.limits(state, cautious, self._now)
        self._command = self._check.step(state, limits, gains, dt)
        return self._command

    def _tick(self, state: State) -> float | None:
        """Seconds since the last estimate, or None if this one is not to be acted on."""
        last = self._state
        if last and state.stamp == last.stamp:
            return None
        usable = _is_finite(state)
        if not usable or (last and not 0 < state.stamp - last.stamp <= _CLOCK_JUMP_S):
            self.halt()
            self._command = Command(state.stamp)
            if not usable:
                return None
        dt = state.stamp - self._state.stamp if self._state else 1 / RATE
        self._state = state
        self._now += dt
        self._filter.observe(state, self._command, self.model, dt)
        if self.model.learnt:
            self._adapt_top_speed(state.surge, dt)
        return dt

    def _adapt_top_speed(self, surge: float, dt: float) -> None:
        """Raise the top speed while the vehicle keeps to it, and lower it while it does not."""
        top = self.model.gains.max_speed
        tried = self._proven_speed or _FIRST_SPEED_SHARE * top
        if _FIRST_SPEED_SHARE * tried < surge and tried < top:
            tried = min(tried + _SPEED_RISE_PER_S * top * dt, top)
        tried -= _SPEED_FALL_PER_S * max(surge - tried, 0.0) * dt
        self._proven_speed = max(tried, _MIN_SPEED_SHARE * top)
        self.model.max_speed = min(self._proven_speed, top)


def _is_finite(state: State) -> bool:
    return math.isfinite(state.stamp + sum(state.motion)) and 0 <= state.x_variance < math.inf
