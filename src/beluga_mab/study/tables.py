"""Results as tidy tables."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from beluga_mab.common.notes import legible
from beluga_mab.common.statistics import estimate
from beluga_mab.study.results import Result
from beluga_mab.study.settings import Cell, ContenderSettings

_UNCORRELATED = ("ucb", "ucl_independent")
_ASSUMED = ("noise_sd", "probe_lag", "probe_drift")
"""Settings that both a policy and the truth have."""

_ALWAYS_SHOWN = (
    *("noise_sd", "steps", "trials", "seed", "vehicles", "allocation", "separation", "speed"),
    *("dwell", "fly"),
)
_FILES = ("layout_table", "field_table", "field_function", "sequence")
_SIDES = {
    "disc": ("spacing", "radius"),
    "line": ("spacing", "length"),
    "rectangle": ("spacing", "length", "width"),
    "volume": ("spacing", "length", "width", "height"),
    "table": ("table",),
}

Row = dict[str, Any]


class ResultTable(NamedTuple):
    """A table: its file's stem, its caption and its rows."""

    name: str
    caption: str
    rows: list[Row]


def header(rows: Sequence[Row]) -> list[str]:
    """Every column that any row has, in the order first met."""
    return list({name: None for row in rows for name in row})


def conditions(cell: Cell) -> Row:
    """Everything about a cell but its policy. What has no effect on it is left out, or None."""
    field, layout = cell.field, cell.layout
    row: Row = {"layout": "measured" if field.table else layout.shape}
    sides = ("radius",) if field.table else _SIDES[layout.shape]
    sides += ("height",) * (bool(field.table) and "height" in layout.model_fields_set)
    row |= {f"layout_{side}": getattr(layout, side) for side in sides}
    shown = ["length_scale", "kernel"]
    if not field.random:
        shown = ["table" if field.table else "function", "standardise"]
    shown += ["mean", "sd"] * (field.random or field.standardise) + ["minimise"]
    read_as = ("column", "degrees", "no_data", "screen", "max_arms")
    shown += [key for key in read_as if key in field.model_fields_set]
    row |= {f"field_{key}": getattr(field, key) for key in shown}
    row |= {f"field_option_{key}": value for key, value in field.options.items()}
    row |= {key: getattr(cell, key) for key in _ALWAYS_SHOWN}
    row |= cell.model_dump(exclude={"policy", "layout", "field", "mission"}, exclude_unset=True)
    if cell.noise_share is not None:
        row["noise_sd"] = None
    if cell.fly is True:
        row |= {"separation": None, "speed": None}
    row |= {f"mission_{key}": value for key, value in cell.mission.items()}
    return {key: legible(value) if key in _FILES else value for key, value in row.items()}


def scenario(result: Result) -> Row:
    """A cell's conditions, and the number of arms that they give."""
    row = conditions(result.problem.cell)
    return {"layout": row["layout"], "arms": len(result.problem.points)} | row


def contender(result: Result) -> Row:
    """The policy of a cell and what it assumed."""
    policy, field = result.problem.policy, result.problem.cell.field
    row = policy.model_dump(exclude={"label", "options", *_ASSUMED})
    row["sequence"] = policy.sequence and legible(policy.sequence)
    row["policy"] = legible(Path(policy.policy).name)
    if policy.policy in _UNCORRELATED:
        row |= {"length_scale": None, "kernel": None}
    if not (row["length_scale"] and field.random):
        row["length_scale_ratio"] = None
    elif "length_scale" in result.problem.cell.policy.model_fields_set:
        row["length_scale_ratio"] = row["length_scale"] / field.length_scale
    row["assumed_noise_sd"] = policy.noise_sd
    row |= {
        name: value
        for name, value in stated(policy).items()
        if name.startswith(("assumed_probe", "option_"))
    }
    return {"label": label(result), **row}


def stated(policy: ContenderSettings) -> Row:
    """What the study's file set for a policy, under the names of its columns."""
    given = policy.model_dump(exclude_unset=True, exclude={"options"})
    row = {f"assumed_{key}" if key in _ASSUMED else key: value for key, value in given.items()}
    return row | {f"option_{key}": value for key, value in policy.options.items()}


def label(result: Result, *, without: str = "") -> str:
    """The user's label, or else the policy's name and whatever the study file set for it."""
    cell = result.problem.cell
    if cell.policy.label:
        return legible(cell.policy.label)
    given = {k: v for k, v in stated(cell.policy).items() if k not in ("policy", "label", without)}
    if "length_scale_ratio" in given and ("length_scale" in given or not cell.field.random):
        del given["length_scale_ratio"]  # it is a factor on some other length than λ*
        given["length_scale"] = result.problem.policy.length_scale
    short = {key.removeprefix("assumed_").removeprefix("option_"): v for key, v in given.items()}
    return ", ".join([cell.policy.policy.rpartition(":")[2], *phrases(short)])


def phrases(values: Row) -> Iterator[str]:
    """Each entry in a few characters, with the thesis's symbols."""
    short = {"length_scale": "λ", "length_scale_ratio": "λ/λ*", "field_length_scale": "λ*"}
    short |= {"field_function": "field", "field_table": "field"}
    for key, value in values.items():
        text = f"{value:g}" if isinstance(value, float) else legible(value)
        if value is None:
            text = "none"
        yield f"{short.get(key, key)} = {Path(text).name if key in _FILES else text}"


def caption(row: Row) -> str:
    """Conditions in words."""
    return ", ".join(phrases({key: value for key, value in row.items() if value is not None}))


def totals(result: Result, *, minus: Result | None = None) -> Row:
    """Each metric at the end, less any other's in the same trial, and half its 95% interval."""
    row = {}
    for metric in result.metrics:
        values = result.arrays[metric] - (minus.arrays[metric] if minus else 0)
        row[metric], row[f"{metric}_ci95"] = map(float, estimate(values))
    return row


def curve_rows(result: Result) -> list[Row]:
    """Regret and distance at up to a hundred moments, and the answer at each checkpoint."""
    axis = "time_s" if result.problem.cell.time_budget else "step"
    rows: dict[float, Row] = {}
    for metric in result.curves:
        columns = (result.moments(metric), *result.curve(metric))
        for moment, mean, ci95 in zip(*(column.tolist() for column in columns), strict=True):
            rows.setdefault(moment, {axis: moment}).update({metric: mean, f"{metric}_ci95": ci95})
    return list(rows.values())


def varying(rows: Sequence[Row]) -> list[Row]:
    """The rows without the columns in which they all agree."""
    keys = [key for key in header(rows) if len({repr(row.get(key)) for row in rows}) > 1]
    return [{key: row[key] for key in keys if key in row} for row in rows]
