"""The files that every run leaves beside its bag."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from beluga_mab.analysis import export
from beluga_mab.analysis.log import RunLog
from beluga_mab.analysis.report import report
from beluga_mab.analysis.sampling import Sampling
from beluga_mab.analysis.summary import summarise
from beluga_mab.common.files import write_atomic

FILES: dict[str, Callable[[RunLog, Sampling, dict[str, Any]], str]] = {
    "summary.json": lambda _log, _sampling, summary: json.dumps(summary, indent=2) + "\n",
    "answer.csv": lambda _log, sampling, _summary: export.answer_csv(sampling),
    "map.csv": lambda _log, sampling, _summary: export.map_csv(sampling),
    "samples.csv": lambda _log, sampling, _summary: export.samples_csv(sampling),
    "report.html": lambda log, _sampling, summary: report(log, summary),
}


def write_outputs(log: RunLog, folder: Path | str) -> dict[str, Any]:
    """Write summary.json, the CSV tables and report.html, and return the summary."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    summary, sampling = summarise(log), Sampling(log)
    for name, make in FILES.items():
        write_atomic(folder / name, make(log, sampling, summary))
    return summary


def write_series(log: RunLog, folder: Path) -> None:
    """Write the events, and each vehicle's poses, commands and the like, under csv/."""
    (folder / "csv").mkdir(exist_ok=True)
    for name, text in export.series_csv(log):
        write_atomic(folder / "csv" / name, text)
