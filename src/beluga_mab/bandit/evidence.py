"""The marginal likelihood of each hypothesis about the field, the noise and the drift.

The field is a Gaussian process about an unknown level and dome, and its variance is integrated out
under a conjugate prior (Rasmussen and Williams, chapter 5 and section 2.7). One reduction to
tridiagonal form for each kernel gives the likelihood at every ratio of noise to amplitude.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from beluga_mab.bandit.compiled import compiled
from beluga_mab.bandit.observations import LEVEL, TIME, VALUE, Observations
from beluga_mab.common.kernels import (
    EXPONENTIAL,
    MATERN32,
    MATERN52,
    FieldFunction,
    Floats,
    correlation,
    distances,
)


class ScaledKernel(NamedTuple):
    """A kernel and its length scale, with their prior odds."""

    kernel: int
    length: float
    odds: float

    def correlation(self, apart: Floats) -> Floats:
        """At these distances."""
        return np.asarray(correlation(self.kernel, np.minimum(apart * (1 / self.length), 40.0)))


SHAPES = (
    *(ScaledKernel(EXPONENTIAL, *s) for s in ((0.04, 0.2), (0.2, 1.0), (0.8, 1.2), (5.0, 1.5))),
    *(ScaledKernel(MATERN32, *s) for s in ((0.14, 1.4), (0.35, 1.2), (0.9, 0.5))),
    *(ScaledKernel(MATERN52, *s) for s in ((0.07, 1.5), (0.11, 2.3), (0.18, 2.5), (0.3, 1.8))),
    *(ScaledKernel(MATERN52, *s) for s in ((0.5, 0.9), (1.0, 0.3))),
)
"""Lengths are shares of the layout's extent: from narrow peaks to trends, rough and smooth."""

RATIOS = np.geomspace(1e-5, 8.0, 52) ** 2
"""The noise's variance over the field's."""

_LOG_RATIO_ODDS = np.log(0.15 + np.exp(-(np.log(RATIOS / 0.5**2) ** 2) / 18)) - np.log1p(RATIOS / 3)

DRIFTS = np.array([0.0, 1.0, 30.0, 3000.0])
"""Prior variances of the drift over the whole search, over the variance of one reading."""

_LOG_DRIFT_ODDS = np.log([1.0, 0.03, 0.01, 0.005])

LOG_PRIOR = _LOG_DRIFT_ODDS[:, None] + _LOG_RATIO_ODDS

NOISE_TRUST, AMPLITUDE_TRUST = 8.0, 1.0
"""How many readings a stated `noise_sd` and `prior_sd` are worth."""


class Guesses(NamedTuple):
    """What is known beforehand, in the units of the observations."""

    noise_sd: float | None
    prior_sd: float | None
    least_noise: float
    dome: FieldFunction  # a shape of which the field holds a standard normal multiple


class Evidence(NamedTuple):
    """Arrays of shape (shapes, drifts, ratios)."""

    log_odds: Floats
    amplitude: Floats  # the field's variance, as the posterior expects it


def weigh(observations: Observations, shapes: list[ScaledKernel], guesses: Guesses) -> Evidence:
    """The posterior odds of every hypothesis."""
    apart = distances(observations.sites, observations.sites)
    products = np.zeros((len(shapes), len(RATIOS), 3, 3))
    volume = np.zeros((len(shapes), len(RATIOS)))
    dome = observations.apply(guesses.dome(observations.sites)[:, None])
    for k, shape in enumerate(shapes):
        covariance = observations.apply(observations.apply(shape.correlation(apart)).T)
        diagonal, beside, columns = _tridiagonal(covariance + dome * dome.T, observations.columns)
        _scan(diagonal, beside, columns, RATIOS, products[k], volume[k])
    products += observations.scatter / RATIOS[:, None, None]
    volume += (observations.readings - len(observations.columns)) * np.log(RATIOS)

    level = products[..., LEVEL, LEVEL].copy()
    products -= products[..., LEVEL, None] * products[..., None, LEVEL, :] / level[..., None, None]
    drift = DRIFTS[:, None] * (1 + RATIOS)
    firmness = 1 + drift * products[:, None, :, TIME, TIME].clip(0)
    explained = drift * products[:, None, :, VALUE, TIME] ** 2 / firmness
    misfit = (products[:, None, :, VALUE, VALUE] - explained).clip(0)
    volume = (volume + np.log(level))[:, None] + np.log(firmness)

    misfit += observations.readings * guesses.least_noise**2 / RATIOS
    freedom = observations.readings - 1.0
    if guesses.noise_sd is not None:
        misfit += NOISE_TRUST * guesses.noise_sd**2 / RATIOS
        volume += NOISE_TRUST * np.log(RATIOS)
        freedom += NOISE_TRUST
    if guesses.prior_sd:
        misfit += AMPLITUDE_TRUST * guesses.prior_sd**2
        freedom += AMPLITUDE_TRUST
    odds = np.log([shape.odds for shape in shapes])[:, None, None] + LOG_PRIOR
    log_odds = odds - (volume + freedom * np.log(misfit)) / 2
    return Evidence(log_odds, misfit / max(freedom - 2, min(freedom, 2), 1))


def log_total(log_odds: Floats) -> float:
    """The logarithm of the odds' sum."""
    top = float(log_odds.max())
    return top + math.log(np.exp(log_odds - top).sum())


def _tridiagonal(matrix: Floats, columns: Floats) -> tuple[Floats, Floats, Floats]:
    """The two diagonals of Qᵀ·matrix·Q, and Qᵀ·columns."""
    columns = np.array(columns, order="C")
    if len(matrix) == 1:
        return matrix[0], np.zeros(0), columns
    reflectors, diagonal, beside, tau, _ = lapack.dsytrd(matrix.T, lower=1, lwork=16 * len(matrix))
    columns[1:] = lapack.dormqr("L", "T", reflectors[1:, :-1], tau, columns[1:], 3)[0]
    return diagonal, beside, columns


@compiled
def _scan(
    diagonal: Floats,
    beside: Floats,
    columns: Floats,
    ratios: Floats,
    products: Floats,
    volume: Floats,
) -> None:
    """columnsᵀ(T + ratio·I)⁻¹columns and log det(T + ratio·I), by the LDLᵀ recurrence."""
    for k in range(len(ratios)):
        pivot, a, b, c = 1.0, 0.0, 0.0, 0.0
        aa = ab = ac = bb = bc = cc = 0.0
        determinant = 1.0
        for i in range(len(diagonal)):
            link = beside[i - 1] if i else 0.0
            factor = link / pivot
            pivot = max(diagonal[i] + ratios[k] - factor * link, ratios[k])
            a, b = columns[i, 0] - factor * a, columns[i, 1] - factor * b
            c = columns[i, 2] - factor * c
            aa, ab, ac = aa + a * a / pivot, ab + a * b / pivot, ac + a * c / pivot
            bb, bc, cc = bb + b * b / pivot, bc + b * c / pivot, cc + c * c / pivot
            determinant *= pivot
            if i % 16 == 15:
                volume[k] += math.log(determinant)
                determinant = 1.0
        volume[k] += math.log(determinant)
        out = products[k]
        out[0, 0], out[1, 1], out[2, 2] = aa, bb, cc
        out[0, 1] = out[1, 0] = ab
        out[0, 2] = out[2, 0] = ac
        out[1, 2] = out[2, 1] = bc
