"""What the report's script draws the maps and the replay from."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np

from beluga_mab.analysis import drawing, motion
from beluga_mab.analysis.drawing import Limits
from beluga_mab.analysis.log import RunLog, columns
from beluga_mab.analysis.numerals import chance
from beluga_mab.analysis.sampling import Sampling
from beluga_mab.analysis.warnings import Trouble, flags
from beluga_mab.common.topics import WAYPOINT

MAX_PATH_POINTS = 20_000


def plan_data(log: RunLog, sampling: Sampling, troubles: Sequence[Trouble]) -> dict[str, Any]:
    """Times are seconds from `motion.extent`'s start, and each list is in their order."""
    start, end = motion.extent(log)
    belief = sampling.maps[-1] if sampling.answer() else None
    mean, sd = (belief.mean, belief.sd) if belief else (None, None)
    first_truth = None if sampling.changed_at is None else sampling.truth_at(0.0)
    true_limits, believed_limits = sampling.colour_limits()
    answer = sampling.answer() or {}

    def timed(rows: Any) -> list[Any]:
        return sorted(
            ([round(stamp - start, 2), *rest] for stamp, *rest in rows), key=lambda row: row[0]
        )

    flagged = flags(log, troubles)
    places = sampling.places.round(2).tolist()
    return {
        **drawing.scene(log.tank.radius, sampling.points, log.keep_out),
        "end": round(end - start + 0.01, 2),
        "unit": sampling.source.unit,
        "best": answer.get("arm"),
        "trueBest": sampling.true_best,
        "truth": _map(sampling.truth, drawing.VALUES, true_limits),
        "firstTruth": _map(first_truth, drawing.VALUES, true_limits),
        "changedAt": None if sampling.changed_at is None else sampling.changed_at - start,
        "mean": _map(mean, drawing.VALUES, believed_limits),
        "sd": _map(sd, drawing.DOUBT, drawing.span(sd)),
        "visits": _map(sampling.visits, drawing.COUNTS, drawing.span(sampling.visits, [0, 1])),
        "masks": timed(log.masks),
        "troubles": [trouble.text for trouble in troubles],
        "moments": timed((flag.stamp, flag.number) for flag in flagged),
        "flags": timed((flag.stamp, flag.number, *flag.place) for flag in flagged if flag.place),
        "steps": timed(
            (sample.stamp, int(sample.arm), x, y)
            for sample, (x, y, _) in zip(sampling.steps, places, strict=True)
        ),
        "answers": timed((b.stamp, int(b.best), chance(b.probability)) for b in sampling.answers),
        "maps": timed((b.stamp, _levels(b.mean, believed_limits)) for b in sampling.maps),
        "vehicles": [_vehicle(log, vehicle, start) for vehicle in range(log.vehicles)],
    }


def _map(values: Any, stops: tuple[str, ...], limits: Limits) -> dict[str, Any] | None:
    """Values keep five digits of the range between the limits, however far that is from zero."""
    if values is None or not len(values):
        return None
    low, high = limits
    digits = 5 + int(np.log10(max(abs(low), abs(high)) / (high - low) + 1))
    known = np.asarray(values, np.float64).tolist()
    shown = [float(f"{value:.{digits}g}") if np.isfinite(value) else None for value in known]
    return {"values": shown, "stops": stops, "limits": limits}


def _levels(values: Any, limits: Limits) -> str:
    levels = (drawing.shares(values, limits) * 255).round().astype(np.uint8)
    return base64.b64encode(levels.tobytes()).decode()


def _vehicle(log: RunLog, vehicle: int, start: float) -> dict[str, Any]:
    path = motion.thinned(motion.in_order(motion.track(log, vehicle)), motion.PATH_STEP)
    path = path[:: len(path) // MAX_PATH_POINTS + 1]
    path["yaw"] = np.unwrap(path["yaw"])
    goals = motion.in_order(log.rows(WAYPOINT, vehicle, "x", "y"))
    for rows in (path, goals):
        rows["stamp"] -= start
    return {
        **drawing.vehicle_style(vehicle),
        "path": columns(path, "stamp", "x", "y", "z", "yaw").round(3).tolist(),
        "goals": columns(goals, "stamp", "x", "y").round(3).tolist(),
    }
