"""The move by which a vehicle shows the tracker which hull it is."""

import math

from beluga_mab.common.records import Command

ROLL_CALL_SECONDS = 2.0

_THRUST_COUNTS = 110.0


def roll_call_command(stamp: float, elapsed: float) -> Command:
    """A gentle clockwise turn on the spot for `ROLL_CALL_SECONDS`, then nothing.

    The tail stands square to the hull, so the propeller turns the vehicle without driving it. The
    thrust rises over the first half second, while the servo gets there.
    """
    if not 0.0 <= elapsed < ROLL_CALL_SECONDS:
        return Command(stamp)
    return Command(stamp, _THRUST_COUNTS * min(1.0, 2.0 * elapsed), math.pi / 2)
