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

HYPOTHESIS = np.dtype(
    [
        ("kernel", np.int64),
        ("length_scale", float),
        ("amplitude", float),  # the field's prior variance, in units of the noise variance
        ("level", float),  # the same of a constant that is added to the field
        ("prior_noise", float),  # a variance
        ("log_prior", float),
        ("misfit", float),  # the sum of the squared innovations
        ("log_volume", float),  # the sum of their log variances
        ("weight", float),  # the posterior probability, from those sums
        ("noise", float),  # the posterior noise variance, likewise
    ]
)

TALLY = np.dtype(
    [
        ("readings", np.int64),
        ("visited", np.int64),  # distinct arms
        ("latest", np.int64),  # the arm of the last reading
        ("repeats", np.int64),  # the last readings, which are only in that arm's row so far
        ("levelled", np.int64),  # 1 if the first reading was spent on setting the level
        ("origin", float),  # with several hypotheses, means count from the first reading
        ("lowest", float),
        ("highest", float),
    ]
)

LEAST_NOISE = 0.005
"""A share of the readings' range. Repeats of a precise probe must not shrink the amplitude."""

_correlation = compiled(kernels.correlation)


class KalmanBelief(NamedTuple):
    """The arrays of a belief. Variances and rows are in units of the noise variance."""

    arms: int
    correlated: bool
    level_doubt: float  # a first reading this far from the prior mean replaces it as the level
    noise_trust: float  # how many readings the prior noise is worth, where there are hypotheses
    points: Floats  # (3, arms)
    hypotheses: NDArray[np.void]  # of HYPOTHESIS
    mean: Floats  # (hypotheses, arms)
    variance: Floats  # (hypotheses, arms)
    rows: Floats  # (visited arms, hypotheses, arms)
    visited: Ints  # the arm of each row
    slot: Ints  # the row of each arm, or -1
    visits: Floats
    total: Floats
    tally: np.void  # a TALLY
    work: tuple[Floats, Floats]


@compiled
def reset(belief: KalmanBelief, prior_mean: Floats) -> None:
    """Forget every reading."""
    tally = belief.tally
    for h, hypothesis in enumerate(belief.hypotheses):
        hypothesis["misfit"] = hypothesis["log_volume"] = 0.0
        hypothesis["weight"], hypothesis["noise"] = 1.0, hypothesis["prior_noise"]
        for i in range(belief.arms):
            belief.mean[h, i] = prior_mean[i]
            belief.variance[h, i] = hypothesis["amplitude"] + hypothesis["level"]
    for i in range(belief.arms):
        belief.slot[i] = -1
        belief.visits[i] = belief.total[i] = 0.0
    tally["readings"] = tally["visited"] = tally["repeats"] = tally["levelled"] = 0
    tally["origin"] = tally["lowest"] = tally["highest"] = 0.0
    tally["latest"] = -1


@compiled
def _subtract(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] -= factor * source[i]


@compiled
def settle(belief: KalmanBelief) -> None:
    """Bring every row up to date."""
    if belief.tally["repeats"]:
        latest = belief.tally["latest"]
        own, repeats = belief.slot[latest], float(belief.tally["repeats"])
        for row in range(belief.tally["visited"]):
            if row != own:
                for h in range(len(belief.hypotheses)):
                    target = belief.rows[row, h]
                    _subtract(target, repeats * target[latest], belief.rows[own, h])
        belief.tally["repeats"] = 0


@compiled
def _prior_covariance(belief: KalmanBelief, h: int, first: int, second: int) -> float:
    prior = belief.hypotheses[h]
    r = distance(belief.points, first, belief.points[:, second]) / prior["length_scale"]
    return float(prior["amplitude"] * _correlation(prior["kernel"], r) + prior["level"])


@compiled
def distance(points: Floats, arm: int, place: Floats) -> float:
    """From an arm to a place."""
    dx, dy, dz = points[0, arm] - place[0], points[1, arm] - place[1], points[2, arm] - place[2]
    return math.sqrt(dx * dx + dy * dy + dz * dz)


@compiled
def covariance_row(belief: KalmanBelief, arm: int, out: Floats) -> None:
    """Write the arm's covariance with every arm, settling the rows in the same pass."""
    tally, (share, behind) = belief.tally, belief.work
    visited, latest, repeats = tally["visited"], tally["latest"], tally["repeats"]
    own = belief.slot[latest]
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
    belief.tally["repeats"] = 0


