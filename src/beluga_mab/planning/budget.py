"""When a search is over, and whether it has done its job by then."""

from beluga_mab.common.records import Belief, Phase
from beluga_mab.common.wire import Wire
from beluga_mab.planning.clocks import FlightClock
from beluga_mab.planning.settings import PlannerNodeSettings

NO_SAMPLE_WITHIN_S = 600.0

MANOEUVRING_S = 20.0
"""What a leg may take beyond crossing the tank at full speed, and still be an ordinary one."""


class Budget:
    """Counts the time flown. Waiting for a fault to clear counts, and the operator's time not."""

    def __init__(
        self, wire: Wire, settings: PlannerNodeSettings, *, flown: float, sampled_at: float
    ) -> None:
        self._settings, self._clock = settings, FlightClock(wire, settings.pace)
        self.flown, self._sampled_at = flown, sampled_at
        self._span, self._reading_s = "dwell", settings.dwell
        if settings.follows_routes:
            self._span, self._reading_s = "sensor.window", settings.sensor.window
        self._fruitless = 0.0
        self._counting = False
        self._obstacle = ""

    def follow(self, *, counting: bool, obstacle: str) -> None:
        """Note whether time counts from now on, and any lasting fault that keeps all from work."""
        self.tick()
        self._counting, self._obstacle = counting, obstacle

    def tick(self) -> None:
        """Bring `flown` up to date."""
        seconds = self._clock.lap()
        if self._counting:
            self.flown += seconds
            self._fruitless += 0.0 if self._obstacle else seconds  # faults have their own patience

    def note_sample(self) -> None:
        """Note that a step has been taken."""
        self._sampled_at, self._fruitless = self.flown, 0.0

    @property
    def out_of_time(self) -> bool:
        """Whether there is a time budget, and it is used up."""
        return bool(self._settings.time_budget and self.flown >= self._settings.time_budget)

    def outcome(self, belief: Belief) -> tuple[Phase, str] | None:
        """How and why the search ends now, if it does."""
        settings, step = self._settings, belief.step
        if not self._counting:
            return None
        if settings.steps and step >= settings.steps:
            return Phase.COMPLETED, f"took all {settings.steps} samples"
        if settings.stop_probability and step and belief.probability >= settings.stop_probability:
            sure = f"arm {belief.best} is the best with probability {belief.probability:.3f}"
            return Phase.COMPLETED, sure
        if self.out_of_time:
            budget = f"the time budget of {settings.time_budget:g} s"
            if shortfall := self._shortfall(step):
                return Phase.FAILED, f"{budget} ran out {shortfall}"
            return Phase.COMPLETED, f"used {budget}"
        if self._fruitless > NO_SAMPLE_WITHIN_S + self._reading_s:
            return Phase.FAILED, f"no sample for {NO_SAMPLE_WITHIN_S:g} s"
        return None

    def _shortfall(self, step: int) -> str:
        settings, idle = self._settings, self.flown - self._sampled_at
        crossing = 2 * settings.tank.radius / settings.control.max_speed
        if self._obstacle:
            return f"during a fault: {self._obstacle}"
        if not step:
            return f"before the first sample, which takes a {self._span} of {self._reading_s:g} s"
        if idle > self._reading_s + crossing + MANOEUVRING_S:
            return f"{idle:.0f} s after the last sample"
        return ""
