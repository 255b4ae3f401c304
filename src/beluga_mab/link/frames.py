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


class Parser:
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
        self._topic = self._size = -1
        self._head = b""
        self._overlaps: tuple[bytes, ...] = ()

    def expect(self, topic: int, size: int) -> None:
        """Name the frame that makes up most of the stream.

        One damaged frame in 256 passes its checksum. With this frame's header as a landmark, a
        frame that was cut short can neither pass nor swallow or delay those behind it.
        """
        self._topic, self._size = topic, size
        self._head = pack(self.revision, topic, bytes(size))[: -size - 1]
        self._overlaps = tuple(self._head[:count] for count in range(2, len(self._head)))

    def feed(self, data: bytes) -> list[Frame]:
        """The frames that `data` completes."""
        data = self._rest + data
        frames: list[Frame] = []
        revision, length = self.revision, len(data)
        sync, head_size, summed = _SYNC[revision], 6 + revision, 2 + 3 * revision
        lent = self._lent
        at = int(lent)
        while length - at >= head_size:
            if self._head and data.startswith(self._head, at):
                topic, size = self._topic, self._size
            else:
                topic, size = self._read_head(data, at)
            end = at + head_size + size + 1
            # If it ends as the landmark begins, only the next bytes can tell which it is.
            reach = end + head_size - 2 if data.endswith(self._overlaps, at, end) else end
            if size >= 0 and not (self._head and data.find(self._head, at + 1, reach) >= 0):
                if reach > length:
                    break
                if sum(data[at + summed : end]) & 255 == 255:
                    frames.append((topic, data[at + head_size : end - 1]))
                    at, self._in_step, lent = end, True, data[end - 1] == 255
                    continue
            if self._in_step:
                self.damaged += 1
                self._in_step = False
            # A last checksum of FF may have been this frame's first byte, so look there too.
            found = data.find(sync, at - 1 if lent else at + 1)
            at, lent = found if found >= 0 else length - 1, False
        self._rest, self._lent = data[at - lent :], lent
        return frames

    def _read_head(self, data: bytes, at: int) -> tuple[int, int]:
        """The id and the payload's size, which is -1 if this cannot be a header."""
        if self.revision == 0:
            sync, topic, size = _HEAD_0.unpack_from(data, at)
        else:
            sync, size, check, topic = _HEAD_1.unpack_from(data, at)
            if (size + (size >> 8) + check) & 255 != 255:
                return topic, -1
        good = sync == _SYNC[self.revision] and size <= MAX_PAYLOAD and topic <= MAX_ID
        return topic, size if good and topic != self._topic else -1
