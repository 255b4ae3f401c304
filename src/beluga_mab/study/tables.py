"""Results as tidy tables."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from beluga_mab.common.notes import legible
from beluga_mab.study.results import CURVES, METRICS, Result, marks

FLOWN = ("flown_distance_m", "completed")

_USES_LENGTH_SCALE = ("ucl", "thompson")
_SIDES = {
    "disc": ("spacing", "radius"),
    "line": ("spacing", "length"),
    "rectangle": ("spacing", "length", "width"),
    "volume": ("spacing", "length", "width", "height"),
    "table": ("table",),
}

Row = dict[str, Any]


class Table(NamedTuple):
    """A table: its file's stem, its caption and its rows."""

    name: str
    caption: str
    rows: list[Row]


def header(rows: Sequence[Row]) -> list[str]:
    """Every column that any row has, in the order first met."""
    return list({name: None for row in rows for name in row})


def scenario(result: Result) -> Row:
    """Everything about a cell but its policy."""
    cell = result.problem.cell
    field, layout = cell.field, cell.layout
    row: Row = {"layout": layout.shape, "arms": len(result.problem.points)}
    row |= {f"layout_{side}": getattr(layout, side) for side in _SIDES[layout.shape]}
    shown = ("table", "standardise") if field.table else ("length_scale", "kernel")
    row |= {f"field_{key}": getattr(field, key) for key in (*shown, "mean", "sd", "minimise")}
    read_as = field.model_dump(
        include={"column", "degrees", "no_data", "screen"}, exclude_unset=True
    )
    row |= {f"field_{key}": value for key, value in read_as.items()}
    row |= cell.model_dump(exclude={"policy", "layout", "field", "mission"})
    row |= {f"mission_{key}": value for key, value in cell.mission.items()}
    return {key: legible(value) if isinstance(value, Path) else value for key, value in row.items()}


def contender(result: Result) -> Row:
    """The policy of a cell and what it assumed."""
    policy = result.problem.policy
    row = policy.model_dump(exclude={"label", "options", "noise_sd"})
    row["sequence"] = policy.sequence and legible(policy.sequence)
    row["policy"] = Path(policy.policy).name
    if policy.policy not in _USES_LENGTH_SCALE and not result.problem.own_policy:
        row |= dict.fromkeys(("length_scale", "length_scale_ratio", "kernel"))
    options = {f"option_{key}": value for key, value in policy.options.items()}
    return {"label": label(result), **row, "assumed_noise_sd": policy.noise_sd, **options}


def label(result: Result) -> str:
    """The user's label, or else the policy's name and whatever the study file set for it."""
    given = result.problem.cell.policy
    if given.label:
        return given.label
    options = given.model_dump(exclude_unset=True, exclude={"policy", "options"}) | given.options
    return ", ".join([given.policy.rpartition(":")[2], *phrases(options)])


def phrases(values: Row) -> Iterator[str]:
    """Each entry in a few characters, with the thesis's symbols."""
    short = {"length_scale": "λ", "length_scale_ratio": "λ/λ*", "field_length_scale": "λ*"}
    for key, value in values.items():
        if value is None:
            value = "none"
        text = f"{value:g}" if isinstance(value, float) else Path(str(value)).name
        yield f"{short.get(key, key)} = {text}"


def totals(result: Result) -> Row:
    """Each metric at the last step, and half the width of its 95% interval."""
    row = {}
    for metric in (*METRICS, *(name for name in FLOWN if name in result.arrays)):
        row[metric], row[f"{metric}_ci95"] = map(float, result.total(metric))
    return row


def curve_rows(result: Result) -> Iterator[Row]:
    """Regret and distance at up to a hundred steps."""
    columns = {"step": marks(result.problem.cell.steps).tolist()}
    for metric in CURVES:
        curve = result.curve(metric)
        columns |= {metric: curve.mean.tolist(), f"{metric}_ci95": curve.ci95.tolist()}
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def varying(rows: Sequence[Row]) -> list[Row]:
    """The rows without the columns in which they all agree."""
    keys = [key for key in header(rows) if len({repr(row.get(key)) for row in rows}) > 1]
    return [{key: row[key] for key in keys if key in row} for row in rows]
