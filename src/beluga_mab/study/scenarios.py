"""Cells that differ only in their policy, and the pairs of those policies to compare."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from beluga_mab.study import tables
from beluga_mab.study.results import Result
from beluga_mab.study.tables import Row

MAX_SCENARIOS_DRAWN = 30
MAX_POLICIES_ALL_PAIRED = 20


class Scenario(NamedTuple):
    """The conditions that set it apart from the others, in words and as a row, and its results."""

    title: str
    conditions: Row
    results: dict[str, Result]  # by a label that no other has


def scenarios(results: Sequence[Result]) -> list[Scenario]:
    """The results, grouped."""
    found: dict[str, Scenario] = {}
    rows = tables.varying([tables.conditions(result.problem.cell) for result in results])
    for result, row in zip(results, rows, strict=True):
        group = found.setdefault(repr(row), Scenario(tables.caption(row), row, {})).results
        label = tables.label(result)
        while label in group:
            label = f"{label} ({len(group) + 1})"
        group[label] = result
    return list(found.values())


def pairs(scenario: Scenario, *, every: bool) -> Iterator[tuple[str, str]]:
    """Each policy's label with the first one's or, if there are not too many, with every other."""
    first, *others = labels = list(scenario.results)
    if every and len(labels) <= MAX_POLICIES_ALL_PAIRED:
        return ((later, earlier) for earlier, later in itertools.combinations(labels, 2))
    return ((label, first) for label in others)
