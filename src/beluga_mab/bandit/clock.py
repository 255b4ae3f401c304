"""A search's time: its budget, and how long travel and readings take."""

import math

from beluga_mab.bandit.layout import ArmLayout
from beluga_mab.common.settings import Settings, param

GUESS_WEIGHT = 10
"""How many steps the first guess at a step's duration is worth."""

OPEN_CROSSINGS = 9
"""A search with no end in sight plans as if it had time to cross the layout so often."""


class Timing(Settings):
    """The options of `Search` that concern time."""

    time_budget: float | None = param(None, "s", "Length of the whole search", gt=0)
    speed: float | None = param(None, "m/s", "Along straight lines", gt=0)
    dwell: float = param(1.0, "s", "Length of one reading", ge=0)
    continuous: bool = param(False, "", "Whether the probe is also read all along the path")
    vehicles: int = param(1, "", "Vehicles that share the search", ge=1)
    stop_probability: float | None = param(None, "", "At which the search will end", gt=0, lt=1)


class Clock:
    """Follows each vehicle from reading to reading. Without a speed, travel takes no time."""

    def __init__(self, timing: Timing, layout: ArmLayout) -> None:
        self.timing, self._layout = timing, layout
        self.now = 0.0
        self._last: dict[int, tuple[float, list[float]]] = {}

    def note(self, vehicle: int, place: list[float], duration: float, end: float | None) -> float:
        """Note a reading, and return when it ended."""
        if end is None:
            start, origin = self._last.get(vehicle, (0.0, place))
            end = start + math.dist(origin, place) / (self.timing.speed or math.inf) + duration
        self._last[vehicle] = end, place
        self.now = max(self.now, end)
        return end

    def left(self, now: float) -> float:
        """Seconds of the budget."""
        return max((self.timing.time_budget or math.inf) - now, 0.0)

    @property
    def speed(self) -> float:
        """The speed to plan with. If none is given, a hop to the next arm costs one reading."""
        return self.timing.speed or self._layout.spacing / (self.timing.dwell or 1.0)

    def step_time(self, now: float, steps: int) -> float:
        """The mean time from one step to the next."""
        timing = self.timing
        guess = timing.dwell + 0.6 * self._layout.spacing / (timing.speed or math.inf)
        guess = (timing.dwell if timing.continuous else guess) or 1.0
        return (now + GUESS_WEIGHT * guess / timing.vehicles) / (steps + GUESS_WEIGHT)

    def horizon(self, now: float, steps: int, stated: int | None) -> int | None:
        """The steps that the whole search is likely to take."""
        if not self.timing.time_budget:
            return stated
        fitting = steps + math.ceil(self.left(now) / self.step_time(now, steps))
        return max(min(fitting, stated or fitting), steps + 1)

    def seconds_to_plan(self, now: float, steps: int, horizon: int | None) -> float:
        """The time left, by the budget or the horizon, at the speed to plan with."""
        timing, hop = self.timing, max(self._layout.spacing, self._layout.extent / 8) / self.speed
        step = (timing.dwell or 1.0) if timing.continuous else timing.dwell + hop
        by_steps = (horizon - steps) * step / timing.vehicles if horizon else math.inf
        seconds = min(self.left(now), by_steps)
        return seconds if 0 < seconds < math.inf else OPEN_CROSSINGS * 8 * (hop + timing.dwell / 4)
