"""The host's side of the conversation with a board. It does no I/O and reads no clock."""

import math
from collections import deque

from beluga_mab.common.records import Command, Health, Level
from beluga_mab.link import messages
from beluga_mab.link.errors import LinkError
from beluga_mab.link.framing import MAX_PAYLOAD, REVISIONS, FrameParser, pack
from beluga_mab.link.handshake import Handshake
from beluga_mab.link.messages import COMMAND, FLOAT, HEIGHT, BoardLog, Endpoint
from beluga_mab.link.settings import LinkSettings
from beluga_mab.link.wiring import reverse

HEIGHT_JUMP = 0.03
"""Metres between two heights beyond which a third must decide: a checksum misses some damage."""

NOISE_MEMORY = 5.0
"""Seconds for which a damaged frame is held against the link's health."""

_NO_ANSWER = "no answer from the board yet; if this lasts, check its cable, power and firmware"
_WARNING = 2


class Session:
    """Negotiates with a board, drives it, and stops it when commands cease.

    Pass what the port gives to `receive`. Write what `poll` returns, in one call, after each
    `receive` and `command` and at least every 20 ms. `now` is seconds on a clock that never jumps.
    """

    def __init__(self, settings: LinkSettings | None = None) -> None:
        self.settings = settings or LinkSettings()
        self.fault = ""
        """Why the board that last answered cannot be used."""
        self.heights = 0
        self.connections = 0
        self.logs: deque[BoardLog] = deque(maxlen=100)
        self.answered: set[str] = set()
        self.bad_frames = 0
        self._damaged_at = -math.inf
        self._stamp = 0.0
        self._handshake = Handshake()
        self.restart()

    def restart(self, cause: str = _NO_ANSWER) -> None:
        """Forget the board, and whatever was still to be sent to it."""
        self.ready = False
        self.moving = False
        self._cause = cause
        self._handshake = Handshake(first=self.revision or 0)
        self._parsers = [FrameParser(revision) for revision in REVISIONS]
        self._height_id = -1
        self._recent: deque[bytes] = deque(maxlen=3)
        self._fresh = False
        self._pending: Command | None = None
        self._time_asked = False
        self._outbox: deque[bytes] = deque(maxlen=8)
        self._heard_at = self._commanded_at = -math.inf

    @property
    def revision(self) -> int | None:
        """The revision of rosserial in which the board has answered."""
        return self._handshake.revision

    @property
    def endpoints(self) -> dict[tuple[int, str], Endpoint]:
        """What the board has announced, by kind and name."""
        return self._handshake.endpoints

    def receive(self, data: bytes, now: float) -> None:
        """Take bytes from the board."""
        for parser in self._parsers:
            damaged = parser.damaged
            for topic, payload in parser.feed(data):
                if topic == self._height_id and len(payload) == FLOAT.size:
                    self._recent.append(payload)
                    self._fresh, self._heard_at = True, now
                    self.heights += 1
                else:
                    try:
                        self._handle(parser, topic, payload, now)
                    except LinkError:
                        parser.damaged += 1
            if parser.revision == self._handshake.revision:
                if parser.damaged > damaged:
                    self.bad_frames += parser.damaged - damaged
                    self._damaged_at = now
                break

    def command(self, command: Command, now: float) -> None:
        """Send a command at the next `poll`. While the link is down it is dropped, never kept."""
        if not self.ready:
            return
        stamp, thrust, tail, vertical, _ = command
        if not math.isfinite(thrust + tail + vertical):
            command, thrust, vertical = Command(stamp), 0.0, 0.0
        self._pending, self._stamp, self._commanded_at = command, stamp, now
        self.moving = bool(thrust or vertical)

    def stop(self, now: float) -> None:
        """Send zero at the next `poll`."""
        self.command(Command(self._stamp), now)

    def call(self, service: str) -> None:
        """Call one of the board's services. Its name is in `answered` once it has replied."""
        keys = (messages.SERVICE_CALL, service), (messages.SERVICE_REPLY, service)
        if not (self.ready and all(key in self.endpoints for key in keys)):
            raise LinkError(f"the board does not offer {service}")
        self.answered.discard(service)
        self._outbox.append(pack(self.revision or 0, self.endpoints[keys[0]].id))

    def poll(self, now: float, *, time: float | None = None) -> bytes:
        """The bytes to write now. `time` is the time of day to tell the board, if not `now`."""
        handshake = self._handshake
        if not self.ready and (request := self._negotiate(now)):
            return request
        revision = handshake.revision
        if revision is None or handshake.quiet(now):
            return b""
        data = b""
        if self._time_asked:
            self._time_asked = False
            data = pack(revision, messages.TIME, messages.pack_time(now if time is None else time))
        elif self._outbox:  # One at a time: an Uno buffers 64 bytes.
            data = self._outbox.popleft()
        if not self.ready:
            return data
        silent = self.is_silent(now)
        if silent or now - self._commanded_at > self.settings.command_timeout:
            self.stop(now)  # This repeats, in case noise took the last zero.
        if self._pending:
            topic = handshake.endpoints[COMMAND].id
            as_wired = reverse(self._pending, self.settings.reversed)
            data += pack(revision, topic, messages.pack_command(as_wired))
            self._pending = None
        if silent:
            self.restart("the board has fallen silent; check its cable and power")
        return data

    def is_silent(self, now: float) -> bool:
        """Whether heights have ceased for so long that the link counts as lost."""
        return now - self._heard_at > self.settings.silence_timeout

    def take_height(self) -> float | None:
        """The latest height in metres, unchecked, if one has come since the last call."""
        recent = self._recent
        if not self._fresh or len(recent) < 2:
            return None
        self._fresh = False
        height: float = FLOAT.unpack(recent[-1])[0]
        if recent[-1] == recent[-2] or abs(height - FLOAT.unpack(recent[-2])[0]) < HEIGHT_JUMP:
            return height
        if len(recent) < 3:
            return None
        heights: list[float] = [FLOAT.unpack(payload)[0] for payload in recent]
        return sorted(heights, key=lambda z: math.inf if math.isnan(z) else z)[1]

    def health(self, now: float) -> Health:
        """The state of the link, with the cause and cure of any trouble."""
        if not self.ready:
            level, message = Level.ERROR, self._cause
        elif now - self._damaged_at < NOISE_MEMORY:
            level, message = Level.WARN, "damaged frames; check the tether and its connectors"
        elif missing := self._handshake.missing():
            level, message = Level.WARN, f"the board does not offer {' or '.join(missing)}"
        else:
            level, message = Level.OK, f"rosserial revision {self.revision}"
        counts = {"heights": self.heights, "bad_frames": self.bad_frames}
        counts["connections"] = self.connections
        return Health("link", level, message, tuple((k, str(v)) for k, v in counts.items()))

    def _negotiate(self, now: float) -> bytes:
        handshake = self._handshake
        if not handshake.exhausted(now):
            return handshake.request(now)
        self._conclude(now)
        if self.fault:
            self.restart(self.fault)
        return b""

    def _conclude(self, now: float) -> None:
        self.fault = self._handshake.fault()
        if self.fault:
            self._cause = self.fault
            return
        self.ready, self._heard_at = True, now
        self.connections += 1
        self._height_id = self.endpoints[HEIGHT].id
        self._parsers[0].expect(self._height_id, FLOAT.size)

    def _handle(self, parser: FrameParser, topic: int, payload: bytes, now: float) -> None:
        handshake = self._handshake
        if topic <= messages.LAST_KIND:
            endpoint = messages.unpack_endpoint(payload)
            if self.ready:
                return
            handshake.hear(parser.revision, topic, endpoint, now)
            if handshake.revision is not None:
                self._parsers = [parser]
            if not handshake.missing():
                self._conclude(now)
        elif topic == messages.TIME:
            self._time_asked = True
        elif topic == messages.LOG:
            self.logs.append(messages.unpack_log(payload))
        elif topic == messages.PARAMETER:
            self._answer(parser.revision, *messages.unpack_strings(payload, 1))
        else:
            self.answered.update(
                name
                for (kind, name), endpoint in self.endpoints.items()
                if kind == messages.SERVICE_REPLY and endpoint.id == topic
            )

    def _answer(self, revision: int, name: str) -> None:
        """Answer a parameter request, with empty lists where it cannot be met."""
        value = self.settings.parameters.get(name.lstrip("~/"))
        limit = min([MAX_PAYLOAD, *(each.buffer for each in self.endpoints.values())])
        try:
            if value is None:
                raise LinkError("it is not in link.parameters")
            frame = pack(revision, messages.PARAMETER, messages.pack_parameter(value), limit=limit)
        except LinkError as error:
            self.logs.append(BoardLog(_WARNING, f"cannot have the parameter {name!r}: {error}"))
            frame = pack(revision, messages.PARAMETER, messages.pack_parameter([]))
        self._outbox.append(frame)
