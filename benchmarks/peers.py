"""What a careful user of scikit-learn would do in place of `find` and `map`.

Every peer fits a Matérn 5/2 kernel's amplitude and length scale, and the noise, by marginal
likelihood, and recommends the arm with the best posterior mean. They are told nothing of the field.
The optimisers fit after every reading, and every peer's last fit has four random restarts.
"""

import warnings
from functools import cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr
from scipy.stats import qmc
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from timed_trials import DWELL, SIDE, seconds_to_sample

UCB_SDS = 2.0


class Recommendation(NamedTuple):
    arm: int
    mean: np.ndarray


class Peer:
    """The readings and the regression that all peers share."""

    def __init__(self, world):
        self.points, self.seed = world.points, world.trial.seed
        self.arms, self.readings = [], []
        shape = Matern(SIDE / 4, (SIDE / 20, 2 * SIDE), nu=2.5)
        self._fresh = ConstantKernel(1.0, (0.05, 100)) * shape + WhiteKernel(0.1, (1e-5, 2))
        self._kernel = self._fresh

    def tell(self, arm, reading, time):
        self.arms.append(arm)
        self.readings.append(reading)

    def answer(self):
        model = self._regress(n_restarts_optimizer=4, random_state=self.seed)
        mean = model.predict(self.points)
        return Recommendation(int(mean.argmax()), mean)

    def posterior(self):
        """The mean and SD of the field itself, without the noise of a reading."""
        model = self._regress(optimizer=self._fit_warm_and_afresh)
        self._kernel = model.kernel_
        mean, sd = model.predict(self.points, return_std=True)
        noise = self._kernel.k2.noise_level * np.var(self.readings)
        return mean, np.sqrt(np.maximum(sd**2 - noise, 1e-18))

    def _regress(self, **options):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = GaussianProcessRegressor(self._kernel, normalize_y=True, **options)
            return model.fit(self.points[self.arms], self.readings)

    def _fit_warm_and_afresh(self, cost, last, bounds):
        """From the last optimum alone, a fit can go on calling everything noise."""
        fits = [minimize(cost, at, jac=True, bounds=bounds) for at in (last, self._fresh.theta)]
        best = min(fits, key=lambda fit: fit.fun)
        return best.x, best.fun


class Optimiser(Peer):
    """Bayesian optimisation, after the start and a small Latin hypercube taken nearest first."""

    def __init__(self, acquire, world):
        super().__init__(world)
        axes = self.points.shape[1]
        places = list(SIDE * qmc.LatinHypercube(axes, seed=self.seed).random(axes + 2))
        self._acquire, self._first = acquire, [0]
        while places:
            here = self.points[self._first[-1]]
            place = places.pop(seconds_to_sample(here, np.array(places)).argmin())
            self._first.append(int(seconds_to_sample(place, self.points).argmin()))
        self._time_left = self._budget = world.trial.budget

    def tell(self, arm, reading, time):
        super().tell(arm, reading, time)
        self._time_left = self._budget - time

    def ask(self, position):
        """The best arm of those that there is still time for."""
        if len(self.arms) < len(self._first):
            return self._first[len(self.arms)]
        mean, sd = self.posterior()
        seconds = seconds_to_sample(position, self.points)
        score = self._acquire(mean, sd, mean[self.arms].max(), seconds)
        return int(np.where(seconds <= self._time_left, score, -np.inf).argmax())


def expected_improvement(mean, sd, incumbent, seconds):
    z = (mean - incumbent) / sd
    return sd * (z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))


def upper_bound(mean, sd, incumbent, seconds):
    return mean + UCB_SDS * sd


def improvement_per_second(mean, sd, incumbent, seconds):
    return expected_improvement(mean, sd, incumbent, seconds) / seconds


class Survey(Peer):
    """A grid flown lane by lane, and one fit at the end."""

    def __init__(self, world):
        super().__init__(world)
        side = round(SIDE / world.spacing) + 1
        self._route = survey_route(side, self.points.shape[1], world.trial.budget)

    def ask(self, position):
        return self._route[min(len(self.arms), len(self._route) - 1)]


@cache
def survey_route(side, axes, budget):
    """The arms of the even grid that fits the budget and leaves the least mean squared gap.

    A grid may stand in from the walls. Any time left over goes on repeats, spread along the route.
    """
    lines = {
        tuple(np.linspace(inset, side - 1 - inset, count).round().astype(int))
        for inset in range(side // 2)
        for count in range(2, side - 2 * inset + 1)
    }
    gap = {line: ((np.arange(side)[:, None] - line) ** 2).min(axis=1).mean() for line in lines}
    for grid in sorted(product(sorted(lines), repeat=axes), key=lambda g: sum(map(gap.get, g))):
        stops = np.array(_boustrophedon(grid))
        places = np.vstack([np.zeros(axes), stops]) * SIDE / (side - 1)
        spare = budget - seconds_to_sample(places[:-1], places[1:]).sum()
        if spare >= 0:
            readings = len(stops) + int(spare / DWELL)
            arms = np.ravel_multi_index(stops.T, [side] * axes)
            return arms[np.arange(readings) * len(stops) // readings].tolist()
    raise ValueError(f"no survey fits into {budget:g} s")


def _boustrophedon(grid):
    if not grid:
        return [()]
    inner = _boustrophedon(grid[1:])
    return [(at, *rest) for turn, at in enumerate(grid[0]) for rest in inner[:: (-1) ** turn]]


OPTIMISERS = {
    "EI": partial(Optimiser, expected_improvement),
    "UCB": partial(Optimiser, upper_bound),
    "EI per second": partial(Optimiser, improvement_per_second),
}
PEERS = {**OPTIMISERS, "Survey": Survey}
