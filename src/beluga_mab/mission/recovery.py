"""Restores a journal that has been lost or cut short, from the run's bag."""

from pathlib import Path

from beluga_mab.analysis.bag_reader import read_bag
from beluga_mab.analysis.errors import BagError
from beluga_mab.analysis.timeline import Timeline
from beluga_mab.common import topics
from beluga_mab.common.records import Sample, Waypoint
from beluga_mab.mission.journal import Journal, Order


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
