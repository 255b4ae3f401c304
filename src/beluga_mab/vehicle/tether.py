"""The twist that a vehicle's turns put in its tether, and when to take it out."""

import math

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import State

MAX_TETHER_TURNS = 2
"""A larger twist earns a warning."""

_AVOID_BEYOND_RAD = 1.4 * math.tau  # no turn is chosen that would end beyond this twist
_UNWIND_FROM_RAD, _UNWIND_TO_RAD = 1.5 * math.tau, 0.9 * math.tau
_TWIST_BEFORE_HOLD_RAD = 0.5 * math.tau  # leaves room for a hold's swing into line with the tether
_TWIST_COST_PER_RAD2 = 0.03  # in radians of extra turning
_MAX_YAW_RADPS, _YAW_NOISE_RAD = 4.0, 0.1  # beyond these only an estimate turns, and no hull


class Tether:
    """Counts the net turn since the first estimate.

    `twist` is in radians, anticlockwise. `unwinding` is 1 or -1 while the vehicle should turn that
    way whatever its route, and else 0.
    """

    def __init__(self) -> None:
        self.twist = 0.0
        self.unwinding = 0.0
        self._turned = self._jumped = 0.0
        self._enough = _UNWIND_TO_RAD
        self._last: State | None = None

    def observe(self, state: State) -> None:
        """Take in an estimate. One that jumps, and later comes back either way, adds nothing."""
        last, self._last = self._last or state, state
        step = wrap(state.yaw - last.yaw)
        if abs(step) > _YAW_NOISE_RAD + _MAX_YAW_RADPS * abs(state.stamp - last.stamp):
            self._jumped = wrap(self._jumped + step)
        else:
            self._turned += step
        self.twist = self._turned + self._jumped
        if abs(self.twist) > _UNWIND_FROM_RAD:
            self.unwinding = -math.copysign(1.0, self.twist)
        elif abs(self.twist) < self._enough:
            self.unwinding, self._enough = 0.0, _UNWIND_TO_RAD

    def slacken(self) -> None:
        """Unwind now, well before the limit, since turning later would disturb a hold."""
        if abs(self.twist) > _TWIST_BEFORE_HOLD_RAD:
            self.unwinding, self._enough = -math.copysign(1.0, self.twist), _TWIST_BEFORE_HOLD_RAD


def twist_cost(twist: float) -> float:
    """How much a turn that leaves this twist is disliked, in radians of extra turning."""
    # Two whole turns cost more than either way round.
    return _TWIST_COST_PER_RAD2 * twist * twist + 2 * math.tau * (abs(twist) > _AVOID_BEYOND_RAD)
