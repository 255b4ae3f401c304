"""A part's health as messages: a Heartbeat for the planner, and diagnostics for people."""

from collections.abc import Callable, Sequence
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from beluga_mab.common import codec, topics
from beluga_mab.common.records import Health, Level
from beluga_mab.common.wire import Wire
from beluga_mab.msg import Heartbeat

PERIOD_S, POLL_S = 0.5, 0.1


class HealthReporter:
    """Publishes what `check` returns twice a second, and sooner when a level changes."""

    def __init__(self, wire: Wire, session: str, check: Callable[[], Sequence[Health]]) -> None:
        self._wire, self._session, self._check = wire, session, check
        self._publish_heartbeat = wire.sender(topics.HEARTBEAT)
        self._publish_diagnostics = wire.sender(topics.DIAGNOSTICS)
        self._levels: list[Level] = []
        self._due = 0.0
        wire.every(POLL_S, self._poll)

    def _poll(self) -> None:
        parts = self._check()
        levels, now = [health.level for health in parts], self._wire.steady()
        if levels != self._levels or now >= self._due:
            self._levels, self._due = levels, now + PERIOD_S
            for health in parts:
                self._send(self._publish_heartbeat, self._heartbeat(health))
            statuses = [self._diagnostics(health) for health in parts]
            self._send(self._publish_diagnostics, DiagnosticArray(status=statuses))

    def _send(self, publish: Callable[[Any], None], message: Any) -> None:
        codec.set_time(message.header.stamp, self._wire.stamp())
        publish(message)

    def _heartbeat(self, health: Health) -> Heartbeat:
        return Heartbeat(
            part=health.name,
            level=int(health.level),
            message=health.message,
            fatal=health.fatal,
            vehicles=health.vehicles,
            unidentified=min(health.unidentified, 255),
            session=self._session,
        )

    def _diagnostics(self, health: Health) -> DiagnosticStatus:
        return DiagnosticStatus(
            level=bytes([health.level]),
            name=health.name,
            message=health.message,
            hardware_id=self._session,
            values=[KeyValue(key=key, value=value) for key, value in health.values],
        )


def read_heartbeat(beat: Heartbeat) -> Health:
    """The health that a Heartbeat states."""
    level = Level(min(beat.level, Level.ERROR))
    vehicles = tuple(beat.vehicles)
    return Health(beat.part, level, beat.message, (), beat.fatal, vehicles, beat.unidentified)
