"""summary.json: the figures of one run, the same from a live log and from its bag."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from beluga_mab.analysis import motion
from beluga_mab.analysis.log import RunLog, stored
from beluga_mab.analysis.sampling import Sampling
from beluga_mab.common.records import OUTCOMES, Phase, Status
from beluga_mab.common.topics import ODOMETRY, STATUS, TRUTH, vehicle_name

_SETTINGS = ("backend", "policy", "controller", "seed")


def summarise(log: RunLog) -> dict[str, Any]:
    """The summary of a run. What is not known is None; docs/analysis.md defines each key."""
    sampling = Sampling(log)
    fleet = range(log.vehicles)
    status: Status | None = log.last(STATUS)
    final = status if status and status.phase in OUTCOMES else None
    notes = list(log.damage)
    if not final:
        notes.append("the recording ends before the search does")
    if status and status.step > len(sampling.steps):
        notes.append(f"only {len(sampling.steps)} of the {status.step} samples were recorded")
    summary: dict[str, Any] = {
        "format": 1,
        "outcome": str(final.phase if final else Phase.FAILED),
        "reason": final.reason if final else notes[len(log.damage)],
        "partial": bool(notes),
        "notes": notes,
        **{key: log.config.get(key) for key in _SETTINGS},
        "vehicles": len(fleet),
        "arms": len(sampling.points),
        "arms_visited": np.count_nonzero(sampling.visits),
        "passing_samples": len(sampling.samples) - len(sampling.steps),
        "minimise": sampling.minimise,
        "answer": sampling.answer(),
        "time_s": _duration(log, sampling),
        "wall_s": status.wall_s if status else None,
        **_figures(log, sampling, fleet),
    }
    if len(fleet) > 1:
        gaps = motion.separation([motion.track(log, vehicle) for vehicle in fleet])
        summary["min_separation_m"] = gaps[:, 1].min() if len(gaps) else None
        summary["per_vehicle"] = [
            {"name": vehicle_name(vehicle), **_figures(log, sampling, [vehicle])}
            for vehicle in fleet
        ]
    summary["sequence"] = sampling.sequence.tolist()
    return dict(_plain(summary))


def _duration(log: RunLog, sampling: Sampling) -> float:
    """From the first arrival to the last, less the time between a run and its resumption."""
    start, end = sampling.window
    idle = sum(
        max(min(stored(after.stamp), end) - max(stored(before.stamp), start), 0.0)
        for before, after in pairwise(log.records(STATUS))
        if before.session != after.session
    )
    return float(end - start - idle)


def _figures(log: RunLog, sampling: Sampling, fleet: Sequence[int]) -> dict[str, Any]:
    """The figures that apply alike to one vehicle and to a team."""
    own = np.array([sample.vehicle in fleet for sample in sampling.steps], bool)
    tracks = [motion.track(log, vehicle) for vehicle in fleet]
    rows = np.concatenate(tracks)
    distance = sum(motion.odometer(t, *sampling.window)[-1:, 1].sum() for t in tracks)
    seconds, shortfall = _duration(log, sampling) * len(fleet), sampling.shortfall
    station = [
        motion.station_errors(t, [s for s in sampling.steps if s.vehicle == v], sampling.points)
        for v, t in zip(fleet, tracks, strict=True)
    ]
    limited = np.concatenate([motion.saturated(motion.commands(log, v)) for v in fleet])
    gaps = np.concatenate([np.diff(motion.poses(log, ODOMETRY, v)[:, 0]) for v in fleet])
    figures = {
        "steps": own.sum(),
        "regret": None if shortfall is None else shortfall[sampling.sequence[own]].sum(),
        "distance_m": distance if len(rows) else None,
        "straight_distance_m": sampling.legs()[own].sum(),
        "mean_speed_mps": (distance / seconds if seconds > 0 else 0.0) if len(rows) else None,
        "max_radius_m": np.hypot(rows[:, 1], rows[:, 2]).max() if len(rows) else None,
        "station_rms_m": motion.rms(np.concatenate(station)),
        "saturated_fraction": limited.mean() if len(limited) else None,
        "longest_pose_gap_s": gaps.max() if len(gaps) else None,
    }
    if any(log.records(TRUTH, vehicle) for vehicle in fleet):
        errors = np.concatenate([motion.errors(log, vehicle) for vehicle in fleet])
        figures["pose_rms_m"] = motion.rms(errors[:, 1])
        figures["heading_rms_deg"] = motion.rms(errors[:, 2])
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
