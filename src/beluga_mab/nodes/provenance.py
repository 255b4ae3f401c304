"""Tells live messages from those of a played bag, a simulation or another launch.

Our nodes sign what they send with a session: their launch's id or, if they run alone, their own.
A message without a launch's id counts if it is fresh, and so from then on does its session.
"""

import time
import uuid
import zlib
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from beluga_mab.common.codec import set_time, to_seconds
from beluga_mab.common.topics import Qos

FRESH_S = 1.0
"""A message is fresh if it is stamped within this time of the present."""

PROOF_S = 5.0
"""How long a held message's sender has to prove live, before the message is logged as ignored."""

MAX_HELD = 1000
_ALONE = "node-"
_TICK_NS = 100_000
_ROUNDING_S = 0.001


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
        self._rejected: dict[tuple[str, str], tuple[str, float]] = {}
        self._latest: dict[str, float] = {}
        self._senders: set[tuple[str, str | None]] = set()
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
        self, topic: str, qos: Qos, stamp: Any, session: str | None, deliver: Callable[[], None]
    ) -> None:
        """Call `deliver` if a message counts. `session` is None if its type has no such field.

        What is not a stream may rightly be old, and is held in case its session proves to be live.
        In a simulation, a stamp from the real clock is set to the simulated present.
        """
        stranger = session if session and session not in self._live else ""
        if objection := self._objection(topic, qos, stamp, session):
            due = time.monotonic()
            if stranger and qos != "stream" and not self._is_foreign(stranger):
                again = partial(self.screen, topic, qos, stamp, session, deliver)
                self._held.append((stranger, again))
                due += PROOF_S
            self._rejected.setdefault((topic, stranger), (objection, due))
            return
        if stranger:
            self._live.add(stranger)
            for screen_again in [again for held, again in self._held if held == stranger]:
                screen_again()
        self._latest[topic] = to_seconds(stamp)
        self._senders.add((topic, session))
        deliver()

    def screen_message(
        self, topic: str, qos: Qos, handler: Callable[[Any], None], message: Any
    ) -> None:
        """As `screen`, for a message with a header, which goes to `handler`."""
        stamp, session = message.header.stamp, getattr(message, "session", None)
        self.screen(topic, qos, stamp, session, partial(handler, message))

    def take_complaints(self) -> list[str]:
        """A sentence for each topic on which a message has been rejected for the first time."""
        new: dict[str, str] = {}
        for (topic, session), (objection, due) in list(self._rejected.items()):
            if due <= time.monotonic():
                del self._rejected[topic, session]
                if session not in self._live and topic not in self._told:
                    new.setdefault(topic, objection)
        self._told.update(new)
        return [f"ignoring a message on {topic}, and any like it: {new[topic]}" for topic in new]

    def _is_foreign(self, session: str) -> bool:
        """Whether a session is another launch's, and so can never prove live to this one."""
        return bool(self._launch) and session != self._launch and not session.startswith(_ALONE)

    def _objection(self, topic: str, qos: Qos, stamp: Any, session: str | None) -> str:
        live = session in self._live
        if session and self._is_foreign(session):
            return "it is of another launch, or of a bag"
        seconds = to_seconds(stamp)
        age = time.time() - seconds
        if self._simulated:
            real = abs(age) < FRESH_S
            return "" if live else self._objection_in_simulation(stamp, session, real=real)
        # A bag of a live session has its old waypoints too. Only the latest can have been latched,
        # or the first of a new sender, such as a planner that resumes a run.
        known = qos == "latched" and (topic, session) in self._senders
        superseded = known and seconds < self._latest[topic] - _ROUNDING_S
        vouched = live or (session is None and seconds > self._since - FRESH_S)
        if abs(age) < FRESH_S or (vouched and qos != "stream" and not superseded):
            return ""
        cure = "" if self._launch else "; to follow a simulation or a bag, set use_sim_time:=true"
        return f"it is stamped {abs(age):,.1f} s from the present{cure}"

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
