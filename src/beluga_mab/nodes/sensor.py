"""The sensor node: samples from the virtual field, or from a real sensor's topic."""

from functools import partial
from typing import Any

from beluga_mab.common import codec
from beluga_mab.common.inputs import read_inputs
from beluga_mab.components.sensor import Sensor
from beluga_mab.nodes.base import BelugaNode
from beluga_mab.nodes.probe_topics import ProbeSubscriber, ProbeTopic
from beluga_mab.nodes.process import run
from beluga_mab.sensing.probes import Probes
from beluga_mab.sensing.real_probes import RealProbes
from beluga_mab.sensing.settings import SensorNodeSettings
from beluga_mab.sensing.virtual_field import VirtualField


class SensorNode(BelugaNode[SensorNodeSettings]):
    """One for all vehicles. A real sensor's message type is taken from its publisher."""

    def __init__(self) -> None:
        super().__init__("sensor", SensorNodeSettings)
        probes: Probes
        if self.settings.sensor.topic:
            probes = self._probes = RealProbes(self, self.settings)
            ProbeSubscriber(self, self._take, on_problem=partial(setattr, probes, "problem"))
        else:
            probes = VirtualField(self, self.settings, self._inputs)
        Sensor(self, self.settings, self._inputs, probes)

    def configure(self, given: dict[str, Any]) -> SensorNodeSettings:
        """A launch has settled the field. Alone, the node lays it out as the planner does."""
        settings = super().configure(given)
        if self.launched:
            self._inputs = read_inputs(self.folder)
            return settings
        from beluga_mab.mission.inputs import prepare_sensor

        settings, self._inputs = prepare_sensor(settings)
        return settings

    def _take(self, probe: ProbeTopic, message: Any) -> None:
        stamp = codec.to_seconds(message.header.stamp) if hasattr(message, "header") else 0.0
        if not stamp or self.is_fresh(stamp):
            self._probes.add(probe.vehicle, float(getattr(message, probe.field)))


if __name__ == "__main__":
    run(SensorNode)
