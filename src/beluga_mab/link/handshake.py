"""Negotiation: which revision a board speaks, and which endpoints it has."""

import math

from beluga_mab.link import messages
from beluga_mab.link.framing import MAX_ID, pack
from beluga_mab.link.messages import COMMAND, HEIGHT, TYPES, Endpoint

RETRY = 0.25
"""Seconds between requests. A board needs 0.1 s to announce itself, and reads nothing meanwhile."""

GAP = 0.05
"""Seconds of quiet after a request in the wrong revision.

A revision 1 request ends in FF. For 20 ms a revision 0 board takes that for the start of a frame,
and would misread the next one as a call to an endpoint that it does not have.
"""

TRIES = 4
"""Requests in one revision before settling for less than every endpoint, or starting again."""


class Handshake:
    """Repeats the topic request, in each revision by turns, until a board has answered in full."""

    def __init__(self, *, first: int = 0) -> None:
        self.revision: int | None = None
        self.endpoints: dict[tuple[int, str], Endpoint] = {}
        self._asked_in = 1 - first
        self._asked_at = self._heard_at = -math.inf
        self._tries = 0

    def hear(self, revision: int, kind: int, endpoint: Endpoint, now: float) -> None:
        """Take one announcement."""
        if messages.FIRST_ENDPOINT <= endpoint.id <= MAX_ID and len(self.endpoints) < MAX_ID:
            self.revision, self._heard_at = revision, now
            self.endpoints[kind, endpoint.name] = endpoint

    def quiet(self, now: float) -> bool:
        """Whether nothing may be written yet."""
        return self._asked_in != self.revision and now - self._asked_at < GAP

    def request(self, now: float) -> bytes:
        """A topic request, if one is due."""
        if now - max(self._asked_at, self._heard_at) < RETRY:
            return b""
        if self.revision is None:
            self._asked_in = 1 - self._asked_in
        else:
            self._asked_in = self.revision
            self._tries += 1
        self._asked_at = now
        return pack(self._asked_in, messages.PUBLISHER)

    def exhausted(self, now: float) -> bool:
        """Whether the board has had every chance to announce the rest."""
        return self._tries >= TRIES and now - max(self._asked_at, self._heard_at) >= RETRY

    def missing(self) -> list[str]:
        """Names of the endpoints that have not been announced."""
        return list(
            dict.fromkeys(name for kind, name in TYPES if (kind, name) not in self.endpoints)
        )

    def fault(self) -> str:
        """Why the vehicle cannot be driven through the endpoints announced so far, if it cannot."""
        for key, (kind, md5) in TYPES.items():
            if (found := self.endpoints.get(key)) and found.md5 != md5:
                return (
                    f"the board's {found.name} is {found.type} with MD5 {found.md5}, not {kind} "
                    f"with {md5}; flash the sketch in firmware/"
                )
        if absent := [name for way, name in (HEIGHT, COMMAND) if (way, name) not in self.endpoints]:
            return f"the board does not announce {' or '.join(absent)}; is it a Beluga's?"
        if self.endpoints[COMMAND].buffer < messages.COMMAND_SIZE:
            return "the board's buffer is too small for a command; flash the sketch in firmware/"
        return ""
