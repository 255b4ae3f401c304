"""Turns the parts' bad health into events, which the terminal and the summary then show."""

from beluga_mab.common import topics
from beluga_mab.common.records import Event, Level
from beluga_mab.common.wire import Wire
from beluga_mab.common.wording import gist
from beluga_mab.planning.clocks import AwakeClock
from beluga_mab.planning.readiness import SILENT_S, Readiness


class Alarms:
    """One event each time that a part takes a turn for the worse."""

    def __init__(self, wire: Wire, readiness: Readiness, clock: AwakeClock) -> None:
        self._wire, self._readiness, self._clock = wire, readiness, clock
        self._publish = wire.sender(topics.EVENTS)
        self._said: dict[str, str] = {}
        self._quiet_until = 0.0

    def keep_quiet(self) -> None:
        """Blame nobody until the parts have had time to report afresh."""
        self._quiet_until = self._clock.now() + SILENT_S

    @property
    def quiet(self) -> bool:
        """Whether bad health may merely be news from before this process stood still."""
        return self._clock.now() < self._quiet_until

    def check(self) -> None:
        """Look at every part, once a heartbeat from the start on."""
        if frozen := self._clock.take_frozen():
            self.keep_quiet()
            text = f"the planner stood still for {frozen + 1:.0f} s, with the motors off"
            self._raise("frozen", f"{text}: it was suspended, or the computer is overloaded")
        if self.quiet:
            return
        for health in self._readiness.parts():
            trouble = gist(health.message) if health.level > Level.OK else ""
            # A team's poses come only after the roll call, which is no fault.
            awaited = health.name.endswith("/pose") and health.name not in self._said
            if awaited and health.level == Level.ERROR:
                continue
            if trouble and trouble != self._said.get(health.name):
                self._raise("health", f"{health.name}: {health.message}")
            self._said[health.name] = trouble

    def _raise(self, kind: str, text: str) -> None:
        self._publish(Event(self._wire.stamp(), -1, kind, text))
