"""The field given the observations: a mixture of Gaussian processes, weighted by their evidence."""

import math
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import groupby

import numpy as np
from scipy.linalg import blas, lapack

from beluga_mab.bandit.answer import Gaussian
from beluga_mab.bandit.evidence import (
    DRIFTS,
    RATIOS,
    SHAPES,
    Guesses,
    ScaledKernel,
    log_total,
    weigh,
)
from beluga_mab.bandit.observations import LEVEL, TIME, VALUE, Observations
from beluga_mab.common.kernels import FieldFunction, Floats, distances

COMPONENTS = 8
SIFTING_ROWS = 96
"""With more rows than this, the kernels are first sifted on so many of them."""

CAUTION, LOW_NOISE = 0.4, 0.07
"""The share added to each variance, since no real field is a stationary Gaussian process.

It matters, and is added, only while the noise is a small share of the readings' range.
"""

BLOCK = 4096
DOME = 3
"""The column that a `Component` adds to those of the observations."""


def clarity(noise: float) -> float:
    """From 1 for exact readings to 0 where their variance hides the errors of the model."""
    return 1 / (1 + noise / LOW_NOISE**2)


class Component:
    """The exact posterior under one hypothesis. Rasmussen and Williams, equation 2.41."""

    def __init__(
        self,
        seen: Observations,
        prior: Floats,
        dome: FieldFunction,
        ratio: float,
        drift: float,
        amplitude: float,
    ) -> None:
        self.amplitude = amplitude * (1 + CAUTION * clarity(ratio * amplitude))
        failed, jitter = 1, ratio
        while failed:  # rounding can outweigh a tiny noise
            factor, failed = lapack.dpotrf(prior + jitter * np.eye(len(prior)), lower=1, clean=1)
            jitter *= 10
        self._inverse = lapack.dtrtri(factor, lower=1)[0]
        columns = self._inverse @ np.hstack([seen.columns, seen.apply(dome(seen.sites)[:, None])])
        products = columns.T @ columns
        products[:DOME, :DOME] += seen.scatter / ratio
        prior_precision = {LEVEL: 0.0, DOME: 1.0} | (
            {TIME: 1 / (drift * (1 + ratio))} if drift else {}
        )
        effects = list(prior_precision)
        precision = products[np.ix_(effects, effects)] + np.diag([*prior_precision.values()])
        self._effects_root = np.linalg.inv(np.linalg.cholesky(precision))
        sizes = self._effects_root.T @ self._effects_root @ products[effects, VALUE]
        self._effects, (self._level, self._dome, *drifts) = columns[:, effects], sizes
        self.drift = float(sum(drifts))
        self.residual = columns[:, VALUE] - self._effects @ sizes

    def whiten(self, rows: Floats) -> Floats:
        """Columns of values on the observations' rows, as they stand among independent ones."""
        return np.asarray(blas.dtrmm(1.0, self._inverse, rows.T, side=1, lower=1, trans_a=1).T)

    def condition(self, cross: Floats, dome: Floats) -> tuple[Floats, Floats, Floats]:
        """The mean, and A and B such that the covariance is amplitude·(prior - AᵀA + BᵀB)."""
        explained = self.whiten(cross)
        unexplained = -self._effects.T @ explained
        unexplained[:2] += np.ones(len(dome)), dome
        mean = self._level + self._dome * dome + self.residual @ explained
        return mean, explained, self._effects_root @ unexplained


