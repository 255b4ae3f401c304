"""The files that every run leaves beside its bag."""

import json
from pathlib import Path
from typing import Any

from beluga_mab.analysis import export
from beluga_mab.analysis.log import RunLog
from beluga_mab.analysis.report import report
from beluga_mab.analysis.sampling import Sampling
from beluga_mab.analysis.summary import summarise
from beluga_mab.common.files import write_atomic


def write_outputs(log: RunLog, folder: Path | str) -> dict[str, Any]:
    """Write summary.json, the CSV tables and report.html, and return the summary."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    summary, sampling = summarise(log), Sampling(log)
    write_atomic(folder / "summary.json", json.dumps(summary, indent=2) + "\n")
    write_atomic(folder / "answer.csv", export.answer_csv(sampling))
    write_atomic(folder / "map.csv", export.map_csv(sampling))
    write_atomic(folder / "samples.csv", export.samples_csv(sampling))
    write_atomic(folder / "report.html", report(log, summary))
    return summary
