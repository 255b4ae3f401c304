"""The `compensated` law: PI loops on guidance's speed and height, with the model fed forward."""

import math

from beluga_mab.common.records import MOTOR_LIMIT, State
from beluga_mab.vehicle.checkers import Headway
from beluga_mab.vehicle.control_model import ControlModel
from beluga_mab.vehicle.dynamics import clip
from beluga_mab.vehicle.laws.interface import ControlContext, ControlLaw, Setpoint
from beluga_mab.vehicle.safety_filter import Effort

_MAX_PULL_COUNTS = 80.0
_MAX_TRIM_COUNTS = 140.0  # what a snag winds into it cannot carry the vehicle 10 cm too far
_LEARN_PULL_BELOW_MPS = 0.1  # faster, errors in the drag would pass for the tether's pull
_LEARN_TRIM_BELOW_MPS = 0.05  # of climb


class CompensatedLaw(ControlLaw):
    """Follows a speed, a turn rate and a height. Its trims outlast waypoints and models.

    `pull` is the force, in counts and the tank's frame, that holds against the tether. `trim` is
    the vertical command that balances the buoyancy. Neither learns while its motor is saturated.
    """

    def __init__(self) -> None:
        self.pull = 0.0, 0.0
        self.trim = self._good_trim = 0.0

    def step(self, state: State, setpoint: Setpoint, context: ControlContext) -> Effort:
        """The effort for a setpoint. The pull is learnt only if the last effort was obeyed."""
        model, speed, ahead = context.model, setpoint.speed, 0.0
        vertical = self._lift(state, setpoint.z, model, context.dt)
        if speed is not None:
            ahead = self._drive(state, speed, model, context.dt if context.obeyed else 0.0)
        side = model.force_aside(state, setpoint.turn_rate, vertical)
        return Effort(ahead, side, vertical, self.trim)

    def note_headway(self, headway: Headway) -> None:
        """At a stall, undo what the trims have learnt since the last progress: the snag's doing."""
        if headway is Headway.GAINING:
            self._good_trim = self.trim
        elif headway is Headway.STALLED:
            self.trim, self.pull = self._good_trim, (0.0, 0.0)

    def _drive(self, state: State, speed: float, model: ControlModel, dt: float) -> float:
        gains, profile = model.gains, model.profile
        cos, sin = math.cos(state.yaw), math.sin(state.yaw)
        east, north = self.pull
        ahead = model.force_ahead(state, speed) + east * cos + north * sin
        if abs(speed) > _LEARN_PULL_BELOW_MPS:  # the tether is moved, and will pull another way
            self.pull = east * (1 - dt), north * (1 - dt)
        elif abs(ahead) < gains.reverse_limit:
            error = (speed - state.surge) * profile.surge_mass / profile.thrust_gain
            learnt = gains.speed_i * error * dt
            east, north = east + learnt * cos, north + learnt * sin
            scale = _MAX_PULL_COUNTS / max(_MAX_PULL_COUNTS, math.hypot(east, north))
            self.pull = scale * east, scale * north
        return ahead

    def _lift(self, state: State, z: float, model: ControlModel, dt: float) -> float:
        vertical = model.lift(state, z) + self.trim
        if abs(vertical) < MOTOR_LIMIT and abs(state.heave) < _LEARN_TRIM_BELOW_MPS:
            eased = model.height_p / model.gains.height_p
            learnt = eased * model.gains.height_i * (z - state.z) * dt
            self.trim = clip(self.trim + learnt, -_MAX_TRIM_COUNTS, _MAX_TRIM_COUNTS)
        return clip(vertical, -MOTOR_LIMIT, MOTOR_LIMIT)
