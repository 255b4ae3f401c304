"""The end of a run: its summary and report, and what is printed."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from beluga_mab.analysis.bag_writer import BagWriter
from beluga_mab.analysis.errors import BagError
from beluga_mab.analysis.log import RunLog
from beluga_mab.common import topics
from beluga_mab.common.inputs import read_inputs
from beluga_mab.common.records import Phase, Sample, Status
from beluga_mab.common.topics import Topic
from beluga_mab.components.recorder import BAG, RESERVE
from beluga_mab.mission.config import Config
from beluga_mab.mission.folder import stored_config
from beluga_mab.planning.journal import JOURNAL, read_journal

NOT_COMPLETED = 3
"""The exit status of a search that ended in order, but before it was complete."""


def write_results(folder: Path, config: Config, status: Status, log: RunLog | None = None) -> int:
    """Write the outputs from `log`, or else from the bag, and return the exit status."""
    from beluga_mab.analysis.outputs import write_outputs

    status = status._replace(step=len(_steps(folder)))  # the last one heard may be a step behind
    print(f"{status.phase} after {status.step} samples: {status.reason}", flush=True)
    log = log or _read(folder)
    _complete(folder, config, status, log)
    summary = write_outputs(log, folder)
    for warning in summary["warnings"][status.phase != Phase.COMPLETED :]:  # that one is above
        print(f"warning: {warning}")
    for line in _findings(log, summary):
        print(line)
    print(f"report: {folder / 'report.html'}", flush=True)
    if status.phase == Phase.COMPLETED:
        return 0
    spent = config.time_budget and (summary["elapsed_s"] or 0.0) >= config.time_budget
    print(f"to go on: resume:={folder}" + ", with a larger time_budget" * bool(spent), flush=True)
    return NOT_COMPLETED


def _findings(log: RunLog, summary: dict[str, Any]) -> Iterator[str]:
    from beluga_mab.analysis.answer_section import describe_drive
    from beluga_mab.analysis.numerals import with_sd
    from beluga_mab.analysis.sampling import Sampling

    if summary["manual_s"]:
        yield describe_drive(summary)
    if not (answer := Sampling(log).answer()):
        yield "no answer: " + (
            "no belief was recorded" if summary["steps"] else "no sample was taken"
        )
        return
    yield (
        "answer: arm {arm} at ({x:z.2f}, {y:z.2f}, {z:.2f}) m, ".format(**answer)
        + f"the {'lowest' if summary['minimise'] else 'best'} "
        f"with probability {answer['probability']:.2f}"
    )
    if summary["unit"]:
        yield f"the field there: {with_sd(answer['mean'], answer['sd'], summary['unit'])}"
    if place := log.source.describe(answer["arm"]):
        yield f"that is {place}"


def salvage(folder: Path, config: Config, phase: Phase, reason: str) -> None:
    """Finish the bag and write the outputs for a recorder that died or hung before it could."""
    (folder / RESERVE).unlink(missing_ok=True)
    if not read_journal(folder / JOURNAL):
        return
    log = _read(folder)
    last: Status = log.last(topics.STATUS) or Status(0.0, phase)
    stamp = max([last.stamp, *(sample.stamp for sample in _steps(folder)[-1:])])
    status = last._replace(stamp=stamp, phase=phase, reason=reason)
    write_results(folder, config, status, log)


def _steps(folder: Path) -> list[Sample]:
    entries = read_journal(folder / JOURNAL)
    return [entry for entry in entries if isinstance(entry, Sample) and not entry.passing]


def _read(folder: Path) -> RunLog:
    from beluga_mab.analysis.bag_reader import read_bag

    try:
        return read_bag(folder / BAG)
    except BagError:
        return RunLog()


def _complete(folder: Path, config: Config, status: Status, log: RunLog) -> None:
    """Give the log, and a new split of the bag, what the journal has and the recorder missed."""
    if not (missed := list(_missed(folder, config, status, log))):
        return
    for topic, record in missed:
        log.add(topic, 0, record)
    with contextlib.suppress(OSError):  # on a full disk the outputs matter more
        bag = BagWriter(folder / BAG, namespace=config.root)
        for topic, record in missed:
            bag.write(topic, 0, record, status.stamp)
        bag.close()


def _missed(
    folder: Path, config: Config, status: Status, log: RunLog
) -> Iterator[tuple[Topic, Any]]:
    inputs, entries = read_inputs(folder), read_journal(folder / JOURNAL)
    if not log.records(topics.CONFIG):
        yield topics.CONFIG, stored_config(folder, config)
    if inputs.source and not log.records(topics.SOURCE):
        yield topics.SOURCE, inputs.source
    if not log.records(topics.ARMS):
        yield topics.ARMS, config.arms(inputs)
    recorded = {sample.key for sample in log.samples}
    samples = [entry for entry in entries if isinstance(entry, Sample)]
    unrecorded = [sample for sample in samples if sample.key not in recorded]
    yield from ((topics.SAMPLES, sample) for sample in unrecorded)
    if status.step and getattr(log.last(topics.BELIEF), "step", None) != status.step:
        from beluga_mab.planning.search_state import SearchState

        state, reachable = SearchState(config, inputs), np.ones(len(inputs.points), bool)
        for entry in entries:
            state.apply(entry)
        reachable[log.masked] = False
        yield topics.BELIEF, state.belief(status.stamp, reachable)
    last = log.last(topics.STATUS)
    if not last or (last.phase, last.reason) != (status.phase, status.reason):
        yield topics.STATUS, status
