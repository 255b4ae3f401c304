"""A subscription that costs nothing while nobody looks, and little while somebody does."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from beluga_mab.analysis.serialisation import UNREADABLE, message_reader
from beluga_mab.common import codec
from beluga_mab.common.topics import Topic
from beluga_mab.nodes import qos
from beluga_mab.nodes.base import BelugaNode, message_class


class Latest:
    """Keeps a topic's last message as bytes, while it is switched on.

    It reads as best effort, so that a node that stands still can hold up no publisher.
    """

    def __init__(self, node: BelugaNode[Any], topic: Topic, index: int = 0) -> None:
        self._node, self._topic, self._kind = node, topic, message_class(topic.type)
        self.name, self.index = node.resolve(topic, index), index
        self._subscription: Any = None
        self._data: bytes | None = None

    def switch(self, on: bool) -> None:
        """Subscribe, or cease to."""
        if on and not self._subscription:
            self._subscription = self._node.create_subscription(
                self._kind, self.name, self._keep, qos.profile("heartbeat"), raw=True
            )
        elif self._subscription and not on:
            self._node.destroy_subscription(self._subscription)
            self._subscription = self._data = None

    def take(self) -> Callable[[], Any] | None:
        """If a message has come since the last call, a function that decodes it."""
        data, self._data = self._data, None
        return partial(message_reader(self._topic.type), data) if data else None

    def take_record(self, handler: Callable[[int, Any], None]) -> None:
        """Hand on the index and the record of such a message, if it is of this search."""

        def decode(message: Any) -> None:
            handler(self.index, codec.decode(self._topic.record, message))

        if read := self.take():
            with suppress(*UNREADABLE):
                self._node.provenance.screen_message(self.name, "stream", decode, read())

    def _keep(self, data: bytes) -> None:
        self._data = data
