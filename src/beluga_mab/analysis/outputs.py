"""The files that every run leaves beside its bag."""

import json
from pathlib import Path
from typing import Any

from beluga_mab.analysis import export
from beluga_mab.analysis.log import RunLog
from beluga_mab.analysis.origin import Origin, origin_of
from beluga_mab.analysis.report import report
from beluga_mab.analysis.sampling import Sampling
from beluga_mab.analysis.summary import summarise
from beluga_mab.common.files import write_atomic

FILES = ("summary.json", "answer.csv", "map.csv", "samples.csv", "report.html")


def write_outputs(log: RunLog, folder: Path | str, origin: Origin | None = None) -> dict[str, Any]:
    """Write `FILES` and return the summary. Without an `origin`, the folder is the run's own."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    summary, sampling = summarise(log), Sampling(log)
    write_atomic(folder / "summary.json", json.dumps(summary, indent=2) + "\n")
    write_atomic(folder / "answer.csv", export.answer_csv(sampling))
    write_atomic(folder / "map.csv", export.map_csv(sampling))
    write_atomic(folder / "samples.csv", export.samples_csv(sampling))
    write_atomic(folder / "report.html", report(log, summary, origin or origin_of(log, folder)))
    return summary


def write_series(log: RunLog, folder: Path) -> None:
    """Write the events, and each vehicle's poses, commands and the like, under csv/."""
    (folder / "csv").mkdir(exist_ok=True)
    for name, text in export.series_csv(log):
        write_atomic(folder / "csv" / name, text)
