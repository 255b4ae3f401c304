"""Play trials: in compiled code where that can be, and through `Team` for anything else."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from beluga_mab.bandit import checks
from beluga_mab.bandit.belief import Ints, KalmanBelief, distance, marginals, observe, reset
from beluga_mab.bandit.compiled import compiled
from beluga_mab.bandit.policies import THOMPSON, Policy, choose, highest, schedule
from beluga_mab.bandit.priors import reserve
from beluga_mab.common.kernels import Floats
from beluga_mab.study.marks import checkpoints, moments, steps_taken
from beluga_mab.study.problem import Draws, Problem
from beluga_mab.study.settings import Cell
from beluga_mab.study.team_trial import TeamTrial
from beluga_mab.study.verdict import Verdict, judge


class Played(NamedTuple):
    """What happened, with a row for each trial."""

    arms: Ints  # of each step
    legs: Floats  # the straight line to each step's arm
    recommended: Ints  # -1 if no sample was taken
    time: Floats
    taken: Ints  # steps by each moment, in trials that differ in length
    verdicts: Floats  # at each checkpoint
    stopped: Floats  # 1 if the answer reached the stop_probability

    @classmethod
    def blank(cls, cell: Cell, trials: int, *, steps: int | None = None) -> "Played":
        """Room for so many trials."""
        steps = steps or cell.max_steps
        return cls(
            np.zeros((trials, steps), np.int64),
            np.zeros((trials, steps)),
            np.zeros(trials, np.int64),
            np.zeros(trials),
            np.zeros((trials, len(moments(cell))), np.int64),
            np.zeros((trials, len(checkpoints(cell)), len(Verdict._fields))),
            np.zeros(trials),
        )


def play_compiled(problem: Problem, draws: Draws) -> Played:
    """One vehicle and a built-in policy. The arms are those that `Search` would choose.

    But for one thing: adaptive_ucl never suspects its probe here, and the probe is indeed perfect.
    """
    cell, search = problem.cell, problem.search()
    played, steps = Played.blank(cell, len(draws.fields)), cell.max_steps
    random = search.policy.code == THOMPSON
    _play(
        KalmanBelief(*map(_aligned, reserve(search.belief, steps))),
        Policy(*map(_aligned, search.policy)),
        _schedule(search.policy.code, steps, search.horizon),
        np.array([checks.seed(seed) if random else 0 for seed in draws.seeds], np.int64),
        -1.0 if cell.field.minimise else 1.0,
        draws.fields,
        draws.priors,
        draws.noise,
        np.zeros((3, len(search.belief.visits))),
        played,
    )
    played.time[:] = played.legs.sum(axis=1) / cell.speed + cell.dwell * (steps - 1)
    if (problem.policy.learns and cell.answers) or cell.checkpoints:
        for trial in range(len(draws.fields)):
            _retell(problem, draws, trial, played)
    return played


def _retell(problem: Problem, draws: Draws, trial: int, played: Played) -> None:
    """Tell a finished trial to a `Search`, for the answers that the compiled loop cannot give."""
    search = problem.search(prior_mean=draws.priors[trial], seed=draws.seeds[trial])
    arms, field = played.arms[trial], draws.fields[trial]
    readings = field[arms] + draws.noise[trial]
    for index, step in enumerate(checkpoints(problem.cell).tolist() or [len(arms)]):
        search.tell_all(arms[search.steps : step], readings[search.steps : step])
        if problem.cell.checkpoints:
            minimise = problem.cell.field.minimise
            played.verdicts[trial, index] = judge(search.answer(), field, minimise=minimise)
    played.recommended[trial] = search.best()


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
    belief: KalmanBelief,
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
        marginals(belief, policy.score, policy.variance)
        played.recommended[trial] = highest(policy.score, barred)


def play_team(problem: Problem, draws: Draws) -> Played:
    """Any policy, team, probe and budget, along straight lines."""
    played = Played.blank(problem.cell, len(draws.fields))
    for index in range(len(draws.fields)):
        trial = TeamTrial(problem, draws, index)
        trial.play()
        steps = len(trial.arms)
        played.arms[index, :steps], played.legs[index, :steps] = trial.arms, trial.legs
        played.recommended[index] = trial.search.best() if steps and problem.cell.answers else -1
        played.time[index], played.stopped[index] = trial.time, trial.stopped
        played.taken[index] = steps_taken(problem.cell, np.array(trial.stamps))
        if trial.verdicts:
            played.verdicts[index] = trial.verdicts
    return played
