"""rosserial framing. Numbers are little-endian, and a checksum is 255 - (sum mod 256).

revision 0: FF FF, id u16, length u16, payload, checksum of id, length and payload
revision 1: FF FE, length u16, checksum of length, id u16, payload, checksum of id and payload
"""

import struct

from beluga_mab.link.errors import LinkError

REVISIONS = (0, 1)
MAX_PAYLOAD = 512
"""The largest buffer that a stock rosserial board has."""

MAX_ID = 254
"""Boards number their endpoints from 100, and have a few dozen at most; 255 is a stray FF."""

_SYNC = (b"\xff\xff", b"\xff\xfe")
_HEAD_0 = struct.Struct("<2sHH")
_HEAD_1 = struct.Struct("<2sHBH")
_INCOMPLETE, _DAMAGED = -1, -2
_RUN = 32
_BYTE = [bytes([value]) for value in range(256)]

Frame = tuple[int, bytes]
"""An endpoint's id and a payload."""


def pack(revision: int, topic: int, payload: bytes = b"", *, limit: int = MAX_PAYLOAD) -> bytes:
    """One frame. `limit` is the size of the receiver's buffer, which it may not check itself."""
    size = len(payload)
    if size > limit:
        raise LinkError(f"a payload of {size} bytes does not fit the board's buffer of {limit}")
    total = sum(payload) + topic + (topic >> 8)
    if revision == 0:
        head = _HEAD_0.pack(b"\xff\xff", topic, size)
        total += size + (size >> 8)
    else:
        head = _HEAD_1.pack(b"\xff\xfe", size, ~(size + (size >> 8)) & 255, topic)
    return head + payload + _BYTE[~total & 255]


class FrameParser:
    """Finds the good frames of one revision in a stream, however it is divided, in linear time.

    `damaged` counts the stretches of other bytes since the first good frame; a port may well open
    in the middle of one.
    """

    def __init__(self, revision: int) -> None:
        self.revision = revision
        self.damaged = 0
        self._in_step = False
        self._rest = b""
        self._lent = False  # `_rest` starts with the checksum of a frame already returned
        self._topic = self._head_sum = -1
        self._head = b""
        self._overlaps: tuple[bytes, ...] = ()
        self._layout = struct.Struct("")

    def expect(self, topic: int, size: int) -> None:
        """Name the frame that makes up most of the stream; its payload is at most 4 bytes.

        One damaged frame in 256 passes its checksum. With this frame's header as a landmark, a
        frame that was cut short can neither pass nor swallow or delay those behind it.
        """
        blank = pack(self.revision, topic, bytes(size))
        self._topic, self._head, self._head_sum = topic, blank[: -size - 1], blank[-1]
        self._overlaps = tuple(self._head[:count] for count in range(2, len(self._head)))
        self._layout = struct.Struct(f"{len(self._head)}s{size}sB")

    def feed(self, data: bytes) -> list[Frame]:
        """The frames that `data` completes."""
        data = self._rest + data
        frames: list[Frame] = []
        lent = self._lent
        at, last = int(lent), len(data) - 7 - self.revision
        while at <= last:
            end = self._take_expected(data, at, frames) or self._take_any(data, at, frames)
            if end > at:
                at, self._in_step, lent = end, True, data[end - 1] == 255
            elif end == _INCOMPLETE:
                break
            else:
                self.damaged += self._in_step
                # A last checksum of FF may have been this frame's first byte, so look there too.
                found = data.find(_SYNC[self.revision], at - 1 if lent else at + 1)
                at, self._in_step, lent = found if found >= 0 else len(data) - 1, False, False
        self._rest, self._lent = data[at - lent :], lent
        return frames

    def _take_expected(self, data: bytes, at: int, frames: list[Frame]) -> int:
        """Take a run of plainly good expected frames, quickly. Returns its end, or else 0."""
        head, topic, wanted, size = self._head, self._topic, self._head_sum, self._layout.size
        if not (head and data.startswith(head, at)):
            return 0
        end, count = at, min((len(data) - at) // size, _RUN)
        for start, payload, check in self._layout.iter_unpack(data[at : at + count * size]):
            if start != head or (sum(payload) + check) & 255 != wanted:
                break
            frames.append((topic, payload))
            end += size
        if end > at and data.endswith(self._overlaps, at, end):
            frames.pop()
            end -= size
        return end if end > at else 0 if count else _INCOMPLETE

    def _take_any(self, data: bytes, at: int, frames: list[Frame]) -> int:
        """Take the frame at `at`. Returns its end, `_INCOMPLETE` or `_DAMAGED`."""
        if self.revision == 0:
            sync, topic, size = _HEAD_0.unpack_from(data, at)
            body, summed = at + _HEAD_0.size, at + 2
        else:
            sync, size, check, topic = _HEAD_1.unpack_from(data, at)
            body, summed = at + _HEAD_1.size, at + 5
            if (size + (size >> 8) + check) & 255 != 255:
                return _DAMAGED
        if sync != _SYNC[self.revision] or size > MAX_PAYLOAD or topic > MAX_ID:
            return _DAMAGED
        if topic == self._topic and not data.startswith(self._head, at):
            return _DAMAGED
        end: int = body + size + 1
        reach = end
        if data.endswith(self._overlaps, at, end):  # The next bytes tell whose these are.
            reach += len(self._head) - 2
        if self._head and data.find(self._head, at + 1, reach) >= 0:
            return _DAMAGED
        if reach > len(data):
            return _INCOMPLETE
        if sum(data[summed:end]) & 255 != 255:
            return _DAMAGED
        frames.append((topic, data[body : end - 1]))
        return end
