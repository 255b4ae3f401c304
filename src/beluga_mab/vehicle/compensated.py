"""The loops of the `compensated` law: PI on speed and height, with the model fed forward."""

import math

from beluga_mab.common.records import MOTOR_LIMIT, Command, State
from beluga_mab.vehicle.dynamics import clip
from beluga_mab.vehicle.handling import Demand, Limits
from beluga_mab.vehicle.settings import ControlSettings, Profile
from beluga_mab.vehicle.tail import Tail

_SIDE = 2.0  # how much a full turn outweighs full speed, when both want the propeller
_URGENCY = 1.2  # extra gain on a speed that is beyond the safe range
_MAX_PULL = 80.0  # counts
_MAX_TRIM = 140.0  # counts; what a snag winds into it cannot carry the vehicle 10 cm too far
_LEARN_PULL_BELOW = 0.1  # m/s; faster, errors in the drag would pass for the tether's pull
_LEARN_TRIM_BELOW = 0.05  # m/s of climb


class CompensatedLaw:
    """Follows a speed, a turn rate and a height. Its trims outlast waypoints.

    `pull` is the force, in counts and the tank's frame, that holds against the tether. `trim` is
    the vertical command that balances the buoyancy. Neither learns while its motor is saturated.
    """

    def __init__(self, gains: ControlSettings, profile: Profile) -> None:
        self.gains = gains
        self.tail = Tail(profile)
        self.pull = 0.0, 0.0
        self.trim = 0.0
        self._profile = profile
        self._vertical = 0.0

    def halt(self) -> None:
        """Note that the motors have been off, or another law's."""
        self._vertical = 0.0
        self.tail.halt()

    def step(self, state: State, demand: Demand, z: float, limits: Limits, dt: float) -> Command:
        """The command for as much of a demand as the limits allow."""
        gains, profile = self.gains, self._profile
        self.tail.observe(state, self._vertical, gains, dt)
        vertical = self._vertical = self._lift(state, z, dt)
        speed, rate = demand
        ahead = 0.0
        if speed is not None:
            excess = state.surge - clip(state.surge, limits.astern, limits.ahead)
            speed = clip(speed, limits.astern, limits.ahead) - _URGENCY * excess
            ahead = self._drive(state, speed, dt)
        rate = clip(rate, limits.clockwise, limits.anticlockwise)
        torque = profile.yaw_inertia * gains.turn_p * (rate - state.yaw_rate)
        torque += (profile.yaw_damping + profile.yaw_drag * abs(rate)) * rate
        torque += (profile.spin_up if vertical > 0 else profile.spin_down) * vertical
        most = gains.reverse_limit if ahead < 0 else _SIDE * MOTOR_LIMIT  # braking comes first
        side = clip(-torque / (profile.tail_arm * profile.thrust_gain), -most, most)
        return Command(state.stamp, *self.tail.allocate(ahead, side, gains), vertical)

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
            learnt = gains.speed_i * error * dt
            east, north = east + learnt * cos, north + learnt * sin
            scale = _MAX_PULL / max(_MAX_PULL, math.hypot(east, north))
            self.pull = scale * east, scale * north
        return clip(ahead, -MOTOR_LIMIT, MOTOR_LIMIT)

    def _lift(self, state: State, z: float, dt: float) -> float:
        gains = self.gains
        error = z - state.z
        vertical = gains.height_p * error - gains.height_d * state.heave + self.trim
        if abs(vertical) < MOTOR_LIMIT and abs(state.heave) < _LEARN_TRIM_BELOW:
            self.trim = clip(self.trim + gains.height_i * error * dt, -_MAX_TRIM, _MAX_TRIM)
        return clip(vertical, -MOTOR_LIMIT, MOTOR_LIMIT)
