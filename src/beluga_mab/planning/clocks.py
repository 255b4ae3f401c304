"""The two clocks on which patience and budgets run out. Neither needs a pose to keep going."""

from beluga_mab.common.wire import Wire

LONGEST_TICK_S = 1.0
FASTEST_PACE = 100.0


class AwakeClock:
    """Steady seconds, less those for which this process did not run.

    A process that has been frozen has heard nothing from the others, which is no fault of theirs.
    """

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._last: float | None = None
        self._now = self._frozen = 0.0

    def now(self) -> float:
        """Seconds since the first call. Call it several times a second."""
        steady = self._wire.steady()
        if self._last is not None:
            tick = steady - self._last
            self._now += min(tick, LONGEST_TICK_S)
            self._frozen += max(tick - LONGEST_TICK_S, 0.0)
        self._last = steady
        return self._now

    def take_frozen(self) -> float:
        """The seconds that have been left out since the last call."""
        self.now()
        frozen, self._frozen = self._frozen, 0.0
        return frozen


class FlightClock:
    """Measures stretches of the run's clock, and uses the steady clock across its jumps."""

    def __init__(self, wire: Wire, pace: float) -> None:
        self._wire, self._pace = wire, min(max(pace, 1.0), FASTEST_PACE)
        self._stamp, self._steady = wire.stamp(), wire.steady()

    def lap(self) -> float:
        """Seconds since the last call."""
        stamp, steady = self._wire.stamp(), self._wire.steady()
        advance, waited = stamp - self._stamp, min(steady - self._steady, LONGEST_TICK_S)
        self._stamp, self._steady = stamp, steady
        return advance if 0 <= advance < LONGEST_TICK_S + self._pace * waited else waited
