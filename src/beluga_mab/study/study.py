"""A study: cells to run, and what to show of their results."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import read_yaml
from beluga_mab.common.notes import legible
from beluga_mab.study import calibration, grid, sweeps
from beluga_mab.study.figures import AXIS, Picture, curves
from beluga_mab.study.results import Result
from beluga_mab.study.scenarios import MAX_SCENARIOS_DRAWN, scenarios
from beluga_mab.study.settings import Cell
from beluga_mab.study.tables import ResultTable

Exhibit = Picture | ResultTable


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
    title = legible(description.pop("title", description.pop("name", None)) or path.stem)
    text = str(description.pop("description", None) or "")
    name = re.sub(r"[^\w-]+", "_", path.stem)[:60]
    wanted = description.pop("axis", None)
    cells = grid.cells(description, source=path)
    try:
        axis = sweeps.choose_axis(cells, wanted)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None

    def show(results: list[Result]) -> Iterator[Exhibit]:
        if axis:
            yield from sweeps.pictures(name, axis, results)
        yield from show_curves(name)(results)

    return Study(name, title, text, cells, show)


def show_curves(
    name: str, metrics: Sequence[str] = tuple(AXIS)
) -> Callable[[list[Result]], Iterator[Picture]]:
    """For each scenario, a figure of each metric with a curve for each policy."""

    def show(results: list[Result]) -> Iterator[Picture]:
        for number, (title, _, group) in enumerate(scenarios(results)[:MAX_SCENARIOS_DRAWN], 1):
            first = next(iter(group.values()))
            for metric in (metric for metric in metrics if metric in first.curves):
                yield curves(f"{name}_{number}_{metric}", title, metric, group)
            if first.problem.cell.checkpoints:
                yield calibration.picture(f"{name}_{number}_calibration", title, group)

    return show
