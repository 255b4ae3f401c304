"""A Gaussian belief about every arm, under one or several hypotheses about the field.

Each reading is a rank-one Kalman step (Reverdy, Srivastava and Leonard, 2014), and nothing is
inverted. Of the covariance only the rows of visited arms are kept. With C those rows and n the
readings at each, in units of the noise variance, the row of any other arm j is

    K[j] - Σᵢ nᵢ K[i, j] C[i].

While one arm is repeated only its own row changes; the other rows catch up when the arm changes.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beluga_mab.bandit.compiled import compiled
from beluga_mab.common import kernels
from beluga_mab.common.kernels import Floats

Ints = NDArray[np.int64]

LANES = 8
"""Arrays over the arms are padded to a multiple of this, to fill the processor's vectors."""

BLOCK = 4096
"""Arms worked on at a time, so that a large belief passes through the cache only once."""

# Columns of `Belief.hypotheses`. AMPLITUDE and LEVEL are the prior variances of the field and of a
# constant added to it, in units of the noise variance, whose prior value is NOISE.
KERNEL, LENGTH, AMPLITUDE, LEVEL, NOISE, LOG_PRIOR = range(6)
# Columns of `Belief.evidence`: sums of squared innovations and of their log variances, then the
# posterior probability and noise variance that follow from them.
MISFIT, LOG_VOLUME, WEIGHT, SCALE = range(4)
# Entries of `Belief.tally`. The last REPEATS readings, at arm LATEST, are only in that arm's row.
# LEVELLED is 1 if the first reading was spent on setting the level.
VISITED, LATEST, REPEATS, READINGS, LEVELLED = range(5)
# Entries of `Belief.span`. With several hypotheses, means count from the first reading.
ORIGIN, LOWEST, HIGHEST = range(3)

LEAST_NOISE = 0.005
"""A share of the readings' range. Repeats of a precise probe must not shrink the amplitude."""

_correlation = compiled(kernels.correlation)


class Belief(NamedTuple):
    """The arrays of a belief. Variances and rows are in units of the noise variance."""

    arms: int
    correlated: bool
    level_doubt: float  # a first reading this far from the prior mean replaces it as the level
    noise_trust: float  # how many readings the prior noise is worth, where there are hypotheses
    points: Floats  # (3, arms)
    hypotheses: Floats
    evidence: Floats
    mean: Floats  # (hypotheses, arms)
    variance: Floats  # (hypotheses, arms)
    rows: Floats  # (visited arms, hypotheses, arms)
    visited: Ints  # the arm of each row
    slot: Ints  # the row of each arm, or -1
    visits: Floats
    total: Floats
    tally: Ints
    span: Floats
    work: Floats  # (2, arms)


@compiled
def reset(belief: Belief, prior_mean: Floats) -> None:
    """Forget every reading."""
    for h in range(len(belief.hypotheses)):
        belief.evidence[h, MISFIT] = belief.evidence[h, LOG_VOLUME] = 0.0
        belief.evidence[h, WEIGHT] = 1.0
        belief.evidence[h, SCALE] = belief.hypotheses[h, NOISE]
        for i in range(belief.arms):
            belief.mean[h, i] = prior_mean[i]
            belief.variance[h, i] = belief.hypotheses[h, AMPLITUDE] + belief.hypotheses[h, LEVEL]
    for i in range(belief.arms):
        belief.slot[i] = -1
        belief.visits[i] = belief.total[i] = 0.0
    belief.tally[VISITED] = belief.tally[REPEATS] = belief.tally[READINGS] = 0
    belief.tally[LATEST], belief.tally[LEVELLED] = -1, 0
    belief.span[ORIGIN] = belief.span[LOWEST] = belief.span[HIGHEST] = 0.0


@compiled
def _subtract(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] -= factor * source[i]


