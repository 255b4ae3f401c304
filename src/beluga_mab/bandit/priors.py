"""The hypotheses that a belief starts from: one if the field's statistics are given, else many."""

import math
from itertools import product
from typing import Any

import numpy as np

from beluga_mab.bandit.belief import HYPOTHESIS, LANES, TALLY, KalmanBelief
from beluga_mab.bandit.settings import PolicySettings
from beluga_mab.common.errors import InputError
from beluga_mab.common.kernels import Floats, extent

Amplitudes = tuple[tuple[float, float, float], ...]

MAX_BELIEF_BYTES = 8 * 2**30
NOISE_FLOOR = 1e-4
"""The least noise assumed, as a share of the prior SD. Less would be lost in rounding."""

# In place of `_stated_amplitudes`, where the prior SD or the noise is not stated.
OPEN_AMPLITUDES = ((0.8, 1, 1.5), (2.5, 1, 0.7), (8.0, 1, 0.3), (30.0, 1, 0.1), (150.0, 1, 0.05))

OPEN_LEVEL = 25.0
"""Without a stated mean: the level's variance about the first reading, over that of a reading."""

LEVEL_DOUBT = 5.0
"""A stated mean is dropped if the first reading is this many of its SDs away."""

NOISE_TRUST = 100.0
"""How many readings a stated noise SD is worth."""


def fixed_belief(points: Floats, settings: PolicySettings, kernel: int) -> KalmanBelief:
    """The thesis's belief. Without a length scale the arms are independent."""
    noise_sd = settings.noise_sd or 0.0
    prior_sd = settings.prior_sd or 1e3 * (noise_sd or 1.0)
    length = None if settings.policy in ("ucb", "ucl_independent") else settings.length_scale
    noise = max(noise_sd, NOISE_FLOOR * prior_sd) ** 2
    hypothesis = (kernel, length or 0.0, prior_sd**2 / noise, 0.0, noise, 0.0)
    return _allocate(points, [hypothesis], 0.0 if settings.prior_mean is None else math.inf, 0.0)


def learning_belief(points: Floats, settings: PolicySettings, kernel: int) -> KalmanBelief:
    """A belief that learns length scale, level, amplitude and noise, from any guesses given.

    Fields weaker than the noise get lower odds: to assume one wrongly costs much regret, and to
    overlook one costs little.
    """
    noise_sd, prior_sd = settings.noise_sd, settings.prior_sd
    sizes: Amplitudes = OPEN_AMPLITUDES
    trust, doubt = NOISE_TRUST, 0.0
    if noise_sd is not None and prior_sd is not None:
        noise_sd = max(noise_sd, prior_sd / 100)
        sizes = _stated_amplitudes(prior_sd / noise_sd)
    elif not noise_sd:
        trust = 2.0 if prior_sd else 0.0
    if settings.prior_mean is not None and prior_sd:
        doubt = LEVEL_DOUBT * math.hypot(prior_sd, noise_sd or prior_sd)
    hypotheses = []
    scales = [(settings.length_scale, 1.0)] if settings.length_scale else _scales(points)
    for (length, scale_odds), (ratio, level, size_odds) in product(scales, sizes):
        noise = noise_sd or (prior_sd or 1.0) / ratio
        variance = (level * ratio) ** 2 if doubt else OPEN_LEVEL * (ratio**2 + 1)
        odds = math.log(scale_odds * size_odds * min(ratio, 1) ** 2) + trust * math.log(noise)
        hypotheses.append((kernel, length, ratio**2, variance, noise**2, odds))
    return _allocate(points, hypotheses, doubt, trust)


def _scales(points: Floats) -> list[tuple[float, float]]:
    """Length scales and their prior odds. More arms resolve the fine detail of real fields."""
    arms = min(max(len(points), 37), 100)
    lengths = extent(points) * np.geomspace(0.7 / arms**0.5, 8, 5)
    return list(
        zip(lengths.tolist(), ((arms / 37) ** 0.7, (arms / 37) ** 0.35, 1.2, 1.2, 1.2), strict=True)
    )


def _stated_amplitudes(ratio: float) -> Amplitudes:
    """The field's SD over the noise, its level's SD over the field's, and the prior odds."""
    return (
        (1.3 * ratio, 0.4, 1.0),
        (max(1.3 * ratio, 0.85), 1.8, 0.08),  # the mean is wrong, or the SD is stated too modestly
        (0.46 * ratio, 0.4, 0.1),
        (4 * ratio, 0.4, 1e-5),
    )


def check_capacity(belief: KalmanBelief, samples: int) -> None:
    """Refuse a belief that could not hold samples at so many distinct arms."""
    most = MAX_BELIEF_BYTES // belief.mean.nbytes
    if belief.correlated and min(samples, belief.arms) > most:
        raise InputError(
            f"with {belief.arms:,} arms this belief holds samples at {most:,} of them "
            f"({MAX_BELIEF_BYTES >> 30} GB); use fewer arms or steps, or a fixed length scale"
        )


def reserve(belief: KalmanBelief, samples: int) -> KalmanBelief:
    """The belief with room for samples at so many distinct arms."""
    have = len(belief.rows)
    if not belief.correlated or min(samples, belief.arms) <= have:
        return belief
    check_capacity(belief, samples)
    count = min(max(samples, have + 2**20 // belief.mean.nbytes), belief.arms)
    # Resizing remaps the pages, where a copy would double the memory. No view outlives a call.
    rows = np.require(belief.rows, requirements="O")
    rows.resize((count, *belief.mean.shape), refcheck=False)
    return belief._replace(rows=rows)


def _allocate(
    points: Floats, priors: list[Any], level_doubt: float, noise_trust: float
) -> KalmanBelief:
    arms, count = len(points), len(priors)
    hypotheses = np.zeros(count, HYPOTHESIS)
    hypotheses[["kernel", "length_scale", "amplitude", "level", "prior_noise", "log_prior"]] = (
        priors
    )
    width = -(-arms // LANES) * LANES
    padded = np.zeros((3, width))
    padded[: points.shape[1], :arms] = points.T
    return KalmanBelief(
        arms=arms,
        correlated=bool(hypotheses[0]["length_scale"] > 0),
        level_doubt=level_doubt,
        noise_trust=noise_trust,
        points=padded,
        hypotheses=hypotheses,
        mean=np.zeros((count, width)),
        variance=np.zeros((count, width)),
        rows=np.zeros((1, count, width)),
        visited=np.zeros(arms, np.int64),
        slot=np.zeros(arms, np.int64),
        visits=np.zeros(width),
        total=np.zeros(width),
        tally=np.zeros(1, TALLY)[0],
        work=(np.zeros(arms), np.zeros(arms)),
    )
