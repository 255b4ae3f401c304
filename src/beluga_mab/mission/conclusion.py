"""When a run on the graph is over, and with what outcome, as the recorder sees it."""

import math

from beluga_mab.common import topics
from beluga_mab.common.records import OUTCOMES, Event, Phase, Status
from beluga_mab.common.wire import Wire
from beluga_mab.components.recorder import Recorder
from beluga_mab.mission.progress_display import ProgressDisplay
from beluga_mab.planning.clocks import AwakeClock
from beluga_mab.planning.watchdog import Watchdog

DRAIN_S = 0.2
LINGER_S = 1.0
CATCH_UP_S = 3.5
"""After this process has stood still, the time that DDS needs to send again what it missed."""


class Conclusion:
    """Follows the planner's status to its outcome, and gives one in place of a silent planner."""

    def __init__(
        self, wire: Wire, recorder: Recorder, display: ProgressDisplay, *, patience: float
    ) -> None:
        self._wire, self._recorder, self._display = wire, recorder, display
        self._clock = AwakeClock(wire)
        self._planner = Watchdog(self._clock, "planner", patience)
        self._deadline, self._caught_up = math.inf, 0.0
        self.status = Status(0.0, Phase.WAITING)
        wire.listen(topics.STATUS, 0, self._on_status)
        wire.listen(topics.EVENTS, 0, display.tell)

    def is_due(self) -> bool:
        """Whether to stop recording. Ask several times a second."""
        if self._clock.take_frozen():
            self._caught_up = self._clock.now() + CATCH_UP_S
        if self._deadline == math.inf:
            self._planner.check(on_silent=self._miss_planner, on_lost=self._lose_planner)
        return self._clock.now() >= max(self._deadline, self._caught_up)

    @property
    def search_goes_on(self) -> bool:
        """Whether the planner lives, and has no outcome yet."""
        return self.status.phase not in OUTCOMES and self._planner.heard_within(LINGER_S / 2)

    def interrupt(self) -> None:
        """Record on for a moment, which shows whether the other nodes are ending too."""
        self._end_within(LINGER_S)

    def settle(self, outcome: Phase, reason: str) -> None:
        """Give the search an outcome in the planner's place, unless it has one."""
        if self.status.phase not in OUTCOMES:
            self.status = self.status._replace(phase=outcome, reason=reason)
            self._recorder.write(topics.STATUS, 0, self.status, self._wire.stamp())

    def _on_status(self, status: Status) -> None:
        if self.status.phase in OUTCOMES:
            return
        self.status = status
        self._planner.feed()
        self._display.show(status)
        if status.phase in OUTCOMES:
            self._end_within(DRAIN_S)

    def _miss_planner(self) -> None:
        event = Event(self._wire.stamp(), -1, "health", "planner: it has fallen silent")
        self._recorder.write(topics.EVENTS, 0, event, event.stamp)
        self._display.tell(event)

    def _lose_planner(self, reason: str) -> None:
        self.settle(Phase.FAILED, reason)
        self._end_within(0.0)

    def _end_within(self, seconds: float) -> None:
        self._deadline = min(self._deadline, self._clock.now() + seconds)
