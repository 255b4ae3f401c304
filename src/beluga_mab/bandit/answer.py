"""What a search has found so far."""

from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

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
DRAWS = 2048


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
    arms = np.concatenate([[arm], rivals])
    edges = np.rint(DRAWS * np.cumsum([0, *belief.evidence[:, WEIGHT]])).astype(int).tolist()
    live = [h for h in range(len(belief.evidence)) if edges[h + 1] > edges[h]]
    wins = 0.0
    for h, joint in zip(live, _covariances(belief, arms, live), strict=True):
        normals = _normals()[: len(rivals), edges[h] : edges[h + 1]]
        gaps = joint[1:, 1:] - joint[1:, :1] - joint[:1, 1:] + joint[0, 0]
        margin = (belief.mean[h, arm] - belief.mean[h, rivals]) / belief.evidence[h, SCALE] ** 0.5
        beaten = _square_root(gaps) @ normals > margin[:, None]
        wins += int((~beaten.any(axis=0)).sum())
    return wins / DRAWS


def _covariances(belief: Belief, arms: Ints, hypotheses: list[int]) -> Iterator[Floats]:
    """The joint covariance of some arms under each hypothesis, over the noise variance."""
    if not belief.correlated:
        yield np.diag(belief.variance[0, arms])
        return
    settle(belief)
    visited = belief.visited[: belief.tally[VISITED]]
    apart = distances(belief.points.T[arms], belief.points.T[np.concatenate([arms, visited])])
    shape = lru_cache(maxsize=1)(lambda kernel, length: correlation(kernel, apart / length))
    rows, count = belief.rows[: len(visited)], belief.visits[visited]
    for h in hypotheses:
        prior = belief.hypotheses[h].tolist()
        covariance = prior[AMPLITUDE] * shape(prior[KERNEL], prior[LENGTH]) + prior[LEVEL]
        yield covariance[:, : len(arms)] - (covariance[:, len(arms) :] * count) @ rows[:, h, arms]


def _square_root(covariance: Floats) -> Floats:
    try:
        return np.asarray(np.linalg.cholesky(covariance))
    except np.linalg.LinAlgError:  # singular, as for a very smooth field or coincident arms
        values, vectors = np.linalg.eigh(covariance)
        return np.asarray(vectors * np.sqrt(values.clip(0)))


@cache
def _normals() -> Floats:
    return np.random.default_rng(0).standard_normal((MAX_RIVALS, DRAWS))
