"""The thesis's policy, UCL: sample the arm with the highest upper credible limit."""

import math
from statistics import NormalDist

from beluga_mab.bandit.belief import KalmanBelief
from beluga_mab.bandit.compiled import compiled
from beluga_mab.common.kernels import Floats

K = math.sqrt(2 * math.pi * math.e)


@compiled
def upper_credible_limit(belief: KalmanBelief, quantile: float, limit: Floats) -> None:
    """Write each arm's limit Q = μ + σ·Φ⁻¹(1 - 1/(K t)), given the `credible_quantile` of step t.

    Equation 2.1.8 of the thesis (Valverde Lizano, 2016), after Reverdy and others, 2014.
    """
    noise_sd = math.sqrt(belief.hypotheses[0]["noise"])  # the unit of the belief's SDs
    for arm in range(len(limit)):
        mu, sigma = belief.mean[0, arm], noise_sd * math.sqrt(belief.variance[0, arm])
        limit[arm] = mu + sigma * quantile


def credible_quantile(t: int) -> float:
    """Φ⁻¹(1 - 1/(K t)) at step t, counted from 1. By symmetry, which rounds less."""
    return -NormalDist().inv_cdf(1 / (K * t))
