"""How quickly a vehicle can stop or turn away, and the speeds that this allows."""

import math
from typing import NamedTuple

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import MOTOR_LIMIT
from beluga_mab.vehicle.settings import ControlSettings, Profile

Demand = tuple[float | None, float]
"""A surge in m/s, or None to coast, and a turn rate in rad/s."""

_DELAY = 0.2  # s for the estimate, the link and the servo's swing
_RETREAT = 1.2  # 1/s; speed back for each metre beyond a line
_TURN_MARGIN = 0.8  # share of the model's fastest turn that is counted on
_FASTEST_TURN = 1.5  # rad/s that is ever counted on
_COASTING = 0.7  # mean share of its speed that a vehicle keeps while it turns away


class Limits(NamedTuple):
    """What is safe just now, in m/s and rad/s."""

    astern: float
    ahead: float
    clockwise: float  # a turn swings the hull sideways, so its rate has a range too
    anticlockwise: float
    traffic: float  # `ahead`, but for the wall
    wall_gap: float  # m to the fence
    wall_angle: float  # rad from the bow to the nearest wall


class Handling:
    """What the profile and the gains let a pilot count on.

    `pivot` is how far ahead of its centre the vehicle turns on the spot, in metres.
    """

    def __init__(self, gains: ControlSettings, profile: Profile) -> None:
        self.gains = gains
        self.latency = _DELAY + max(gains.servo_lag, profile.servo_lag, profile.motor_lag)
        force = profile.thrust_gain * MOTOR_LIMIT
        rate = _terminal(profile.tail_arm * force, profile.yaw_damping, profile.yaw_drag)
        sway = _terminal(profile.side_thrust * force, profile.sway_damping, profile.sway_drag)
        self.turn_rate = _TURN_MARGIN * min(rate, _FASTEST_TURN)
        self.pivot = min(sway / rate, profile.tail_arm)

    def stopping_speed(self, distance: float) -> float:
        """The speed from which `distance` is enough to stop. Negative beyond the line: go back."""
        if distance <= 0:
            return _RETREAT * distance
        braking = self.gains.braking
        late = braking * self.latency
        return math.sqrt(late * late + 2 * braking * distance) - late

    def swerving_speed(self, limits: Limits, turn: float) -> float:
        """The speed from which a hard turn by `turn` radians stays inside the fence."""
        # Headings count from the wall's normal, in the sense of the turn.
        first = wrap(math.pi / 2 - math.copysign(1.0, turn) * limits.wall_angle) - math.pi / 2
        last = min(first + abs(turn), math.pi / 2)
        seconds = (math.sin(last) - math.sin(first)) / self.turn_rate
        seconds += self.latency * max(math.cos(first), 0.0)
        return limits.wall_gap / (_COASTING * max(seconds, 0.1))

    def can_coast(self, speed: float, limits: Limits, turn: float) -> bool:
        """Whether a vehicle may turn hard at this speed, in place of braking."""
        return speed < limits.ahead or speed < min(
            limits.traffic, self.swerving_speed(limits, turn)
        )


def _terminal(force: float, damping: float, drag: float) -> float:
    """The speed at which linear and quadratic drag balance a force."""
    return 2 * force / (damping + math.sqrt(damping * damping + 4 * drag * force) + 1e-9)
