"""What a part of the search needs from its driver, be that a ROS node or the one-process loop."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from beluga_mab.common.records import Health
from beluga_mab.common.topics import Topic


class Wire(Protocol):
    """Topics, timers and clocks. `index` picks the vehicle or camera in a topic's name."""

    def sender(self, topic: Topic, index: int = 0) -> Callable[[Any], None]:
        """A function that publishes records on a topic."""

    def listen(self, topic: Topic, index: int, handler: Callable[[Any], None]) -> None:
        """Call `handler` with each record on a topic."""

    def every(self, period: float, handler: Callable[[], None]) -> None:
        """Call `handler` every `period` seconds of `steady()`."""

    def report(self, check: Callable[[], Sequence[Health]], *, vehicle: int | None = None) -> None:
        """Keep publishing what `check` returns, its names prefixed with the vehicle's."""

    def listen_to_health(self, handler: Callable[[Health], None]) -> None:
        """Call `handler` with each health report of this search."""

    def stamp(self) -> float:
        """The time on the run's clock, which may jump or stop."""

    def steady(self) -> float:
        """Seconds on a clock that neither jumps nor stops, for watchdogs."""
