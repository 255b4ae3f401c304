"""Run studies into a folder: tables, figures and one page."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from beluga_mab.analysis.export import to_csv
from beluga_mab.common.files import write_atomic
from beluga_mab.common.notes import Notes
from beluga_mab.common.progress import progress_bar
from beluga_mab.study import calibration, page, runner, tables
from beluga_mab.study.figures import Picture
from beluga_mab.study.folder import claim
from beluga_mab.study.problem import prepare
from beluga_mab.study.results import METRICS, Result
from beluga_mab.study.scenarios import pairs, scenarios
from beluga_mab.study.study import Study
from beluga_mab.study.tables import ResultTable, Row

_MEANINGS = {
    "regret": "the sum over the samples of how much worse their arms are than the best",
    "answer_regret": "how much worse the recommended arm is than the best",
    "stopped": "the share of trials that reached the stop_probability, at which their time_s ends",
    "map_rmse": "the map's RMS error over the arms",
    "probability": "what the search stated for its answer being the best arm",
    "right": "the share of answers that were the best arm",
    "coverage": "the share of arms whose 95% interval holds the truth",
}


def conduct(
    studies: Sequence[Study],
    folder: Path,
    *,
    title: str,
    workers: int | None = None,
    scheduler: str | None = None,
) -> list[Result]:
    """Run the studies, or what is left of them in `folder`, and write everything there."""
    notes = Notes()
    problems = prepare([cell for study in studies for cell in study.cells], notes)
    if flown := [problem for problem in problems if problem.cell.fly]:
        from beluga_mab.mission.preflight import check_files
        from beluga_mab.study.flight import configure

        for problem in flown:
            check_files(configure(problem, seed=0)[0])
    claim(folder, [study.name for study in studies], problems, notes)
    notes.show()
    sections, finished = [], []
    with progress_bar() as bar:
        trials = bar.add_task("Trials", total=sum(problem.cell.trials for problem in problems))
        arriving = runner.stream(
            problems,
            folder=folder / "cells",
            workers=workers,
            scheduler=scheduler,
            advance=lambda count: bar.advance(trials, count),
        )
        with closing(arriving):  # a study is drawn while the later ones run
            for study in bar.track(studies, description="Figures"):
                own = list(itertools.islice(arriving, len(study.cells)))
                sections.append((study.title, study.text, _exhibit(study, own, folder)))
                finished.append((study.name, own))
    results = [result for _, own in finished for result in own]
    files = _write_tables(finished, folder) if results else []
    write_atomic(folder / "report.html", page.page(title, sections, notes, files))
    return results


def overviews(results: Sequence[Result]) -> list[ResultTable]:
    """Each cell's totals, and each policy against the first of its scenario."""
    totals, differences = [], []
    for scenario in scenarios(results):
        about, group = scenario.conditions, scenario.results
        totals += [{**about, "policy": name, **tables.totals(group[name])} for name in group]
        for name, first in pairs(scenario, every=False):
            difference = tables.totals(group[name], minus=group[first])
            differences.append({**about, "policy": name, "minus": first, **difference})
    both = [
        ResultTable("totals", "At the end", totals),
        ResultTable("differences", "Paired differences at the end", differences),
    ]
    return [table for table in both if table.rows]


def _exhibit(study: Study, results: list[Result], folder: Path) -> list[str]:
    pieces = []
    for exhibit in study.show(results):
        if isinstance(exhibit, Picture):
            files = exhibit.files(study.title)
            names = [f"figures/{exhibit.name}.{suffix}" for suffix in files]
            for name, content in zip(names, files.values(), strict=True):
                (folder / name).write_bytes(content)
            described = exhibit.caption or exhibit.name
            pieces.append(page.image(files["png"], described, names))
        else:
            (folder / "tables").mkdir(exist_ok=True)
            _write_rows(folder / "tables" / f"{exhibit.name}.csv", exhibit.rows)
            pieces.append(page.table(exhibit.rows, exhibit.caption))
    measured = {metric for result in results for metric in result.metrics}
    meanings = {name: meaning for name, meaning in _MEANINGS.items() if name in measured}
    summaries = [page.table(table.rows, table.caption) for table in overviews(results)]
    return [*summaries, page.glossary(meanings), *pieces]


def _write_tables(studies: list[tuple[str, list[Result]]], folder: Path) -> list[str]:
    """Write the CSV files, and return their names. `cell` joins each to results.csv."""
    cells = [(name, result) for name, results in studies for result in results]
    keyed = [
        ({"study": name, "cell": number, "label": tables.label(result)}, result)
        for number, (name, result) in enumerate(cells)
    ]
    key_of = {id(result): key for key, result in keyed}
    files = {
        "results.csv": [
            key | tables.contender(result) | tables.scenario(result) | tables.totals(result)
            for key, result in keyed
        ],
        "curves.csv": [key | row for key, result in keyed for row in tables.curve_rows(result)],
        "differences.csv": [row for _, own in studies for row in _differences(own, key_of)],
        "calibration.csv": [key | row for key, result in keyed for row in calibration.rows(result)],
    }
    written = [name for name, rows in files.items() if rows]
    for name in written:
        _write_rows(folder / name, files[name])
    metrics = [name for name in METRICS if any(name in result.arrays for _, result in cells)]
    trials = (row for key, result in keyed for row in _trials(key, result, metrics))
    _write_csv(folder / "trials.csv", ["study", "cell", "label", "trial", *metrics], trials)
    return [*written, "trials.csv"]


def _differences(results: list[Result], key_of: dict[int, Row]) -> Iterator[Row]:
    for scenario in scenarios(results):
        for names in pairs(scenario, every=True):
            result, baseline = (scenario.results[name] for name in names)
            minus = {f"minus_{name}": key_of[id(baseline)][name] for name in ("cell", "label")}
            yield key_of[id(result)] | minus | tables.totals(result, minus=baseline)


def _trials(key: Row, result: Result, metrics: list[str]) -> Iterator[tuple[Any, ...]]:
    count = result.problem.cell.trials
    columns = [result.arrays[m].tolist() if m in result.arrays else [None] * count for m in metrics]
    return zip(*map(itertools.repeat, key.values()), range(count), *columns, strict=False)


def _write_rows(path: Path, rows: list[Row]) -> None:
    names = tables.header(rows)
    _write_csv(path, names, ([row.get(name) for name in names] for row in rows))


def _write_csv(path: Path, names: list[str], rows: Iterable[Iterable[Any]]) -> None:
    """NaN, the one value that differs from itself, is an empty cell."""
    known = ([value if value == value else None for value in row] for row in rows)
    write_atomic(path, to_csv(names, known))
