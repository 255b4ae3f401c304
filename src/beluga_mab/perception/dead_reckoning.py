"""Runs the vehicle's model over the commands that it has been sent."""

import math
from bisect import bisect_right

from beluga_mab.common.records import Command
from beluga_mab.vehicle.dynamics import COMMAND_LIFE, Motion, advance, follow
from beluga_mab.vehicle.settings import Profile

Actuators = tuple[float, float, float]
"""Thrust, tail and vertical as they act, behind their lags."""

AT_REST: Actuators = (0.0, 0.0, 0.0)

_MAX_STEP = 0.04  # s
_KEPT = 200  # commands


class DeadReckoning:
    """The recent commands, and the `profile` that says what they do."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.restart()

    def restart(self) -> None:
        """Forget the commands."""
        self._stamps, self._commands = [-math.inf], [Command(-math.inf)]

    def add(self, command: Command) -> None:
        """Note a command, which acts from its stamp on."""
        index = bisect_right(self._stamps, command.stamp)
        self._stamps.insert(index, command.stamp)
        self._commands.insert(index, command)
        if len(self._stamps) > 2 * _KEPT:
            del self._stamps[1:-_KEPT], self._commands[1:-_KEPT]

    def run(
        self,
        motion: Motion,
        actuators: Actuators,
        start: float,
        end: float,
        push: tuple[float, float, float] = (0.0, 0.0, 0.0),
    ) -> tuple[Motion, Actuators]:
        """From `start` to `end`. `push` is an extra acceleration of surge, sway and yaw."""
        profile, stamps = self.profile, self._stamps
        thrust, tail, vertical = actuators
        surge_push, sway_push, rate_push = push
        while end - start > 1e-6:
            following = bisect_right(stamps, start + 1e-6)
            command = self._commands[following - 1]
            alive = start - command.stamp < COMMAND_LIFE
            dt = min(end - start, _MAX_STEP)
            if following < len(stamps):
                dt = min(dt, stamps[following] - start)
            thrust = follow(thrust, alive * command.thrust, profile.motor_lag, dt)
            vertical = follow(vertical, alive * command.vertical, profile.motor_lag, dt)
            tail = follow(tail, command.tail, profile.servo_lag, dt)
            x, y, z, yaw, surge, sway, heave, rate = advance(
                profile, motion, thrust, tail, vertical, dt
            )
            surge, sway, rate = (
                surge + dt * surge_push,
                sway + dt * sway_push,
                rate + dt * rate_push,
            )
            motion = x, y, z, yaw, surge, sway, heave, rate
            start += dt
        return motion, (thrust, tail, vertical)
