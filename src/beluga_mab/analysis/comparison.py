"""Several runs side by side, as in the thesis's table 5.1."""

import math
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from beluga_mab.analysis import charts, groups, page
from beluga_mab.analysis.export import to_csv
from beluga_mab.analysis.log import Array, RunLog
from beluga_mab.analysis.sampling import Sampling
from beluga_mab.common.files import write_atomic
from beluga_mab.common.records import Phase
from beluga_mab.common.statistics import Estimate, with_interval

_COLUMNS = {
    "policy": "Policy",
    "length_scale_m": "λ (m)",
    "controller": "Controller",
    "vehicles": "Vehicles",
    "outcome": "Outcome",
    "steps": "Steps",
    "time_s": "Time (s)",
    "distance_m": "Distance (m)",
    "mean_speed_mps": "Mean speed (m/s)",
    "straight_distance_m": "Straight (m)",
    "regret": "Regret",
}
_COLOURS = ("1596a0", "e6269b", "f08a00", "6a51a3", "2b8cf2", "5a9e1e", "d93a2b", "8793a1")
_STYLES = ("solid", "dashed")
_LONGEST_NAME = 60
_CAPTIONS = {
    "groups.csv": "Means, with 95% intervals",
    "differences.csv": "Differences from the first group, with 95% intervals",
}
_NOTES = {
    "groups.csv": "The runs of a group have the same settings, but for the seed. A run that was "
    "only partly recorded is left out. Shortfall is how much worse the answer is than the best "
    "arm, and probability what the search stated for it being the best.",
    "differences.csv": "Groups that met the same fields and noise are paired run by run. An "
    "interval that holds zero is no evidence of a difference.",
}

FILES = ("comparison.csv", "comparison.html", *_CAPTIONS)


class _GroupRow(NamedTuple):
    about: dict[str, Any]
    found: dict[str, Estimate]


class Entry(NamedTuple):
    """What a comparison keeps of one run, so that many fit in memory."""

    name: str
    run: groups.Run
    regret: Array
    distance: Array
    field: int
    """Equal for runs on the same arms and true values."""


def entry(name: str, log: RunLog, summary: dict[str, Any]) -> Entry:
    """One run's part in a comparison."""
    sampling, answer = Sampling(log), summary["answer"] or {}
    truth = None if sampling.truth is None else sampling.truth.tobytes()
    field = hash((sampling.points.tobytes(), truth, sampling.minimise))
    figures = summary | {k: answer.get(k) for k in ("length_scale_m", "shortfall", "probability")}
    trial = None if truth is None else (str(summary["seed"]), field)
    run = groups.Run(groups.settings_of(log.config), figures, trial)
    return Entry(name, run, charts.regret(sampling), charts.flown(log, sampling), field)


def as_text(entries: Sequence[Entry]) -> str:
    """The tables, in aligned columns for a terminal."""

    def aligned(rows: list[list[str]]) -> str:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    tables = [f"{_CAPTIONS[name]}:\n{aligned(_shown(rows))}" for name, rows in _grouped(entries)]
    return "\n\n".join([aligned(_cells(entries)), *tables])


def write_comparison(entries: Sequence[Entry], folder: Path) -> None:
    """Write comparison.csv and comparison.html, and the tables of any groups."""
    keys = [*_COLUMNS, "partial", "seed", "shortfall", "probability"]
    names = groups.names([entry.run for entry in entries])
    rows = (
        [entry.name, *(entry.run.figures[key] for key in keys), group]
        for entry, group in zip(entries, names, strict=True)
    )
    write_atomic(folder / "comparison.csv", to_csv(["run", *keys, "group"], rows))
    for file in _CAPTIONS:
        (folder / file).unlink(missing_ok=True)
    sections = []
    for file, table in _grouped(entries):
        write_atomic(folder / file, _as_csv(table))
        header, *cells = _shown(table)
        parts = page.table(header, cells), page.note(_NOTES[file])
        sections.append(page.section(file.removesuffix(".csv"), _CAPTIONS[file], *parts))
    labels = [*map(_brief, names)] if sections else [entry.name for entry in entries]
    sections.append(_runs_section(entries, labels))
    title = "Beluga searches compared"
    body = f"<h1>{title}</h1>{''.join(sections)}"
    write_atomic(folder / "comparison.html", page.document(title, body))


