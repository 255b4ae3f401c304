"""Tells live messages from those of a played bag, a simulation or another launch.

Our nodes sign what they send with a session: their launch's id or, if they run alone, their own.
A message without a launch's id counts if it is fresh, and so from then on does its session.
"""

import time
import uuid
import zlib
from collections import deque
from collections.abc import Callable
from typing import Any

from beluga_mab.common.codec import set_time, to_seconds

FRESH_S = 1.0
"""A message is fresh if it is stamped within this time of the present."""

MAX_HELD = 1000
_ALONE = "node-"
_TICK_NS = 100_000


class Provenance:
    """The rules for one node, in the launch that has the id `launch` and began at `since`.

    Every simulation counts from 0, so its stamps carry a mark: they are whole tenths of a
    millisecond, plus a number of nanoseconds that the session picks. In a launch's simulation only
    a marked stamp is fresh. A node that runs alone on simulated time takes every message, since it
    can move nothing real, and copies the mark of the `clock` that it follows, which is in ns.
    """

    def __init__(
        self, launch: str, since: float, *, simulated: bool, clock: Callable[[], int] | None
    ) -> None:
        self._launch, self._since, self._simulated, self._clock = launch, since, simulated, clock
        self.session = launch or f"{_ALONE}{uuid.uuid4().hex[:12]}"
        self._live = {self.session}
        self._held: deque[tuple[str, Callable[[], None]]] = deque(maxlen=MAX_HELD)
        self._rejected: dict[str, tuple[str, str]] = {}
        self._told: set[str] = set()
        # Stamps that were never signed gather at thirds of a tick, which these marks avoid.
        third, offset = divmod(zlib.crc32(self.session.encode()) % 90_000, 30_000)
        self._mark = third * _TICK_NS // 3 + 1000 + offset

    def sign(self, stamp: Any) -> None:
        """In a simulation, move a builtin_interfaces/Time back to the last marked instant."""
        if self._simulated:
            mark = self._clock() % _TICK_NS if self._clock and not self._launch else self._mark
            nanoseconds = stamp.sec * 10**9 + stamp.nanosec
            signed = max(nanoseconds - (nanoseconds - mark) % _TICK_NS, mark)
            stamp.sec, stamp.nanosec = divmod(signed, 10**9)

    def is_marked(self, stamp: Any) -> bool:
        """Whether a stamp is of this launch's simulation, give or take a float's rounding."""
        return not self._launch or bool(abs(stamp.nanosec % _TICK_NS - self._mark) <= 1)

    def is_signed(self, data: bytes) -> bool:
        """Whether a serialised message names a live session."""
        return any(session.encode() in data for session in self._live)

    def screen(
        self,
        topic: str,
        stamp: Any,
        session: str | None,
        deliver: Callable[[], None],
        *,
        streamed: bool,
    ) -> None:
        """Call `deliver` if a message counts. `session` is None if its type has no such field.

        What is not `streamed` may be latched, and so old. It is held in case its session proves
        to be live. In a simulation, a stamp from the real clock is set to the simulated present.
        """
        if not (objection := self._objection(stamp, session, streamed)):
            if session and session not in self._live:
                self._live.add(session)
                for deliver_held in [call for held, call in self._held if held == session]:
                    deliver_held()
            deliver()
            return
        stranger = session if session and session not in self._live else ""
        if stranger and not streamed:
            self._held.append((stranger, deliver))
        self._rejected.setdefault(topic, (stranger, objection))

    def take_complaints(self) -> list[str]:
        """A sentence for each topic on which a message has been rejected for the first time."""
        rejected, self._rejected = self._rejected, {}
        new = {
            topic: objection
            for topic, (session, objection) in rejected.items()
            if session not in self._live and topic not in self._told
        }
        self._told.update(new)
        return [f"ignoring a message on {topic}, and any like it: {new[topic]}" for topic in new]

    def _objection(self, stamp: Any, session: str | None, streamed: bool) -> str:
        live = session in self._live
        if live and (self._simulated or not streamed):
            return ""
        if session and self._launch and not (live or session.startswith(_ALONE)):
            return "it is of another launch, or of a bag"
        age = time.time() - to_seconds(stamp)
        if self._simulated:
            return self._objection_in_simulation(stamp, session, real=abs(age) < FRESH_S)
        if abs(age) < FRESH_S or (session is None and not streamed and age < self._running_for()):
            return ""
        cure = "" if self._launch else "; to follow a simulation or a bag, set use_sim_time:=true"
        return f"it is stamped {abs(age):,.1f} s from the present{cure}"

    def _running_for(self) -> float:
        return time.time() - self._since + FRESH_S

    def _objection_in_simulation(self, stamp: Any, session: str | None, *, real: bool) -> str:
        now = self._clock() / 1e9 if self._clock else to_seconds(stamp)
        fresh = abs(now - to_seconds(stamp)) < FRESH_S
        if real and not fresh:
            set_time(stamp, now)
            self.sign(stamp)
            return ""
        # Our own poses and frames may be late in a hurried simulation, and have only the mark.
        if not self._launch or (self.is_marked(stamp) and (fresh or session is None)):
            return ""
        return "it is not stamped with the present, by this simulation's /clock or the real one"
