"""Subscribes to a topic's serialised messages, for the recorder, which need not decode them."""

import struct
from collections.abc import Callable
from typing import Any

from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Header

from beluga_mab.common.topics import Topic
from beluga_mab.nodes import qos
from beluga_mab.nodes.base import BelugaNode, message_class

DEPTH = 500

_STAMP = struct.Struct("<iI")
"""The stamp with which a serialised message begins, after four bytes that name its encoding."""


def listen_raw(
    node: BelugaNode[Any], topic: Topic, index: int, handler: Callable[[bytes], None]
) -> None:
    """As `BelugaNode.listen`. A recorder may be far behind, so here no message need be fresh."""
    name, kind, provenance = node.resolve(topic, index), message_class(topic.type), node.provenance

    def if_signed(data: bytes) -> None:
        if provenance.is_signed(data):
            handler(data)

    def by_session(data: bytes) -> None:
        if provenance.is_signed(data):
            handler(data)
        else:
            message = deserialize_message(data, kind)
            provenance.screen_message(
                name, "history", lambda live: handler(serialize_message(live)), message
            )

    def by_stamp(data: bytes) -> None:
        stamp = deserialize_message(data, Header).stamp

        def deliver() -> None:
            handler(data[:4] + _STAMP.pack(stamp.sec, stamp.nanosec) + data[4 + _STAMP.size :])

        provenance.screen(name, "history", stamp, None, deliver)

    shared = topic.pattern.startswith("/")  # every node of the domain may publish there
    screen = if_signed if shared else by_session if hasattr(kind, "session") else by_stamp
    profile = qos.profile(topic.qos, depth=1 if topic.qos == "camera" else DEPTH)
    node.create_subscription(kind, name, screen, profile, raw=True)
