"""The built-in policies. Each gives every arm a score, and the highest score is sampled next."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beluga_mab.bandit.belief import Ints, KalmanBelief, distance, marginals, settle
from beluga_mab.bandit.compiled import compiled
from beluga_mab.bandit.ucl import credible_quantile, upper_credible_limit
from beluga_mab.common.kernels import Floats

UCB, UCL, ADAPTIVE_UCL, THOMPSON, ROUTE, OTHER = range(6)
CODES = {
    "ucb": UCB,
    "ucl_independent": UCL,
    "ucl": UCL,
    "adaptive_ucl": ADAPTIVE_UCL,
    "thompson": THOMPSON,
    "lawnmower": ROUTE,
    "sequence": ROUTE,
}
"""The policies that `choose` carries out."""

TIE = 1e-13
"""Scores this close, relatively, differ only by rounding: the lowest arm wins."""

BONUS, REACH, SATURATION, TOLL = 1.45, 0.06, 3.0, 0.00262


class Policy(NamedTuple):
    """A policy's constants and working space."""

    code: int
    exploration: float
    travel: float  # weight of travel over the layout's extent
    first_turn: Ints  # where each arm's entries in `turns` begin
    turns: Ints  # places in the route, grouped by arm
    factor: NDArray[np.float32]  # of the prior correlation, for Thompson sampling
    score: Floats
    variance: Floats
    work: Floats


def schedule(code: int, step: int, horizon: int | None) -> float:
    """The part of a policy's score that depends only on the step, counted from 1."""
    if code == UCL:
        return credible_quantile(step)
    if code == UCB:
        return math.sqrt(2 * math.log(step))
    if horizon is None or step > horizon:
        return 100.0 + step
    return float(horizon - step)


@compiled
def _ucb(belief: KalmanBelief, policy: Policy, width: float, taken: Floats) -> None:
    """Each arm once, then mean + σs·√(2 ln t / n). Auer, Cesa-Bianchi and Fischer, 2002."""
    width *= policy.exploration * math.sqrt(belief.hypotheses[0]["noise"])
    for i in range(len(policy.score)):
        bound = belief.total[i] / belief.visits[i] + width / math.sqrt(belief.visits[i])
        untried = 1e300 if taken[i] == 0 else -1e300
        policy.score[i] = bound if belief.visits[i] else untried


@compiled
def adaptive_index(
    belief: KalmanBelief, policy: Policy, noise: float, remaining: float, place: Floats
) -> None:
    """μ + a bonus that shrinks with the steps remaining - a toll on the distance.

    The means must be in `policy.score`, and the variances in `policy.variance`.
    docs/planners.md gives the formulae and how their constants were found.
    """
    score, variance, away = policy.score, policy.variance, policy.work
    here, centre, spread = 0, 0.0, 0.0
    for i in range(belief.arms):
        away[i] = distance(belief.points, i, place)
    for i in range(belief.arms):
        here = i if away[i] < away[here] else here
        centre += score[i] / belief.arms
    for i in range(belief.arms):
        spread += ((score[i] - centre) ** 2 + variance[i]) / belief.arms
        reach = math.log(1 + REACH * remaining * variance[i] / (noise + SATURATION * variance[i]))
        score[i] += policy.exploration * BONUS * math.sqrt(variance[i] * reach)
    if not math.isnan(place[0]):
        doubt = min(variance[here] / noise, 1.0)
        unit = (noise + spread / 4) / math.sqrt(spread + noise / 4)
        choice = min(max(belief.arms, 30), 75) * (min(remaining, 1000) + 15) ** 0.3
        toll = policy.travel * TOLL * math.sqrt(doubt) * unit * choice
        for i in range(belief.arms):
            score[i] -= toll * away[i]


@compiled
def _normal(seed: int, index: int) -> float:
    """A standard normal that depends only on its arguments: SplitMix64, then Box and Muller."""
    z = np.uint64(seed) + np.uint64(index + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    z ^= z >> np.uint64(31)
    radius = math.sqrt(-2 * math.log((float(z >> np.uint64(32)) + 0.5) / 2**32))
    return radius * math.cos(float(z & np.uint64(0xFFFFFFFF)) * (2 * math.pi / 2**32))


@compiled
def _thompson(belief: KalmanBelief, policy: Policy, seed: int) -> None:
    """One field drawn from the posterior, by correcting a draw from the prior (Matheron's rule)."""
    settle(belief)
    score, prior = policy.score, policy.work
    noise_sd = math.sqrt(belief.hypotheses[0]["noise"])
    prior_sd = noise_sd * math.sqrt(belief.hypotheses[0]["amplitude"])
    for i in range(belief.arms):
        prior[i] = 0.0
    for k in range(len(policy.factor)):
        weight = prior_sd * _normal(seed, k)
        for i in range(belief.arms):
            prior[i] += weight * policy.factor[k, i]
    for i in range(belief.arms):
        score[i] = belief.mean[0, i] + prior[i]
    for row in range(belief.tally["visited"]):
        arm = belief.visited[row]
        error = noise_sd * _normal(seed, len(policy.factor) + row) * math.sqrt(belief.visits[arm])
        weight = belief.visits[arm] * prior[arm] + error
        for i in range(belief.arms):
            score[i] -= weight * belief.rows[row, 0, i]


@compiled
def _route(belief: KalmanBelief, policy: Policy, taken: Floats) -> None:
    """The arm whose next turn in a repeating route comes first."""
    for i in range(belief.arms):
        first = policy.first_turn[i]
        turns = policy.first_turn[i + 1] - first
        policy.score[i] = -math.inf
        if turns:
            lap, turn = divmod(int(taken[i]), turns)
            policy.score[i] = -(lap * len(policy.turns) + policy.turns[first + turn])


@compiled
def highest(score: Floats, barred: Floats) -> int:
    """The first arm with the top score, or -1. `barred` is infinite for arms ruled out, else 0."""
    top = -math.inf
    for i in range(len(score)):
        score[i] -= barred[i]
        top = max(top, score[i])
    if top > -math.inf:
        top -= TIE * abs(top)
        for i in range(len(score)):
            if score[i] >= top:
                return i
    return -1


@compiled
def choose(
    belief: KalmanBelief,
    policy: Policy,
    scheduled: float,
    seed: int,
    place: Floats,
    taken: Floats,
    barred: Floats,
) -> int:
    """The next arm for a vehicle at `place` (NaN if nowhere yet), or -1 if there is none.

    `taken` counts the steps at each arm, those under way included. `seed` is new for each step.
    """
    if policy.code == UCL:
        upper_credible_limit(belief, policy.exploration * scheduled, policy.score)
    elif policy.code == UCB:
        _ucb(belief, policy, scheduled, taken)
    elif policy.code == ADAPTIVE_UCL:
        noise = marginals(belief, policy.score, policy.variance)
        adaptive_index(belief, policy, noise, scheduled, place)
    elif policy.code == THOMPSON:
        _thompson(belief, policy, seed)
    else:
        _route(belief, policy, taken)
    return highest(policy.score, barred)
