"""The state of a search as its journal defines it: live entries and a replay build the same one."""

import math

import numpy as np
from numpy.typing import NDArray

from beluga_mab.bandit.search import Search
from beluga_mab.bandit.team import Team
from beluga_mab.common.records import Belief, Sample, Waypoint
from beluga_mab.mission.config import Config
from beluga_mab.mission.inputs import Inputs
from beluga_mab.mission.journal import Entry, Mask, Order

GUESSED_HOP_S = 2.0
"""Travel for each sample that a time budget assumes until it has its own average."""

GUESS_WEIGHT = 10


class Ledger:
    """The belief, the samples under way and the budget."""

    def __init__(self, config: Config, inputs: Inputs) -> None:
        self._config = config
        self._search = Search(
            inputs.points,
            horizon=config.steps,
            seed=config.seed,
            sequence=inputs.sequence or None,
            minimise=config.field.minimise,
            **config.search_options(),
        )
        for arm, value in inputs.prior:
            self._search.tell(arm, value, counts=False)
        self.team = Team(self._search, vehicles=config.vehicles, allocation=config.allocation)
        self.under_way: dict[int, Waypoint] = {}
        self.step = self.last_id = 0
        self.flown = 0.0
        self._passed: set[tuple[int, int]] = set()
        self._search.ask()  # loads the compiled code, which must not happen in mid-flight

    def apply(self, entry: Entry) -> None:
        """Take in one entry of the journal."""
        if isinstance(entry, Mask):
            self._search.mask(entry.arm)
        elif isinstance(entry, Order):
            self.last_id, self.flown = entry.waypoint.id, entry.flown
            self._release(entry.vehicle)
            if entry.waypoint.arm >= 0:
                self.under_way[entry.vehicle] = entry.waypoint
                self.team.hold(entry.vehicle, entry.waypoint.arm)
        elif entry.passing:
            self._search.tell(entry.arm, entry.value, counts=False)
            self._passed.add((entry.waypoint, entry.arm))
        else:
            self._search.tell(entry.arm, entry.value)
            self._release(entry.vehicle)
            self.step += 1

    def _release(self, vehicle: int) -> None:
        self.under_way.pop(vehicle, None)
        self.team.release(vehicle)

    def expects(self, sample: Sample) -> bool:
        """Whether a sample belongs to a waypoint under way, and has not been counted."""
        waypoint = self.under_way.get(sample.vehicle)
        if waypoint is None or waypoint.id != sample.waypoint:
            return False
        if sample.passing:
            return (sample.waypoint, sample.arm) not in self._passed
        return sample.arm == waypoint.arm

    def choose(
        self, vehicle: int, place: tuple[float, ...], allowed: NDArray[np.bool_], flown: float
    ) -> int | None:
        """The next arm for a vehicle; None if the budget is spoken for or no arm is open."""
        config = self._config
        if config.steps and self.step + len(self.under_way) >= config.steps:
            return None
        if config.time_budget:
            guess = (config.dwell + GUESSED_HOP_S) / config.vehicles
            pace = (flown + GUESS_WEIGHT * guess) / (self.step + GUESS_WEIGHT)
            horizon = self.step + math.ceil((config.time_budget - flown) / pace)
            self._search.horizon = max(min(horizon, config.steps or horizon), self.step + 1)
        return self.team.assign(vehicle, place, allowed)

    def belief(self, stamp: float) -> Belief:
        """The map and the answer so far."""
        answer = self._search.answer()
        mean, sd = tuple(answer.mean.tolist()), tuple(answer.sd.tolist())
        scale = answer.length_scale or 0.0
        return Belief(stamp, self.step, answer.arm, answer.probability, scale, mean, sd)

    def finished(self, flown: float, belief: Belief) -> str:
        """Why the search is complete, or nothing if it is not."""
        config = self._config
        if config.steps and self.step >= config.steps:
            return f"took all {config.steps} samples"
        if config.time_budget and flown >= config.time_budget:
            return f"used the time budget of {config.time_budget:g} s"
        if config.stop_probability and self.step and belief.probability >= config.stop_probability:
            return f"arm {belief.best} is the best with probability {belief.probability:.3f}"
        return ""

    def exhausted(self) -> bool:
        """Whether no arm is left to choose."""
        return not self._search.in_play.any()
