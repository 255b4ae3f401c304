"""The first autonomous movement: sharp steps of each motor, from which the model is learnt."""

import math
from typing import NamedTuple

from beluga_mab.common.records import Command, State
from beluga_mab.vehicle.control_model import VelocityLimits
from beluga_mab.vehicle.dynamics import clip
from beluga_mab.vehicle.settings import ControlSettings


class _Step(NamedTuple):
    seconds: float
    thrust: float
    tail: float
    vertical: float


_STEPS = (
    _Step(0.9, 170.0, 0.0, -200.0),
    _Step(0.7, 170.0, 1.2, 0.0),
    _Step(0.7, 170.0, -1.2, 200.0),
)
_BRAKE = _Step(0.8, -100.0, 0.0, 0.0)
_WAIT = _Step(1.4, 0.0, 0.0, 0.0)  # for the verdict on the wiring, where there is no room to err
_DIVE_ROOM_M = 0.25  # with less water below it, the vehicle climbs first
_FULL_THRUST_ROOM_M = 1.1  # that the quickest vehicle needs for the steps at full thrust
_FULL_THRUST_SPEED_MPS = 0.5  # that it reaches
_MIN_THRUST_SHARE = 0.3  # less would show nothing
_SPEED_NOISE_MPS = 0.04  # a lower speed may be the estimate's noise


class MotorCheck:
    """Runs open loop, since feedback through a motor that is wired backwards would run away.

    It is gentler the less room there is, and sets off astern from what is close ahead. If
    the vehicle gets too fast for its room it takes back the impulse given so far, which brakes
    however the motor is wired, and makes the remaining turns on the spot.
    """

    def __init__(self) -> None:
        self._steps = [*_STEPS, _BRAKE]
        self._elapsed = self._share = self._lift = self._impulse = 0.0

    @property
    def begun(self) -> bool:
        """Whether it has moved the vehicle."""
        return bool(self._share)

    @property
    def done(self) -> bool:
        """Whether every step is over."""
        return not self._steps

    def begin(self, room: float, angle: float, below: float, gains: ControlSettings) -> None:
        """Fit the steps to the `room` to the nearest thing, `angle` off the bow, and `below`."""
        self._lift = 1.0 if below > _DIVE_ROOM_M else -1.0
        share = max(_MIN_THRUST_SHARE, room / _FULL_THRUST_ROOM_M)
        share = min(1.0, share, gains.max_speed / _FULL_THRUST_SPEED_MPS)
        blocked = room < _MIN_THRUST_SHARE * _FULL_THRUST_ROOM_M and math.cos(angle) > 0
        self._share = -share if blocked else share

    def step(
        self, state: State, limits: VelocityLimits, gains: ControlSettings, dt: float
    ) -> Command:
        """The command for the next `dt` seconds."""
        low, high = min(limits.astern, -_SPEED_NOISE_MPS), max(limits.ahead, _SPEED_NOISE_MPS)
        if not low <= state.surge <= high and _BRAKE in self._steps[1:]:
            turns = [each for each in self._steps if each.tail]
            square = [each._replace(tail=math.copysign(math.pi / 2, each.tail)) for each in turns]
            self._steps, self._elapsed = [_BRAKE, *square, _WAIT], 0.0
        step = self._steps[0]
        if step is _BRAKE:
            thrust = clip(-self._impulse / step.seconds, step.thrust, -step.thrust)
        else:
            thrust = self._share * step.thrust
            self._impulse += thrust * math.cos(step.tail) * dt
        self._elapsed += dt
        if self._elapsed >= step.seconds:
            self._steps, self._elapsed = self._steps[1:], 0.0
        return Command(
            state.stamp, max(thrust, -gains.reverse_limit), step.tail, self._lift * step.vertical
        )
