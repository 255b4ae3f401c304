"""Several runs side by side, as in the thesis's table 5.1."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from beluga_mab.analysis import charts, page
from beluga_mab.analysis.export import to_csv
from beluga_mab.analysis.log import Array, RunLog
from beluga_mab.analysis.sampling import Sampling
from beluga_mab.common.files import write_atomic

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


class Entry(NamedTuple):
    """What a comparison keeps of one run, so that many fit in memory."""

    name: str
    figures: dict[str, Any]
    regret: Array
    distance: Array
    field: int
    """Equal for runs on the same arms and true values."""


def entry(name: str, log: RunLog, summary: dict[str, Any]) -> Entry:
    """One run's part in a comparison."""
    sampling = Sampling(log)
    truth = None if sampling.truth is None else sampling.truth.tobytes()
    field = hash((sampling.points.tobytes(), truth, sampling.minimise))
    figures = summary | {"length_scale_m": (summary["answer"] or {}).get("length_scale_m")}
    return Entry(name, figures, charts.regret(sampling), charts.flown(log, sampling), field)


def as_text(entries: Sequence[Entry]) -> str:
    """The table, in aligned columns for a terminal."""
    rows = _cells(entries)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def write_comparison(entries: Sequence[Entry], folder: Path) -> None:
    """Write comparison.csv and comparison.html."""
    keys = [*_COLUMNS, "partial"]
    rows = ([run.name, *(run.figures[key] for key in keys)] for run in entries)
    write_atomic(folder / "comparison.csv", to_csv(["run", *keys], rows))

    def overlay(title: str, series: Sequence[Array]) -> str:
        lines = [
            page.Line(run.name, rows, _COLOURS[n % len(_COLOURS)], _STYLES[n // len(_COLOURS) % 2])
            for n, (run, rows) in enumerate(zip(entries, series, strict=True))
        ]
        return page.chart(title, "Step", lines)

    header, *cells = _cells(entries)
    caution = "These runs searched different fields, so their regrets do not compare directly."
    body = page.section(
        "comparison",
        f"{len(entries)} runs",
        page.note(caution, "warning") if len({run.field for run in entries}) > 1 else "",
        page.table(header, cells),
        page.grid(
            overlay("Cumulative regret", [run.regret for run in entries]),
            overlay("Distance flown (m)", [run.distance for run in entries]),
        ),
    )
    title = "Beluga searches compared"
    write_atomic(folder / "comparison.html", page.document(title, f"<h1>{title}</h1>{body}"))


def _cells(entries: Sequence[Entry]) -> list[list[str]]:
    def cell(summary: dict[str, Any], key: str) -> str:
        value = summary[key]
        if key == "outcome" and summary["partial"]:
            return f"{value} (partial)"
        if key == "length_scale_m":
            return "-" if value is None else f"{value:.3g}"
        return value if isinstance(value, str) else page.number(value)

    rows = ([run.name, *(cell(run.figures, key) for key in _COLUMNS)] for run in entries)
    return [["Run", *_COLUMNS.values()], *rows]
