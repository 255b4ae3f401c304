"""summary.json: the figures of one run, the same from a live log and from its bag."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from beluga_mab.analysis import motion
from beluga_mab.analysis.log import Array, RunLog
from beluga_mab.analysis.sampling import Sampling
from beluga_mab.analysis.timeline import Timeline
from beluga_mab.analysis.warnings import list_troubles
from beluga_mab.common.records import OUTCOMES, Phase, Status
from beluga_mab.common.topics import ODOMETRY, STATUS, TRUTH, vehicle_name

_SETTINGS = ("backend", "policy", "controller", "seed")


def summarise(log: RunLog) -> dict[str, Any]:
    """The summary of a run. What is not known is None; docs/analysis.md defines each key."""
    sampling, timeline = Sampling(log), Timeline(log)
    fleet = range(log.vehicles)
    status: Status | None = log.last(STATUS)
    final = status if status and status.phase in OUTCOMES else None
    notes = list(log.damage)
    if not final:
        notes.append("the recording ends before the search does")
    if status and status.step > len(sampling.steps):
        notes.append(f"only {len(sampling.steps)} of the {status.step} samples were recorded")
    if unwatched := _unwatched(log, sampling):
        notes.append(f"the flight to {unwatched} of the samples was not recorded")
    summary: dict[str, Any] = {
        "format": 1,
        "outcome": str(final.phase if final else Phase.FAILED),
        "reason": final.reason if final else notes[len(log.damage)],
        "partial": bool(notes),
        "notes": notes,
        "warnings": [],
        "masked": log.masked,
        **{key: log.config.get(key) for key in _SETTINGS},
        "vehicles": len(fleet),
        "arms": len(sampling.points),
        "arms_visited": np.count_nonzero(sampling.visits),
        "passing_samples": len(sampling.samples) - len(sampling.steps),
        "minimise": sampling.minimise,
        "unit": sampling.source.unit or None,
        "answer": sampling.answer(),
        "time_s": float(timeline.within_parts(*_window(sampling, timeline))),
        "elapsed_s": timeline.elapsed if status else None,
        "wall_s": timeline.wall if status else None,
        "manual_s": sum(last - first for first, last in timeline.spells(Phase.MANUAL)) + 0.0,
        **_figures(log, sampling, timeline, fleet),
    }
    if len(fleet) > 1:
        gaps = motion.separation([motion.track(log, vehicle) for vehicle in fleet])
        summary["min_separation_m"] = gaps["distance"].min() if len(gaps) else None
        summary["per_vehicle"] = [
            {"name": vehicle_name(vehicle), **_figures(log, sampling, timeline, [vehicle])}
            for vehicle in fleet
        ]
    if sampling.changed_at is not None:
        summary["field_changed_s"] = sampling.changed_at
    if any((source := sampling.source)._replace(unit="")):
        summary["source"] = {
            "file": source.file or None,
            "value": source.value or None,
            "place": dict(zip(source.columns(), source.titles, strict=True)),
            "notes": list(source.notes),
        }
    summary["sequence"] = sampling.sequence.tolist()
    summary["warnings"] = [trouble.text for trouble in list_troubles(log, summary)]
    return dict(_plain(summary))


def _window(sampling: Sampling, timeline: Timeline) -> tuple[float, float]:
    """From the first arrival to the last; without a sample, the whole run."""
    parts = timeline.parts
    return sampling.window if sampling.steps or not parts else (parts[0][0], parts[-1][1])


def _unwatched(log: RunLog, sampling: Sampling) -> int:
    tracks = {vehicle: motion.track(log, vehicle) for vehicle in range(log.vehicles)}
    return sum(
        motion.unwatched(rows, [sample for sample in sampling.steps if sample.vehicle == vehicle])
        for vehicle, rows in tracks.items()
        if len(rows)
    )


def _pose_gaps(log: RunLog, timeline: Timeline, vehicle: int) -> Array:
    """The waits between a vehicle's estimates, and from the last of them to the search's end."""
    stamps = motion.poses(log, ODOMETRY, vehicle)["stamp"]
    if len(stamps) and timeline.end is not None:
        stamps = np.append(stamps, max(timeline.end, stamps[-1]))
    return timeline.within_parts(stamps[:-1], stamps[1:])


def _figures(
    log: RunLog, sampling: Sampling, timeline: Timeline, fleet: Sequence[int]
) -> dict[str, Any]:
    """The figures that apply alike to one vehicle and to a team."""
    own = np.array([sample.vehicle in fleet for sample in sampling.steps], bool)
    tracks = [motion.track(log, vehicle) for vehicle in fleet]
    rows = np.concatenate(tracks)

    def flown(spells: Sequence[tuple[float, float]]) -> float | None:
        return sum((motion.travelled(tracks, *s) for s in spells), 0.0) if len(rows) else None

    window = _window(sampling, timeline)
    distance = motion.travelled(tracks, *window)
    seconds = float(timeline.within_parts(*window)) * len(fleet)
    regrets, dwells = sampling.regrets, [s for s in sampling.steps if not s.en_route]
    station = [
        motion.station_errors(t, [s for s in dwells if s.vehicle == v], sampling.points)
        for v, t in zip(fleet, tracks, strict=True)
    ]
    limited = np.concatenate([motion.saturated(motion.commands(log, v)) for v in fleet])
    gaps = np.concatenate([_pose_gaps(log, timeline, v) for v in fleet])
    speeds = np.concatenate([motion.speeds(log, v) for v in fleet])
    figures = {
        "steps": own.sum(),
        "regret": None if regrets is None else regrets[own].sum(),
        "distance_m": distance if len(rows) else None,
        "total_distance_m": flown(timeline.parts),
        "manual_distance_m": flown(timeline.spells(Phase.MANUAL)),
        "straight_distance_m": sampling.legs()[own].sum(),
        "mean_speed_mps": (distance / seconds if seconds > 0 else 0.0) if len(rows) else None,
        "max_speed_mps": speeds.max() if len(speeds) else None,
        "tether_turns": max(map(motion.twist, tracks)) if len(rows) else None,
        "max_radius_m": np.hypot(rows["x"], rows["y"]).max() if len(rows) else None,
        "station_rms_m": motion.rms(np.concatenate(station)),
        "saturated_fraction": limited.mean() if len(limited) else None,
        "longest_pose_gap_s": gaps.max() if len(gaps) else None,
    }
    if any(log.records(TRUTH, vehicle) for vehicle in fleet):
        errors = np.concatenate([motion.errors(log, vehicle) for vehicle in fleet])
        figures["pose_rms_m"] = motion.rms(errors["distance"])
        figures["heading_rms_deg"] = motion.rms(errors["turn"])
        figures["wall_contacts"] = sum(
            event.kind == "wall_contact" and (event.vehicle in fleet or len(fleet) == log.vehicles)
            for event in log.events
        )
    return figures


def _plain(value: Any) -> Any:
    """Strict JSON's types, with floats cut to nine digits so that their last bits do not show."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return float(f"{value:.9g}") if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else str(value)
