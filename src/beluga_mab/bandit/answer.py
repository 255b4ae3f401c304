"""What a search has found so far."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from beluga_mab.bandit.belief import Ints, KalmanBelief, settle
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


class Gaussian(NamedTuple):
    """One part of a mixture, at some arms."""

    weight: float
    mean: Floats
    covariance: Floats


Mixture = Callable[[Ints], Iterator[Gaussian]]
"""Gives the joint distribution of any arms."""


def write_map(path: Path, points: Floats, answer: Answer) -> None:
    """Write one CSV row an arm: its place, mean and SD."""
    lines = [",".join(["arm", *"xyz"[: points.shape[1]], "mean", "sd"])]
    table = np.column_stack([points, answer.mean, answer.sd]).tolist()
    lines += [",".join(map(repr, [arm, *row])) for arm, row in enumerate(table)]
    write_atomic(path, "\n".join(lines) + "\n")


def probability_best(mixture: Mixture, mean: Floats, sd: Floats, arm: int, rivals: Ints) -> float:
    """The share of posterior draws in which `arm` beats its likeliest rivals."""
    lead = (mean[arm] - mean[rivals]) / (np.hypot(sd[arm], sd[rivals]) + 1e-300)
    order = np.argsort(lead, kind="stable")[:MAX_RIVALS]
    rivals = rivals[order[lead[order] < 5]]
    if not len(rivals):
        return 1.0
    wins, share = 0, 0.0
    for weight, means, joint in mixture(np.concatenate([[arm], rivals])):
        normals = _normals()[: len(rivals), round(DRAWS * share) : round(DRAWS * (share + weight))]
        gaps = joint[1:, 1:] - joint[1:, :1] - joint[:1, 1:] + joint[0, 0]
        beaten = square_root(gaps) @ normals >= (means[0] - means[1:])[:, None]
        wins, share = wins + int((~beaten.any(axis=0)).sum()), share + weight
    return wins / DRAWS


def recursive_mixture(belief: KalmanBelief, arms: Ints) -> Iterator[Gaussian]:
    """The `Mixture` of a recursive belief, whose weights `marginals` has brought up to date."""
    if not belief.correlated:
        variance = belief.hypotheses[0]["noise"] * belief.variance[0, arms]
        yield Gaussian(1.0, belief.mean[0, arms], np.diag(variance))
        return
    settle(belief)
    visited = belief.visited[: belief.tally["visited"]]
    apart = distances(belief.points.T[arms], belief.points.T[np.concatenate([arms, visited])])
    shape = lru_cache(maxsize=1)(lambda kernel, length: correlation(kernel, apart / length))
    rows, count = belief.rows[: len(visited)], belief.visits[visited]
    for h, hypothesis in enumerate(belief.hypotheses):
        if (weight := float(hypothesis["weight"])) > 1e-9:
            prior = hypothesis["amplitude"] * shape(
                hypothesis["kernel"], hypothesis["length_scale"]
            )
            joint = prior + hypothesis["level"]
            joint = joint[:, : len(arms)] - (joint[:, len(arms) :] * count) @ rows[:, h, arms]
            mean = belief.tally["origin"] + belief.mean[h, arms]
            yield Gaussian(weight, mean, hypothesis["noise"] * joint)


def square_root(covariance: Floats) -> Floats:
    """A matrix whose product with its transpose is the covariance."""
    try:
        return np.asarray(np.linalg.cholesky(covariance + np.diag(1e-9 * covariance.diagonal())))
    except np.linalg.LinAlgError:  # singular, as for a very smooth field or coincident arms
        values, vectors = np.linalg.eigh(covariance)
        return np.asarray(vectors * np.sqrt(values.clip(0)))


@cache
def _normals() -> Floats:
    return np.random.default_rng(0).standard_normal((MAX_RIVALS, DRAWS))
