"""The emergency stop's topic at the bridge, which waits for no planner."""

from beluga_mab.common import topics
from beluga_mab.common.records import Command, Phase, Status
from beluga_mab.components.bridge import Bridge
from beluga_mab.components.settings import BridgeNodeSettings
from beluga_mab.mission.bus import Bus


class Line:
    thrust = 0.0

    def send(self, command):
        self.thrust = command.thrust

    def stop(self):
        self.thrust = 0.0


def test_the_bridge_stops_at_once_and_tells_a_planner_that_has_missed_it():
    bus, line, presses = Bus(), Line(), []
    Bridge(bus, BridgeNodeSettings(), 0, lambda _: line)
    bus.listen(topics.EMERGENCY_STOP, 0, presses.append)

    def thrust_in(phase):
        bus.elapsed += 0.2
        bus.sender(topics.STATUS)(Status(0.0, phase))
        bus.sender(topics.COMMAND)(Command(0.0, 100.0))
        bus.deliver()
        return line.thrust

    assert thrust_in(Phase.RUNNING) == 100
    for down in (True, False):
        bus.sender(topics.EMERGENCY_STOP)(down)
    bus.deliver()
    assert line.thrust == 0
    assert [thrust_in(Phase.RUNNING) for _ in range(4)] == [0] * 4
    assert presses == [True, False, True, True]
    assert [*map(thrust_in, (Phase.EMERGENCY, Phase.PAUSED, Phase.RUNNING))] == [0, 0, 100]
    assert len(presses) == 4
