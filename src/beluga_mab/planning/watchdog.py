"""The watchdog by which the planner and the recorder keep an eye on each other."""

from collections.abc import Callable

from beluga_mab.planning.clocks import AwakeClock
from beluga_mab.planning.readiness import SILENT_S, START_WITHIN_S


class Watchdog:
    """Times another node's silence, not counting the time for which this one has stood still."""

    def __init__(self, clock: AwakeClock, name: str, patience: float) -> None:
        self._name, self._patience, self._clock = name, patience, clock
        self._heard: float | None = None
        self._missed = False

    def feed(self) -> None:
        """Note a sign of life."""
        self._heard, self._missed = self._clock.now(), False

    def heard_within(self, seconds: float) -> bool:
        """Whether there has been a sign of life so lately."""
        return self._heard is not None and self._clock.now() - self._heard < seconds

    def check(self, *, on_silent: Callable[[], None], on_lost: Callable[[str], None]) -> None:
        """Call `on_silent` once for each silence, and `on_lost` if it outlasts the patience."""
        silence = self._clock.now() - (START_WITHIN_S if self._heard is None else self._heard)
        if silence > SILENT_S + self._patience:
            on_lost(f"the {self._name} has been silent for {silence:.0f} s")
        elif silence >= SILENT_S and not self._missed:
            self._missed = True
            on_silent()
