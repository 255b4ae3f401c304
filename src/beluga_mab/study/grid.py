"""A study's description, in which every list stands for alternatives, as a list of cells."""

import itertools
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from beluga_mab.bandit.settings import ROUTE_POLICIES
from beluga_mab.common.errors import InputError
from beluga_mab.common.files import absolute_path
from beluga_mab.study.settings import MAX_CELLS, Cell

CHECKPOINTS = 10

_PLURALS = {"policies": "policy", "layouts": "layout", "fields": "field"}


def cells(description: Mapping[str, Any], *, source: Path | None = None) -> list[Cell]:
    """Every combination, with the policy varying fastest. Paths are relative to `source`."""
    named: dict[str, Any] = {}
    for given, value in description.items():
        key = str(given).strip().lower()
        if (key := _PLURALS.get(key, key)) in named:
            raise InputError(f"{source}: {key} is given twice")
        named[key] = value
    if "policy" not in named:
        raise InputError(f"{source}: no `policies`; list some, as in `policies: [ucb, ucl]`")
    named["policy"] = named.pop("policy")
    try:
        combinations = _expand(named, "")
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    folder = source.parent if source else Path()
    grid = [_anchor(Cell.parse(values, source=source), folder) for values in combinations]
    if "checkpoints" not in named and any(map(_is_about_the_answer, grid)):
        grid = [c.model_copy(update={"checkpoints": CHECKPOINTS * c.answers}) for c in grid]
    return list({cell.as_json(exclude_unset=True): cell for cell in grid}.values())


def _is_about_the_answer(cell: Cell) -> bool:
    """Scoring an answer costs far more than a step, so a plain study of regret goes without."""
    planned = cell.policy.policy in ROUTE_POLICIES
    return bool(planned or cell.timed or cell.field.function or cell.probe_faults)


def _expand(value: Any, key: str) -> list[Any]:
    if isinstance(value, Mapping):
        choices = [_expand(item, str(name)) for name, item in value.items()]
        _check_size(math.prod(map(len, choices)))
        return [dict(zip(value, chosen, strict=True)) for chosen in itertools.product(*choices)]
    if not isinstance(value, list | tuple):
        return [value]
    if not value:
        raise InputError(f"{key} is an empty list")
    alternatives = []
    for item in value:
        alternatives += _expand(item, key)
        _check_size(len(alternatives))
    return alternatives


def _check_size(count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(f"the grid has more than {MAX_CELLS:,} cells; split the study")


def _anchor(cell: Cell, folder: Path) -> Cell:
    """The cell with each file named from the current folder."""

    def locate(name: str | Path) -> Path:
        here, beside = (absolute_path(str(name).replace("\\", "/"), at) for at in (None, folder))
        return here if here.exists() and not beside.exists() else beside

    update = {}
    for section, key in (("layout", "table"), ("field", "table"), ("policy", "sequence")):
        settings = getattr(cell, section)
        if path := getattr(settings, key):
            update[section] = settings.model_copy(update={key: locate(path)})
    for section, key in (("policy", "policy"), ("field", "function")):
        settings = getattr(cell, section)
        file, _, function = (getattr(settings, key) or "").rpartition(":")
        if file:
            update[section] = settings.model_copy(update={key: f"{locate(file)}:{function}"})
    return cell.model_copy(update=update)
