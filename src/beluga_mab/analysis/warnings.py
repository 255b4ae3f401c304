"""Sentences about all that went wrong in a run."""

from typing import Any

from beluga_mab.analysis.log import RunLog
from beluga_mab.common.notes import counted
from beluga_mab.common.records import NOTE, Leg, Phase
from beluga_mab.common.topics import BELIEF, vehicle_name
from beluga_mab.common.wording import describe, gist, name_arms
from beluga_mab.vehicle.tether import MAX_TETHER_TURNS

# Vehicles of a team give way to each other all the time. The first release wrote `vehicle_back`.
_HARMLESS = {*Phase, NOTE, Leg.BLOCKED, "phase", "vehicle_back"}


def list_warnings(log: RunLog, summary: dict[str, Any]) -> list[str]:
    """The outcome and its losses come first, then the readings' faults, events and tables."""
    found = []
    if summary["outcome"] != Phase.COMPLETED and summary["reason"] not in summary["notes"]:
        found.append(f"The search {summary['outcome']}: {summary['reason']}")
    if summary["partial"]:
        found.append(f"Partial recording: {'; '.join(summary['notes'])}")
    if masked := summary["masked"]:
        found.append(f"Left out at the end, of {summary['arms']:,} arms: {name_arms(masked)}")
    for vehicle, figures in enumerate(summary.get("per_vehicle", [summary])):
        if (turns := figures["tether_turns"] or 0.0) > MAX_TETHER_TURNS:
            twisted = f"its tether was twisted by {turns:.1f} turns; check it for kinks"
            found.append(f"{vehicle_name(vehicle)}: {twisted}")
    found += getattr(log.last(BELIEF), "warnings", "").splitlines() + _wild_messages(log)
    return [*map(_as_sentence, found + _folded_events(log)), *log.source.warnings]


def _wild_messages(log: RunLog) -> list[str]:
    found, samples = [], log.samples
    for vehicle in range(log.vehicles):
        counts = [sample.wild for sample in samples if sample.vehicle == vehicle and sample.wild]
        if counts:
            found.append(
                f"{vehicle_name(vehicle)}: left {counted(sum(counts), 'wild message')} of its "
                f"probe out of {counted(len(counts), 'sample')}; check the probe's wiring"
            )
    return found


def _as_sentence(text: str) -> str:
    """With a full stop, and a capital unless it begins with the name of a part."""
    plain = text.partition(" ")[0].isalpha()
    return (text[0].upper() + text[1:] if plain else text).rstrip(".") + "."


def _folded_events(log: RunLog) -> list[str]:
    alike: dict[str, list[str]] = {}
    for event in log.events:
        if event.kind not in _HARMLESS:
            text = describe(event).rstrip(".")
            alike.setdefault(gist(text), []).append(text)
    return [texts[0] + _repeats(texts) for texts in alike.values()]


def _repeats(texts: list[str]) -> str:
    if len(set(texts)) > 1:
        return f" (and {len(texts) - 1} more like it)"
    return f" ({len(texts)} times)" * (len(texts) > 1)