@compiled
def observe(belief: KalmanBelief, arm: int, reward: float) -> None:
    """Take in one reading. A first reading at an arm needs a free row."""
    tally = belief.tally
    if tally["readings"] == 0:
        level = belief.mean[0, arm]
        tally["levelled"] = abs(reward - level) >= belief.level_doubt
        tally["origin"] = reward if len(belief.hypotheses) > 1 else 0.0
        shift = reward - tally["origin"] - level if tally["levelled"] else -tally["origin"]
        for h in range(len(belief.hypotheses)):
            for i in range(belief.arms):
                belief.mean[h, i] += shift
    reward -= tally["origin"]
    tally["lowest"], tally["highest"] = min(tally["lowest"], reward), max(tally["highest"], reward)
    if belief.correlated:
        if belief.slot[arm] < 0:
            covariance_row(belief, arm, belief.rows[tally["visited"]])
            belief.slot[arm] = tally["visited"]
            belief.visited[tally["visited"]] = arm
            tally["visited"] += 1
        elif arm != tally["latest"]:
            settle(belief)
        _condition(belief, arm, reward)
        tally["repeats"] += 1
    else:
        gain = belief.variance[0, arm] / (belief.variance[0, arm] + 1)
        belief.mean[0, arm] += gain * (reward - belief.mean[0, arm])
        belief.variance[0, arm] = gain
    belief.visits[arm] += 1
    belief.total[arm] += reward
    tally["latest"] = arm
    tally["readings"] += 1


@compiled
def _condition(belief: KalmanBelief, arm: int, reward: float) -> None:
    least = (LEAST_NOISE * (belief.tally["highest"] - belief.tally["lowest"])) ** 2
    for h in range(len(belief.hypotheses)):
        row, mean, variance = belief.rows[belief.slot[arm], h], belief.mean[h], belief.variance[h]
        shrink = 1 / (max(row[arm], 0.0) + 1)
        innovation = reward - mean[arm]
        if len(belief.hypotheses) > 1 and belief.tally["readings"] >= belief.tally["levelled"]:
            belief.hypotheses[h]["misfit"] += max(innovation * innovation, least) * shrink
            belief.hypotheses[h]["log_volume"] -= math.log(shrink)
        for i in range(len(row)):
            gain = row[i] * shrink
            mean[i] += gain * innovation
            variance[i] = max(variance[i] - gain * row[i], 0.0)
            row[i] = gain


@compiled
def _weigh(belief: KalmanBelief) -> None:
    """Posterior weights, with the noise variance integrated out under an inverse-gamma prior."""
    tally, trust = belief.tally, belief.noise_trust
    readings = tally["readings"] - tally["levelled"]
    top, total = -math.inf, 0.0
    for hypothesis in belief.hypotheses:
        squares = trust * hypothesis["prior_noise"] + hypothesis["misfit"]
        hypothesis["weight"] = hypothesis["log_prior"]
        if squares > 0:
            hypothesis["noise"] = squares / max(trust + readings, 1.0)
            fit = hypothesis["log_volume"] + (trust + readings) * math.log(squares)
            hypothesis["weight"] -= fit / 2
        else:  # no size has been given or seen but that of the reading itself
            hypothesis["noise"] = hypothesis["prior_noise"] * (tally["origin"] ** 2 or 1.0)
        top = max(top, hypothesis["weight"])
    for hypothesis in belief.hypotheses:
        hypothesis["weight"] = math.exp(hypothesis["weight"] - top)
        total += hypothesis["weight"]
    for hypothesis in belief.hypotheses:
        hypothesis["weight"] /= total


@compiled
def marginals(belief: KalmanBelief, mean: Floats, variance: Floats) -> float:
    """Write each arm's mean, less the origin, and its variance. Return the noise variance."""
    if len(belief.hypotheses) > 1:
        _weigh(belief)
    for i in range(len(mean)):
        mean[i] = variance[i] = 0.0
    noise = 0.0
    for h, hypothesis in enumerate(belief.hypotheses):
        _subtract(mean, -hypothesis["weight"], belief.mean[h])
    for h, hypothesis in enumerate(belief.hypotheses):
        weight, scale = hypothesis["weight"], hypothesis["noise"]
        noise += weight * scale
        for i in range(len(mean)):
            gap = belief.mean[h, i] - mean[i]
            variance[i] += weight * (scale * belief.variance[h, i] + gap * gap)
    return noise


@compiled
def expect(belief: KalmanBelief, pending: Ints, gains: Floats, variance: Floats) -> None:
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
