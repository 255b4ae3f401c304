"""The ask/tell search."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beluga_mab.bandit import checks, policies
from beluga_mab.bandit.answer import Answer, Mixture, probability_best, recursive_mixture, write_map
from beluga_mab.bandit.assembly import make_belief, make_policy
from beluga_mab.bandit.assumptions import Assumptions
from beluga_mab.bandit.belief import Ints, KalmanBelief, expect, marginals, observe, reset
from beluga_mab.bandit.clock import Clock, Timing
from beluga_mab.bandit.layout import ArmLayout
from beluga_mab.bandit.learner import Learner, one_thread
from beluga_mab.bandit.own import OwnPolicy, Scorer, Situation
from beluga_mab.bandit.policies import adaptive_index, choose, highest, schedule
from beluga_mab.bandit.priors import reserve
from beluga_mab.bandit.route_policies import Trip, find_stop, map_stop
from beluga_mab.bandit.settings import DEFAULT_POLICY, POLICIES, ROUTE_POLICIES, PolicySettings
from beluga_mab.common.errors import BelugaError, InputError
from beluga_mab.common.kernels import Floats

MAX_REWARD = 1e100
SETTLED = 0.02
"""An arm is settled when its SD is below this share of the readings' range."""

_NONE_PENDING = np.zeros(0, np.int64)


class NoArmError(BelugaError):
    """Every arm that the policy could choose is masked or not allowed."""


