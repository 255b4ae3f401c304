"""The twist that a vehicle's turns put in its tether, and when to take it out."""

import math

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import State

MAX_TETHER_TURNS = 2
"""A larger twist earns a warning."""

_AVOID = 1.4 * math.tau  # rad; no turn is chosen that would end beyond this
_UNWIND_FROM, _UNWIND_TO = 1.5 * math.tau, 0.9 * math.tau  # rad
_SLACK = 0.5 * math.tau  # rad that leave room for a hold's swing into line with the tether
_DISLIKE = 0.03  # rad of extra turning that are worth a square radian of twist
_FORBIDDEN = 2 * math.tau  # rad of extra turning: more than any way round
_FASTEST, _JITTER = 4.0, 0.1  # rad/s and rad, beyond which only an estimate turns, and no hull


class Tether:
    """Counts the net turn since the first estimate.

    `twist` is in radians, anticlockwise. `unwinding` is 1 or -1 while the vehicle should turn that
    way whatever its route, and else 0.
    """

    def __init__(self) -> None:
        self.twist = 0.0
        self.unwinding = 0.0
        self._turned = self._jumped = 0.0
        self._enough = _UNWIND_TO
        self._last: State | None = None

    def observe(self, state: State) -> None:
        """Take in an estimate. One that jumps, and later comes back either way, adds nothing."""
        last, self._last = self._last or state, state
        step = wrap(state.yaw - last.yaw)
        if abs(step) > _JITTER + _FASTEST * abs(state.stamp - last.stamp):
            self._jumped = wrap(self._jumped + step)
        else:
            self._turned += step
        self.twist = self._turned + self._jumped
        if abs(self.twist) > _UNWIND_FROM:
            self.unwinding = -math.copysign(1.0, self.twist)
        elif abs(self.twist) < self._enough:
            self.unwinding, self._enough = 0.0, _UNWIND_TO

    def slacken(self) -> None:
        """Unwind now, well before the limit, since turning later would disturb a hold."""
        if abs(self.twist) > _SLACK:
            self.unwinding, self._enough = -math.copysign(1.0, self.twist), _SLACK


def twist_cost(twist: float) -> float:
    """How much a turn that leaves this twist is disliked, in radians of extra turning."""
    return _DISLIKE * twist * twist + _FORBIDDEN * (abs(twist) > _AVOID)