def _runs_section(entries: Sequence[Entry], labels: list[str]) -> str:
    """Runs with one label share a colour."""
    order = list(dict.fromkeys(labels))

    def overlay(title: str, series: Sequence[Array]) -> str:
        lines = []
        for index, (label, rows) in enumerate(zip(labels, series, strict=True)):
            style, colour = divmod(order.index(label), len(_COLOURS))
            key = label if labels.index(label) == index else ""
            lines.append(page.Line(key, rows, _COLOURS[colour], _STYLES[style % len(_STYLES)]))
        return page.chart(title, "Step", lines)

    header, *cells = _cells(entries)
    fields = {
        frozenset(e.field for e, own in zip(entries, labels, strict=True) if own == label)
        for label in order
    }
    caution = "These runs searched different fields, so their regrets do not compare directly."
    return page.section(
        "comparison",
        f"{len(entries)} runs",
        page.note(caution, "warning") if len(fields) > 1 else "",
        page.table(header, cells),
        page.grid(
            overlay("Cumulative regret", [entry.regret for entry in entries]),
            overlay("Distance flown (m)", [entry.distance for entry in entries]),
        ),
    )


def _grouped(entries: Sequence[Entry]) -> list[tuple[str, list[_GroupRow]]]:
    """The file's name and the rows of each table about groups that has any."""
    found = groups.gather([entry.run for entry in entries])
    means: list[_GroupRow] = []
    differences: list[_GroupRow] = []
    for name, runs in found.items():
        completed = sum(run.figures["outcome"] == Phase.COMPLETED for run in runs)
        about: dict[str, Any] = {"group": name, "runs": len(runs), "completed": completed}
        means.append(_GroupRow(about, groups.means(runs)))
        first, baseline = next(iter(found.items()))
        if name != first:
            about = {"group": name, "minus": first, "paired": groups.paired(runs, baseline)}
            differences.append(_GroupRow(about, groups.differences(runs, baseline)))
    tables = {"groups.csv": means, "differences.csv": differences}
    return [(file, rows) for file, rows in tables.items() if rows]


def _as_csv(rows: list[_GroupRow]) -> str:
    header = [*rows[0].about, *(m + suffix for m in groups.METRICS for suffix in ("", "_ci95"))]
    lines = (
        [*about.values(), *(None if math.isnan(x) else float(x) for e in found.values() for x in e)]
        for about, found in rows
    )
    return to_csv(header, lines)


def _shown(rows: list[_GroupRow]) -> list[list[str]]:
    def word(value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return _brief(value) if isinstance(value, str) else str(value)

    lines = (
        [*map(word, about.values()), *(with_interval(*e) or "unknown" for e in found.values())]
        for about, found in rows
    )
    return [[*map(str.capitalize, rows[0].about), *groups.METRICS.values()], *lines]


def _brief(name: str) -> str:
    """A group's name, which the CSV files have in full. A checksum keeps long ones apart."""
    if len(name) <= _LONGEST_NAME:
        return name
    return f"{name[: _LONGEST_NAME - 8]}… ({zlib.crc32(ascii(name).encode()) % 16**4:04x})"


def _cells(entries: Sequence[Entry]) -> list[list[str]]:
    def cell(summary: dict[str, Any], key: str) -> str:
        value = summary[key]
        if key == "outcome" and summary["partial"]:
            return f"{value} (partial)"
        if key == "length_scale_m":
            return "-" if value is None else f"{value:.3g}"
        return value if isinstance(value, str) else page.number(value)

    rows = ([e.name, *(cell(e.run.figures, key) for key in _COLUMNS)] for e in entries)
    return [["Run", *_COLUMNS.values()], *rows]
