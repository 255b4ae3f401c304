"""The end of a run: its summary and report, and what is printed."""

from pathlib import Path

from beluga_mab.analysis.log import RunLog
from beluga_mab.common import topics
from beluga_mab.common.records import Phase, Sample, Status
from beluga_mab.mission.folder import BAG
from beluga_mab.mission.graph import NOT_COMPLETED
from beluga_mab.mission.journal import JOURNAL, read_journal


def write_results(folder: Path, status: Status, log: RunLog | None = None) -> int:
    """Write the outputs from `log`, or else from the bag, and return the exit status."""
    from beluga_mab.analysis.bag_reader import read_bag
    from beluga_mab.analysis.outputs import write_outputs

    print(f"{status.phase} after {status.step} samples: {status.reason}", flush=True)
    log = log or read_bag(folder / BAG)
    if len(log.samples) < status.step or status.reason.startswith("cannot write"):
        # The bag was cut short by a full disk; the journal still has every sample.
        for entry in read_journal(folder / JOURNAL):
            if isinstance(entry, Sample):
                log.add(topics.SAMPLES, 0, entry)
        log.add(topics.STATUS, 0, status)
    summary = write_outputs(log, folder)
    if answer := summary.get("answer"):
        print(
            "answer: arm {arm} at ({x:.2f}, {y:.2f}, {z:.2f}) m, "
            "the best with probability {probability:.2f}".format(**answer)
        )
    print(f"report: {folder / 'report.html'}", flush=True)
    if status.phase == Phase.COMPLETED:
        return 0
    print(f"to go on: resume:={folder}", flush=True)
    return NOT_COMPLETED
