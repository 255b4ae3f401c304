"""The report's charts: of the search, of tracking and of control."""

from collections.abc import Callable, Sequence

import numpy as np

from beluga_mab.analysis import motion
from beluga_mab.analysis.drawing import vehicle_colour
from beluga_mab.analysis.line_chart import Axis, Line, Mark, chart
from beluga_mab.analysis.log import Array, Rows, RunLog, as_rows, columns
from beluga_mab.analysis.sampling import Sampling
from beluga_mab.analysis.timeline import Timeline
from beluga_mab.analysis.warnings import Trouble, flags
from beluga_mab.common.records import MOTOR_LIMIT, Phase
from beluga_mab.common.topics import ODOMETRY, SIGHTING, WAYPOINT, vehicle_name

STEP = "Step (samples so far)"
REGRET = "How much worse the sampled arms were than the best one, added up"

_ACCENT, _PLAIN = "1596a0", "8793a1"
_GAP_S = 1.5
_INTERRUPTIONS = {
    Phase.MANUAL: "driven by hand",
    Phase.PAUSED: "paused",
    Phase.EMERGENCY: "emergency stop",
}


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


def axes(log: RunLog, sampling: Sampling, troubles: Sequence[Trouble]) -> tuple[Axis, Axis]:
    """The axes of steps and of time, each with the run's warnings marked on it."""
    start, end = motion.extent(log)
    marks = [Mark(f.stamp, f.number, troubles[f.number - 1].text) for f in flags(log, troubles)]
    taken = sorted(sample.stamp for sample in sampling.steps)
    steps = np.interp([mark.x for mark in marks], [start, *taken], range(len(taken) + 1))
    stepped = [mark._replace(x=step) for mark, step in zip(marks, steps.tolist(), strict=True)]
    timeline = Timeline(log)
    bands = [
        (first - start, last - start, name)
        for phase, name in _INTERRUPTIONS.items()
        for first, last in timeline.spells(phase)
    ]
    timed = [mark._replace(x=mark.x - start) for mark in marks]
    return (
        Axis(STEP, (0, len(taken)), stepped, whole=True),
        Axis("Time (s)", (0, end - start), timed, bands, zero=start),
    )


def search_charts(log: RunLog, sampling: Sampling, axis: Axis) -> list[str]:
    """Regret, the answer, distance and readings, step by step."""
    numbered = np.reshape([(n, s.value) for n, s in enumerate(sampling.steps, 1)], (-1, 2))
    takers = np.array([sample.vehicle for sample in sampling.steps])
    readings = [
        Line(_name(log, v), numbered[takers == v], vehicle_colour(v), "dots", v)
        for v in range(log.vehicles)
    ]
    confidence = np.array([(b.step, b.probability) for b in sampling.answers]).reshape(-1, 2)
    distances = [
        Line("flown", flown(log, sampling), _ACCENT),
        Line("straight from sample to sample", by_step(sampling.legs()), _PLAIN, variant=1),
    ]
    unit = sampling.source.unit and f" ({sampling.source.unit})"
    best = f"The {'lowest' if sampling.minimise else 'highest'} is best"
    return [
        chart(
            f"Cumulative regret{unit}", axis, [Line("", regret(sampling), _ACCENT)], about=REGRET
        ),
        chart("Distance (m)", axis, distances, about="Since the first sample"),
        chart(f"Readings{unit}", axis, readings, about=best, from_zero=False),
        chart(
            f"The answer's shortfall{unit}",
            axis,
            [Line("", answer_shortfall(sampling), _ACCENT)],
            about="How much worse it was than the best arm",
        ),
        chart(
            "Probability that the answer is the best",
            axis,
            [Line("", confidence, _ACCENT)],
            about="As the search itself judged it",
        ),
    ]


def tracking_charts(log: RunLog, axis: Axis) -> list[str]:
    """The estimate's errors where the truth is known, and its stated uncertainty."""
    errors = [motion.errors(log, vehicle) for vehicle in range(log.vehicles)]

    def stated(vehicle: int) -> Array:
        states = log.records(ODOMETRY, vehicle)[::6]
        variances = [x + y + z for x, y, z, *_ in (state.variance for state in states)]
        return np.column_stack([[s.stamp for s in states], 100 * np.sqrt(np.abs(variances))])

    series: dict[str, Callable[[int], Array]] = {
        "Position error (cm)": lambda v: columns(errors[v], "stamp", "distance") * (1, 100),
        "Heading error (°)": lambda v: columns(errors[v], "stamp", "turn"),
        "Position error that the estimator expects (cm)": stated,
    }
    return [chart(title, axis, _fleet(log, rows)) for title, rows in series.items()]


def sightings_chart(log: RunLog, axis: Axis) -> str:
    """How often each vehicle was seen, down to never. Nothing if poses came from elsewhere."""
    fleet, start, end = range(log.vehicles), axis.zero, axis.zero + axis.limits[1]
    sighted, located = (any(log.records(t, v) for v in fleet) for t in (SIGHTING, ODOMETRY))
    if (located and not sighted) or end <= start:
        return ""
    seconds = max(int(end - start), 1)

    def rate(vehicle: int) -> Array:
        stamps = log.rows(SIGHTING, vehicle)["stamp"] - start
        stamps = stamps[(stamps >= 0) & (stamps < seconds)]
        seen, counts = np.unique(np.floor(stamps), return_counts=True)
        blind = np.setdiff1d(np.r_[0, seen - 1, seen + 1, seconds - 1].clip(0, seconds - 1), seen)
        rates = np.r_[counts, 0 * blind] / min(end - start, 1)
        rows = as_rows(stamp=start + np.r_[seen, blind] + min(end - start, 1) / 2, rate=rates)
        return columns(motion.in_order(rows), "stamp", "rate")

    lines = [line._replace(gap=np.inf) for line in _fleet(log, rate)]
    about = "How often a camera found the vehicle" if sighted else "No camera ever found a vehicle"
    return chart("Sightings a second, all cameras", axis, lines, about=about)


def control_charts(log: RunLog, axis: Axis) -> list[str]:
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
    nearest = np.column_stack([gaps["stamp"][firsts], least])
    apart = [Line("", nearest, _ACCENT, gap=_GAP_S)]
    return [
        *(chart(title, axis, _fleet(log, rows)) for title, rows in series.items()),
        chart("Distance between the nearest two vehicles (m)", axis, apart),
    ]


def _name(log: RunLog, vehicle: int) -> str:
    return vehicle_name(vehicle) if log.vehicles > 1 else ""


def _fleet(log: RunLog, rows: Callable[[int], Array]) -> list[Line]:
    """A line against time for each vehicle, broken where nothing is known."""
    return [
        Line(_name(log, v), rows(v), vehicle_colour(v), "thin", v, _GAP_S)
        for v in range(log.vehicles)
    ]
