"""How quickly a vehicle can stop or turn away, and the speeds that this allows."""

import math
from typing import NamedTuple

from beluga_mab.common.records import MOTOR_LIMIT
from beluga_mab.vehicle.dynamics import clip
from beluga_mab.vehicle.settings import ControlSettings, Profile

_DELAY = 0.15  # s for the estimate, the link and the servo's swing
_RETREAT = 1.2  # 1/s; speed back for each metre beyond a line
_TURN_MARGIN = 0.9  # share of the model's fastest turn that is counted on
_COASTING = 0.5  # mean share of its speed that a vehicle keeps while it turns away


class Limits(NamedTuple):
    """Safe surge in m/s: the range for any steering, and the most for a hard turn either way."""

    astern: float
    ahead: float
    left: float
    right: float

    def allow(self, speed: float) -> float:
        """The nearest speed that is safe for any steering."""
        return clip(speed, self.astern, self.ahead)


class Handling:
    """What the profile and the gains let a pilot count on."""

    def __init__(self, gains: ControlSettings, profile: Profile) -> None:
        self.latency = _DELAY + max(gains.servo_lag, profile.servo_lag, profile.motor_lag)
        torque = profile.tail_arm * profile.thrust_gain * MOTOR_LIMIT
        damping = profile.yaw_damping + profile.yaw_inertia * 0.1
        fastest = 2 * torque / (damping + math.sqrt(damping**2 + 4 * profile.yaw_drag * torque))
        self.turn_rate = _TURN_MARGIN * min(fastest, 1.5)
        self._braking = gains.braking

    def stopping_speed(self, distance: float) -> float:
        """The speed from which `distance` is enough to stop. Negative beyond the line: go back."""
        if distance <= 0:
            return _RETREAT * distance
        late = self._braking * self.latency
        return math.sqrt(late * late + 2 * self._braking * distance) - late

    def swerving_speed(self, distance: float, angle: float) -> float:
        """The speed from which a hard turn misses a line, `angle` into the turn from facing it."""
        seconds = self.latency * math.cos(angle) + (1 - math.sin(angle)) / self.turn_rate
        return distance / (_COASTING * max(seconds, 0.1))