@compiled
def settle(belief: Belief) -> None:
    """Bring every row up to date."""
    if belief.tally[REPEATS]:
        latest = belief.tally[LATEST]
        own, repeats = belief.slot[latest], float(belief.tally[REPEATS])
        for row in range(belief.tally[VISITED]):
            if row != own:
                for h in range(len(belief.hypotheses)):
                    target = belief.rows[row, h]
                    _subtract(target, repeats * target[latest], belief.rows[own, h])
        belief.tally[REPEATS] = 0


@compiled
def _prior_covariance(belief: Belief, h: int, first: int, second: int) -> float:
    prior = belief.hypotheses[h]
    r = distance(belief.points, first, belief.points[:, second]) / prior[LENGTH]
    return float(prior[AMPLITUDE] * _correlation(int(prior[KERNEL]), r) + prior[LEVEL])


@compiled
def distance(points: Floats, arm: int, place: Floats) -> float:
    """From an arm to a place."""
    dx, dy, dz = points[0, arm] - place[0], points[1, arm] - place[1], points[2, arm] - place[2]
    return math.sqrt(dx * dx + dy * dy + dz * dz)


@compiled
def covariance_row(belief: Belief, arm: int, out: Floats) -> None:
    """Write the arm's covariance with every arm, settling the rows in the same pass."""
    visited, latest, repeats = belief.tally[VISITED], belief.tally[LATEST], belief.tally[REPEATS]
    own, share, behind = belief.slot[latest], belief.work[0], belief.work[1]
    for h in range(len(belief.hypotheses)):
        for i in range(belief.arms):
            out[h, i] = _prior_covariance(belief, h, i, arm)
        for row in range(visited):
            other = belief.visited[row]
            share[row] = belief.visits[other] * _prior_covariance(belief, h, other, arm)
            behind[row] = 0.0 if row == own else repeats * belief.rows[row, h, latest]
        for start in range(0, out.shape[1], BLOCK):
            stop = start + BLOCK
            for row in range(visited):
                part = belief.rows[row, h, start:stop]
                if behind[row]:
                    _subtract(part, behind[row], belief.rows[own, h, start:stop])
                _subtract(out[h, start:stop], share[row], part)
        # Cauchy-Schwarz, which rounding can break when the noise is tiny and the field very smooth.
        out[h, arm] = max(out[h, arm], 0.0)
        for i in range(belief.arms):
            bound = 2 * math.sqrt((belief.variance[h, i] + 1) * (out[h, arm] + 1))
            out[h, i] = min(max(out[h, i], -bound), bound)
    belief.tally[REPEATS] = 0


@compiled
def observe(belief: Belief, arm: int, reward: float) -> None:
    """Take in one reading. A first reading at an arm needs a free row."""
    tally, span = belief.tally, belief.span
    if tally[READINGS] == 0:
        level = belief.mean[0, arm]
        tally[LEVELLED] = abs(reward - level) >= belief.level_doubt
        span[ORIGIN] = reward if len(belief.hypotheses) > 1 else 0.0
        shift = reward - span[ORIGIN] - level if tally[LEVELLED] else -span[ORIGIN]
        for h in range(len(belief.hypotheses)):
            for i in range(belief.arms):
                belief.mean[h, i] += shift
    reward -= span[ORIGIN]
    span[LOWEST], span[HIGHEST] = min(span[LOWEST], reward), max(span[HIGHEST], reward)
    if belief.correlated:
        if belief.slot[arm] < 0:
            covariance_row(belief, arm, belief.rows[tally[VISITED]])
            belief.slot[arm] = tally[VISITED]
            belief.visited[tally[VISITED]] = arm
            tally[VISITED] += 1
        elif arm != tally[LATEST]:
            settle(belief)
        _condition(belief, arm, reward)
        tally[REPEATS] += 1
    else:
        gain = belief.variance[0, arm] / (belief.variance[0, arm] + 1)
        belief.mean[0, arm] += gain * (reward - belief.mean[0, arm])
        belief.variance[0, arm] = gain
    belief.visits[arm] += 1
    belief.total[arm] += reward
    tally[LATEST] = arm
    tally[READINGS] += 1


