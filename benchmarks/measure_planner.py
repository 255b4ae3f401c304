"""Regret, distance and calibration of `adaptive_ucl`, as Markdown tables.

Run as `python benchmarks/measure_planner.py [FIELD.csv ...]`. Each table of x, y and value is added
to the measured fields. The seed is one that the policy's constants were not fitted on.
"""

import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from beluga_mab.common.kernels import EXPONENTIAL, MATERN52, draw_fields
from beluga_mab.common.notes import Notes
from beluga_mab.field import measured
from beluga_mab.field.cleaning import read_measured
from beluga_mab.field.placement import Placement
from beluga_mab.field.settings import TableSettings
from beluga_mab.study import grid, runner
from beluga_mab.study.problem import BLOCK, prepare
from beluga_mab.study.trials import play_compiled

SEED = 2077
SCALES = [1, 5, 25]
METRICS = ("regret", "distance_m")


def table(*header):
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")


def row(*cells):
    print("| " + " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells) + " |")


def means(problems):
    return np.array([[r.total(metric).mean for metric in METRICS] for r in runner.run(problems)])


def in_tank(policy, steps, trials):
    description = {"field": {"length_scale": SCALES}, "steps": steps, "trials": trials}
    description["answers"] = False
    return prepare(grid.cells({**description, "seed": SEED, "policy": policy}))


def tank():
    table("Steps", "Not told", "Regret", "at λ* = 1", "5", "25", "Distance")
    withheld = {
        "λ*": {},
        "λ* or the horizon": {"knows_horizon": False},
        "λ*, noise, mean or SD": (untold := dict.fromkeys(("noise_sd", "prior_mean", "prior_sd"))),
        "Anything": untold | {"knows_horizon": False},
    }
    for (name, policy), steps in product(withheld.items(), (1000, 120)):
        trials = 1000 if policy else 10_000
        ours, ucl = (means(in_tank(each, steps, trials)) for each in (policy, "ucl"))
        regret, distance = ours.sum(axis=0) / ucl.sum(axis=0)
        row(f"{steps:,}", name, f"{regret:.3f}", *(ours / ucl)[:, 0], f"{distance:.3f}")


def wrong_priors():
    table("Guess", "Regret over that with the right guesses", "at λ* = 1", "5", "25")
    right = means(in_tank("adaptive_ucl", 1000, 1000))[:, 0]
    for name, change in {
        "`prior_mean` 50 too low": {"prior_mean": 25},
        "`prior_mean` 50 too high": {"prior_mean": 125},
        "`prior_sd` a third": {"prior_sd": 20 / 3},
        "`prior_sd` three times": {"prior_sd": 60},
        "`noise_sd` half": {"noise_sd": 15},
        "`noise_sd` double": {"noise_sd": 60},
        "None given": dict.fromkeys(("noise_sd", "prior_mean", "prior_sd")),
    }.items():
        wrong = means(in_tank(change, 1000, 1000))[:, 0]
        row(name, wrong.sum() / right.sum(), *(wrong / right))


def calibration():
    stated, right = [], []
    for steps in (30, 120, 1000):
        for problem in in_tank("adaptive_ucl", steps, 500):
            for start in range(0, 500, BLOCK):
                draws = problem.draws(start, start + BLOCK)
                played = play_compiled(problem, draws)
                for arms, field, noise in zip(played.arms, draws.fields, draws.noise, strict=True):
                    search = problem.search()
                    search.tell_all(arms, field[arms] + noise)
                    stated.append(search.answer().probability)
                    right.append(search.best() == field.argmax())
    stated, right = np.array(stated), np.array(right)
    table("Stated probability", "Searches", "Mean stated", "Share right")
    for low, high in ((0, 0.2), (0.2, 0.4), (0.4, 0.6), (0.6, 0.8), (0.8, 0.9), (0.9, 1)):
        inside = (stated > low) & (stated <= high)
        row(f"{low} to {high}", inside.sum(), stated[inside].mean(), right[inside].mean())


def made_up(kind, rng):
    places = np.column_stack([rng.random((100, 2)), np.zeros(100)])
    rough, smooth = (draw_fields(places, k, 0.25, rng, 1)[0] for k in (EXPONENTIAL, MATERN52))
    return places, {
        "smooth": smooth,
        "rough": rough + 0.7 * rng.standard_normal(100),
        "skewed": np.exp(0.8 * rough),
        "trending": rough + 4 * places[:, :2] @ rng.normal(size=2),
    }[kind]


def against_ucl(make, rng, *, fields=100, trials=15):
    """Regret and distance over those of `ucl`, on sets of 100 points scaled to the tank."""
    description = {"steps": 500, "trials": trials, "policy": ["adaptive_ucl", "ucl"]}
    description["answers"] = False
    sums = np.zeros((2, 2))
    for seed in range(SEED, SEED + fields):
        places, values = make(rng)
        scene = {
            "points": Placement.around(places, 2.7, [2.0]).in_tank(places[:, :2], places[:, 2]),
            "values": measured.standardise(values, 75, 25),
        }
        sums += means(
            [replace(p, **scene) for p in prepare(grid.cells(description | {"seed": seed}))]
        )
    return sums[0] / sums[1]


def other_fields(paths):
    rng = np.random.default_rng(SEED)
    table("Field", "Regret", "Distance")
    for kind in ("smooth", "rough", "skewed", "trending"):
        row(f"Made up, {kind}", *against_ucl(lambda rng, kind=kind: made_up(kind, rng), rng))
    ratios = []
    for path in paths:
        field = read_measured(path, TableSettings(), Notes())
        places = np.column_stack([Placement.fitting(field, 1, [0]).plane(field), field.heights])

        def subset(rng, places=places, values=field.values):
            kept = np.sort(rng.permutation(len(values))[:100])
            return places[kept], values[kept]

        ratios.append(against_ucl(subset, rng))
        row(path.stem, *ratios[-1])
    if ratios:
        row("Geometric mean of the measured", *np.exp(np.log(ratios).mean(axis=0)))


if __name__ == "__main__":
    tank()
    other_fields([Path(name) for name in sys.argv[1:]])
    wrong_priors()
    calibration()
