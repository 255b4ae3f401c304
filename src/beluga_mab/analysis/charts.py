"""The report's charts: of the search, of tracking and of control."""

from collections.abc import Callable

import numpy as np

from beluga_mab.analysis import motion
from beluga_mab.analysis.drawing import vehicle_colour
from beluga_mab.analysis.log import Array, RunLog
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
    parts = [np.interp(arrivals, *motion.in_order(meter).T) for meter in meters if len(meter)]
    steps = np.arange(1, len(arrivals) + 1)
    return np.column_stack([steps, np.sum(parts, axis=0)]) if parts else np.empty((0, 2))


def search_charts(log: RunLog, sampling: Sampling) -> list[str]:
    """Regret, the answer, distance and readings, step by step."""
    numbered = np.array([(n, s.value, s.vehicle) for n, s in enumerate(sampling.steps, 1)])
    numbered = numbered.reshape(-1, 3)
    readings = _fleet(log, lambda v: numbered[numbered[:, 2] == v, :2], style="dots")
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
        rows = np.array([(s.stamp, sum(s.variance[:3])) for s in states]).reshape(-1, 2)
        return np.column_stack([rows[:, 0], 100 * np.sqrt(np.abs(rows[:, 1]))])

    def sightings(vehicle: int) -> Array:
        seconds = np.floor(log.table(SIGHTING, vehicle, "camera")[:, 0])
        seen, counts = np.unique(seconds, return_counts=True)
        blind = np.setdiff1d(np.r_[seen[:-1] + 1, seen[1:] - 1], seen)
        rows = np.column_stack([np.r_[seen, blind], np.r_[counts, 0 * blind]])
        return motion.in_order(rows)[1:-1]

    series: dict[str, Callable[[int], Array]] = {
        "Position error (cm)": lambda v: errors[v][:, :2] * (1, 100),
        "Heading error (°)": lambda v: errors[v][:, ::2],
        "Position error that the estimator expects (cm)": stated,
        "Sightings a second, all cameras": sightings,
    }
    return [chart(title, _TIME, _fleet(log, rows, start=start)) for title, rows in series.items()]


def control_charts(log: RunLog, start: float) -> list[str]:
    """How closely, how hard and how far apart the vehicles flew."""
    tracks = [motion.track(log, vehicle) for vehicle in range(log.vehicles)]

    def offsets(vehicle: int) -> Array:
        goals = motion.in_order(log.table(WAYPOINT, vehicle, "x", "y", "z"))
        current = np.searchsorted(goals[:, 0], tracks[vehicle][:, 0], side="right") - 1
        rows = tracks[vehicle][current >= 0]
        return np.column_stack([rows[:, 0], rows[:, 1:4] - goals[current[current >= 0], 1:]])

    def distance(vehicle: int) -> Array:
        rows = offsets(vehicle)
        return np.column_stack([rows[:, 0], np.hypot(rows[:, 1], rows[:, 2])])

    series: dict[str, Callable[[int], Array]] = {
        "Distance to the waypoint (m)": distance,
        "Height above the waypoint (cm)": lambda v: offsets(v)[:, ::3] * (1, 100),
        "Thrust (% of full)": lambda v: motion.commands(log, v)[:, :2] * (1, 100 / MOTOR_LIMIT),
        "Distance from the centre (m)": lambda v: np.column_stack(
            [tracks[v][:, 0], np.hypot(tracks[v][:, 1], tracks[v][:, 2])]
        ),
    }
    gaps = motion.separation(tracks)
    firsts = np.flatnonzero(np.diff(np.floor(gaps[:, 0] / motion.PATH_STEP), prepend=np.inf))
    nearest = np.column_stack([gaps[firsts, 0] - start, np.minimum.reduceat(gaps[:, 1], firsts)])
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
