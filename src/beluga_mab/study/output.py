"""Run studies into a folder: tables, figures and one page."""

import hashlib
import json
import math
from collections.abc import Sequence
from pathlib import Path

from beluga_mab.analysis.export import to_csv
from beluga_mab.common.errors import InputError
from beluga_mab.common.files import write_atomic
from beluga_mab.common.notes import Notes
from beluga_mab.common.progress import progress_bar
from beluga_mab.study import page, runner, tables
from beluga_mab.study.figures import Picture
from beluga_mab.study.problem import Problem, prepare
from beluga_mab.study.results import Result
from beluga_mab.study.study import Study
from beluga_mab.study.tables import Row

# Cells of different versions must not be mixed. Change one only when trials give other results.
_POLICIES_VERSION, _FLIGHT_VERSION = "51811834", "2"

_OURS = ("report.html", "results.csv", "curves.csv", "cells", "figures", "tables")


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
    notes.show()
    if flown := [problem for problem in problems if problem.cell.fly]:
        from beluga_mab.mission.preflight import check_files
        from beluga_mab.study.flight import configure

        for problem in flown:
            check_files(configure(problem, seed=0)[0])
    _claim(folder, [study.name for study in studies], problems)
    with progress_bar() as bar:
        trials = bar.add_task("Trials", total=sum(problem.cell.trials for problem in problems))
        results = runner.run(
            problems,
            folder=folder / "cells",
            workers=workers,
            scheduler=scheduler,
            advance=lambda count: bar.advance(trials, count),
        )
        sections, totals, curves, start = [], [], [], 0
        for study in bar.track(studies, description="Figures"):
            own = results[start : start + len(study.cells)]
            sections.append((study.title, study.text, _exhibit(study, own, folder)))
            for number, result in enumerate(own, start):
                key = {"study": study.name, "cell": number}
                about = tables.contender(result) | tables.scenario(result)
                totals.append(key | about | tables.totals(result))
                key["label"] = about["label"]
                curves += [key | row for row in tables.curve_rows(result)]
            start += len(own)
    if results:
        _write_csv(folder / "results.csv", totals)
        _write_csv(folder / "curves.csv", curves)
    write_atomic(folder / "report.html", page.page(title, sections, notes))
    return results


def overview(results: Sequence[Result]) -> list[Row]:
    """A row for each cell: what sets it apart, and its totals."""
    scenarios = tables.varying([tables.scenario(result) for result in results])
    return [
        {**scenario, "policy": tables.label(result), **tables.totals(result)}
        for scenario, result in zip(scenarios, results, strict=True)
    ]


def _exhibit(study: Study, results: list[Result], folder: Path) -> list[str]:
    pieces = []
    for exhibit in study.show(results):
        if isinstance(exhibit, Picture):
            png = exhibit.png()
            (folder / "figures" / f"{exhibit.name}.png").write_bytes(png)
            pieces.append(page.image(png, exhibit.caption))
        else:
            (folder / "tables").mkdir(exist_ok=True)
            _write_csv(folder / "tables" / f"{exhibit.name}.csv", exhibit.rows)
            pieces.append(page.table(exhibit.rows, exhibit.caption))
    return [*pieces, page.table(overview(results), "At the last step")] if results else pieces


def _write_csv(path: Path, rows: list[Row]) -> None:
    names = tables.header(rows)
    values = ([row.get(name) for name in names] for row in rows)
    known = ([None if isinstance(v, float) and math.isnan(v) else v for v in row] for row in values)
    write_atomic(path, to_csv(names, known))


def _claim(folder: Path, names: list[str], problems: list[Problem]) -> None:
    """Make the folder this study's, unless it holds results that the study would replace."""
    keys = "".join(problem.key() for problem in problems)
    flown = _FLIGHT_VERSION * any(problem.cell.fly for problem in problems)
    digest = hashlib.sha256(f"{_POLICIES_VERSION}{flown}{keys}".encode()).hexdigest()
    claim = json.dumps({"format": 1, "studies": names, "digest": digest}) + "\n"
    marker = folder / "study.json"
    if marker.exists():
        if marker.read_bytes() != claim.encode():
            raise InputError(
                f"{folder} holds another study, or this one with other settings or by another "
                "version; choose a new folder"
            )
    elif taken := [name for name in _OURS if (folder / name).exists()]:
        raise InputError(f"{folder} already holds {taken[0]}; choose a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    write_atomic(marker, claim)
    for name in ("cells", "figures"):
        (folder / name).mkdir(exist_ok=True)
