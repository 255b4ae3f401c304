"""A run's results and recorded topics as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from operator import attrgetter
from typing import Any

from beluga_mab.analysis.log import RunLog, stored
from beluga_mab.analysis.sampling import Sampling
from beluga_mab.common import topics
from beluga_mab.common.records import Event, State

_SERIES = (
    topics.ODOMETRY,
    topics.TRUTH,
    topics.COMMAND,
    topics.HEIGHT,
    topics.SIGHTING,
    topics.WAYPOINT,
    topics.PROGRESS,
)


def to_csv(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    """CSV text. None is an empty cell, and no text can start a spreadsheet's formula."""
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(_cell, row) for row in rows)
    return stream.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        text = value.replace("\r", " ")
        return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
    return int(value) if isinstance(value, bool) else value


def answer_csv(sampling: Sampling) -> str:
    """The answer, as one row."""
    answer = sampling.answer()
    return to_csv(list(answer), [answer.values()]) if answer else to_csv(["arm"], [])


def map_csv(sampling: Sampling) -> str:
    """A row for each arm: the final belief, the visits and the true value where it is known."""
    blank = [None] * len(sampling.points)
    belief = sampling.maps[-1] if sampling.maps else None
    arms, answer, masked = range(len(blank)), sampling.answer(), set(sampling.masked)
    columns = {
        "arm": arms,
        **dict(zip("xyz", sampling.points.T.tolist(), strict=True)),
        "mean": belief.mean if belief else blank,
        "sd": belief.sd if belief else blank,
        "visits": sampling.visits.tolist(),
        "best": [arm == answer["arm"] for arm in arms] if answer else blank,
        "true_value": blank if sampling.truth is None else sampling.truth.tolist(),
        **sampling.file_places,
        "masked": [arm in masked for arm in arms],
    }
    return to_csv(list(columns), zip(*columns.values(), strict=True))


def samples_csv(sampling: Sampling) -> str:
    """A row for each sample. One taken in passing has no step and no regret."""
    regrets = sampling.regrets
    numbers = accumulate(int(not sample.passing) for sample in sampling.samples)
    rows = (
        [
            None if sample.passing else step,
            float(stored(sample.stamp)),
            topics.vehicle_name(sample.vehicle),
            sample.arm,
            *sampling.place(sample),
            sample.value,
            bool(sample.passing),
            None if sample.passing or regrets is None else float(regrets[step - 1]),
        ]
        for step, sample in zip(numbers, sampling.samples, strict=True)
    )
    return to_csv(["step", "stamp", "vehicle", "arm", *"xyz", "value", "passing", "regret"], rows)


def series_csv(log: RunLog) -> Iterator[tuple[str, str]]:
    """The name and text of a file for the events, and for each topic of each vehicle."""
    yield "events.csv", to_csv(Event._fields, log.events)
    for topic in _SERIES:
        for vehicle in range(log.vehicles):
            rows = log.records(topic, vehicle)
            if not rows:
                continue
            header = rows[0]._fields
            if topic.record is State:
                values = [name for name in header if name not in ("stamp", "variance")]
                header = ("stamp", *values, *(f"{name}_variance" for name in values))
                pick = attrgetter("stamp", *values)
                rows = [(*pick(state), *state.variance) for state in rows]
            yield topic.name(vehicle).replace("/", "_") + ".csv", to_csv(header, rows)
