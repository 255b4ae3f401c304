"""Sentences about all that went wrong in a run, and when and where it did."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from beluga_mab.analysis import motion
from beluga_mab.analysis.log import RunLog
from beluga_mab.analysis.timeline import Timeline
from beluga_mab.common.notes import counted
from beluga_mab.common.records import NOTE, Event, Leg, Phase
from beluga_mab.common.tank import MAX_VEHICLES
from beluga_mab.common.topics import BELIEF, vehicle_name
from beluga_mab.common.wording import describe, gist, name_arms
from beluga_mab.vehicle.tether import MAX_TETHER_TURNS

# Vehicles of a team give way to each other all the time. The first release wrote `vehicle_back`.
HARMLESS = {*Phase, NOTE, Leg.BLOCKED, "phase", "vehicle_back"}
_MAX_FLAGS = 200  # of one warning


class Trouble(NamedTuple):
    """A warning, with the stamp and the vehicle (or -1) of each time that its cause arose."""

    text: str
    moments: Sequence[tuple[float, int]] = ()


class Flag(NamedTuple):
    """One moment of the warning of this number, and the x and y of its vehicle if it has one."""

    stamp: float
    number: int
    vehicle: int
    place: tuple[float, ...]


def list_troubles(log: RunLog, summary: dict[str, Any]) -> list[Trouble]:
    """The outcome and its losses come first, then the readings' faults, events and tables."""
    found = []
    if summary["outcome"] != Phase.COMPLETED and summary["reason"] not in summary["notes"]:
        end = Timeline(log).end
        blamed = 0 if log.vehicles == 1 else _named(summary["reason"])
        moments = [] if end is None else [(end, blamed)]
        found.append(Trouble(f"The search {summary['outcome']}: {summary['reason']}", moments))
    if summary["partial"]:
        found.append(Trouble(f"Partial recording: {'; '.join(summary['notes'])}"))
    if masked := summary["masked"]:
        text = f"Left out at the end, of {summary['arms']:,} arms: {name_arms(masked)}"
        found.append(Trouble(text))
    found += [*_twists(log, summary), *_doubts(log), *_wild_messages(log), *_folded_events(log)]
    if stops := [(e.stamp, -1) for e in log.events if e.kind == Phase.EMERGENCY]:
        found.append(Trouble(f"The run had {counted(len(stops), 'emergency stop')}", stops))
    sentences = [trouble._replace(text=_as_sentence(trouble.text)) for trouble in found]
    return [*sentences, *map(Trouble, log.source.warnings)]


def flags(log: RunLog, troubles: Sequence[Trouble]) -> list[Flag]:
    """The moments of the warnings, which are numbered from 1. A lost vehicle is where last seen."""
    tracks = {v: motion.in_order(motion.track(log, v)) for v in range(log.vehicles)}
    found = []
    for number, (_, moments) in enumerate(troubles, 1):
        for stamp, vehicle in moments[:: len(moments) // _MAX_FLAGS + 1]:
            place: tuple[float, ...] = ()
            if vehicle in tracks and len(track := tracks[vehicle]):
                pose = track[max(int(np.searchsorted(track["stamp"], stamp + 1e-6)) - 1, 0)]
                place = round(float(pose["x"]), 3), round(float(pose["y"]), 3)
            found.append(Flag(stamp, number, vehicle, place))
    return sorted(found)


def _named(text: str) -> int:
    """The vehicle whose name, or whose part's, begins a text; or else -1."""
    return next((v for v in range(MAX_VEHICLES) if text.startswith(vehicle_name(v))), -1)


def _twists(log: RunLog, summary: dict[str, Any]) -> Iterator[Trouble]:
    for vehicle, figures in enumerate(summary.get("per_vehicle", [summary])):
        if (turns := figures["tether_turns"] or 0.0) > MAX_TETHER_TURNS:
            track = motion.track(log, vehicle)
            worst = float(track["stamp"][motion.twists(track).argmax()])
            twisted = f"its tether was twisted by {turns:.1f} turns; check it for kinks"
            yield Trouble(f"{vehicle_name(vehicle)}: {twisted}", [(worst, vehicle)])


def _doubts(log: RunLog) -> Iterator[Trouble]:
    """What the belief finally holds against the readings, from when it first did."""
    beliefs = [belief for belief in log.records(BELIEF) if belief.warnings]
    for text in getattr(log.last(BELIEF), "warnings", "").splitlines():
        first = next(b for b in beliefs if gist(text) in map(gist, b.warnings.splitlines()))
        yield Trouble(text, [(first.stamp, -1)])


def _wild_messages(log: RunLog) -> Iterator[Trouble]:
    samples = [sample for sample in log.samples if sample.wild]
    for vehicle in range(log.vehicles):
        if own := [sample for sample in samples if sample.vehicle == vehicle]:
            wild = counted(sum(sample.wild for sample in own), "wild message")
            yield Trouble(
                f"{vehicle_name(vehicle)}: left {wild} of its probe out of "
                f"{counted(len(own), 'sample')}; check the probe's wiring",
                [(sample.stamp, vehicle) for sample in own],
            )


def _as_sentence(text: str) -> str:
    """With a full stop, and a capital unless it begins with the name of a part."""
    plain = text.partition(" ")[0].isalpha()
    return (text[0].upper() + text[1:] if plain else text).rstrip(".") + "."


def _folded_events(log: RunLog) -> Iterator[Trouble]:
    alike: dict[str, list[Event]] = {}
    for event in log.events:
        if event.kind not in HARMLESS:
            alike.setdefault(gist(describe(event).rstrip(".")), []).append(event)
    for events in alike.values():
        texts = [describe(event).rstrip(".") for event in events]
        moments = [(e.stamp, e.vehicle if e.vehicle >= 0 else _named(e.text)) for e in events]
        yield Trouble(texts[0] + _repeats(texts), moments)


def _repeats(texts: list[str]) -> str:
    if len(set(texts)) > 1:
        return f" (and {len(texts) - 1} more like it)"
    return f" ({len(texts)} times)" * (len(texts) > 1)
