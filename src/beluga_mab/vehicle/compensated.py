"""The `compensated` law: PI loops on speed and height, with the model's forces fed forward."""

import math

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import MOTOR_LIMIT, Command, State
from beluga_mab.vehicle.dynamics import clip
from beluga_mab.vehicle.handling import Handling, Limits
from beluga_mab.vehicle.settings import ControlSettings, Profile
from beluga_mab.vehicle.tail import Tail

_CLOSE_IN = 2.4  # 1/s; speed for the last of the distance
_EITHER_WAY = 2.2
_ROOM = 4.0
_KEEP = 0.5
_DRIVE_WITHIN = 1.4
_DRIVE_RAMP = 0.8
_LEAD = 0.4
_SIDE = 2.0
_CUT_WITHIN = 0.45
_OUTWARD = 1.3
_OUTER = 1.4
_DRIFT = 0.7
_STAY = 0.7
_HARD = 1.3
_CUT = 0.7
_CUT_COAST = 0.5
_CUT_GAIN = 1.0
_STERN_FIRST = 0.3
_GENTLE = 0.5
_BACK_UP_WITHIN = 0.4  # m; a nearer target that lies astern is backed up to
_SETTLED = 0.06  # m; a smaller sideways error is not worth turning for
_ORBIT = 1.0
_MAX_SPEED_TRIM = 80.0  # counts
_MAX_HEIGHT_TRIM = 200.0  # counts
_LEARN_PULL_BELOW = 0.1  # m/s; faster, errors in the drag would pass for the tether's pull


