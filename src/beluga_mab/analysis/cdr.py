"""Records straight to and from CDR, the bytes in which ROS 2 sends and stores messages.

The bytes are those of `common.codec` followed by a serialiser, without the message objects that
take nine tenths of that route's time. Layout: OMG DDS-XTypes 1.3, section 7.4.1 (plain CDR).
"""

import math
from collections.abc import Callable
from functools import cache, partial
from itertools import groupby
from struct import Struct, pack, unpack_from
from typing import Any

from beluga_mab.common.records import Arms, Belief, Sample, Sighting, State
from beluga_mab.common.share import SHARE
from beluga_mab.common.topics import MAP_FRAME, Topic, body_frame

_LITTLE_ENDIAN = b"\x00\x01\x00\x00"
_PREFIX = len(_LITTLE_ENDIAN)  # alignment is counted from the end of this prefix
_SCALARS = {"bool": "?", "int32": "i", "int64": "q", "float64": "d"}
_LAST_OF_FORMAT_1 = {Sample: "session", Arms: "minimise", Belief: "sd"}
"""The fields after these came later. They begin a new segment, and older bags end before it."""

_STAMP = {order: Struct(f"{order}4xiII") for order in "<>"}
# Position, quaternion and the variances of x, y, z and yaw; then the same for the velocity.
_COVARIANCE = "d48xd48xd160xd"
_ODOMETRY = {order: Struct(f"{order}7d{_COVARIANCE}3d16xd{_COVARIANCE}") for order in "<>"}


def packer(topic: Topic, index: int) -> Callable[[Any], bytes]:
    """The function that serialises the records of one topic."""
    if topic.record is str:
        return lambda text: _LITTLE_ENDIAN + _string(text, _PREFIX)
    if topic.record is State:
        frames = _string(MAP_FRAME, 12)
        frames += _string(body_frame(index), 12 + len(frames))
        return partial(_pack_state, frames + bytes(_padding(12 + len(frames), 8)))
    return partial(_pack_flat, _segments(topic.type), _string(MAP_FRAME, 12))


def unpacker(topic: Topic) -> Callable[[bytes], Any]:
    """The inverse of `packer`. It raises struct.error or ValueError for damaged bytes."""
    if topic.record is str:
        return lambda data: _read_string(data, _PREFIX, _order(data))[0]
    if topic.record is State:
        return _unpack_state
    return partial(_unpack_flat, topic.record, _segments(topic.type))


def _order(data: bytes) -> str:
    return "<" if data[1:2] == b"\x01" else ">"


def _padding(offset: int, size: int) -> int:
    return (_PREFIX - offset) % size


def _stamp(seconds: float) -> bytes:
    return pack("<4siI", _LITTLE_ENDIAN, *divmod(round(seconds * 1e9), 1_000_000_000))


def _string(text: str, offset: int) -> bytes:
    data = text.encode()
    return bytes(_padding(offset, 4)) + (len(data) + 1).to_bytes(4, "little") + data + b"\0"


def _read_string(data: bytes, offset: int, order: str) -> tuple[str, int]:
    start = offset + _padding(offset, 4) + 4
    end = start + unpack_from(order + "I", data, start - 4)[0]
    return data[start : end - 1].decode(errors="replace"), end


@cache
def _segments(message_type: str) -> tuple[str, ...]:
    """A message's fields after its header: "string", "float64[]" or a run of struct codes."""
    text = (SHARE / "msg" / f"{message_type.rpartition('/')[2]}.msg").read_text()
    lines = (line.partition("#")[0].split() for line in text.splitlines())
    kinds = [words[0] for words in lines if words][1:]
    segments: list[str] = []
    for scalar, run in groupby(kinds, _SCALARS.__contains__):
        codes = [_SCALARS.get(kind, kind) for kind in run]
        segments += ["".join(codes)] if scalar else codes
    return tuple(segments)


@cache
def _aligned(order: str, codes: str, offset: int) -> Struct:
    layout = order
    for code in codes:
        size = Struct(order + code).size
        layout += f"{_padding(offset + Struct(layout).size, size)}x{code}"
    return Struct(layout)


def _pack_flat(segments: tuple[str, ...], frame: bytes, record: Any) -> bytes:
    data = _stamp(record[0]) + frame
    field = 1
    for segment in segments:
        if segment == "string":
            data += _string(record[field], len(data))
        elif segment == "float64[]":
            values = record[field]
            data += _aligned("<", "I", len(data) % 8).pack(len(values))
            if len(values):
                data += pack(f"<{_padding(len(data), 8)}x{len(values)}d", *values)
        else:
            data += _aligned("<", segment, len(data) % 8).pack(
                *record[field : field + len(segment)]
            )
            field += len(segment) - 1
        field += 1
    return data


def _unpack_flat(kind: Any, segments: tuple[str, ...], data: bytes) -> Any:
    order = _order(data)
    sec, nanosec, frame = _STAMP[order].unpack_from(data)
    offset = 16 + frame
    values: list[Any] = [sec + nanosec / 1e9]
    if kind is Sighting and len(data) - offset < _aligned(order, segments[0], offset % 8).size:
        segments = (segments[0][:-2],)  # format 1 has no anchor
    for segment in segments:
        if len(data) - offset < 4 and kind._fields[len(values) - 1] == _LAST_OF_FORMAT_1.get(kind):
            break
        if segment == "string":
            text, offset = _read_string(data, offset, order)
            values.append(text)
        elif segment == "float64[]":
            offset += _padding(offset, 4) + 4
            (count,) = unpack_from(order + "I", data, offset - 4)
            offset += _padding(offset, 8) if count else 0
            values.append(unpack_from(f"{order}{count}d", data, offset))
            offset += 8 * count
        else:
            layout = _aligned(order, segment, offset % 8)
            values += layout.unpack_from(data, offset)
            offset += layout.size
    if not 0 <= len(data) - offset < 8:
        raise ValueError(f"not a {kind.__name__} of this version")
    return kind(*values)


def _pack_state(frames: bytes, state: State) -> bytes:
    stamp, x, y, z, yaw, surge, sway, heave, yaw_rate, variance = state
    body = _ODOMETRY["<"].pack(
        *(x, y, z, 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)),
        *variance[:4],
        *(surge, sway, heave, yaw_rate),
        *variance[4:],
    )
    return _stamp(stamp) + frames + body


def _unpack_state(data: bytes) -> State:
    order = _order(data)
    sec, nanosec, frame = _STAMP[order].unpack_from(data)
    offset = 16 + frame + -frame % 4
    offset += 4 + unpack_from(order + "I", data, offset)[0]
    values = _ODOMETRY[order].unpack_from(data, offset + _padding(offset, 8))
    x, y, z, i, j, k, w = values[:7]
    yaw = math.atan2(2 * (w * k + i * j), 1 - 2 * (j * j + k * k))
    return State._make(
        (sec + nanosec / 1e9, x, y, z, yaw, *values[11:15], values[7:11] + values[15:])
    )
