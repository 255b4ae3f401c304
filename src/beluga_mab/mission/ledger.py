"""The state of a search as its journal defines it: live entries and a replay build the same one."""

import math

import numpy as np
from numpy.typing import NDArray

from beluga_mab.bandit.compiled import announcing_compilation
from beluga_mab.bandit.search import Search
from beluga_mab.bandit.team import Team
from beluga_mab.common.records import Belief, Sample, Waypoint
from beluga_mab.mission.config import Config
from beluga_mab.mission.inputs import Inputs
from beluga_mab.mission.journal import Entry, Order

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
        self._read = np.zeros(len(inputs.points), bool)
        for arm, value in inputs.prior:
            self._read[arm] = True
            self._search.tell(arm, value, counts=False)
        self.team = Team(self._search, vehicles=config.vehicles, allocation=config.allocation)
        self.under_way: dict[int, Waypoint] = {}
        self.step = self.last_id = 0
        self.flown = self.sampled_at = 0.0
        """Seconds flown as of the last order, and as of the last step."""
        self._just_sampled = False
        self._passed: set[tuple[int, int]] = set()
        # The compiled code must not be loaded, or compiled, in mid-flight.
        with announcing_compilation():
            self._search.ask()
            self._search.answer()
            rehearsal = Search([[0.0], [1.0]])
            rehearsal.tell(rehearsal.ask(pending=[0] * (config.vehicles > 1)), 0.0)
            rehearsal.answer()

    def apply(self, entry: Entry) -> None:
        """Take in one entry of the journal."""
        if isinstance(entry, Order):
            self.last_id, self.flown = entry.waypoint.id, entry.flown
            if self._just_sampled:
                self.sampled_at, self._just_sampled = entry.flown, False
            self._release(entry.vehicle)
            if entry.waypoint.arm >= 0:
                self.under_way[entry.vehicle] = entry.waypoint
                self.team.hold(entry.vehicle, entry.waypoint.arm)
        elif isinstance(entry, Sample):
            self._search.tell(entry.arm, entry.value, counts=not entry.passing)
            self._read[entry.arm] = True
            if entry.passing:
                self._passed.add((entry.waypoint, entry.arm))
            else:
                self._release(entry.vehicle)
                self.step += 1
                self.sampled_at, self._just_sampled = self.flown, True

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

    def belief(self, stamp: float, reachable: NDArray[np.bool_]) -> Belief:
        """The map so far, and the answer among the arms that are reachable or have been read."""
        candidates = reachable | self._read
        answer = self._search.answer(allowed=candidates if candidates.any() else None)
        mean, sd = tuple(answer.mean.tolist()), tuple(answer.sd.tolist())
        scale = answer.length_scale or 0.0
        return Belief(stamp, self.step, answer.arm, answer.probability, scale, mean, sd)

    def wants_any(self, arms: NDArray[np.bool_]) -> bool:
        """Whether the policy could choose one of these arms."""
        return bool((self._search.in_play & arms).any())
