"""Several runs side by side, as in the thesis's table 5.1."""

import math
import zlib
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

from beluga_mab.analysis import charts, groups, page
from beluga_mab.analysis.drawing import VEHICLES
from beluga_mab.analysis.export import to_csv
from beluga_mab.analysis.line_chart import Axis, Line, chart
from beluga_mab.analysis.log import Array, RunLog
from beluga_mab.analysis.numerals import number
from beluga_mab.analysis.origin import date
from beluga_mab.analysis.sampling import Sampling
from beluga_mab.common.files import write_atomic
from beluga_mab.common.notes import counted, legible
from beluga_mab.common.records import Phase
from beluga_mab.common.statistics import Estimate, with_interval

_COLUMNS = {
    "outcome": "Outcome",
    "policy": "Policy",
    "length_scale_m": "Length scale λ (m)",
    "controller": "Controller",
    "vehicles": "Vehicles",
    "steps": "Steps",
    "time_s": "Time (s)",
    "distance_m": "Distance (m)",
    "mean_speed_mps": "Mean speed (m/s)",
    "straight_distance_m": "In straight lines (m)",
    "regret": "Regret",
}
_CSV_KEYS = (
    *("policy", "length_scale_m", "controller", "vehicles", "outcome", "steps", "time_s"),
    *("distance_m", "mean_speed_mps", "straight_distance_m", "regret", "partial", "seed"),
    *("shortfall", "probability"),
)
_COLOURS = (*VEHICLES, "8793a1")
"""One more than there are dashes, so that twenty lines differ."""

_TERMS = (
    "Field",
    "Arm",
    "Step",
    "Policy",
    "Answer",
    "Shortfall",
    "Regret",
    "Length scale, λ",
    "Seed",
)
_MOST_WARNED = 8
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
    date: str


def entry(name: str, log: RunLog, summary: dict[str, Any], when: str = "") -> Entry:
    """One run's part in a comparison. Its own report is in the folder `name`."""
    sampling, answer = Sampling(log), summary["answer"] or {}
    truth = None if sampling.truth is None else sampling.truth.tobytes()
    field = hash((sampling.points.tobytes(), truth, sampling.minimise))
    figures = summary | {k: answer.get(k) for k in ("length_scale_m", "shortfall", "probability")}
    trial = None if truth is None else (str(summary["seed"]), field)
    run = groups.Run(groups.settings_of(log.config), figures, trial)
    return Entry(name, run, charts.regret(sampling), charts.flown(log, sampling), field, when)


def as_text(entries: Sequence[Entry]) -> str:
    """The tables, in aligned columns for a terminal."""

    def aligned(rows: list[list[str]]) -> str:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    tables = [f"{_CAPTIONS[name]}:\n{aligned(_shown(rows))}" for name, rows in _grouped(entries)]
    return "\n\n".join([aligned(_cells(entries)), *tables])


def write_comparison(entries: Sequence[Entry], folder: Path) -> None:
    """Write comparison.csv and comparison.html, and the tables of any groups."""
    names = groups.names([entry.run for entry in entries])
    rows = (
        [e.name, *(e.run.figures[key] for key in _CSV_KEYS), group, len(e.run.figures["warnings"])]
        for e, group in zip(entries, names, strict=True)
    )
    write_atomic(folder / "comparison.csv", to_csv(["run", *_CSV_KEYS, "group", "warnings"], rows))
    for file in _CAPTIONS:
        (folder / file).unlink(missing_ok=True)
    sections, files = [], {"comparison.csv": "every run"}
    for file, table in _grouped(entries):
        write_atomic(folder / file, _as_csv(table))
        files[file] = "the means" if file == "groups.csv" else "the differences"
        header, *cells = _shown(table)
        parts = page.table(header, cells), page.note(_NOTES[file])
        sections.append(page.section(file.removesuffix(".csv"), _CAPTIONS[file], *parts))
    labels = [*map(_brief, names)] if sections else [entry.name for entry in entries]
    sections.append(_runs_section(entries, labels))
    title = "Beluga searches compared"
    about = page.note(f"{counted(len(entries), 'run')}, compared {date()}") + page.links(files)
    top = f"<header><h1>{title}</h1>{_troubles(entries, labels)}{about}</header>"
    body = top + "".join(sections) + page.glossary(_TERMS)
    write_atomic(folder / "comparison.html", page.document(title, body))


def _troubles(entries: Sequence[Entry], labels: list[str]) -> str:
    """What makes the runs hard to compare, and the first warning of each run that has any."""
    fields: dict[str, set[int]] = {}
    for entry, label in zip(entries, labels, strict=True):
        fields.setdefault(label, set()).add(entry.field)
    caution = "These runs searched different fields, so their regrets do not compare directly."
    parts = [page.note(caution, "warning")] * (len(set(map(frozenset, fields.values()))) > 1)
    warned = [entry for entry in entries if entry.run.figures["warnings"]]
    warned.sort(key=lambda entry: entry.run.figures["outcome"] == Phase.COMPLETED)
    for entry in warned[:_MOST_WARNED]:
        first, *others = entry.run.figures["warnings"]
        text = first + f" Its report has {counted(len(others), 'more warning')}." * bool(others)
        parts.append(f'<p class="warning">{_link(entry)}: {escape(text)}</p>')
    if more := len(warned[_MOST_WARNED:]):
        parts.append(
            page.note(f"The table has {counted(more, 'more run')} with warnings.", "warning")
        )
    return "".join(parts)


def _link(entry: Entry) -> str:
    return page.link(f"{entry.name}/report.html", entry.name)


def _runs_section(entries: Sequence[Entry], labels: list[str]) -> str:
    """Runs with one label share a colour and a dash."""
    order = {label: place for place, label in enumerate(dict.fromkeys(labels))}
    units = {entry.run.figures["unit"] for entry in entries}
    unit = f" ({units.pop()})" if len(units) == 1 and None not in units else ""

    def overlay(title: str, about: str, series: Sequence[Array]) -> str:
        lines, unnamed = [], set(labels)
        for label, rows in zip(labels, series, strict=True):
            if len(rows) and rows[-1, 0]:
                key, place = legible(label) if label in unnamed else "", order[label]
                lines.append(Line(key, rows, _COLOURS[place % len(_COLOURS)], variant=place))
                unnamed.discard(label)
        return chart(title, Axis(charts.STEP, whole=True), lines, about=about)

    header, *cells = _cells(entries)
    rows = []
    for entry, (_, *row) in zip(entries, cells, strict=True):
        about = entry.date + ", seeking the lowest value" * entry.run.figures["minimise"]
        rows.append([page.Html(f"{_link(entry)}<small>{escape(about)}</small>"), *row])
    return page.section(
        "comparison",
        f"{len(entries)} runs",
        page.note("Time and distance are from the first sample to the last, if there was one."),
        page.table(header, rows),
        page.grid(
            overlay(f"Cumulative regret{unit}", charts.REGRET, [e.regret for e in entries]),
            overlay("Distance flown (m)", "Since the first sample", [e.distance for e in entries]),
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
        if key == "outcome":
            return f"{value} (partial)" if summary["partial"] else page.outcome(summary)
        if key == "length_scale_m":
            return "-" if value is None else f"{value:.3g}"
        return value if isinstance(value, str) else number(value)

    rows = ([e.name, *(cell(e.run.figures, key) for key in _COLUMNS)] for e in entries)
    return [["Run", *_COLUMNS.values()], *rows]