class CompensatedLaw:
    """Steers to a point, or follows a speed and a turn rate. Its trims outlast waypoints.

    `pull` is the force, in counts and the tank's frame, that holds against the tether. `trim` is
    the vertical command that balances the buoyancy.
    """

    def __init__(self, gains: ControlSettings, profile: Profile) -> None:
        self.gains, self.handling = gains, Handling(gains, profile)
        self.tail = Tail(profile)
        self.pull = 0.0, 0.0
        self.trim = 0.0
        self._profile = profile
        self._vertical = 0.0

    def set_gains(self, gains: ControlSettings) -> None:
        """Use new gains from the next step on."""
        self.gains, self.handling = gains, Handling(gains, self._profile)

    def halt(self) -> None:
        """Note that the motors have been off, or another law's."""
        self._vertical = 0.0
        self.tail.halt()

    def steer(
        self, state: State, x: float, y: float, z: float, run_out: float, limits: Limits, dt: float
    ) -> Command:
        """Head for (x, y, z), able to stop within `run_out` metres beyond it."""
        gains, handling = self.gains, self.handling
        distance = math.hypot(x - state.x, y - state.y)
        error = wrap(math.atan2(y - state.y, x - state.x) - state.yaw)
        ahead, aside = distance * math.cos(error), abs(distance * math.sin(error))
        speed: float | None
        if run_out == 0 and distance < _BACK_UP_WITHIN:
            if ahead < _STERN_FIRST * aside:
                error = wrap(error + math.pi)
            speed = min(handling.stopping_speed(abs(ahead)), _CLOSE_IN * abs(ahead))
            error *= clip(aside / _SETTLED - 1, 0.0, 1.0)
            speed = limits.allow(math.copysign(speed, ahead) * _facing(error))
            error *= _GENTLE
        else:
            if abs(error) > _EITHER_WAY:  # turn about on the side that has room, or is under way
                bias = _ROOM * (min(limits.left, state.surge) - min(limits.right, state.surge))
                if error * (bias + _KEEP * state.yaw_rate + wrap(math.pi - error)) < 0:
                    error -= math.copysign(math.tau, error)
            ceiling = min(gains.max_speed, handling.stopping_speed(distance + run_out))
            # Any faster, and the target would lie inside the turning circle.
            ceiling = min(ceiling, _ORBIT * handling.turn_rate * distance**2 / (2 * aside + 1e-9))
            facing = _facing(error)
            speed = min(ceiling, max(gains.max_speed * facing, state.surge, 0.0))
            room = limits.left if error > 0 else limits.right
            if facing < 1 and 0 <= gains.max_speed * facing < state.surge < min(ceiling, room):
                speed = None  # braking would cost the thrust that turns the vehicle
            else:
                speed = limits.allow(speed)
        rate = gains.heading_p * (error - _LEAD * handling.latency * state.yaw_rate)
        return self.track(state, speed, rate, z, dt)

    def turn_inward(
        self, state: State, x: float, y: float, z: float, limits: Limits, dt: float, *, stay: float
    ) -> Command | None:
        """Start on the turn that the next waypoint will need, if (x, y) is still certain.

        From an arm near the wall the next one can only lie inward. With nothing to `stay` for, the
        vehicle takes the arc that cuts the arrival circle; else it turns while it coasts through
        the circle for `stay` seconds. None means that it has to steer as usual.
        """
        distance = math.hypot(x - state.x, y - state.y)
        inward = wrap(math.atan2(-y, -x) - state.yaw)
        if distance > _CUT_WITHIN or abs(inward) < _OUTWARD or math.hypot(x, y) < _OUTER:
            return None
        side = math.copysign(1.0, inward)
        error = math.atan2(y - state.y, x - state.x) - state.yaw
        ahead, aside = distance * math.cos(error), side * distance * math.sin(error)
        if state.surge > (limits.left if side > 0 else limits.right):
            return None
        if stay:
            if (
                math.hypot(ahead - _DRIFT * state.surge * stay, aside)
                > _STAY * self.gains.arrival_radius
            ):
                return None
            return self.track(state, None, side * self.handling.turn_rate * _HARD, z, dt)
        miss = _CUT * self.gains.arrival_radius
        if ahead < miss or abs(aside) > 2 * miss:
            return None
        rate = 2 * state.surge * (aside + miss) / (distance * distance - miss * miss + 1e-6)
        speed = None if rate > _CUT_COAST else limits.allow(self.gains.max_speed)
        return self.track(state, speed, side * _CUT_GAIN * rate, z, dt)

    def track(self, state: State, speed: float | None, rate: float, z: float, dt: float) -> Command:
        """Follow a surge (None to coast), a turn rate and a height."""
        gains, profile = self.gains, self._profile
        self.tail.observe(state, self._vertical, gains, dt)
        vertical = self._vertical = self._lift(state, z, dt)
        ahead = 0.0 if speed is None else self._drive(state, speed, dt)
        torque = profile.yaw_inertia * gains.turn_p * (rate - state.yaw_rate)
        torque += (profile.yaw_damping + profile.yaw_drag * abs(rate)) * rate
        torque += (profile.spin_up if vertical > 0 else profile.spin_down) * vertical
        side = -torque / (profile.tail_arm * profile.thrust_gain)
        if ahead < 0:  # braking comes before turning
            side = clip(side, -gains.reverse_limit, gains.reverse_limit)
        else:
            side = clip(side, -_SIDE * MOTOR_LIMIT, _SIDE * MOTOR_LIMIT)
        thrust, tail = self.tail.allocate(ahead, side, gains)
        return Command(state.stamp, thrust, tail, vertical)

    def _drive(self, state: State, speed: float, dt: float) -> float:
        gains, profile = self.gains, self._profile
        cos, sin = math.cos(state.yaw), math.sin(state.yaw)
        error = (speed - state.surge) * profile.surge_mass / profile.thrust_gain
        drag = (profile.surge_damping + profile.surge_drag * abs(speed)) * speed
        east, north = self.pull
        ahead = drag / profile.thrust_gain + gains.speed_p * error + east * cos + north * sin
        if abs(speed) > _LEARN_PULL_BELOW:  # the tether is being moved, and will pull another way
            self.pull = east * (1 - dt), north * (1 - dt)
        elif abs(ahead) < gains.reverse_limit:
            east, north = (
                east + gains.speed_i * error * dt * cos,
                north + gains.speed_i * error * dt * sin,
            )
            scale = _MAX_SPEED_TRIM / max(_MAX_SPEED_TRIM, math.hypot(east, north))
            self.pull = scale * east, scale * north
        return clip(ahead, -MOTOR_LIMIT, MOTOR_LIMIT)

    def _lift(self, state: State, z: float, dt: float) -> float:
        gains = self.gains
        error = z - state.z
        vertical = gains.height_p * error - gains.height_d * state.heave + self.trim
        if abs(vertical) < MOTOR_LIMIT and abs(state.heave) < 0.05:
            trim = self.trim + gains.height_i * error * dt
            self.trim = clip(trim, -_MAX_HEIGHT_TRIM, _MAX_HEIGHT_TRIM)
        return clip(vertical, -MOTOR_LIMIT, MOTOR_LIMIT)


def _facing(error: float) -> float:
    """The share of its speed that a vehicle drives at, with this heading error."""
    return clip((_DRIVE_WITHIN - abs(error)) / _DRIVE_RAMP, 0.0, 1.0)
