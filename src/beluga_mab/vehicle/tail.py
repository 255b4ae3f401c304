"""The steered propeller: from a wanted force to thrust and servo angle."""

import math

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import MOTOR_LIMIT, State
from beluga_mab.vehicle.dynamics import advance, clip, follow
from beluga_mab.vehicle.settings import ControlSettings, Profile

_QUARTER = math.pi / 2
_SWAP = 50.0  # counts along the hull that are worth swinging the servo across for
_QUIET = 40.0  # counts; a weaker force moves the servo slowly, so that noise does not shake it
_MAX_MISALIGNMENT = 0.5  # rad
_OBSERVER = 4.0  # rad/s, the double pole of the heading observer
_STRAIGHT = 0.25  # rad/s; in a faster turn, errors in inertia and drag would pass for the tail's
_SURPRISE = 0.15  # rad; a larger error is a knock or a bad estimate, and says nothing of the tail


class Tail:
    """Allows for the servo's lag and travel, the weak reverse, and a misalignment that it learns.

    A model of the turn runs beside the vehicle. While the propeller drives straight ahead, a
    steady gap between their headings can only be the tail's, and is integrated away.
    """

    def __init__(self, profile: Profile) -> None:
        self.misalignment = 0.0
        self._profile = profile
        self._thrust = self._motor = self._angle = self._servo = 0.0
        self._sign = 1.0
        self._turn: tuple[float, float] | None = None

    def halt(self) -> None:
        """Note that the motors have been off, or another law's."""
        self._thrust = self._motor = self._angle = self._servo = 0.0
        self._turn = None

    def observe(self, state: State, vertical: float, gains: ControlSettings, dt: float) -> None:
        """Learn from the `dt` seconds that the last command has been acting."""
        profile = self._profile
        self._servo = follow(self._servo, self._angle, max(gains.servo_lag, profile.servo_lag), dt)
        self._motor = follow(self._motor, self._thrust, profile.motor_lag, dt)
        yaw, rate = self._turn or (state.yaw, state.yaw_rate)
        angle = self._servo + self.misalignment
        motion = (0.0, 0.0, state.z, yaw, state.surge, state.sway, 0.0, rate)
        motion = advance(profile, motion, self._motor, angle, vertical, dt)
        error = wrap(state.yaw - motion[3])
        if self._turn is None or abs(error) > _SURPRISE:
            self._turn = state.yaw, state.yaw_rate
            return
        pull = min(_OBSERVER * dt, 0.4)
        self._turn = motion[3] + 2 * pull * error, motion[7] + _OBSERVER * pull * error
        if self._motor > 0:
            torque = profile.tail_arm * profile.thrust_gain * MOTOR_LIMIT
            stiffness = _OBSERVER * (_OBSERVER * profile.yaw_inertia + 2 * profile.yaw_damping)
            offset = -error * stiffness / torque
            weight = (
                self._motor / MOTOR_LIMIT * math.cos(angle) ** 8 / (1 + (rate / _STRAIGHT) ** 4)
            )
            learnt = self.misalignment + gains.tail_learning * weight * offset * dt
            self.misalignment = clip(learnt, -_MAX_MISALIGNMENT, _MAX_MISALIGNMENT)

    def allocate(self, ahead: float, side: float, gains: ControlSettings) -> tuple[float, float]:
        """Thrust and servo angle for a force in counts; a positive `side` turns clockwise."""
        wrong_way = ahead * self._sign < -min(_SWAP, abs(side))
        too_weak = self._sign < 0 <= ahead and abs(side) > 1.6 * gains.reverse_limit
        if wrong_way or too_weak:
            self._sign = -self._sign
        sign = self._sign
        if self._profile.motor_lag and sign * self._motor < -_QUIET:
            # Swung across now, a propeller that is still running down would push the wrong way.
            self._thrust = sign * gains.reverse_limit
            return self._thrust, self._angle
        ahead = sign * max(sign * ahead, 0.0)
        wanted = math.atan2(sign * side, abs(ahead)) - self.misalignment
        urgency = min(1.0, math.hypot(ahead, side) / _QUIET) ** 2
        self._angle += urgency * (clip(wanted, -_QUARTER, _QUARTER) - self._angle)
        # The servo is not there yet: give only the part of the force that lies along the tail.
        angle = self._servo + self.misalignment
        along = sign * (ahead * math.cos(angle) + side * math.sin(angle))
        along *= max(0.0, math.cos(self._angle - self._servo)) ** 2
        # Undo the propeller's curve, by the form of the quadratic formula that allows none.
        along, curve = max(along, 0.0), self._profile.thrust_curve
        counts = (
            2 * along / (1 - curve + math.sqrt((1 - curve) ** 2 + 4 * curve * along / MOTOR_LIMIT))
        )
        self._thrust = sign * min(counts, MOTOR_LIMIT if sign > 0 else gains.reverse_limit)
        return self._thrust, self._angle
