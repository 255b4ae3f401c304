"""Tells the messages of a live run from those of a played bag or another launch, by their stamps.

It serves the topics that carry no session: poses, heights, frames, events, /clock and the like.
"""

import zlib
from typing import Any

from beluga_mab.common.codec import to_seconds

_TICK_NS = 100_000


class SimulatedStamps:
    """Every simulation counts from 0, so each launch's clock ticks at its own offset.

    Stamps are whole tenths of a millisecond, plus a number of nanoseconds that the session picks.
    Whatever is stamped from this launch's /clock, or from one of its messages, is therefore live.
    """

    def __init__(self, session: str) -> None:
        # Stamps that were never signed gather at thirds of a tick, which these offsets avoid.
        third, offset = divmod(zlib.crc32(session.encode()) % 90_000, 30_000)
        self._offset = third * _TICK_NS // 3 + 1000 + offset

    def sign(self, time: Any) -> None:
        """Move a builtin_interfaces/Time back to the launch's last tick."""
        nanoseconds = time.sec * 10**9 + time.nanosec
        signed = max(nanoseconds - (nanoseconds - self._offset) % _TICK_NS, self._offset)
        time.sec, time.nanosec = divmod(signed, 10**9)

    def is_live(self, time: Any) -> bool:
        """Whether a builtin_interfaces/Time lies on one of the launch's ticks."""
        return bool(time.nanosec % _TICK_NS == self._offset)


class TankStamps:
    """On the tank stamps are real time, and whatever is older than the launch is not of it."""

    def __init__(self, since: float) -> None:
        self._since = since

    def sign(self, time: Any) -> None:
        """Real time needs no mark."""

    def is_live(self, time: Any) -> bool:
        """Whether a builtin_interfaces/Time lies within the launch."""
        return to_seconds(time) > self._since
