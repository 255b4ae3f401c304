"""The board's endpoints and their payloads, in ROS 1 serialisation."""

import math
import struct
from typing import NamedTuple

from beluga_mab.common.records import MOTOR_LIMIT, Command
from beluga_mab.link.errors import LinkError
from beluga_mab.link.settings import Parameter

# Ids that rosserial reserves. Those up to 5 carry an `Endpoint`, and say what kind it is.
PUBLISHER, SUBSCRIBER, SERVICE_REPLY, SERVICE_CALL = range(4)
LAST_KIND, PARAMETER, LOG, TIME = 5, 6, 7, 10
FIRST_ENDPOINT = 100

HEIGHT = PUBLISHER, "depth_measurement"
COMMAND = SUBSCRIBER, "cmd_inputs"
AIR, FLOOR = "set_air_calibration", "set_bottom_calibration"

_EMPTY = "std_srvs/Empty", "d41d8cd98f00b204e9800998ecf8427e"
TYPES = {
    HEIGHT: ("std_msgs/Float32", "73fcbf46b49191e672908e50842a83d4"),
    (SERVICE_REPLY, AIR): _EMPTY,
    (SERVICE_REPLY, FLOOR): _EMPTY,
    (SERVICE_CALL, AIR): _EMPTY,
    (SERVICE_CALL, FLOOR): _EMPTY,
    COMMAND: ("dcsl_messages/belugaInput", "98ee24dec3cd4bf4c1d9f2fb5e13d622"),
}
"""Type and MD5 of each endpoint of a Beluga, by kind and name, in the order of announcement."""

CALIBRATED_HEIGHT = {AIR: 2.3876, FLOOR: 0.381}
"""What a board reports, in metres, at the place where each calibration was taken."""

FLOAT = struct.Struct("<f")
_COUNT = struct.Struct("<I")
_TIME = struct.Struct("<II")
_INPUT = struct.Struct("<IIIIhhf")  # a header with no frame name, vertical, thrust, servo
_MOTORS = struct.Struct("<hhf")
_TAIL_LIMIT = math.pi / 2
COMMAND_SIZE = _INPUT.size


class Endpoint(NamedTuple):
    """What a board announces about a topic, or one side of a service: its TopicInfo."""

    id: int
    name: str
    type: str
    md5: str
    buffer: int


class BoardLog(NamedTuple):
    """A line of the board's log. Levels run from 0 (debug) to 4 (fatal)."""

    level: int
    text: str


def pack_string(text: str) -> bytes:
    """A counted string."""
    data = text.encode()
    return _COUNT.pack(len(data)) + data


def unpack_strings(data: bytes, count: int) -> list[str]:
    """The `count` strings that exactly fill `data`, with control characters replaced."""
    texts, at = [], 0
    for _ in range(count):
        start = at + 4
        at = start + int.from_bytes(data[at:start], "little")
        text = data[start:at].decode(errors="replace").rstrip()
        texts.append("".join(letter if letter.isprintable() else "?" for letter in text))
    if at != len(data):
        raise LinkError("a payload's strings do not match its length")
    return texts


def pack_endpoint(endpoint: Endpoint) -> bytes:
    """A rosserial_msgs/TopicInfo."""
    strings = b"".join(map(pack_string, (endpoint.name, endpoint.type, endpoint.md5)))
    return struct.pack("<H", endpoint.id) + strings + _COUNT.pack(endpoint.buffer)


def unpack_endpoint(payload: bytes) -> Endpoint:
    """The endpoint in a rosserial_msgs/TopicInfo."""
    name, kind, md5 = unpack_strings(payload[2:-4], 3)
    number, buffer = (int.from_bytes(part, "little") for part in (payload[:2], payload[-4:]))
    return Endpoint(number, name.lstrip("/"), kind, md5, buffer)


def unpack_log(payload: bytes) -> BoardLog:
    """The line in a rosserial_msgs/Log."""
    (text,) = unpack_strings(payload[1:], 1)
    return BoardLog(min(payload[0], 4), text)


def pack_parameter(value: Parameter) -> bytes:
    """A rosserial_msgs/RequestParam response: a list each of integers, floats and strings."""
    values = value if isinstance(value, list) else [value]
    try:
        lists = (
            [struct.pack("<i", item) for item in values if isinstance(item, int)],
            [FLOAT.pack(item) for item in values if isinstance(item, float)],
            [pack_string(item) for item in values if isinstance(item, str)],
        )
    except (struct.error, OverflowError):
        raise LinkError("its value does not fit in 32 bits") from None
    return b"".join(_COUNT.pack(len(items)) + b"".join(items) for items in lists)


def _split(stamp: float) -> tuple[int, int]:
    return divmod(round(stamp * 1e9), 1_000_000_000) if 0 <= stamp < 2**32 - 1 else (0, 0)


def pack_time(stamp: float) -> bytes:
    """A std_msgs/Time."""
    return _TIME.pack(*_split(stamp))


def _clip(value: float, limit: float) -> float:
    return limit if value > limit else -limit if value < -limit else value


def pack_command(command: Command) -> bytes:
    """A dcsl_messages/belugaInput, from finite values, which are clipped to their ranges."""
    thrust, tail, vertical = command.thrust, command.tail, command.vertical
    seconds, nanoseconds = _split(command.stamp)
    vertical, thrust = round(_clip(vertical, MOTOR_LIMIT)), round(_clip(thrust, MOTOR_LIMIT))
    return _INPUT.pack(0, seconds, nanoseconds, 0, vertical, thrust, _clip(tail, _TAIL_LIMIT))


def unpack_command(payload: bytes) -> Command:
    """The command in a dcsl_messages/belugaInput."""
    if len(payload) < COMMAND_SIZE:
        raise LinkError(f"a command of {len(payload)} bytes is too short")
    seconds, nanoseconds = _TIME.unpack_from(payload, 4)
    vertical, thrust, tail = _MOTORS.unpack_from(payload, len(payload) - _MOTORS.size)
    return Command(seconds + nanoseconds / 1e9, float(thrust), tail, float(vertical))