class Search:
    """A search for the best of `points`, an array of shape (arms, 1 to 3).

    Call `ask` for an arm, measure there, and `tell` the reading. `prior_mean` is a number or one
    number an arm. The other options are those of `PolicySettings` and `Timing`, in any consistent
    units. The same calls to `tell` and `mask` lead to the same state, so replaying them resumes a
    search.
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
        kernel: str | None = None,
        probe_lag: float | None = None,
        probe_drift: float | None = None,
        horizon: int | None = None,
        time_budget: float | None = None,
        stop_probability: float | None = None,
        speed: float | None = None,
        dwell: float = 1.0,
        continuous: bool = False,
        vehicles: int = 1,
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
        given = {"noise_sd": noise_sd, "prior_sd": prior_sd, "length_scale": length_scale}
        given |= {"probe_lag": probe_lag, "probe_drift": probe_drift, "exploration": exploration}
        given |= {"travel_weight": travel_weight, "prior_mean": None if prior_mean is None else 0}
        name = "own.py:function" if callable(policy) else policy
        settings = PolicySettings.parse({"policy": name, "kernel": kernel, **given})
        given = {"time_budget": time_budget, "speed": speed, "dwell": dwell, "vehicles": vehicles}
        given |= {"continuous": continuous, "stop_probability": stop_probability}
        timing, self._name = Timing.parse(given), settings.policy
        if time_budget and not speed and self._name in ROUTE_POLICIES:
            raise InputError(f"{self._name} needs a `speed` to plan within a time_budget")
        self._own = None if self._name in POLICIES else OwnPolicy(policy, options or {})
        if options and not self._own:
            raise InputError(f"{self._name} takes no `options`; they are for a policy of your own")
        self._sign = -1.0 if minimise else 1.0
        self._seed = checks.seed(seed)
        self._layout = layout = ArmLayout(self.points)
        self._clock = Clock(timing, layout)
        self.belief = make_belief(self.points, settings)
        """The recursive belief. A learnt one only steers, and only while the probe seems sound."""
        prior = self._sign * checks.per_arm("prior_mean", prior_mean, len(layout))
        reset(self.belief, prior)
        assumptions = Assumptions(layout, settings, prior, timing.dwell, self._sign)
        self.policy = make_policy(assumptions, timing, self.belief, sequence)
        self._learner = Learner(assumptions) if settings.learns else None
        self._recursive = not self._learner or bool(self._own) or self._name == DEFAULT_POLICY
        width = len(self.belief.visits)
        self._taken = np.zeros(width)
        self._barred = np.where(np.arange(width) < len(layout), 0.0, np.inf)
        self._place = np.full(3, np.nan)

    @property
    def horizon(self) -> int | None:
        """The number of steps that the whole search is expected to take, if it is known."""
        return self._horizon

    @horizon.setter
    def horizon(self, steps: int | None) -> None:
        self._horizon = None if steps is None else checks.count("horizon", steps)

    @property
    def time(self) -> float:
        """When the latest reading ended."""
        return self._clock.now

    @property
    def time_left(self) -> float:
        """Of the time budget; infinite without one."""
        return self._clock.left(self.time)

    @property
    def learns(self) -> bool:
        """Whether the belief is learnt from the readings, and not fixed by the options."""
        return self._learner is not None

    @property
    def warnings(self) -> list[str]:
        """What a learnt belief has found wrong with the readings, and has done about it."""
        with one_thread():
            return self._learner.warnings() if self._learner else []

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
        time: float | None = None,
    ) -> int:
        """The arm to sample next. Asking changes nothing.

        `position` is where the vehicle is, by default the place of the last step. `pending` lists
        the arms whose samples are under way, and `allowed` has a boolean for each arm.
        """
        barred, taken, under_way = self._bars(allowed), self._taken, _NONE_PENDING
        place = self._place if position is None else checks.place(position, self.points.shape[1])
        now = self._clock.now if time is None else checks.number("time", time)
        if len(pending):
            under_way = np.array([checks.arm(arm, self.belief.arms) for arm in pending])
            taken = taken + np.bincount(under_way, minlength=len(taken))
        step = self.steps + len(pending) + 1
        horizon = self._clock.horizon(now, self.steps, self._horizon)
        scheduled = schedule(self.policy.code, step, horizon)
        if self._own:
            situation = self._see(under_way, step, horizon, place, taken, now)
            self.policy.score[: self.belief.arms] = self._own(situation)
            arm = highest(self.policy.score, barred)
        elif self._name in ROUTE_POLICIES:
            arm = self._plan(self._trip(place, barred, under_way, now))
        elif self._name == DEFAULT_POLICY and self._misled():
            arm = self._steer_with_care(self._trip(place, barred, under_way, now), scheduled, place)
        else:
            belief, seed = self._expecting(under_way), self._seed + step
            arm = choose(belief, self.policy, scheduled, seed, place, taken, barred)
        if arm < 0:
            raise NoArmError("no arm is left to choose: all are masked or not allowed")
        if self._clock.timing.stop_probability and self._name == DEFAULT_POLICY and self._idle(arm):
            return self._plan(self._trip(place, barred, under_way, now))
        return arm

    def tell(
        self,
        arm: int,
        reward: float,
        *,
        counts: bool = True,
        time: float | None = None,
        vehicle: int = 0,
        position: ArrayLike | None = None,
        duration: float | None = None,
    ) -> None:
        """Take in a reading. With `counts=False` it informs the belief but is not a step.

        It ended at `time`, lasted `duration`, and was taken at `position`, if not at the arm. By
        default a step follows a straight leg, and any other reading is from before the search.
        """
        arm = checks.arm(arm, self.belief.arms)
        try:
            value = self._sign * float(reward)
        except (TypeError, ValueError):
            value = math.nan
        if not abs(value) < MAX_REWARD:
            raise InputError(f"the reading at arm {arm} is {reward!r}; it must be a finite number")
        place, seconds = self._layout.places[arm], self._clock.timing.dwell
        if position is not None:
            place = checks.place(position, self.points.shape[1])
        if duration is not None:
            seconds = checks.number("duration", duration, least=0)
        end = None if time is None else checks.number("time", time)
        vehicle = checks.count("vehicle", vehicle) if vehicle else 0
        if self._recursive:
            if self.belief.slot[arm] < 0:
                self.belief = reserve(self.belief, int(self.belief.tally["visited"]) + 1)
            observe(self.belief, arm, value)
        where = place.tolist()
        timed = counts or end is not None
        end = self._clock.note(vehicle, where, seconds, end) if timed else math.nan
        if self._learner:
            self._learner.add(arm, value, vehicle, end, seconds, *where)
        if counts:
            self.steps += 1
            self._taken[arm] += 1
            self._place = place

    def tell_all(self, arms: Sequence[int] | Ints, rewards: Sequence[float] | Floats) -> None:
        """Take in one vehicle's steps, in their order."""
        for arm, reward in zip(
            np.asarray(arms).tolist(), np.asarray(rewards).tolist(), strict=True
        ):
            self.tell(arm, reward)

    def mask(self, arm: int) -> None:
        """Never choose or recommend this arm again. The map still covers it."""
        self._barred[checks.arm(arm, self.belief.arms)] = np.inf

    def best(self, *, allowed: ArrayLike | None = None) -> int:
        """The arm with the best mean, of those that are `allowed` and not masked."""
        mean = self._map(learnt=self.learns)[0]
        return max(highest(mean - mean[0], self._bars(allowed)), 0)

    def answer(self, *, allowed: ArrayLike | None = None) -> Answer:
        """The best arm of those `allowed`, the probability that it is their best, and the map."""
        arm, rivals = self.best(allowed=allowed), np.flatnonzero(self._bars(allowed) == 0)
        rivals, (mean, sd, _, mixture) = rivals[rivals != arm], self._map(learnt=self.learns)
        scale = float(self.belief.hypotheses[0]["length_scale"])
        with one_thread():
            probability = probability_best(mixture, mean, sd, arm, rivals)
            if self._learner and len(rivals):
                probability *= self._learner.field.credence(arm, rivals)
            if self._learner:
                field = self._learner.field
                sd, scale = field.stated_sd(), field.posterior.length_scale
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

    def _misled(self) -> bool:
        return self._learner is not None and self._learner.troubled

    def _expecting(self, pending: Ints) -> KalmanBelief:
        if not len(pending):
            return self.belief
        belief = self.belief._replace(variance=self.belief.variance.copy())
        expect(self.belief, pending, np.zeros((len(pending), *belief.mean.shape)), belief.variance)
        return belief

    def _map(
        self, *, learnt: bool, pending: Ints = _NONE_PENDING
    ) -> tuple[Floats, Floats, float, Mixture]:
        """Each arm's mean and SD, the noise's SD, and the joint distribution."""
        if learnt and self._learner:
            with one_thread():
                field = self._learner.field
                mean, variance = field.marginals
                variance = field.expect(pending) if len(pending) else variance
            return mean.copy(), np.sqrt(variance), field.noise_sd, field.mixture
        (mean, variance), arms = np.empty((2, len(self._taken))), self.belief.arms
        noise = marginals(self._expecting(pending), mean, variance)
        mean, mixture = mean + self.belief.tally["origin"], partial(recursive_mixture, self.belief)
        return mean[:arms], np.sqrt(variance[:arms]), math.sqrt(noise), mixture

    def _see(
        self,
        pending: Ints,
        step: int,
        horizon: int | None,
        place: Floats,
        taken: Floats,
        now: float,
    ) -> Situation:
        mean, sd, noise_sd, mixture = self._map(learnt=self._misled(), pending=pending)
        away, visits = np.nan_to_num(self._layout.away(place)), taken[: len(mean)].copy()
        timing = step, horizon, self._seed + step, self.points, self._clock.left(now)
        return Situation(mean, sd, visits, away, noise_sd, *timing, mixture)

    def _trip(self, place: Floats, barred: Floats, pending: Ints, now: float) -> Trip:
        clock, open_arms = self._clock, barred[: self.belief.arms] == 0
        if math.isnan(place[0]):
            place = self._layout.places[open_arms.argmax()]
        seconds = clock.seconds_to_plan(now, self.steps, self._horizon)
        pace = seconds, clock.speed, clock.timing.dwell, clock.timing.continuous
        return Trip(place, *pace, open_arms, ~self.masked, pending)

    def _recheck(self, trip: Trip) -> int | None:
        """The nearest arm at which a reading would settle a doubt about the probe."""
        assert self._learner
        arms = [a for a in self._learner.recheck() if trip.open_arms[a] and a not in trip.pending]
        return min(arms, key=self._layout.away(trip.place).__getitem__) if arms else None

    def _plan(self, trip: Trip) -> int:
        assert self._learner
        if not trip.open_arms.any():
            return -1
        with one_thread():
            if (arm := self._recheck(trip)) is not None:
                return arm
            return (map_stop if self._name == "map" else find_stop)(self._learner.field, trip)

    def _steer_with_care(self, trip: Trip, scheduled: float, place: Floats) -> int:
        """adaptive_ucl's index, on the belief that allows for the probe's faults."""
        mean, sd, noise_sd, _ = self._map(learnt=True, pending=trip.pending)
        if (arm := self._recheck(trip)) is not None:
            return arm
        policy, arms = self.policy, len(mean)
        policy.score[:arms], policy.variance[:arms] = mean - mean[0], sd**2
        adaptive_index(self.belief, policy, noise_sd**2, scheduled, place)
        return highest(policy.score[:arms], np.where(trip.open_arms, 0.0, np.inf))

    def _idle(self, arm: int) -> bool:
        """Whether another reading at the arm would bring the answer no nearer to certainty."""
        assert self._learner
        sd = self._map(learnt=True)[1]
        return bool(self._taken[arm] and sd[arm] < SETTLED * self._learner.field.unit)
