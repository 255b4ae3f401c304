"""Play trials: in compiled code for one vehicle, and through `Team` for anything else."""

import heapq
import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from beluga_mab.bandit import checks
from beluga_mab.bandit.belief import Belief, Ints, distance, marginals, observe, reset
from beluga_mab.bandit.compiled import compiled
from beluga_mab.bandit.policies import THOMPSON, Policy, choose, highest, schedule
from beluga_mab.bandit.priors import reserve
from beluga_mab.bandit.search import Search
from beluga_mab.bandit.team import Team
from beluga_mab.common.kernels import Floats, distances
from beluga_mab.study.problem import Draws, Problem
from beluga_mab.study.settings import Cell


class Played(NamedTuple):
    """For each trial: the arm and the straight leg of each step, the answer and the time taken."""

    arms: Ints
    legs: Floats
    recommended: Ints
    time: Floats

    @classmethod
    def blank(cls, trials: int, steps: int) -> "Played":
        """Room for so many trials."""
        arms, recommended = np.zeros((trials, steps), np.int64), np.zeros(trials, np.int64)
        return cls(arms, np.zeros((trials, steps)), recommended, np.zeros(trials))


def play_compiled(problem: Problem, draws: Draws) -> Played:
    """One vehicle and a built-in policy. The arms are those that `Search` would choose."""
    cell, search = problem.cell, problem.search()
    played = Played.blank(*draws.noise.shape)
    random = search.policy.code == THOMPSON
    _play(
        Belief(*map(_aligned, reserve(search.belief, cell.steps))),
        Policy(*map(_aligned, search.policy)),
        _schedule(search.policy.code, cell.steps, search.horizon),
        np.array([checks.seed(seed) if random else 0 for seed in draws.seeds], np.int64),
        -1.0 if cell.field.minimise else 1.0,
        draws.fields,
        draws.priors,
        draws.noise,
        np.zeros((3, len(search.belief.visits))),
        played,
    )
    played.time[:] = played.legs.sum(axis=1) / cell.speed + cell.dwell * (cell.steps - 1)
    return played


def _aligned(value: Any) -> Any:
    """A small array copied to the start of a cache line, where vector code reads it faster."""
    if not isinstance(value, np.ndarray) or value.nbytes > 2**20:
        return value
    room = np.empty(value.nbytes + 64, np.uint8)
    copy = np.ndarray(value.shape, value.dtype, room, -room.ctypes.data % 64)
    copy[...] = value
    return copy


@lru_cache(maxsize=16)
def _schedule(code: int, steps: int, horizon: int | None) -> Floats:
    return np.array([schedule(code, step, horizon) for step in range(1, steps + 1)])


@compiled
def _play(
    belief: Belief,
    policy: Policy,
    scheduled: Floats,
    seeds: Ints,
    sign: float,
    fields: Floats,
    priors: Floats,
    noise: Floats,
    work: Floats,
    played: Played,
) -> None:
    taken, barred, place = work[0], work[1], work[2]
    for i in range(belief.arms, len(barred)):
        barred[i] = math.inf
    for trial in range(len(fields)):
        for i in range(belief.arms):
            taken[i] = 0.0
            policy.score[i] = sign * priors[trial, i]
        reset(belief, policy.score)
        place[0] = place[1] = place[2] = math.nan
        previous = -1
        for step in range(len(scheduled)):
            seed = seeds[trial] + step + 1
            arm = choose(belief, policy, scheduled[step], seed, place, taken, barred)
            observe(belief, arm, sign * (fields[trial, arm] + noise[trial, step]))
            taken[arm] += 1
            played.arms[trial, step] = arm
            if arm != previous:
                played.legs[trial, step] = distance(belief.points, arm, place) if step else 0.0
                previous = arm
                for axis in range(3):
                    place[axis] = belief.points[axis, arm]
        marginals(belief, policy.score, policy.work[0])
        played.recommended[trial] = highest(policy.score, barred)


def play_team(problem: Problem, draws: Draws) -> Played:
    """Any policy and any number of vehicles, which fly straight lines and decide as they arrive."""
    played = Played.blank(*draws.noise.shape)
    for trial, (field, prior, noise, seed) in enumerate(zip(*draws, strict=True)):
        search = problem.search(prior_mean=prior, seed=seed)
        arms, legs = played.arms[trial], played.legs[trial]
        played.time[trial] = _play_team(problem.cell, search, field, noise, arms, legs)
        played.recommended[trial] = search.best()
    return played


def _play_team(
    cell: Cell, search: Search, field: Floats, noise: Floats, arms: Ints, legs: Floats
) -> float:
    """Each vehicle starts at its first arm. Returns the time from the first sample to the last."""
    team = Team(search, vehicles=cell.vehicles, allocation=cell.allocation)
    points = search.points
    near = lru_cache(maxsize=256)(
        lambda arm: distances(points[[arm], :2], points[:, :2])[0] < cell.separation
    )
    crowding = np.zeros(len(points), int)
    goals: dict[int, int] = {}
    idle = list(range(cell.vehicles))
    under_way: list[tuple[float, int, float]] = []
    now = 0.0
    for step in range(cell.steps):
        for vehicle in idle[: cell.steps - step - len(under_way)]:
            last = goals.get(vehicle)
            if last is not None:
                crowding -= near(last)
            position = None if last is None else points[last]
            allowed = crowding == 0
            if last is not None:
                allowed[last] = True
            if (arm := team.assign(vehicle, position, allowed)) is not None:
                leg = 0.0 if position is None else math.dist(position, points[arm])
                heapq.heappush(under_way, (now + leg / cell.speed + cell.dwell, vehicle, leg))
                goals[vehicle] = arm
                idle.remove(vehicle)
            if vehicle in goals:
                crowding += near(goals[vehicle])
        now, vehicle, legs[step] = heapq.heappop(under_way)
        arms[step] = goals[vehicle]
        search.tell(goals[vehicle], field[goals[vehicle]] + noise[step])
        team.release(vehicle)
        idle.insert(0, vehicle)
    return now - cell.dwell
