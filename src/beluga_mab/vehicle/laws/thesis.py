"""The thesis's control law, faults and all.

Source: Valverde Lizano (2016), section 3.1 and visit.m, after Peter Landgren.
"""

import math

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import MOTOR_LIMIT, Command, State
from beluga_mab.vehicle.dynamics import clip
from beluga_mab.vehicle.laws.interface import ControlContext, ControlLaw, Setpoint
from beluga_mab.vehicle.settings import ControlSettings

_TAPER_RADIUS_M = 0.15  # within which the thrust falls to zero


class ThesisLaw(ControlLaw):
    """A PI loop on height, an outer P law, and an inner PI law that can back up."""

    counts_height = False

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Clear both integrals, as the thesis does at each new waypoint."""
        self._height_integral = self._range_integral = 0.0

    def lift(self, error: float, gains: ControlSettings, dt: float) -> float:
        """The height loop's output before it is clipped, in counts."""
        self._height_integral += error * dt
        return gains.thesis_height_p * error + gains.thesis_height_i * self._height_integral

    def step(self, state: State, setpoint: Setpoint, context: ControlContext) -> Command:
        """The command that heads for the setpoint's place."""
        gains, dt = context.model.gains, context.dt
        east, north = setpoint.x - state.x, setpoint.y - state.y
        distance, alpha = math.hypot(east, north), wrap(state.yaw - math.atan2(north, east))
        ahead = distance * math.cos(alpha)
        behind = abs(alpha) > math.pi / 2
        if distance >= gains.thesis_inner_radius:
            self._range_integral = 0.0
            parallel = 0.0 if behind else gains.thesis_range_p * ahead
            tangential = gains.thesis_heading_p * alpha
        else:
            self._range_integral += ahead * dt
            parallel = gains.thesis_range_p * ahead + gains.thesis_range_i * self._range_integral
            # Folding the angle and negating the tail come to the same as this one sign.
            folded = alpha - math.copysign(math.pi, alpha) if behind else alpha
            tangential = gains.thesis_heading_p * folded
        sign = -1.0 if parallel < 0 else 1.0
        thrust = sign * min(math.hypot(parallel, tangential), MOTOR_LIMIT)
        return Command(
            state.stamp,
            thrust * min(1.0, distance / _TAPER_RADIUS_M),
            math.atan2(sign * tangential, abs(parallel)) / (math.pi / 2),
            clip(self.lift(setpoint.z - state.z, gains, dt), -MOTOR_LIMIT, MOTOR_LIMIT),
        )
