"""The steered propeller: from a wanted force to thrust and servo angle."""

import math

from beluga_mab.common.records import MOTOR_LIMIT, Command
from beluga_mab.vehicle.control_model import ControlModel
from beluga_mab.vehicle.dynamics import clip, follow

_SERVO_LIMIT_RAD = math.pi / 2
_REVERSE_ABOVE_COUNTS = 50.0  # along the hull, which are worth swinging the servo across for
_WEAK_FORCE_COUNTS = 40.0  # a weaker force moves the servo slowly, so that noise does not shake it


class ThrustAllocator:
    """Allows for the servo's lag and travel, the weak reverse, and the misalignment.

    `misalignment` follows the model's at the rate `tail_learning`, so that the tail never jerks.
    """

    def __init__(self) -> None:
        self.misalignment = 0.0
        self._motor = self._angle = self._servo = 0.0
        self._sign = 1.0

    def halt(self) -> None:
        """Note that the motors have been off."""
        self._motor = self._angle = self._servo = 0.0

    def observe(self, command: Command, model: ControlModel, dt: float) -> None:
        """Follow the motor and the servo through the `dt` seconds that a command has acted."""
        profile, self._angle = model.profile, command.tail
        self._servo = follow(self._servo, command.tail, model.servo_lag, dt)
        self._motor = follow(self._motor, command.thrust, profile.motor_lag, dt)
        share = min(1.0, model.gains.tail_learning * dt)
        self.misalignment += share * (profile.tail_misalignment - self.misalignment)

    def allocate(self, ahead: float, side: float, model: ControlModel) -> tuple[float, float]:
        """Thrust and servo angle for a force in counts; a positive `side` turns clockwise."""
        reverse_limit = model.gains.reverse_limit
        wrong_way = ahead * self._sign < -min(_REVERSE_ABOVE_COUNTS, abs(side))
        too_weak = self._sign < 0 <= ahead and abs(side) > 1.6 * reverse_limit
        if wrong_way or too_weak:
            self._sign = -self._sign
        sign = self._sign
        if model.profile.motor_lag and sign * self._motor < -_WEAK_FORCE_COUNTS:
            # Swung across now, a propeller that is still running down would push the wrong way.
            return sign * reverse_limit, self._angle
        ahead = sign * max(sign * ahead, 0.0)
        wanted = math.atan2(sign * side, abs(ahead)) - self.misalignment
        wanted = clip(wanted, -_SERVO_LIMIT_RAD, _SERVO_LIMIT_RAD)
        urgency = min(1.0, math.hypot(ahead, side) / _WEAK_FORCE_COUNTS) ** 2
        angle = self._angle + urgency * (wanted - self._angle)
        # The servo is not there yet: give only the part of the force that lies along the tail.
        present = self._servo + self.misalignment
        along = max(0.0, sign * (ahead * math.cos(present) + side * math.sin(present)))
        along *= max(0.0, math.cos(angle - self._servo)) ** 2
        return clip(model.thrust(sign * along), -reverse_limit, MOTOR_LIMIT), angle