@compiled
def _condition(belief: Belief, arm: int, reward: float) -> None:
    least = (LEAST_NOISE * (belief.span[HIGHEST] - belief.span[LOWEST])) ** 2
    for h in range(len(belief.hypotheses)):
        row, mean, variance = belief.rows[belief.slot[arm], h], belief.mean[h], belief.variance[h]
        shrink = 1 / (max(row[arm], 0.0) + 1)
        innovation = reward - mean[arm]
        if len(belief.hypotheses) > 1 and belief.tally[READINGS] >= belief.tally[LEVELLED]:
            belief.evidence[h, MISFIT] += max(innovation * innovation, least) * shrink
            belief.evidence[h, LOG_VOLUME] -= math.log(shrink)
        for i in range(len(row)):
            gain = row[i] * shrink
            mean[i] += gain * innovation
            variance[i] = max(variance[i] - gain * row[i], 0.0)
            row[i] = gain


@compiled
def _weigh(belief: Belief) -> None:
    """Posterior weights, with the noise variance integrated out under an inverse-gamma prior."""
    evidence, trust = belief.evidence, belief.noise_trust
    readings = belief.tally[READINGS] - belief.tally[LEVELLED]
    top = -math.inf
    for h in range(len(evidence)):
        squares = trust * belief.hypotheses[h, NOISE] + evidence[h, MISFIT]
        evidence[h, WEIGHT] = belief.hypotheses[h, LOG_PRIOR]
        if squares > 0:
            evidence[h, SCALE] = squares / max(trust + readings, 1.0)
            fit = evidence[h, LOG_VOLUME] + (trust + readings) * math.log(squares)
            evidence[h, WEIGHT] -= fit / 2
        else:  # no size has been given or seen but that of the reading itself
            evidence[h, SCALE] = belief.hypotheses[h, NOISE] * (belief.span[ORIGIN] ** 2 or 1.0)
        top = max(top, evidence[h, WEIGHT])
    total = 0.0
    for h in range(len(evidence)):
        evidence[h, WEIGHT] = math.exp(evidence[h, WEIGHT] - top)
        total += evidence[h, WEIGHT]
    for h in range(len(evidence)):
        evidence[h, WEIGHT] /= total


@compiled
def marginals(belief: Belief, mean: Floats, variance: Floats) -> float:
    """Write each arm's mean, from ORIGIN, and its variance. Return the noise variance."""
    if len(belief.hypotheses) > 1:
        _weigh(belief)
    for i in range(len(mean)):
        mean[i] = variance[i] = 0.0
    noise = 0.0
    for h in range(len(belief.hypotheses)):
        _subtract(mean, -belief.evidence[h, WEIGHT], belief.mean[h])
    for h in range(len(belief.hypotheses)):
        weight, scale = belief.evidence[h, WEIGHT], belief.evidence[h, SCALE]
        noise += weight * scale
        for i in range(len(mean)):
            gap = belief.mean[h, i] - mean[i]
            variance[i] += weight * (scale * belief.variance[h, i] + gap * gap)
    return noise


@compiled
def expect(belief: Belief, pending: Ints, gains: Floats, variance: Floats) -> None:
    """Reduce `variance` as the readings now under way will, whatever their values.

    `gains` is working space, shaped as one row for each pending arm.
    """
    for k in range(len(pending)):
        arm = pending[k]
        if not belief.correlated:
            variance[0, arm] /= variance[0, arm] + 1
            continue
        covariance_row(belief, arm, gains[k])
        for h in range(len(belief.hypotheses)):
            row = gains[k, h]
            for earlier in range(k):
                _subtract(row, gains[earlier, h, arm], gains[earlier, h])
            shrink = 1 / math.sqrt(max(row[arm], 0.0) + 1)
            for i in range(len(row)):
                row[i] *= shrink
                variance[h, i] = max(variance[h, i] - row[i] * row[i], 0.0)
