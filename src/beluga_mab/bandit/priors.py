"""The hypotheses that a belief starts from: one if the field's statistics are given, else many."""

import math

import numpy as np

from beluga_mab.bandit.belief import LANES, Belief
from beluga_mab.common.errors import InputError
from beluga_mab.common.kernels import EXPONENTIAL, Floats, extent

MAX_BELIEF_BYTES = 8 * 2**30
NOISE_FLOOR = 1e-4
"""The least noise assumed, as a share of the prior SD. Less would be lost in rounding."""

# Length scales as shares of the layout's extent, and their prior odds.
SCALES = ((0.12, 1.0), (0.3, 1.0), (0.8, 1.2), (2.5, 1.2), (8.0, 1.2))
# The field's SD and its prior odds: over the stated prior SD, or else over the noise.
AMPLITUDES = ((0.46, 0.1), (1.3, 1.0), (4.0, 0.01))
OPEN_AMPLITUDES = ((0.8, 1.5), (2.5, 0.7), (8.0, 0.3), (30.0, 0.1), (150.0, 0.05))

# Prior variance of the level over that of the field, about a stated mean or the first reading.
STATED_LEVEL, OPEN_LEVEL = 0.2, 25.0
LEVEL_DOUBT = 5.0
"""A stated mean is dropped if the first reading is this many of its SDs away."""

NOISE_TRUST = 100.0
"""How many readings a stated noise SD is worth."""


def fixed_belief(
    points: Floats,
    *,
    noise_sd: float,
    prior_sd: float,
    kernel: int = EXPONENTIAL,
    length_scale: float | None = None,
    has_mean: bool = True,
) -> Belief:
    """The thesis's belief. Without a length scale the arms are independent."""
    noise = max(noise_sd, NOISE_FLOOR * prior_sd) ** 2
    hypothesis = (kernel, length_scale or 0.0, prior_sd**2 / noise, 0.0, noise, 0.0)
    return _allocate(points, np.array([hypothesis]), math.inf if has_mean else 0.0, 0.0)


def learning_belief(
    points: Floats, *, noise_sd: float | None, prior_sd: float | None, has_mean: bool
) -> Belief:
    """A belief that learns length scale, level, amplitude and noise, from any guesses given.

    Fields weaker than the noise get lower odds: to assume one wrongly costs much regret, and to
    overlook one costs little.
    """
    trust, doubt = NOISE_TRUST, 0.0
    if noise_sd is not None and prior_sd is not None:
        noise_sd = max(noise_sd, prior_sd / 100)
        sizes = [(share * prior_sd / noise_sd, noise_sd, odds) for share, odds in AMPLITUDES]
    elif noise_sd:
        sizes = [(ratio, noise_sd, odds) for ratio, odds in OPEN_AMPLITUDES]
    else:
        trust = 2.0 if prior_sd else 0.0
        sizes = [(ratio, (prior_sd or 1.0) / ratio, odds) for ratio, odds in OPEN_AMPLITUDES]
    if has_mean and prior_sd:
        doubt = LEVEL_DOUBT * math.hypot(prior_sd, noise_sd or prior_sd)
    size = extent(points)
    hypotheses = [
        (
            EXPONENTIAL,
            share * size,
            ratio**2,
            STATED_LEVEL * ratio**2 if doubt else OPEN_LEVEL * (ratio**2 + 1),
            noise**2,
            math.log(scale_odds * size_odds * min(ratio, 1) ** 2) + trust * math.log(noise),
        )
        for share, scale_odds in SCALES
        for ratio, noise, size_odds in sizes
    ]
    return _allocate(points, np.array(hypotheses), doubt, trust)


def check_capacity(belief: Belief, samples: int) -> None:
    """Refuse a belief that could not hold samples at so many distinct arms."""
    most = MAX_BELIEF_BYTES // belief.mean.nbytes
    if belief.correlated and min(samples, belief.arms) > most:
        raise InputError(
            f"with {belief.arms:,} arms this belief holds samples at {most:,} of them "
            f"({MAX_BELIEF_BYTES >> 30} GB); use fewer arms or steps, or a fixed length scale"
        )


def reserve(belief: Belief, samples: int) -> Belief:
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


def _allocate(points: Floats, hypotheses: Floats, level_doubt: float, noise_trust: float) -> Belief:
    arms, count = len(points), len(hypotheses)
    width = -(-arms // LANES) * LANES
    padded = np.zeros((3, width))
    padded[: points.shape[1], :arms] = points.T
    return Belief(
        arms=arms,
        correlated=bool(hypotheses[0, 1] > 0),
        level_doubt=level_doubt,
        noise_trust=noise_trust,
        points=padded,
        hypotheses=hypotheses,
        evidence=np.zeros((count, 4)),
        mean=np.zeros((count, width)),
        variance=np.zeros((count, width)),
        rows=np.zeros((1, count, width)),
        visited=np.zeros(arms, np.int64),
        slot=np.zeros(arms, np.int64),
        visits=np.zeros(width),
        total=np.zeros(width),
        tally=np.zeros(5, np.int64),
        work=np.zeros((2, arms)),
    )
