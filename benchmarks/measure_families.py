"""Other families of policy, each given the true prior, beside `adaptive_ucl`, which is not.

Run as `python benchmarks/measure_families.py [TRIALS]`. Figures are ratios to `ucl` given the true
length scale, summed over λ* = 1, 5 and 25, at 1,000 steps. The families are tried at the prices of
travel listed below: a metre costs that price times the SD at the present arm.
"""

import sys

import numpy as np
from numba import njit

from beluga_mab.common.kernels import distances
from beluga_mab.study import grid
from beluga_mab.study.problem import BLOCK, prepare
from beluga_mab.study.trials import play_compiled

NOISE = 900.0
GRID = np.linspace(-4, 4, 17)
WEIGHTS = np.exp(-(GRID**2) / 2) / np.exp(-(GRID**2) / 2).sum()
INDEX, ROUTE, GRADIENT, INFORMATION = range(4)
FAMILIES = {
    "Horizon index": (INDEX, (0.0, 0.25)),
    "Index with a two-arm route look-ahead": (ROUTE, (0.25,)),
    "Knowledge gradient, best of 1 and 8 samples": (GRADIENT, (0.0, 1.0)),
    "Information-directed sampling": (INFORMATION, (0.0, 0.25)),
}


@njit
def index(mean, covariance, remaining):
    variance = np.diag(covariance)
    return mean + 1.3 * np.sqrt(variance * np.log1p(0.12 * remaining / (NOISE / variance + 3)))


@njit
def look_ahead(scores, tolls):
    """Each arm's index, and half that of the best other arm to go on to."""
    onward = np.full(len(scores), -np.inf)
    for i in range(len(scores)):
        for j in range(len(scores)):
            if j != i:
                onward[i] = max(onward[i], scores[j] - tolls[i, j])
    return scores + np.maximum(onward, scores) / 2 - scores / 2


@njit(fastmath=True)
def knowledge_gradient(mean, covariance, remaining):
    """Ryzhov, Powell and Frazier's online rule, with the expectation taken on a grid."""
    gain, top = np.zeros(len(mean)), np.empty(len(GRID))
    for i in range(len(mean)):
        for batch in (1, 8):
            top[:] = -1e9
            spread = 1 / np.sqrt(covariance[i, i] + NOISE / batch)
            for j in range(len(mean)):
                for k in range(len(GRID)):
                    top[k] = max(top[k], mean[j] + covariance[i, j] * spread * GRID[k])
            gain[i] = max(gain[i], (top @ WEIGHTS - mean.max()) * (remaining - batch) / batch)
    return mean + gain


@njit(fastmath=True)
def information_directed(samples, toll):
    """Russo and Van Roy's variance-based ratio, from samples of the posterior."""
    count, arms = samples.shape
    sums, wins, best = np.zeros((arms, arms)), np.zeros(arms), 0.0
    for sample in samples:
        winner = sample.argmax()
        sums[winner] += sample
        wins[winner] += 1
        best += sample[winner] / count
    mean, information = sums.sum(axis=0) / count, np.full(arms, 1e-9)
    for winner in np.flatnonzero(wins):
        information += wins[winner] / count * (sums[winner] / wins[winner] - mean) ** 2
    return -((best - mean + toll) ** 2) / information


@njit
def play(family, price, apart, prior, field, noise, rng):
    mean, covariance = np.full(len(field), 75.0), prior.copy()
    count = 256 if family == INFORMATION else 1
    samples = 75 + rng.standard_normal((count, len(field))) @ np.linalg.cholesky(prior).T
    arms, here = np.zeros(len(noise), np.int64), 0
    for step in range(len(noise)):
        remaining, toll = len(noise) - step - 1.0, price * np.sqrt(covariance[here, here])
        if family == INFORMATION:
            scores = information_directed(samples, toll * apart[here])
        elif family == GRADIENT:
            scores = knowledge_gradient(mean, covariance, remaining) - toll * apart[here]
        else:
            scores = index(mean, covariance, remaining)
            scores = look_ahead(scores, toll * apart) if family == ROUTE else scores
            scores -= toll * apart[here]
        arms[step] = here = scores.argmax()
        reward, row = field[here] + noise[step], covariance[here].copy()
        gain = row / (row[here] + NOISE)
        mean += gain * (reward - mean[here])
        covariance -= np.outer(gain, row)
        for sample in samples:
            error = reward + NOISE**0.5 * rng.standard_normal() - sample[here]
            for i in range(len(sample)):
                sample[i] += gain[i] * error
    return arms


def totals(choose, problems, trials):
    """Each trial's regret and distance, summed over the length scales."""
    sums = np.zeros((2, trials))
    for problem in problems:
        apart = distances(problem.points, problem.points)
        for start in range(0, trials, BLOCK):
            draws = problem.draws(start, min(start + BLOCK, trials))
            arms = np.array(choose(problem, draws, apart))
            losses = draws.fields.max(axis=1)[:, None] - np.take_along_axis(draws.fields, arms, 1)
            sums[0, start : start + BLOCK] += losses.sum(axis=1)
            sums[1, start : start + BLOCK] += apart[arms[:, 1:], arms[:, :-1]].sum(axis=1)
    return sums


def main(trials):
    def problems(policy):
        field = {"length_scale": [1, 5, 25]}
        return prepare(grid.cells({"policy": policy, "field": field, "seed": 1}))

    def built_in(problem, draws, apart):
        return play_compiled(problem, draws).arms

    def row(name, price, sums):
        (regret, distance), margin = sums.mean(axis=1) / ucl, 2 * sums[0].std() / trials**0.5
        print(f"| {name} | {price} | {regret:.2f} ± {margin / ucl[0]:.2f} | {distance:.2f} |")

    rng, ucl = np.random.default_rng(0), totals(built_in, problems("ucl"), trials).mean(axis=1)
    print("| Policy | Price of travel | Regret | Distance |\n|---|---|---|---|")
    for weight in (0, 1):
        adaptive = problems({"policy": "adaptive_ucl", "travel_weight": weight})
        row("`adaptive_ucl`", f"`travel_weight` {weight}", totals(built_in, adaptive, trials))
    for name, (family, prices) in FAMILIES.items():
        for price in prices:

            def choose(problem, draws, apart, family=family, price=price):
                prior = 625 * np.exp(-apart / problem.cell.field.length_scale)
                pairs = zip(draws.fields, draws.noise, strict=True)
                return [play(family, price, apart, prior, *pair, rng) for pair in pairs]

            row(name, price, totals(choose, problems("ucl"), trials))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 250)
