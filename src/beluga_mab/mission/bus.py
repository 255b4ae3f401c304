"""The one-process form of `common.wire.Wire`: topics are function calls and time is simulated."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from beluga_mab.common.records import Health
from beluga_mab.common.topics import Topic
from beluga_mab.common.wire import named_for

HEALTH_PERIOD_S = 0.5

Handler = Callable[[Any], None]


@dataclass
class _Timer:
    period: float
    handler: Callable[[], None]
    due: float


class Bus:
    """Delivers records in the order sent, one handler at a time, as an executor would."""

    def __init__(self) -> None:
        self.time = self.elapsed = 0.0
        self._listeners: defaultdict[tuple[Topic, int], list[Handler]] = defaultdict(list)
        self._health_listeners: list[Handler] = []
        self._queue: deque[tuple[list[Handler], Any]] = deque()
        self._timers: list[_Timer] = []

    def sender(self, topic: Topic, index: int = 0) -> Handler:
        """A function that publishes records on a topic."""
        listeners, append = self._listeners[topic, index], self._queue.append
        return lambda record: append((listeners, record))

    def listen(self, topic: Topic, index: int, handler: Handler) -> None:
        """Call `handler` with each record on a topic."""
        self._listeners[topic, index].append(handler)

    def every(self, period: float, handler: Callable[[], None]) -> None:
        """Call `handler` every `period` simulated seconds."""
        self._timers.append(_Timer(period, handler, self.elapsed))

    def report(self, check: Callable[[], Sequence[Health]], *, vehicle: int | None = None) -> None:
        """Keep publishing what `check` returns, its names prefixed with the vehicle's."""

        def poll() -> None:
            self._queue.extend((self._health_listeners, h) for h in named_for(vehicle, check()))

        self.every(HEALTH_PERIOD_S, poll)

    def listen_to_health(self, handler: Handler) -> None:
        """Call `handler` with each health report."""
        self._health_listeners.append(handler)

    def stamp(self) -> float:
        """The time on the run's clock."""
        return self.time

    def steady(self) -> float:
        """Simulated seconds since the start."""
        return self.elapsed

    def deliver(self) -> None:
        """Deliver everything sent, and everything sent in answer."""
        queue = self._queue
        while queue:
            listeners, record = queue.popleft()
            for listener in listeners:
                listener(record)

    def run_timers(self) -> None:
        """Call the timers that are due."""
        for timer in self._timers:
            if timer.due <= self.elapsed:
                timer.due = self.elapsed + timer.period - 1e-9
                timer.handler()
        self.deliver()
