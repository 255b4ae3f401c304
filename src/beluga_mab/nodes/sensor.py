"""The sensor node: answers each arrival from the virtual field, or from a real sensor's topic."""

from functools import partial
from typing import Any

from rclpy.qos import qos_profile_sensor_data

from beluga_mab.common import codec
from beluga_mab.mission.inputs import read_inputs
from beluga_mab.mission.sensor import Instrument, Sensor, Source, VirtualField
from beluga_mab.nodes.base import BelugaNode, message_class, run

_NUMBERS = ("float", "double", "int16", "int32", "int64", "uint16", "uint32")
_NOT_THE_VALUE = ("variance", "field_of_view", "min_range", "max_range")


class SensorNode(BelugaNode):
    """One for all vehicles. A real sensor's message type is taken from its publisher."""

    def __init__(self) -> None:
        super().__init__("sensor")
        inputs = read_inputs(self.folder)
        source: Source = VirtualField(self.config, inputs)
        if self.config.sensor.topic:
            source = self._instrument = Instrument(self, self.config)
            self._sought = set(range(self.config.vehicles))
            self.every(0.2, self._seek)
        Sensor(self, self.config, inputs, source)

    def _seek(self) -> None:
        for vehicle in list(self._sought):
            topic = self.config.sensor.topic_of(vehicle)
            for publisher in self.get_publishers_info_by_topic(topic)[:1]:
                try:
                    kind = message_class(publisher.topic_type)
                    (name,) = (
                        name
                        for name, number in kind.get_fields_and_field_types().items()
                        if number in _NUMBERS and name not in _NOT_THE_VALUE
                    )
                except (ImportError, AttributeError, ValueError):
                    self._instrument.problem = (
                        f"{topic} is a {publisher.topic_type}, not a known type with one number"
                    )
                    continue
                take = partial(self._take, vehicle, name)
                self.create_subscription(kind, topic, take, qos_profile_sensor_data)
                self._instrument.problem = ""
                self._sought.remove(vehicle)

    def _take(self, vehicle: int, name: str, message: Any) -> None:
        stamp = codec.to_seconds(message.header.stamp) if hasattr(message, "header") else 0.0
        if not stamp or self.is_fresh(stamp):
            self._instrument.add(vehicle, float(getattr(message, name)))


if __name__ == "__main__":
    run(SensorNode)
