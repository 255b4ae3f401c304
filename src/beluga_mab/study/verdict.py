"""An answer held against the truth."""

import math
from typing import NamedTuple

import numpy as np

from beluga_mab.bandit.answer import Answer
from beluga_mab.common.kernels import Floats
from beluga_mab.common.statistics import NORMAL_95


class Verdict(NamedTuple):
    """How good an answer and its map are, and how good they claim to be."""

    answer_regret: float
    map_rmse: float
    probability: float  # as stated
    right: float  # 1 if no arm is better
    coverage: float  # the share of arms whose 95% interval holds the truth


def shortfalls(fields: Floats, *, minimise: bool) -> Floats:
    """How much worse each arm is than the best of its field."""
    best = (fields.min if minimise else fields.max)(axis=-1, keepdims=True)
    return np.asarray(np.abs(fields - best))


def judge(answer: Answer | None, field: Floats, *, minimise: bool) -> Verdict:
    """With no answer yet there is no map, and the arm is as good as one drawn at random."""
    gaps = shortfalls(field, minimise=minimise)
    rounding = 1e-9 * gaps.max()
    if answer is None:
        right = float((gaps <= rounding).mean())
        return Verdict(float(gaps.mean()), math.nan, math.nan, right, math.nan)
    errors = np.abs(answer.mean - field)
    return Verdict(
        float(gaps[answer.arm]),
        math.sqrt((errors**2).mean()),
        answer.probability,
        float(gaps[answer.arm] <= rounding),
        float((errors <= NORMAL_95 * answer.sd + rounding).mean()),
    )
