"""How quickly a vehicle can stop or turn away, and the speeds and forces that follow."""

import math
from typing import NamedTuple

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import MOTOR_LIMIT, State
from beluga_mab.vehicle.settings import ControlSettings, Profile

Demand = tuple[float | None, float]
"""A surge in m/s, or None to coast, and a turn rate in rad/s."""

MODEL_MARGIN = 0.8
"""Share of the model's deceleration, and of its fastest turn, that is counted on."""
MAX_TURN_RADPS = 1.5
"""The fastest turn that is counted on, or that manual driving may ask for."""

_LINK_DELAY_S = 0.2  # for the estimate, the link and the servo's swing
_UNPREDICTED_DELAY_SHARE = 0.5  # of the cameras' delay, which the estimator may not make up
_MEAN_BRAKING_SPEED_MPS = 0.2  # the speed whose drag helps an average stop
_RETREAT_MPS_PER_M = 1.2  # speed back for each metre beyond a line
_SWERVE_SPEED_SHARE = 0.875  # of its speed that a vehicle may keep while it turns away
_MAX_SWAY_SHARE = 0.7  # of the top speed, at which a turn may swing the centre sideways
_HEIGHT_PHASE_LOSS_RAD = 1.2  # that lags may cost the height loop at its crossover
_HEIGHT_GAIN_SHARE = 0.5  # of the proportional gain at which those lags would make it swing

# What is counted on until the model has been learnt.
_CAUTIOUS_SPEED_MPS = 0.35
_CAUTIOUS_BRAKING_MPS2 = 0.09
_CAUTIOUS_LATENCY_S = 0.9
_CAUTIOUS_STAND_OFF_M = 0.25
_CAUTIOUS_PIVOT_M = 0.2


class VelocityLimits(NamedTuple):
    """What is safe just now, in m/s and rad/s."""

    astern: float
    ahead: float
    clockwise: float  # a turn swings the hull sideways, so its rate has a range too
    anticlockwise: float
    wall_gap: float  # m to the fence
    wall_angle: float  # rad from the bow to the nearest wall


class ControlModel:
    """What a model of the vehicle and the gains let a pilot count on.

    `pivot` is how far ahead of its centre the vehicle turns on the spot, and `stand_off` the extra
    room that it leaves the wall and other vehicles, both in metres. `delay` is the cameras'.
    `height_p` and `height_d` are the gains, eased for a strong or slow propeller.
    Forces are in counts of a propeller that is linear and as strong astern as ahead.
    """

    def __init__(
        self, gains: ControlSettings, profile: Profile, *, learnt: bool, delay: float = 0.0
    ) -> None:
        self.gains, self.profile, self.learnt, self.delay = gains, profile, learnt, delay
        self.servo_lag = max(gains.servo_lag, profile.servo_lag)
        late = _LINK_DELAY_S + _UNPREDICTED_DELAY_SHARE * delay
        self.latency = late + max(self.servo_lag, profile.motor_lag)
        force = profile.thrust_gain * MOTOR_LIMIT
        rate = _terminal(profile.tail_arm * force, profile.yaw_damping, profile.yaw_drag)
        sway = _terminal(profile.side_thrust * force, profile.sway_damping, profile.sway_drag)
        self.turn_rate = MODEL_MARGIN * min(rate, MAX_TURN_RADPS)
        self.pivot = min(sway / rate, profile.tail_arm)
        reverse = profile.thrust_gain * self.force(-gains.reverse_limit)
        brake = self._drag(_MEAN_BRAKING_SPEED_MPS) - reverse
        self.braking = min(gains.braking, MODEL_MARGIN * brake / profile.surge_mass)
        self.max_speed, self.stand_off = gains.max_speed, 0.0
        pivot = max(self.pivot, 1e-3 if learnt else _CAUTIOUS_PIVOT_M)
        self.max_turn = _MAX_SWAY_SHARE * gains.max_speed / pivot
        if not learnt:
            self.max_speed = min(gains.max_speed, _CAUTIOUS_SPEED_MPS)
            self.stand_off = _CAUTIOUS_STAND_OFF_M
            self.braking = min(self.braking, _CAUTIOUS_BRAKING_MPS2)
            self.latency = max(self.latency, _CAUTIOUS_LATENCY_S)
        late += profile.motor_lag
        most = _HEIGHT_PHASE_LOSS_RAD * profile.heave_mass / (profile.up_gain * late)
        self.height_d = min(gains.height_d, most)
        self.height_p = min(gains.height_p, _HEIGHT_GAIN_SHARE * most / late)

    def stopping_speed(self, distance: float) -> float:
        """The speed from which `distance` is enough to stop. Negative beyond the line: go back."""
        if distance <= 0:
            return _RETREAT_MPS_PER_M * distance
        late = self.braking * self.latency
        return math.sqrt(late * late + 2 * self.braking * distance) - late

    def swerving_speed(self, limits: VelocityLimits, turn: float) -> float:
        """The speed from which a hard turn by `turn` radians stays inside the fence."""
        # Headings count from the wall's normal, in the sense of the turn.
        first = wrap(math.pi / 2 - math.copysign(1.0, turn) * limits.wall_angle) - math.pi / 2
        last = min(first + abs(turn), math.pi / 2)
        seconds = (math.sin(last) - math.sin(first)) / self.turn_rate
        seconds += self.latency * max(math.cos(first), 0.0)
        return limits.wall_gap / (_SWERVE_SPEED_SHARE * max(seconds, 0.1))

    def force(self, thrust: float) -> float:
        """The force of a thrust command."""
        profile = self.profile
        force = thrust * (1 + profile.thrust_curve * (abs(thrust) / MOTOR_LIMIT - 1))
        return force * profile.reverse_efficiency if force < 0 else force

    def thrust(self, force: float) -> float:
        """The inverse of `force`, by the form of the quadratic formula that allows no curve."""
        curve = self.profile.thrust_curve
        if force < 0:
            force /= max(self.profile.reverse_efficiency, 1e-3)
        root = math.sqrt((1 - curve) ** 2 + 4 * curve * abs(force) / MOTOR_LIMIT)
        return 2 * force / (1 - curve + root)

    def force_ahead(self, state: State, speed: float) -> float:
        """The force along the hull that leads to a speed."""
        push = self.gains.speed_p * self.profile.surge_mass * (speed - state.surge)
        return (self._drag(speed) + push) / self.profile.thrust_gain

    def force_aside(self, state: State, rate: float, vertical: float) -> float:
        """The tail's force, positive clockwise, that leads to a turn rate despite `vertical`."""
        profile = self.profile
        torque = profile.yaw_inertia * self.gains.turn_p * (rate - state.yaw_rate)
        torque += (profile.yaw_damping + profile.yaw_drag * abs(rate)) * rate
        torque += (profile.spin_up if vertical > 0 else profile.spin_down) * vertical
        return -torque / (profile.tail_arm * profile.thrust_gain)

    def lift(self, state: State, z: float) -> float:
        """The vertical command that leads to a height."""
        return self.height_p * (z - state.z) - self.height_d * state.heave

    def _drag(self, speed: float) -> float:
        return (self.profile.surge_damping + self.profile.surge_drag * abs(speed)) * speed


def _terminal(force: float, damping: float, drag: float) -> float:
    """The speed at which linear and quadratic drag balance a force."""
    return 2 * force / (damping + math.sqrt(damping * damping + 4 * drag * force) + 1e-9)
