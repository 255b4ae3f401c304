"""Figures whose axis is a setting that the study sweeps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from beluga_mab.common.errors import InputError
from beluga_mab.common.statistics import Estimate
from beluga_mab.study import tables
from beluga_mab.study.figures import AXIS, Picture, Series, lines, needs_log_scale
from beluga_mab.study.results import Result
from beluga_mab.study.scenarios import MAX_SCENARIOS_DRAWN
from beluga_mab.study.settings import Cell, ContenderSettings, LayoutSettings, TruthSettings
from beluga_mab.study.tables import Row

_NOT_SWEEPS = ("seed", "trials", "checkpoints")


def over(name: str, x: Sequence[float], results: Sequence[Result], metric: str) -> Series:
    """A metric's totals as one line."""
    return Series(name, x, Estimate(*np.array([result.total(metric) for result in results]).T))


def choose_axis(cells: Sequence[Cell], wanted: object) -> str | None:
    """The column that `wanted` names, or else the one with most values, if it has three."""
    swept: dict[str, set[float]] = defaultdict(set)
    for cell in cells:
        for name, value in _numbers(cell).items():
            swept[name].add(value)
    counts = {name: len(values) for name, values in swept.items() if len(values) > 1}
    if wanted is None:
        fit = [name for name, count in counts.items() if count > 2 and name not in _NOT_SWEEPS]
        return max(fit, key=counts.__getitem__, default=None)
    path = str(wanted).strip().lower().replace("options.", "option.").replace(".", "_")
    own = path.removeprefix("policy_").removeprefix("policies_")
    for spelling in (path, f"assumed_{own}", own):
        for name in counts:
            if name.lower().replace(".", "_") == spelling:
                return name
    cure = f"these have: {', '.join(counts)}" if counts else "give one a list of numbers"
    raise InputError(f"axis: {wanted!r} is not a setting with several numbers; {cure}")


def pictures(name: str, axis: str, results: Sequence[Result]) -> Iterator[Picture]:
    """Each metric at the end against `axis`, with a line for each policy."""
    cells = [result.problem.cell for result in results]
    of_policy = any(axis in tables.stated(cell.policy) for cell in cells)
    others = [{**tables.conditions(cell), axis: None} for cell in cells]
    panels: dict[str, tuple[Row, dict[str, dict[float | None, Result]]]] = {}
    for result, cell, row in zip(results, cells, tables.varying(others), strict=True):
        if (x := _numbers(cell).get(axis)) is not None or of_policy:
            _, group = panels.setdefault(repr(row), (row, defaultdict(dict)))
            label = tables.label(result, without="" if x is None else axis)
            while x in group[label] or (group[label] and (None in group[label]) != (x is None)):
                label += "′"
            group[label][x] = result
    for number, (row, group) in enumerate(list(panels.values())[:MAX_SCENARIOS_DRAWN], 1):
        yield from _panel(f"{name}_sweep_{number}", tables.caption(row), axis, group)


def _panel(
    name: str, title: str, axis: str, group: dict[str, dict[float | None, Result]]
) -> Iterator[Picture]:
    """A policy that has no such setting is a level line."""
    every = sorted({x for line in group.values() for x in line if x is not None})
    log_x = 0 < 20 * every[0] <= every[-1]
    results = [result for line in group.values() for result in line.values()]
    for metric in (m for m in AXIS if all(m in result.metrics for result in results)):
        series = []
        for label, line in group.items():
            x = [every[0], every[-1]] if None in line else [x for x in every if x in line]
            series.append(over(label, x, [line.get(at) or line[None] for at in x], metric))
        yield lines(
            f"{name}_{metric}",
            title,
            (_with_unit(axis), AXIS[metric]),
            series,
            log_x=log_x,
            log_y=needs_log_scale(metric, series),
            points=True,
        )


def _with_unit(axis: str) -> str:
    declared = ContenderSettings.model_fields | Cell.model_fields
    declared |= {f"field_{name}": info for name, info in TruthSettings.model_fields.items()}
    declared |= {f"layout_{name}": info for name, info in LayoutSettings.model_fields.items()}
    extra = getattr(declared.get(axis.removeprefix("assumed_")), "json_schema_extra", {})
    return f"{axis} ({extra['unit']})" if extra.get("unit") in ("s", "m", "m/s") else axis


def _numbers(cell: Cell) -> dict[str, float]:
    settings: dict[str, Any] = tables.conditions(cell) | tables.stated(cell.policy)
    return {name: value for name, value in settings.items() if type(value) in (int, float)}
