"""Studies of the questions that the thesis leaves open."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from beluga_mab.common.statistics import Estimate, estimate
from beluga_mab.study.figures import AXIS, Series, lines
from beluga_mab.study.grid import cells
from beluga_mab.study.results import Result
from beluga_mab.study.study import Exhibit, Study, show_curves
from beluga_mab.study.sweeps import over
from beluga_mab.study.tables import ResultTable, Row
from beluga_mab.study.thesis import TRUE_SCALES

RATIOS = [0.5, 0.7, 1, 1.4, 2, 3, 4.5, 7, 10, 15]
QUANTILE_FACTORS = [0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
TRAVEL_WEIGHTS = [0, 0.125, 0.25, 0.5, 1, 2, 4, 8]
TEAM_RATIOS = [0.04, 0.2, 1, 5, 25]

_CHANGES: dict[str, dict[str, dict[str, Any]]] = {
    "area": {f"radius {r} m": {"layout": {"radius": r}} for r in (1.35, 2.7, 5.4)},
    "spacing": {f"spacing {s} m": {"layout": {"spacing": s}} for s in (1.6, 0.8, 0.4)},
    "dimension": {
        "line of 36": {"layout": {"shape": "line", "length": 28}},
        "6 × 6": {"layout": {"shape": "rectangle", "length": 4, "width": 4}},
        "4 × 3 × 3": {"layout": {"shape": "volume", "length": 2.4, "width": 1.6, "height": 1.6}},
    },
    "horizon": {f"{steps:,} steps": {"steps": steps} for steps in (120, 1000, 4000)},
}


def _chunks(results: list[Result], size: int) -> list[list[Result]]:
    return [results[start : start + size] for start in range(0, len(results), size)]


def _benefit(sweep: list[Result]) -> Row:
    """The best ratio of a sweep, and the regret that it saves over the true length scale."""
    regrets = [result.arrays["regret"] for result in sweep]
    best, true = int(np.argmin([regret.mean() for regret in regrets])), regrets[RATIOS.index(1)]
    saving = estimate(100 * (true - regrets[best]) / true.mean())
    return {
        "regret_at_true_scale": true.mean(),
        "best_ratio": RATIOS[best],
        "regret_at_best": regrets[best].mean(),
        "saving_percent": saving.mean,
        "saving_percent_ci95": saving.ci95,
    }


def overestimate() -> Study:
    """Why an overestimate of λ helps, and where."""
    ucl = {"policy": "ucl", "length_scale_ratio": RATIOS}
    tuned = cells({"trials": 2000, "policy": {"exploration": QUANTILE_FACTORS, **ucl}})
    changed = [
        cell
        for group in _CHANGES.values()
        for change in group.values()
        for cell in cells({"trials": 2000, **change, "policy": {"exploration": 1.0, **ucl}})
    ]

    def show(results: list[Result]) -> Iterator[Exhibit]:
        sweeps = iter(_chunks(results, len(RATIOS)))
        factors = [f"quantile × {factor:g}" for factor in QUANTILE_FACTORS]
        rows = []
        for topic, names in {"quantile": factors, **_CHANGES}.items():
            series = []
            for name in names:
                part = next(sweeps)
                rows.append({"change": name, "arms": len(part[0].problem.points), **_benefit(part)})
                line = over(name, RATIOS, part, "regret")
                unit = 1.0 if topic == "quantile" else rows[-1]["regret_at_true_scale"]
                series.append(line._replace(y=Estimate(line.y.mean / unit, line.y.ci95 / unit)))
            axes = ("λ/λ*", AXIS["regret"] if topic == "quantile" else "Regret over that at λ = λ*")
            title = f"ucl at λ* = 5 m, by {topic}"
            yield lines(f"overestimate_{topic}", title, axes, series, log_x=True, points=True)
        yield ResultTable("overestimate", "The best λ/λ*, and what it saves", rows)

    text = "ucl over λ/λ*, as its quantile is scaled down and as the problem changes."
    return Study("overestimate", "Why an overestimate helps", text, tuned + changed, show)


def frontier() -> Study:
    """Regret against distance."""
    policies = [{"policy": "adaptive_ucl", "travel_weight": TRAVEL_WEIGHTS}, "ucl"]

    def show(results: list[Result]) -> Iterator[Exhibit]:
        series = []
        for scale, part in zip(TRUE_SCALES, _chunks(results, len(results) // 3), strict=True):
            *adaptive, ucl = part
            regret, metres = (ucl.total(metric).mean for metric in ("regret", "distance_m"))
            shares = [result.total("distance_m").mean / metres for result in adaptive]
            mean, ci95 = over("", shares, adaptive, "regret").y
            series.append(Series(f"λ* = {scale} m", shares, Estimate(mean / regret, ci95 / regret)))
        title = "adaptive_ucl, from travel_weight 8 (left) through 4, 2, 1 ... to 0 (right)"
        axes = ("Distance over that of ucl given λ*", "Regret over that of ucl given λ*")
        yield lines("frontier", title, axes, series, log_x=True, points=True)

    grid = cells({"field": {"length_scale": TRUE_SCALES}, "answers": False, "policy": policies})
    text = "What travel_weight trades, in the tank over 1,000 steps."
    return Study("frontier", "Regret against distance", text, grid, show)


def planners() -> Study:
    """Every built-in planner in the tank."""
    policies = ["adaptive_ucl", "ucl", "ucl_independent", "thompson", "ucb", "lawnmower"]
    grid = cells({"field": {"length_scale": TRUE_SCALES}, "policy": policies})
    text = "ucl and thompson are given the true length scale; adaptive_ucl is not."
    return Study("planners", "The planners compared", text, grid, show_curves("planners"))


def team() -> Study:
    """A wrong length scale in a team, with and without shared correlation."""
    teams = {"one vehicle": {"vehicles": 1}} | {
        f"four, {allocation}": {"vehicles": 4, "allocation": allocation}
        for allocation in ("regions", "free")
    }
    policies = [
        "ucl_independent",
        {"policy": "ucl", "length_scale_ratio": TEAM_RATIOS},
        "adaptive_ucl",
    ]

    def show(results: list[Result]) -> Iterator[Exhibit]:
        parts = dict(zip(teams, _chunks(results, len(results) // len(teams)), strict=True))
        ratios = [0.01, *TEAM_RATIOS]
        for metric in ("regret", "answer_regret", "time_s"):
            series = [over(name, ratios, part[:-1], metric) for name, part in parts.items()]
            axes = ("λ/λ* (leftmost: no correlation)", AXIS[metric])
            title = "ucl at λ* = 5 m, 120 samples in all"
            yield lines(f"team_{metric}", title, axes, series, log_x=True, points=True)

    grid = [
        cell
        for crew in teams.values()
        for cell in cells({"steps": 120, **crew, "policy": policies})
    ]
    text = "Vehicles share one belief, fly straight at 0.25 m/s and keep their goals 0.75 m apart."
    return Study("team", "A team with a wrong length scale", text, grid, show)
