"""Records to and from the bytes that a bag stores, by way of rosbags' messages."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
from rosbags.serde import SerdeError

from beluga_mab.analysis.schemas import new_message, stored_typestore, typestore
from beluga_mab.common import codec
from beluga_mab.common.records import Health, Level
from beluga_mab.common.topics import DIAGNOSTICS, Topic

UNREADABLE = (ValueError, SerdeError)
"""What decoding a damaged message raises."""

_FLOATS = partial(np.array, dtype=float)


def serialise(message: Any) -> bytes:
    """The bytes of a message from `schemas.new_message`."""
    return bytes(typestore(message.__msgtype__).serialize_cdr(message, message.__msgtype__))


def encoder(topic: Topic, index: int) -> Callable[[Any], bytes]:
    """The function that serialises the records of one topic."""
    message = new_message(topic.type)
    return lambda record: serialise(codec.encode(record, message, vehicle=index, array=_FLOATS))


def message_reader(message_type: str) -> Callable[[bytes], Any]:
    """The function that turns a message's bytes into one with the attributes of rclpy's."""
    store = typestore(message_type)
    store.get_msgdef(message_type)  # makes its code now, and not at the first message
    return partial(store.deserialize_cdr, typename=message_type)


@lru_cache(maxsize=100)
def decoder(topic: Topic, definition: str = "") -> Callable[[bytes], Any]:
    """The function that reads a topic's bytes by the definition stored with them, or by today's.

    It gives a record or, where the topic has none, a message with the attributes of rclpy's.
    """
    try:
        store = stored_typestore(topic.type, definition)
        store.get_msgdef(topic.type)
    except Exception as error:
        # rosbags runs code that it makes from the text, which may be anything.
        return partial(_refuse, str(error).partition("\n")[0].rstrip(":."))

    def decode(data: bytes) -> Any:
        message = store.deserialize_cdr(data, topic.type)
        try:
            return codec.decode(topic.record, message) if topic.record else message
        except (TypeError, AttributeError):
            raise ValueError("it lacks a field that has no default") from None

    return decode


def _refuse(reason: str, data: bytes) -> None:
    raise ValueError(f"the stored type cannot be used: {reason}")


def to_diagnostics(parts: Sequence[Health], stamp: float) -> Any:
    """The DiagnosticArray that reports on some parts."""
    message = new_message(DIAGNOSTICS.type)
    codec.set_time(message.header.stamp, stamp)
    for part in parts:
        status = new_message("diagnostic_msgs/msg/DiagnosticStatus", level=int(part.level))
        status.name, status.message = part.name, part.message
        for key, value in part.values:
            status.values.append(new_message("diagnostic_msgs/msg/KeyValue", key=key, value=value))
        message.status.append(status)
    return message


def from_diagnostics(message: Any) -> tuple[list[Health], float]:
    """The parts and the stamp of a DiagnosticArray. Its level STALE is read as an error."""
    parts = [
        Health(
            part.name,
            Level(min(part.level, Level.ERROR)),
            part.message,
            tuple((pair.key, pair.value) for pair in part.values),
        )
        for part in message.status
    ]
    return parts, codec.to_seconds(message.header.stamp)
