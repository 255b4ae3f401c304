"""A study: cells to run, and what to show of their results."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import read_yaml
from beluga_mab.common.notes import legible
from beluga_mab.study import grid, tables
from beluga_mab.study.figures import Picture, curves
from beluga_mab.study.results import CURVES, Result
from beluga_mab.study.settings import Cell
from beluga_mab.study.tables import Table

MAX_SCENARIOS_DRAWN = 30

Exhibit = Picture | Table


class Study(NamedTuple):
    """`show` is given one result for each of `cells`."""

    name: str
    title: str
    text: str
    cells: list[Cell]
    show: Callable[[list[Result]], Iterable[Exhibit]]

    def resized(self, *, trials: int | None = None, seed: int | None = None) -> "Study":
        """With another seed, or another number of trials wherever there is more than one."""
        cells = []
        for cell in self.cells:
            values = cell.model_dump(exclude_unset=True)
            values |= {} if trials is None or cell.trials == 1 else {"trials": trials}
            cells.append(Cell.parse(values | ({} if seed is None else {"seed": seed})))
        return self._replace(cells=cells)


def read_study(path: Path) -> Study:
    """The study that a YAML file describes."""
    description = read_yaml(path)
    if description.pop("format", 1) != 1:
        raise InputError(f"{path}: this version reads only `format: 1`")
    title = legible(description.pop("title", description.pop("name", path.stem)))
    text = str(description.pop("description", ""))
    name = re.sub(r"[^\w-]+", "_", path.stem)[:60]
    return Study(name, title, text, grid.cells(description, source=path), show_curves(name))


def show_curves(
    name: str, metrics: Sequence[str] = CURVES
) -> Callable[[list[Result]], Iterator[Picture]]:
    """For each scenario, a figure of each metric with a curve for each policy."""

    def show(results: list[Result]) -> Iterator[Picture]:
        scenarios: dict[str, dict[str, Result]] = defaultdict(dict)
        rows = tables.varying([tables.scenario(result) for result in results])
        for result, row in zip(results, rows, strict=True):
            group, label = scenarios[", ".join(tables.phrases(row))], tables.label(result)
            group[f"{label} ({len(group) + 1})" if label in group else label] = result
        for index, (title, group) in enumerate(list(scenarios.items())[:MAX_SCENARIOS_DRAWN]):
            for metric in metrics:
                yield curves(
                    f"{name}_{index + 1}_{metric}",
                    f"{name}: {title}" if title else name,
                    metric,
                    group,
                )

    return show
