"""The ask/tell search."""

import math
import operator
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beluga_mab.bandit import checks, policies, routes
from beluga_mab.bandit.answer import Answer, length_scale, probability_best, write_map
from beluga_mab.bandit.belief import LENGTH, VISITED, Belief, expect, marginals, observe, reset
from beluga_mab.bandit.compiled import Shortcut
from beluga_mab.bandit.own import Scorer, Situation, load_policy
from beluga_mab.bandit.policies import Policy, choose, highest, schedule
from beluga_mab.bandit.priors import fixed_belief, learning_belief, reserve
from beluga_mab.bandit.settings import DEFAULT_POLICY, PolicySettings
from beluga_mab.common.errors import BelugaError, InputError
from beluga_mab.common.kernels import KERNELS, Floats, correlation_factor, extent

THOMPSON_WAVES = 512
MAX_REWARD = 1e100
BOLDNESS = 1.3
"""Factor on adaptive_ucl's bonus where the field may stand far above the noise.

One reading then settles an arm, so a look is cheap, and a flat start says little about a peak.
"""

_NEEDS = {
    "ucb": ("noise_sd",),
    "ucl_independent": ("noise_sd", "prior_mean", "prior_sd"),
    "ucl": ("noise_sd", "prior_mean", "prior_sd", "length_scale"),
    "thompson": ("noise_sd", "prior_mean", "prior_sd", "length_scale"),
}

_choose, _observe = Shortcut(choose), Shortcut(observe)


class NoArmError(BelugaError):
    """Every arm that the policy could choose is masked or not allowed."""


