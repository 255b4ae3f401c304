"""What a part of the search needs from its driver, be that a ROS node or the one-process loop."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from beluga_mab.common.records import Health
from beluga_mab.common.topics import Topic, vehicle_name


def named_for(vehicle: int | None, parts: Sequence[Health]) -> list[Health]:
    """The health of a vehicle's parts under their full names, such as beluga1/link."""
    prefix = "" if vehicle is None else f"{vehicle_name(vehicle)}/"
    return [health._replace(name=prefix + health.name) for health in parts]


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
