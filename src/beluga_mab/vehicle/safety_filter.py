"""The last step before the motors, which holds any control law to the limits and the geofence."""

import math
from typing import NamedTuple

from beluga_mab.common.records import MOTOR_LIMIT, Command, State
from beluga_mab.vehicle.control_model import ControlModel, VelocityLimits
from beluga_mab.vehicle.dynamics import clip, follow
from beluga_mab.vehicle.thrust_allocation import ThrustAllocator

_TURN_PRIORITY = 2.0  # how much a full turn outweighs full speed, when both want the propeller
_ACCELERATION_WINDOW_S = 0.2  # over which the acceleration is measured
_EXCESS_SPEED_GAIN = 1.2  # extra gain on a speed that is beyond the safe range


class Effort(NamedTuple):
    """Forces in counts: along the hull, across the tail (positive turns clockwise), and upward.

    `trim` is the part of `vertical` that only balances the buoyancy.
    """

    ahead: float
    side: float
    vertical: float
    trim: float = 0.0


class SafetyFilter:
    """Changes what a law asks for as little as keeps speed, turn rate and height in their ranges.

    Each force is bounded by the one that would lead to the end of its range, as with a control
    barrier function. `obeyed` tells whether the last force along the hull passed unchanged.
    """

    def __init__(self, heights: tuple[float, float]) -> None:
        self._allocator = ThrustAllocator()
        self.obeyed = True
        self._heights = heights
        self._surge: float | None = None  # smoothed

    def observe(self, state: State, last: Command, model: ControlModel, dt: float) -> None:
        """Take in an estimate, `dt` seconds after the `last` command."""
        self._allocator.observe(last, model, dt)
        before = state.surge if self._surge is None else self._surge
        self._surge = follow(before, state.surge, _ACCELERATION_WINDOW_S, dt)

    def halt(self) -> None:
        """Note that the motors have been off."""
        self._allocator.halt()
        self._surge = None

    def apply(
        self, state: State, wish: Effort | Command, model: ControlModel, limits: VelocityLimits
    ) -> Command:
        """The safe command for an effort or a command. A safe command passes as it is."""
        if isinstance(wish, Effort):
            effort = wish
        else:
            wish = wish._replace(thrust=max(wish.thrust, -model.gains.reverse_limit))
            force, angle = model.force(wish.thrust), wish.tail + self._allocator.misalignment
            effort = Effort(force * math.cos(angle), force * math.sin(angle), wish.vertical)
        low, high = (model.lift(state, z) + effort.trim for z in self._heights)
        vertical = clip(clip(effort.vertical, low, high), -MOTOR_LIMIT, MOTOR_LIMIT)
        side = clip(
            effort.side,
            model.force_aside(state, limits.anticlockwise, vertical),
            model.force_aside(state, limits.clockwise, vertical),
        )
        excess = _EXCESS_SPEED_GAIN * self._excess(state, model, limits)
        ahead = clip(
            effort.ahead,
            model.force_ahead(state, limits.astern - excess),
            model.force_ahead(state, limits.ahead - excess),
        )
        self.obeyed = ahead == effort.ahead
        if isinstance(wish, Command) and self.obeyed and side == effort.side:
            return wish._replace(vertical=vertical)
        # Braking comes before turning.
        most = model.gains.reverse_limit if ahead < 0 else _TURN_PRIORITY * MOTOR_LIMIT
        ahead, side = clip(ahead, -MOTOR_LIMIT, MOTOR_LIMIT), clip(side, -most, most)
        return Command(state.stamp, *self._allocator.allocate(ahead, side, model), vertical)

    def _excess(self, state: State, model: ControlModel, limits: VelocityLimits) -> float:
        """By how much the surge is out of its range, or is about to pass the top speed."""
        excess = state.surge - clip(state.surge, limits.astern, limits.ahead)
        # Measured, since a poor model is the usual cause.
        gained = 0.0 if self._surge is None else state.surge - self._surge
        acceleration = gained / _ACCELERATION_WINDOW_S
        overshoot = state.surge + model.latency * acceleration - model.max_speed
        return max(excess, overshoot) if overshoot > 0 else excess
