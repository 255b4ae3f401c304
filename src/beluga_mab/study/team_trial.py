"""One trial, by vehicles that fly straight lines and decide as they arrive."""

import heapq
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from beluga_mab.bandit.answer import Answer
from beluga_mab.bandit.team import Team
from beluga_mab.common.kernels import distances
from beluga_mab.study.marks import checkpoints
from beluga_mab.study.probes import TrialProbes
from beluga_mab.study.problem import Draws, Problem
from beluga_mab.study.verdict import Verdict, judge

START_ARM = 0
"""Where every vehicle starts a timed trial: on a grid, at its edge."""


class _Errand(NamedTuple):
    """A sample under way. Errands sort by when they end."""

    end: float
    vehicle: int
    arm: int
    leg: float
    origin: int
    departure: float


class TeamTrial:
    """In a timed trial the first leg counts. In any other, a vehicle starts at its first arm."""

    def __init__(self, problem: Problem, draws: Draws, trial: int) -> None:
        self._cell = cell = problem.cell
        self._field, self._probes = draws.fields[trial], TrialProbes(problem, draws, trial)
        self.search = problem.search(prior_mean=draws.priors[trial], seed=draws.seeds[trial])
        self._team = Team(self.search, vehicles=cell.vehicles, allocation=cell.allocation)
        self._points = points = self.search.points
        self._near = lru_cache(maxsize=256)(
            lambda arm: distances(points[[arm], :2], points[:, :2])[0] < cell.separation
        )
        self._crowding = np.zeros(len(points), int)
        self._goals: dict[int, int] = {}
        self._idle = list(range(cell.vehicles))
        self._under_way: list[_Errand] = []
        self._checkpoints = checkpoints(cell).tolist()
        self._now = 0.0
        self._answer: Answer | None = None
        self.arms: list[int] = []
        self.legs: list[float] = []
        self.stamps: list[float] = []
        self.verdicts: list[Verdict] = []
        self.stopped = False

    @property
    def time(self) -> float:
        """To the end of the last sample: from the start if timed, else from that of the first."""
        return self._now - (0.0 if self._cell.timed else self._cell.dwell)

    def play(self) -> None:
        """Take samples until the steps or the time are spent, or the answer is sure enough."""
        cell = self._cell
        while len(self.arms) < cell.max_steps and not self.stopped:
            for vehicle in self._idle[: cell.max_steps - len(self.arms) - len(self._under_way)]:
                self._send(vehicle)
            if not self._under_way:
                break
            errand = heapq.heappop(self._under_way)
            self._judge_before(errand.end - 1e-9 if cell.time_budget else len(self.arms) + 1)
            self._sample(errand)
        self._judge_before(math.inf)

    def _send(self, vehicle: int) -> None:
        """Give the vehicle an errand if an arm is open. One that would end too late is its last."""
        cell, last = self._cell, self._goals.get(vehicle)
        if last is not None:
            self._crowding -= self._near(last)
        allowed = self._crowding == 0
        if last is not None:
            allowed[last] = True
        origin = START_ARM if last is None and cell.timed else last
        position = None if origin is None else self._points[origin]
        if (arm := self._team.assign(vehicle, position, allowed, time=self._now)) is not None:
            origin = arm if origin is None else origin
            leg = math.dist(self._points[origin], self._points[arm])
            end = self._now + leg / cell.speed + cell.dwell
            self._idle.remove(vehicle)
            if end > (cell.time_budget or math.inf) + 1e-9:
                self._team.release(vehicle)
            else:
                heapq.heappush(self._under_way, _Errand(end, vehicle, arm, leg, origin, self._now))
                self._goals[vehicle] = arm
        if vehicle in self._goals:
            self._crowding += self._near(self._goals[vehicle])

    def _sample(self, errand: _Errand) -> None:
        self._now, vehicle, arm, leg, origin, departure = errand
        reading = self._probes.read(vehicle, len(self.arms), (origin, arm), (departure, self._now))
        self.search.tell(arm, reading, time=self._now, vehicle=vehicle)
        self._team.release(vehicle)
        self._idle.insert(0, vehicle)
        self.arms.append(arm)
        self.legs.append(leg)
        self.stamps.append(self._now)
        self._answer = None
        if enough := self._cell.stop_probability:
            self._answer = self.search.answer()
            self.stopped = self._answer.probability >= enough

    def _judge_before(self, moment: float) -> None:
        while self._checkpoints and self._checkpoints[0] < moment:
            del self._checkpoints[0]
            if self.arms and self._answer is None:
                self._answer = self.search.answer()
            minimise = self._cell.field.minimise
            self.verdicts.append(judge(self._answer, self._field, minimise=minimise))
