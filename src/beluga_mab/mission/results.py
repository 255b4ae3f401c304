"""The end of a run: its summary and report, and what is printed."""

from pathlib import Path

from beluga_mab.analysis.log import RunLog
from beluga_mab.common import topics
from beluga_mab.common.records import Phase, Sample, Status
from beluga_mab.mission.config import Config
from beluga_mab.mission.folder import BAG
from beluga_mab.mission.graph import NOT_COMPLETED
from beluga_mab.mission.journal import JOURNAL, read_journal
from beluga_mab.mission.recording import Recording


def write_results(folder: Path, status: Status, log: RunLog | None = None) -> int:
    """Write the outputs from `log`, or else from the bag, and return the exit status."""
    from beluga_mab.analysis.bag_reader import read_bag
    from beluga_mab.analysis.outputs import write_outputs

    print(f"{status.phase} after {status.step} samples: {status.reason}", flush=True)
    log = log or read_bag(folder / BAG)
    if getattr(log.last(topics.STATUS), "phase", None) != status.phase:
        # A full disk cut the bag short, but the journal has every sample.
        for sample in _samples(folder):
            log.add(topics.SAMPLES, 0, sample)
        log.add(topics.STATUS, 0, status)
    summary = write_outputs(log, folder)
    if summary["steps"] and (answer := summary["answer"]):
        print(
            "answer: arm {arm} at ({x:.2f}, {y:.2f}, {z:.2f}) m, "
            "the best with probability {probability:.2f}".format(**answer)
        )
    print(f"report: {folder / 'report.html'}", flush=True)
    if status.phase == Phase.COMPLETED:
        return 0
    print(f"to go on: resume:={folder}", flush=True)
    return NOT_COMPLETED


def salvage(folder: Path, config: Config, phase: Phase, reason: str) -> None:
    """Finish the bag and write the outputs for a recorder that died before it could."""
    if not (samples := _samples(folder)):
        return
    status = Status(samples[-1].stamp, phase, reason, sum(not s.passing for s in samples))
    recording = Recording(folder, config)
    for sample in samples:
        recording.write(topics.SAMPLES, 0, sample, status.stamp)
    recording.write(topics.STATUS, 0, status, status.stamp)
    recording.close()
    write_results(folder, status)


def _samples(folder: Path) -> list[Sample]:
    return [entry for entry in read_journal(folder / JOURNAL) if isinstance(entry, Sample)]
