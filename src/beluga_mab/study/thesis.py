"""The studies of J. Valverde Lizano's thesis (Princeton, 2016), at their full size."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.linalg import expm

from beluga_mab.common.kernels import EXPONENTIAL, Floats, draw_fields
from beluga_mab.common.statistics import Estimate
from beluga_mab.field.layouts import disc
from beluga_mab.study.figures import AXIS, Series, lines, maps
from beluga_mab.study.grid import cells
from beluga_mab.study.results import CURVES, Result
from beluga_mab.study.study import Exhibit, Study, show_curves
from beluga_mab.study.sweeps import over
from beluga_mab.study.tables import ResultTable, label

TRUE_SCALES = [1, 5, 25]
SWEEP = [n / 5 for n in (1, 3, 5, 10, 15, 20, 25, 30, 35, 40, 60, 80, 100, 125, 150, 175, 200)]

_BASELINES = [
    "ucb",
    {"policy": "ucl_independent", "prior": "specific", "label": "independent, specific"},
]
_TANK_POLICIES = [*_BASELINES, {"policy": "ucl", "length_scale": TRUE_SCALES}]


def fields() -> Study:
    """Figure 3.3."""

    def show(_: list[Result]) -> Iterator[Exhibit]:
        points, rng = disc(2.7, 0.1, [2.0]), np.random.default_rng(0)
        drawn = {
            scale: 75 + 25 * draw_fields(points, EXPONENTIAL, scale, rng, 1)[0]
            for scale in (0.001, 0.2, 0.8, 1000.0)
        }
        panels = {f"λ* = {scale:g} m": values for scale, values in drawn.items()}
        yield maps("fields", "Random fields on a 0.1 m grid", points, panels)
        rows = [
            {"field_length_scale": scale, "mean": v.mean(), "sd": v.std(), "range": np.ptp(v)}
            for scale, v in drawn.items()
        ]
        yield ResultTable("fields", "The four fields", rows)

    text = "Figure 3.3. A short length scale gives noise, and a long one a nearly uniform field."
    return Study("fields", "Fields", text, [], show)


def step_response(times: Floats) -> Floats:
    """Height after a 1 m step: plant 0.1/(7.5 s² + 16.89 s) under PI 600 + 25/s, unsaturated."""
    # The state is height, its rate, the integral of the error, and the constant reference.
    gain = 0.1 / 7.5
    system = np.array(
        [[0, 1, 0, 0], [-600 * gain, -16.89 / 7.5, 25 * gain, 600 * gain], [-1, 0, 0, 1], [0] * 4]
    )
    advance, states = expm(system * (times[1] - times[0])), [np.array([0.0, 0, 0, 1])]
    for _ in times[1:]:
        states.append(advance @ states[-1])
    return np.array([height for height, *_ in states])


def height_step() -> Study:
    """Figure 3.2."""

    def show(_: list[Result]) -> Iterator[Exhibit]:
        times = np.linspace(0, 8, 8001)
        height = step_response(times)
        line = Series("height", times, Estimate(height, 0 * height))
        yield lines("height_step", "Response to a 1 m step", ("Time (s)", "Height (m)"), [line])
        settled = times[np.flatnonzero(np.abs(height - 1) > 0.1)[-1] + 1]
        row = {"peak_m": height.max(), "within_10_cm_after_s": settled}
        yield ResultTable("height_step", "Peak and settling time", [row])

    text = "Figure 3.2. The linear height loop, without the motor's limit."
    return Study("height_step", "Height step", text, [], show)


def line() -> Study:
    """Figures 4.1 to 4.3 and A.1."""
    ucls = [
        {"policy": policy, "prior": prior, "label": f"{name}, {prior}"}
        for policy, name in (("ucl_independent", "independent"), ("ucl", "ucl"))
        for prior in ("specific", "master")
    ]
    grid = {
        "layout": {"shape": "line", "length": 9, "spacing": 1},
        "field": {"length_scale": [1, 5, 10, 100]},
        "steps": 2000,
        "trials": 500,
        "policy": ["ucb", *ucls],
    }
    text = "Figures 4.1 to 4.3 and A.1. Ten arms 1 m apart; ucl is given the true length scale."
    return Study("line", "Line", text, cells(grid), show_curves("line", ["regret"]))


def tank() -> Study:
    """Figures 4.4 to 4.9."""
    grid = {"field": {"length_scale": TRUE_SCALES}, "policy": _TANK_POLICIES}
    text = "Figures 4.4 to 4.9. The tank's 37 arms, with right and wrong length scales."
    return Study("tank", "Tank", text, cells(grid), show_curves("tank"))


def sweep() -> Study:
    """Figures 4.10, 4.11 and A.2 to A.5."""

    def show(results: list[Result]) -> Iterator[Exhibit]:
        for index, scale in enumerate(TRUE_SCALES):
            part = results[index * len(SWEEP) : (index + 1) * len(SWEEP)]
            for metric in CURVES:
                series = [over("ucl", SWEEP, part, metric)]
                name, title = f"sweep_{scale}_{metric}", f"λ* = {scale} m, at the last step"
                yield lines(name, title, ("λ/λ*", AXIS[metric]), series, log_x=True, points=True)

    grid = {
        "field": {"length_scale": TRUE_SCALES},
        "policy": {"policy": "ucl", "length_scale_ratio": SWEEP},
    }
    text = "Figures 4.10, 4.11 and A.2 to A.5. ucl with λ from a fifth of λ* to 40 times it."
    return Study("sweep", "Sweep", text, cells(grid), show)


def gross_overestimate() -> Study:
    """Figures A.6 and A.7."""
    grid = {"policy": [*_BASELINES, {"policy": "ucl", "length_scale": [1, 5, 10_000]}]}
    text = "Figures A.6 and A.7. λ* = 5 m, and a length scale 2,000 times too long."
    name = "gross_overestimate"
    return Study(name, "Gross overestimate", text, cells(grid), show_curves(name))


def robot() -> Study:
    """Figures 5.1 to 5.8 and table 5.1."""

    def show(results: list[Result]) -> Iterator[Exhibit]:
        played = [result for result in results if not result.problem.cell.fly]
        flown = {label(result): result for result in results if result.problem.cell.fly}
        yield from show_curves("robot")(played)
        problem = played[0].problem
        steps, field = played[0].moments("regret"), problem.draws(0, 1).fields[0]
        for metric in CURVES:
            first = [(label(result), result.arrays[f"first_{metric}"]) for result in played]
            series = [Series(name, steps, Estimate(y, 0 * y)) for name, y in first]
            yield lines(f"robot_one_{metric}", "The first trial", ("Step", AXIS[metric]), series)
        visits: dict[str, Any] = {
            label(result): np.bincount(result.arrays["first_arms"], minlength=len(field))
            for result in played
        }
        title = "The first trial's field, and visits to each arm"
        yield maps("robot_visits", title, problem.points, {"field": field, **visits})
        paths = {name: result.arrays["first_path"] for name, result in flown.items()}
        title = "The first trial, flown by the thesis's control law"
        yield maps("robot_paths", title, problem.points, dict.fromkeys(flown, field), paths=paths)
        rows = []
        for name, result in flown.items():
            time, metres = (result.arrays[key][0] for key in ("time_s", "flown_distance_m"))
            rows.append({"label": name, "time_s": time, "distance_m": metres})
            rows[-1]["mean_speed_mps"] = metres / time if time else 0.0
        yield ResultTable("robot_flights", "The flights (table 5.1)", rows)

    flights = {
        "steps": 120,
        "trials": 1,
        "dwell": 0,
        "fly": "replay",
        "mission": {"controller": "thesis"},
        "policy": _TANK_POLICIES[-1],
    }
    grid = cells({"steps": 120, "policy": _TANK_POLICIES}) + cells(flights)
    text = "Figures 5.1 to 5.8 and table 5.1. λ* = 5 m and 120 steps; one trial is also flown."
    return Study("robot", "Robot", text, grid, show)
