"""Everything that a run published, in memory."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import parse_yaml
from beluga_mab.common.migration import migrate
from beluga_mab.common.records import Belief, Event, Health, Level, Sample, SampleKey
from beluga_mab.common.source import Source
from beluga_mab.common.tank import Tank
from beluga_mab.common.topics import BELIEF, CONFIG, EVENTS, MASKED, SAMPLES, SOURCE, Topic

Array = NDArray[np.float64]
Rows = NDArray[np.void]
"""A structured array of floats, whose columns are taken by name."""

MAX_MAP_VALUES = 500_000
"""Arms times beliefs. Past it, earlier beliefs keep their answer but only some keep their map."""


class RunLog:
    """The records of one search by topic and vehicle, in the order in which they came."""

    def __init__(self) -> None:
        self._records: defaultdict[tuple[str, int], list[Any]] = defaultdict(list)
        self._tables: dict[tuple[str, int, tuple[str, ...]], tuple[int, Rows]] = {}
        self._levels: dict[str, Level] = {}
        self._stride = 1
        self.health: list[tuple[float, Health]] = []
        """Each change in the level of a part's health."""
        self.damage: list[str] = []
        """What was wrong with the bag, if the log came from one."""
        self.namespace = ""
        self.frames = 0
        """How many camera frames the bag holds. They are not loaded."""

    def add(self, topic: Topic, index: int, record: Any) -> None:
        """Append a record. `index` is the vehicle of a topic that has one, and otherwise 0."""
        self._records[topic.pattern, index].append(record)
        if topic is BELIEF:
            self._thin(self._records[topic.pattern, index])

    def discard(self, topic: Topic, index: int) -> None:
        """Forget a topic's records."""
        self._records[topic.pattern, index] = []
        self._tables.clear()

    def add_health(self, parts: Sequence[Health], stamp: float) -> None:
        """Note the parts whose level has changed."""
        for part in parts:
            if part.level != self._levels.get(part.name, Level.OK):
                self.health.append((stamp, part))
                self._levels[part.name] = part.level

    def records(self, topic: Topic, index: int = 0) -> list[Any]:
        """A topic's records, repeats included."""
        return self._records.get((topic.pattern, index), [])

    def last(self, topic: Topic, index: int = 0) -> Any:
        """A topic's latest record, or None."""
        return (self.records(topic, index) or [None])[-1]

    def rows(self, topic: Topic, index: int, *fields: str) -> Rows:
        """A row for each record: its `stamp` as a bag stores it, then the numeric `fields`.

        Rows that are not finite are left out.
        """
        records, key = self.records(topic, index), (topic.pattern, index, fields)
        count, rows = self._tables.get(key, (0, None))
        if rows is None or count != len(records):
            names = "stamp", *fields
            rows = as_rows(**{n: np.fromiter(map(attrgetter(n), records), float) for n in names})
            rows = rows[np.isfinite(columns(rows, *names)).all(axis=1)]
            rows["stamp"] = stored(rows["stamp"])
            self._tables[key] = len(records), rows
        return rows

    def table(self, topic: Topic, index: int, *fields: str) -> Array:
        """The same as `rows`, as a plain array."""
        return columns(self.rows(topic, index, *fields), "stamp", *fields)

    @property
    def vehicles(self) -> int:
        """How many vehicles took part."""
        seen = [index for pattern, index in self._records if pattern.startswith("{vehicle}")]
        return 1 + max(seen + [sample.vehicle for sample in self.records(SAMPLES)], default=0)

    @property
    def config(self) -> dict[str, Any]:
        """The run's resolved configuration; empty if it was not recorded."""
        return _parse_config(self.last(CONFIG) or "")

    @property
    def source(self) -> Source:
        """The tables behind the search, if there were any."""
        return Source.from_json(self.last(SOURCE) or "")

    @property
    def tank(self) -> Tank:
        """The tank in which the run took place."""
        return Tank.parse(self.config.get("tank") or {}, source="the bag's config")

    @property
    def keep_out(self) -> list[tuple[float, float, float]]:
        """The x, y and radius of each keep-out zone."""
        try:
            zones = self.config["field"]["keep_out"]
            return [(float(x), float(y), float(radius)) for x, y, radius in zones]
        except (KeyError, TypeError, ValueError):  # a bag need not hold the configuration
            return []

    @property
    def samples(self) -> list[Sample]:
        """Each sample once, though a restarted planner publishes them all again."""
        unique: dict[SampleKey, Sample] = {}
        for sample in self.records(SAMPLES):
            unique.setdefault(sample.key, sample)
        return list(unique.values())

    @property
    def masked(self) -> list[int]:
        """The arms that were left out at the end."""
        return self.masks[-1][1] if self.records(MASKED) else []

    @property
    def masks(self) -> list[tuple[float, list[int]]]:
        """Each stamp at which the arms that are left out changed, and those arms from then on."""
        return [
            (record.stamp, [int(word) for word in record.arms.split() if word.isdecimal()])
            for record in self.records(MASKED)
        ]

    @property
    def events(self) -> list[Event]:
        """Each event once, in the order of time."""
        events = (e._replace(stamp=float(stored(e.stamp))) for e in self.records(EVENTS))
        return sorted(dict.fromkeys(events), key=attrgetter("stamp"))

    def _thin(self, beliefs: list[Belief]) -> None:
        last = len(beliefs) - 1
        stale = range(max(last - 1, 0), last)
        if last // self._stride * len(beliefs[last].mean) > MAX_MAP_VALUES:
            self._stride *= 2
            stale = range(last)
        for number in stale:
            if number % self._stride:
                beliefs[number] = beliefs[number]._replace(mean=(), sd=())


def as_rows(**named: ArrayLike) -> Rows:
    """Rows with these columns."""
    table = np.column_stack(list(named.values())).astype(float, order="C", copy=False)
    return table.view([(name, float) for name in named]).ravel()


def columns(rows: Rows, *names: str) -> Array:
    """Some columns side by side, as a plain array."""
    return np.column_stack([rows[name] for name in names])


def stored(seconds: Any) -> Any:
    """Stamps rounded as a message rounds them, so that a log and its bag give the same figures."""
    whole, nanoseconds = np.divmod(np.rint(np.multiply(seconds, 1e9)).astype(np.int64), 10**9)
    return whole + nanoseconds / 1e9


@lru_cache(maxsize=8)
def _parse_config(text: str) -> dict[str, Any]:
    try:
        content = parse_yaml(text, source="config")
    except InputError:
        return {}
    return migrate(content) if isinstance(content, dict) else {}
