"""What a search has found so far."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beluga_mab.bandit.belief import (
    AMPLITUDE,
    KERNEL,
    LENGTH,
    LEVEL,
    SCALE,
    VISITED,
    WEIGHT,
    Belief,
    Ints,
    settle,
)
from beluga_mab.common.files import write_atomic
from beluga_mab.common.kernels import Floats, correlation, distances

MAX_RIVALS = 256
DRAWS = 1024


class Answer(NamedTuple):
    """The recommended arm and the map behind it, in the user's units and sign."""

    arm: int
    location: Floats
    probability: float  # that no arm still in play is better
    mean: Floats
    sd: Floats
    length_scale: float  # learned or given; 0 for independent arms


def write_map(path: Path, points: Floats, answer: Answer) -> None:
    """Write one CSV row an arm: its place, mean and SD."""
    lines = [",".join(["arm", *"xyz"[: points.shape[1]], "mean", "sd"])]
    table = np.column_stack([points, answer.mean, answer.sd]).tolist()
    lines += [",".join(map(repr, [arm, *row])) for arm, row in enumerate(table)]
    write_atomic(path, "\n".join(lines) + "\n")


def length_scale(belief: Belief) -> float:
    """The geometric mean over the hypotheses, by their weights."""
    return float(np.prod(belief.hypotheses[:, LENGTH] ** belief.evidence[:, WEIGHT]))


def probability_best(belief: Belief, mean: Floats, sd: Floats, arm: int, rivals: Ints) -> float:
    """The share of posterior draws in which `arm` beats its likeliest rivals."""
    lead = (mean[arm] - mean[rivals]) / (np.hypot(sd[arm], sd[rivals]) + 1e-300)
    order = np.argsort(lead, kind="stable")[:MAX_RIVALS]
    rivals = rivals[order[lead[order] < 5]]
    if not len(rivals):
        return 1.0
    joint = _covariance(belief, mean, np.concatenate([[arm], rivals]))
    gaps = joint[1:, 1:] - joint[1:, :1] - joint[:1, 1:] + joint[0, 0]
    size = float(gaps.diagonal().max())
    if size <= 0:
        return 1 / (1 + len(rivals))
    factor = _square_root(gaps / size).astype(np.float32)
    margin = ((mean[arm] - mean[rivals]) / size**0.5).astype(np.float32)
    beaten = factor @ _normals()[: len(rivals)] > margin[:, None]
    return 1 - float(beaten.any(axis=0).mean())


def _covariance(belief: Belief, mean: Floats, arms: Ints) -> Floats:
    """The joint covariance of some arms, over the hypotheses that still have weight."""
    if not belief.correlated:
        return np.diag(belief.variance[0, arms] * belief.evidence[0, SCALE])
    settle(belief)
    visited = belief.visited[: belief.tally[VISITED]]
    weight = belief.evidence[:, WEIGHT]
    live = np.flatnonzero(weight > 0.01 * weight.max())
    weight = weight[live] / weight[live].sum()
    gap = belief.mean[live][:, arms] - mean[arms]
    joint: Floats = (gap.T * weight) @ gap
    apart = distances(belief.points.T[arms], belief.points.T[np.concatenate([arms, visited])])
    shapes: dict[tuple[float, float], Floats] = {}
    for h, share in zip(live, weight, strict=True):
        prior = belief.hypotheses[h]
        if (shape := (prior[KERNEL], prior[LENGTH])) not in shapes:
            shapes[shape] = correlation(int(shape[0]), apart / shape[1])
        own, cross = np.hsplit(prior[AMPLITUDE] * shapes[shape] + prior[LEVEL], [len(arms)])
        explained = (cross * belief.count[visited]) @ belief.rows[: len(visited), h, arms]
        joint += share * belief.evidence[h, SCALE] * (own - explained)
    return joint


def _square_root(covariance: Floats) -> Floats:
    try:
        return np.asarray(np.linalg.cholesky(covariance))
    except np.linalg.LinAlgError:  # singular, as for a very smooth field or coincident arms
        values, vectors = np.linalg.eigh(covariance)
        return np.asarray(vectors * np.sqrt(values.clip(0)))


@cache
def _normals() -> NDArray[np.float32]:
    half = np.random.default_rng(0).standard_normal((MAX_RIVALS, DRAWS // 2), dtype=np.float32)
    return np.hstack([half, -half])
