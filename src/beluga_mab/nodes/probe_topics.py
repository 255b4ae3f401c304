"""The topics of real probes, whose message types are known only from their publishers."""

from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.qos import QoSProfile, ReliabilityPolicy

from beluga_mab.nodes.base import BelugaNode, message_class

SEEK_PERIOD_S = 0.2

_QOS = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)  # matches any publisher
_NUMBERS = ("float", "double", "int16", "int32", "int64", "uint16", "uint32")
_NOT_THE_VALUE = ("variance", "field_of_view", "min_range", "max_range")
_UNITS = {
    "sensor_msgs/msg/Temperature": "°C",
    "sensor_msgs/msg/FluidPressure": "Pa",
    "sensor_msgs/msg/Illuminance": "lx",
    "sensor_msgs/msg/Range": "m",
}


class ProbeTopic(NamedTuple):
    """One vehicle's probe: its topic, the message's type, and the field that holds its number."""

    vehicle: int
    name: str
    type: str
    field: str

    @property
    def unit(self) -> str:
        """That which the type prescribes, if it does."""
        return _UNITS.get(self.type, "")


class ProbeSubscriber:
    """Subscribes to each vehicle's probe once it has a publisher, and hands on its messages."""

    def __init__(
        self,
        node: BelugaNode[Any],
        handler: Callable[[ProbeTopic, Any], None],
        *,
        on_problem: Callable[[str], None] = lambda _: None,
        raw: bool = False,
    ) -> None:
        self._node, self._handler, self._on_problem, self._raw = node, handler, on_problem, raw
        self._sought = set(range(node.settings.vehicles))
        node.every(SEEK_PERIOD_S, self._seek)

    def _seek(self) -> None:
        for vehicle in list(self._sought):
            name = self._node.settings.sensor.topic_of(vehicle)
            for publisher in self._node.get_publishers_info_by_topic(name)[:1]:
                self._subscribe(vehicle, name, publisher.topic_type)

    def _subscribe(self, vehicle: int, name: str, message_type: str) -> None:
        try:
            kind = message_class(message_type)
            (field,) = (
                field
                for field, number in kind.get_fields_and_field_types().items()
                if number in _NUMBERS and field not in _NOT_THE_VALUE
            )
        except (ImportError, AttributeError, ValueError):
            self._on_problem(f"{name} is a {message_type}, not a known type with one number")
            return
        probe = ProbeTopic(vehicle, name, message_type, field)
        self._node.create_subscription(
            kind, name, lambda message: self._handler(probe, message), _QOS, raw=self._raw
        )
        self._on_problem("")
        self._sought.remove(vehicle)