class Search:
    """A search for the best of `points`, an array of shape (arms, 1 to 3).

    Call `ask` for an arm, measure there, and `tell` the reading. `prior_mean` is a number or one
    number an arm. The other options are those of `PolicySettings`, in any consistent units. The
    same calls to `tell` and `mask` lead to the same state, so replaying them resumes a search.
    """

    def __init__(
        self,
        points: ArrayLike,
        *,
        policy: str | Scorer = DEFAULT_POLICY,
        noise_sd: float | None = None,
        prior_mean: ArrayLike | None = None,
        prior_sd: float | None = None,
        length_scale: float | None = None,
        kernel: str = "exponential",
        horizon: int | None = None,
        seed: int | None = 0,
        travel_weight: float = 1.0,
        exploration: float = 1.0,
        sequence: Sequence[int] | None = None,
        minimise: bool = False,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.points = checks.points(points)
        self.horizon = horizon
        self.steps = 0
        arms = len(self.points)
        numbers = {"noise_sd": noise_sd, "prior_sd": prior_sd, "length_scale": length_scale}
        numbers |= {"travel_weight": travel_weight, "exploration": exploration}
        name = DEFAULT_POLICY if callable(policy) else policy
        settings = PolicySettings.parse({"policy": name, "kernel": kernel, **numbers})
        name = settings.policy
        given = {**numbers, "prior_mean": prior_mean}
        if missing := [key for key in _NEEDS.get(name, ()) if given[key] is None]:
            raise InputError(f"{name} needs {', '.join(missing)}; adaptive_ucl can do without")
        self._scorer = None
        if callable(policy) or name not in policies.CODES:
            scorer = policy if callable(policy) else load_policy(policy)
            self._scorer = checks.scorer(partial(scorer, **(options or {})))
            name = "own"
        elif options:
            raise InputError(f"{name} takes no `options`; they are for a policy of your own")
        self._sign = -1.0 if minimise else 1.0
        self._seed = checks.seed(seed)
        self.belief = _belief(self.points, name, settings, has_mean=prior_mean is not None)
        self.policy = _policy(self.points, name, settings, self.belief, sequence)
        reset(self.belief, self._sign * checks.per_arm("prior_mean", prior_mean, arms))
        width = len(self.belief.visits)
        self._taken = np.zeros(width)
        self._barred = np.where(np.arange(width) < arms, 0.0, np.inf)
        self._place = np.full(3, np.nan)
        self._places = np.ascontiguousarray(self.belief.points.T)

    @property
    def horizon(self) -> int | None:
        """The number of steps that the whole search is expected to take, if it is known."""
        return self._horizon

    @horizon.setter
    def horizon(self, steps: int | None) -> None:
        self._horizon = None if steps is None else checks.count("horizon", steps)

    @property
    def masked(self) -> NDArray[np.bool_]:
        """Whether each arm has been given up."""
        return self._barred[: len(self.points)] > 0

    @property
    def in_play(self) -> NDArray[np.bool_]:
        """Whether the policy may still choose each arm: not masked, and on any fixed route."""
        if self.policy.code == policies.ROUTE:
            return ~self.masked & (np.diff(self.policy.first_turn) > 0)
        return ~self.masked

    def ask(
        self,
        *,
        position: ArrayLike | None = None,
        pending: Sequence[int] = (),
        allowed: ArrayLike | None = None,
    ) -> int:
        """The arm to sample next. Asking changes nothing.

        `position` is where the vehicle is, by default the arm of the last step. `pending` lists the
        arms whose samples are under way, and `allowed` has a boolean for each arm.
        """
        belief, taken, barred = self.belief, self._taken, self._bars(allowed)
        place = self._place if position is None else checks.place(position, self.points.shape[1])
        if len(pending):
            arms = np.array([self._arm(arm) for arm in pending])
            taken = taken + np.bincount(arms, minlength=len(taken))
            belief = belief._replace(variance=belief.variance.copy())
            expect(self.belief, arms, np.zeros((len(arms), *belief.mean.shape)), belief.variance)
        step = self.steps + len(pending) + 1
        if self._scorer:
            self.policy.score[: belief.arms] = self._scorer(self._see(belief, step, place, taken))
            arm = highest(self.policy.score, barred)
        else:
            scheduled = schedule(self.policy.code, step, self._horizon)
            seed = self._seed + step
            arm = _choose.call(belief, self.policy, scheduled, seed, place, taken, barred)
        if arm < 0:
            raise NoArmError("no arm is left to choose: all are masked or not allowed")
        return arm

    def tell(self, arm: int, reward: float, *, counts: bool = True) -> None:
        """Take in a reading. With `counts=False` it informs the belief but is not a step."""
        arm = self._arm(arm)
        try:
            value = float(reward)
        except (TypeError, ValueError):
            value = math.nan
        if not abs(value) < MAX_REWARD:
            raise InputError(f"the reading at arm {arm} is {reward!r}; it must be a finite number")
        if self.belief.slot[arm] < 0:
            self.belief = reserve(self.belief, int(self.belief.tally[VISITED]) + 1)
        _observe.call(self.belief, arm, self._sign * value)
        if counts:
            self.steps += 1
            self._taken[arm] += 1
            self._place = self._places[arm]

    def mask(self, arm: int) -> None:
        """Never choose or recommend this arm again. The map still covers it."""
        self._barred[self._arm(arm)] = np.inf

    def best(self, *, allowed: ArrayLike | None = None) -> int:
        """The arm with the best mean, of those that are `allowed` and not masked."""
        marginals(self.belief, self.policy.score, self.policy.work[0])
        return max(highest(self.policy.score, self._bars(allowed)), 0)

    def answer(self, *, allowed: ArrayLike | None = None) -> Answer:
        """The best arm of those `allowed`, the probability that it is their best, and the map."""
        arm, rivals = self.best(allowed=allowed), np.flatnonzero(self._bars(allowed) == 0)
        mean, sd, _ = self._marginals(self.belief)
        probability = probability_best(self.belief, mean, sd, arm, rivals[rivals != arm])
        scale = length_scale(self.belief)
        return Answer(arm, self.points[arm].copy(), probability, self._sign * mean, sd, scale)

    def write_map(self, path: str | Path) -> None:
        """Save the map as CSV: each arm's place, mean and SD."""
        write_map(Path(path), self.points, self.answer())

    def _bars(self, allowed: ArrayLike | None) -> Floats:
        if allowed is None:
            return self._barred
        barred, arms = self._barred.copy(), self.belief.arms
        barred[:arms][checks.per_arm("allowed", allowed, arms) == 0] = np.inf
        return barred

    def _arm(self, arm: int) -> int:
        try:
            index = operator.index(arm)
        except TypeError:
            index = -1
        if not 0 <= index < self.belief.arms:
            raise InputError(f"no arm {arm!r}; arms are integers from 0 to {self.belief.arms - 1}")
        return index

    def _marginals(self, belief: Belief) -> tuple[Floats, Floats, float]:
        mean, variance = np.empty((2, len(belief.visits)))
        noise = marginals(belief, mean, variance)
        return mean[: belief.arms], np.sqrt(variance[: belief.arms]), math.sqrt(noise)

    def _see(self, belief: Belief, step: int, place: Floats, taken: Floats) -> Situation:
        mean, sd, noise_sd = self._marginals(belief)
        away = np.zeros(belief.arms)
        if not math.isnan(place[0]):
            away = np.sqrt(((self._places[: belief.arms] - place) ** 2).sum(axis=1))
        count = taken[: belief.arms].copy()
        return Situation(mean, sd, count, away, noise_sd, step, self._horizon, self._seed + step)


def _belief(points: Floats, name: str, settings: PolicySettings, *, has_mean: bool) -> Belief:
    noise_sd, prior_sd, scale = settings.noise_sd, settings.prior_sd, settings.length_scale
    if name in ("ucb", "ucl_independent"):
        assert noise_sd is not None
        prior_sd = prior_sd or 1e3 * (noise_sd or 1.0)
        return fixed_belief(points, noise_sd=noise_sd, prior_sd=prior_sd, has_mean=has_mean)
    if name == "adaptive_ucl" or noise_sd is None or not (prior_sd and scale and has_mean):
        return learning_belief(points, noise_sd=noise_sd, prior_sd=prior_sd, has_mean=has_mean)
    kernel = KERNELS.index(settings.kernel)
    return fixed_belief(
        points, noise_sd=noise_sd, prior_sd=prior_sd, kernel=kernel, length_scale=scale
    )


def _policy(
    points: Floats,
    name: str,
    settings: PolicySettings,
    belief: Belief,
    sequence: Sequence[int] | None,
) -> Policy:
    route = np.zeros(0, np.int64)
    factor = np.zeros((0, 0), np.float32)
    if name == "lawnmower":
        route = routes.lawnmower(points)
    elif name == "sequence":
        route = checks.sequence(sequence, len(points))
    elif name == "thompson":
        kernel, scale = KERNELS.index(settings.kernel), belief.hypotheses[0, LENGTH]
        rng = np.random.default_rng(0)
        exact = correlation_factor(points, kernel, scale, rng, waves=THOMPSON_WAVES)
        factor = np.ascontiguousarray(exact, np.float32)
    noise_sd, prior_sd = settings.noise_sd, settings.prior_sd
    bold = name == "adaptive_ucl" and not (noise_sd and prior_sd and prior_sd < 2.5 * noise_sd)
    return Policy(
        policies.CODES.get(name, policies.OWN),
        settings.exploration * (BOLDNESS if bold else 1.0),
        settings.travel_weight / extent(points),
        *routes.turns_by_arm(route, len(points)),
        factor,
        score=np.zeros(len(belief.visits)),
        work=np.zeros((2, len(belief.visits))),
    )