class Posterior:
    """In the observations' units. Hypotheses are drawn evenly through their cumulative weight.

    Without `revisited`, a drift cannot be told from a slope, and is given even odds at most.
    """

    def __init__(
        self, seen: Observations, shapes: list[ScaledKernel], guesses: Guesses, *, revisited: bool
    ) -> None:
        self.seen, rows = seen, len(seen.columns)
        self._dome = dome = guesses.dome
        afford = (2 * SIFTING_ROWS / rows) ** 2
        if rows > SIFTING_ROWS and len(shapes) > 1:
            rough = weigh(seen.thinned(SIFTING_ROWS), shapes, guesses).log_odds
            ranked = np.argsort([-log_total(odds) for odds in rough], kind="stable")
            shapes = [shapes[k] for k in sorted(ranked[: min(2 + int(2 * afford), 6)])]
        log_odds, amplitude = weigh(seen, shapes, guesses)
        if not revisited:
            log_odds[:, 1:] -= max(log_total(log_odds[:, 1:]) - log_total(log_odds[:, 0]), 0.0)
        self.log_evidence = log_total(log_odds)
        weights = np.exp(log_odds - self.log_evidence)
        self.drift_probability = float(weights[:, 1:].sum())
        self.length_scale = math.exp(weights.sum(axis=(1, 2)) @ np.log([s.length for s in shapes]))
        self.noise = math.exp((weights * np.log(amplitude * RATIOS)).sum())
        count = min(3 + int(3 * afford), COMPONENTS)
        drawn = np.searchsorted(weights.cumsum(), (np.arange(count) + 0.5) / count)
        picks, repeats = np.unique(drawn, return_counts=True)
        apart = distances(seen.sites, seen.sites)
        self._parts: list[tuple[ScaledKernel, list[tuple[float, Component]]]] = []
        chosen = zip(*np.unravel_index(picks, weights.shape), repeats / count, strict=True)
        for k, group in groupby(chosen, key=lambda pick: pick[0]):
            prior = seen.apply(seen.apply(shapes[k].correlation(apart)).T)
            parts = [
                (weight, Component(seen, prior, dome, RATIOS[r], DRIFTS[d], amplitude[k, d, r]))
                for _, d, r, weight in group
            ]
            self._parts.append((shapes[k], parts))

    @property
    def drift(self) -> float:
        """Its mean size, over the whole search."""
        return float(sum(w * part.drift for _, parts in self._parts for w, part in parts))

    @cached_property
    def leading(self) -> tuple[ScaledKernel, Component]:
        """A middling hypothesis of the likeliest kernel."""
        shape, parts = max(self._parts, key=lambda entry: sum(weight for weight, _ in entry[1]))
        return shape, parts[len(parts) // 2][1]

    def marginals(self, places: Floats) -> tuple[Floats, Floats]:
        """The mean and variance at each place."""
        mean, variance = np.zeros((2, len(places)))
        for start in range(0, len(places), BLOCK):
            block, weights, means = slice(start, start + BLOCK), [], []
            for _, weight, part, (own, less, more) in self._conditioned(places[block]):
                left = 1 - np.einsum("ij,ij->j", less, less) + (more**2).sum(axis=0)
                variance[block] += weight * part.amplitude * left.clip(1e-14)
                weights.append(weight)
                means.append(own)
            mean[block] = np.dot(weights, means)
            variance[block] += np.dot(weights, (means - mean[block]) ** 2)
        return mean, variance

    def mixture(self, places: Floats) -> Iterator[Gaussian]:
        """The joint distribution at some places."""
        apart, last, prior = distances(places, places), None, np.empty(0)
        for shape, weight, part, (mean, less, more) in self._conditioned(places):
            if shape is not last:
                last, prior = shape, shape.correlation(apart)
            yield Gaussian(weight, mean, part.amplitude * (prior - less.T @ less + more.T @ more))

    def rows(self, some: Floats, places: Floats) -> Floats:
        """The covariance of some places with others, under the leading hypothesis."""
        (shape, part), seen = self.leading, self.seen
        (_, less, more), (_, other_less, other_more) = (
            part.condition(seen.apply(shape.correlation(distances(seen.sites, at))), self._dome(at))
            for at in (some, places)
        )
        prior = shape.correlation(distances(some, places))
        return part.amplitude * (prior - less.T @ other_less + more.T @ other_more)

    def moments(self, places: Floats) -> tuple[Floats, Floats]:
        """The mixture's mean and covariance at some places."""
        covariance, weights, means, lesses, mores = np.zeros((len(places),) * 2), [], [], [], []
        for shape, parts in self._parts:
            amplitude = sum(weight * part.amplitude for weight, part in parts)
            covariance += amplitude * _correlations(places.tobytes(), shape)
        for _, weight, part, (mean, less, more) in self._conditioned(places):
            weights.append(weight)
            means.append(mean)
            lesses.append(math.sqrt(weight * part.amplitude) * less)
            mores.append(math.sqrt(weight * part.amplitude) * more)
        mean = np.dot(weights, means)
        less = np.concatenate(lesses)
        more = np.concatenate([*mores, np.sqrt(weights)[:, None] * (means - mean)])
        covariance -= less.T @ less
        covariance += more.T @ more
        return mean, covariance

    def _conditioned(
        self, places: Floats
    ) -> Iterator[tuple[ScaledKernel, float, Component, tuple[Floats, Floats, Floats]]]:
        apart, dome = distances(self.seen.sites, places), self._dome(places)
        for shape, parts in self._parts:
            cross = self.seen.apply(shape.correlation(apart))
            for weight, part in parts:
                yield shape, weight, part, part.condition(cross, dome)


@lru_cache(maxsize=len(SHAPES))
def _correlations(places: bytes, shape: ScaledKernel) -> Floats:
    """A planner asks about the same places at each step."""
    rows = np.frombuffer(places).reshape(-1, 3)
    return shape.correlation(distances(rows, rows))
