"""Taking a run up again: checks what it stored, and restores a lost journal from its bag."""

from pathlib import Path

from beluga_mab.analysis.bag_reader import read_bag
from beluga_mab.analysis.errors import BagError
from beluga_mab.analysis.timeline import Timeline
from beluga_mab.common import topics
from beluga_mab.common.errors import InputError
from beluga_mab.common.inputs import INPUTS, Inputs
from beluga_mab.common.records import Sample, Waypoint
from beluga_mab.mission.config import Config
from beluga_mab.planning.journal import JOURNAL, Journal, Order, read_journal
from beluga_mab.sim.checkpoint import CHECKPOINT, read_checkpoint


def check_stored_state(folder: Path, config: Config, inputs: Inputs) -> None:
    """Refuse a journal or a simulator's state that is damaged, or is of another run."""
    for line, entry in enumerate(read_journal(folder / JOURNAL), start=2):
        arm = entry.waypoint.arm if isinstance(entry, Order) else entry.arm
        lowest = -1 if isinstance(entry, Order) else 0
        vehicle = getattr(entry, "vehicle", 0)
        if not (lowest <= arm < len(inputs.points) and 0 <= vehicle < config.vehicles):
            raise InputError(
                f"{folder / JOURNAL}, line {line}: names an arm or a vehicle that {INPUTS} "
                "and config.yaml do not have"
            )
    if config.backend == "sim" and (folder / CHECKPOINT).exists():
        read_checkpoint(folder / CHECKPOINT, vehicles=config.vehicles)


def restore_journal(journal: Journal, bag: Path) -> int:
    """Append the samples that only the bag has, and return their number."""
    try:
        log = read_bag(bag, only=(topics.SAMPLES, topics.WAYPOINT, topics.STATUS))
    except BagError:
        return 0
    kept = {entry.key for entry in journal.earlier if isinstance(entry, Sample)}
    lost = [sample for sample in log.samples if sample.key not in kept]
    if not lost:
        return 0
    for sample in lost:
        journal.append(sample)
    # One order carries on the waypoints' ids and the time flown.
    orders = [entry for entry in journal.earlier if isinstance(entry, Order)]
    waypoints: list[Waypoint] = [order.waypoint for order in orders]
    waypoints += [w for v in range(log.vehicles) for w in log.records(topics.WAYPOINT, v)]
    last = max([*(sample.waypoint for sample in lost), *(waypoint.id for waypoint in waypoints)])
    flown = max([Timeline(log).elapsed, *(order.flown for order in orders)])
    journal.append(Order(0, Waypoint(lost[-1].stamp, last, -1, 0.0, 0.0, 0.0), flown))
    return len(lost)
