"""The report's charts: of the search, of tracking and of control."""

from collections.abc import Callable

import numpy as np

from beluga_mab.analysis import motion
from beluga_mab.analysis.drawing import vehicle_colour
from beluga_mab.analysis.log import Array, Rows, RunLog, as_rows, columns
from beluga_mab.analysis.page import Line, chart
from beluga_mab.analysis.sampling import Sampling
from beluga_mab.common.records import MOTOR_LIMIT
from beluga_mab.common.topics import ODOMETRY, SIGHTING, WAYPOINT, vehicle_name

_ACCENT, _PLAIN = "1596a0", "8793a1"
_TIME = "Time (s)"


def by_step(values: Array) -> Array:
    """Rows of step and the running total of `values`, from (0, 0)."""
    return np.column_stack([np.arange(len(values) + 1), np.cumsum(np.r_[0.0, values])])


def regret(sampling: Sampling) -> Array:
    """Rows of step and regret; none with a real sensor."""
    regrets = sampling.regrets
    return np.empty((0, 2)) if regrets is None else by_step(regrets)


def answer_shortfall(sampling: Sampling) -> Array:
    """Rows of step and how far the answer then fell short; none with a real sensor."""
    beliefs = [belief for belief in sampling.beliefs if belief.step]
    gaps = sampling.shortfalls([(belief.stamp, belief.best) for belief in beliefs])
    return np.empty((0, 2)) if gaps is None else np.column_stack([[b.step for b in beliefs], gaps])


def flown(log: RunLog, sampling: Sampling) -> Array:
    """Rows of step and the distance that all vehicles had flown by that step's arrival."""
    arrivals = np.maximum.accumulate([sample.arrived for sample in sampling.steps])
    meters = [motion.odometer(motion.track(log, v), *sampling.window) for v in range(log.vehicles)]
    meters = [motion.in_order(meter) for meter in meters if len(meter)]
    parts = [np.interp(arrivals, meter["stamp"], meter["distance"]) for meter in meters]
    steps = np.arange(1, len(arrivals) + 1)
    return np.column_stack([steps, np.sum(parts, axis=0)]) if parts else np.empty((0, 2))


def search_charts(log: RunLog, sampling: Sampling) -> list[str]:
    """Regret, the answer, distance and readings, step by step."""
    numbered = np.reshape([(n, s.value) for n, s in enumerate(sampling.steps, 1)], (-1, 2))
    takers = np.array([sample.vehicle for sample in sampling.steps])
    readings = _fleet(log, lambda v: numbered[takers == v], style="dots")
    confidence = np.array([(b.step, b.probability) for b in sampling.beliefs]).reshape(-1, 2)
    distances = [
        Line("flown", flown(log, sampling), _ACCENT),
        Line("straight from sample to sample", by_step(sampling.legs()), _PLAIN, "dashed"),
    ]
    unit = sampling.source.unit and f" ({sampling.source.unit})"
    shortfall = [Line("", answer_shortfall(sampling), _ACCENT)]
    return [
        chart(f"Cumulative regret{unit}", "Step", [Line("", regret(sampling), _ACCENT)]),
        chart("Distance (m)", "Step", distances),
        chart(f"Readings{unit}", "Step", readings, from_zero=False),
        chart(f"The answer's shortfall from the best{unit}", "Step", shortfall),
        chart("Probability that the answer is the best", "Step", [Line("", confidence, _ACCENT)]),
    ]


def tracking_charts(log: RunLog, start: float) -> list[str]:
    """The estimate's errors where the truth is known, its stated uncertainty and its inputs."""
    errors = [motion.errors(log, vehicle) for vehicle in range(log.vehicles)]

    def stated(vehicle: int) -> Array:
        states = log.records(ODOMETRY, vehicle)[::6]
        variances = [x + y + z for x, y, z, *_ in (state.variance for state in states)]
        return np.column_stack([[s.stamp for s in states], 100 * np.sqrt(np.abs(variances))])

    def sightings(vehicle: int) -> Array:
        seconds = np.floor(log.rows(SIGHTING, vehicle)["stamp"])
        seen, counts = np.unique(seconds, return_counts=True)
        blind = np.setdiff1d(np.r_[seen[:-1] + 1, seen[1:] - 1], seen)
        rows = as_rows(stamp=np.r_[seen, blind], count=np.r_[counts, 0 * blind])
        return columns(motion.in_order(rows)[1:-1], "stamp", "count")

    series: dict[str, Callable[[int], Array]] = {
        "Position error (cm)": lambda v: columns(errors[v], "stamp", "distance") * (1, 100),
        "Heading error (°)": lambda v: columns(errors[v], "stamp", "turn"),
        "Position error that the estimator expects (cm)": stated,
        "Sightings a second, all cameras": sightings,
    }
    return [chart(title, _TIME, _fleet(log, rows, start=start)) for title, rows in series.items()]


def control_charts(log: RunLog, start: float) -> list[str]:
    """How closely, how hard and how far apart the vehicles flew."""
    tracks = [motion.track(log, vehicle) for vehicle in range(log.vehicles)]

    def offsets(vehicle: int) -> Rows:
        goals = motion.in_order(log.rows(WAYPOINT, vehicle, "x", "y", "z"))
        current = np.searchsorted(goals["stamp"], tracks[vehicle]["stamp"], side="right") - 1
        rows, goals = tracks[vehicle][current >= 0], goals[current[current >= 0]]
        return as_rows(stamp=rows["stamp"], **{axis: rows[axis] - goals[axis] for axis in "xyz"})

    def horizontal(rows: Rows) -> Array:
        return np.column_stack([rows["stamp"], np.hypot(rows["x"], rows["y"])])

    def thrust(vehicle: int) -> Array:
        return columns(motion.commands(log, vehicle), "stamp", "thrust") * (1, 100 / MOTOR_LIMIT)

    series: dict[str, Callable[[int], Array]] = {
        "Distance to the waypoint (m)": lambda v: horizontal(offsets(v)),
        "Height above the waypoint (cm)": lambda v: columns(offsets(v), "stamp", "z") * (1, 100),
        "Thrust (% of full)": thrust,
        "Distance from the centre (m)": lambda v: horizontal(tracks[v]),
    }
    gaps = motion.separation(tracks)
    firsts = np.flatnonzero(np.diff(np.floor(gaps["stamp"] / motion.PATH_STEP), prepend=np.inf))
    least = np.minimum.reduceat(gaps["distance"], firsts)
    nearest = np.column_stack([gaps["stamp"][firsts] - start, least])
    return [
        *(chart(title, _TIME, _fleet(log, rows, start=start)) for title, rows in series.items()),
        chart("Distance between the nearest two vehicles (m)", _TIME, [Line("", nearest, _ACCENT)]),
    ]


def _fleet(
    log: RunLog, rows: Callable[[int], Array], *, start: float = 0.0, style: str = "thin"
) -> list[Line]:
    fleet = range(log.vehicles)
    labels = [vehicle_name(vehicle) if len(fleet) > 1 else "" for vehicle in fleet]
    return [Line(labels[v], rows(v) - (start, 0), vehicle_colour(v), style) for v in fleet]
