"""The pictures of a search for rviz: what each shows just now, and when it is due to be sent.

rviz forgets every marker at a reset and does not ask again, so each picture is also repeated.
"""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from beluga_mab.analysis import shapes
from beluga_mab.analysis.floor_maps import FloorMaps
from beluga_mab.analysis.glyphs import Glyph
from beluga_mab.analysis.markers import marker_array
from beluga_mab.analysis.shapes import Zone
from beluga_mab.common import topics
from beluga_mab.common.records import (
    OUTCOMES,
    Arms,
    Belief,
    Event,
    Masked,
    Phase,
    Sample,
    SampleKey,
    State,
    Status,
    Waypoint,
)
from beluga_mab.common.source import Source
from beluga_mab.common.tank import Tank
from beluga_mab.common.topics import Topic
from beluga_mab.perception.camera import Camera
from beluga_mab.vehicle.route import Point

PATH_POINTS, PATH_SPACING = 60, 0.2
"""A path shows the last 12 m or so."""

STALE_S = 1.0
EVENT_S = 10.0
"""How long an event, such as a refused goal, stays in view."""

SOURCES = (
    *(topics.ARMS, topics.SOURCE, topics.BELIEF, topics.SAMPLES, topics.MASKED),
    *(topics.STATUS, topics.EVENTS, topics.WAYPOINT, topics.ODOMETRY),
)
"""The topics from which the pictures are drawn."""

SHOWN = topics.SCENE, topics.FIELD, topics.MAP, topics.FLEET


class Pace(NamedTuple):
    """Seconds between pictures. A large one waits longer, to keep to so many bytes a second."""

    vehicles: float
    maps: float
    repeat: float
    bytes_per_second: float


@dataclass
class _Picture:
    draw: Callable[[], list[Glyph]]
    period: float
    changed: bool = True
    data: bytes = b""
    sent: float = -math.inf


class Pictures:
    """Takes the records of `SOURCES`. `now` is in seconds, on any clock that does not go back."""

    def __init__(
        self, tank: Tank, *, cameras: Sequence[Camera], keep_out: Sequence[Zone], pace: Pace
    ) -> None:
        self._tank, self._pace = tank, pace
        self._pictures = {
            topics.SCENE: _Picture(partial(shapes.scene, tank, cameras, keep_out), pace.maps),
            topics.FIELD: _Picture(self._draw_field, pace.maps),
            topics.MAP: _Picture(self._draw_belief, pace.maps),
            topics.FLEET: _Picture(self._draw_vehicles, pace.vehicles),
        }
        self._now = 0.0
        self._arms = Arms(0.0, (), (), ())
        self._unit = self._session = ""
        self._maps: FloorMaps | None = None
        self._belief: Belief | None = None
        self._status: Status | None = None
        self._event, self._event_ends = "", -math.inf
        self._masked: list[int] = []
        self._visited: dict[SampleKey, int] = {}
        self._goals: dict[int, Waypoint] = {}
        self._states: dict[int, tuple[State, float]] = {}
        self._paths: defaultdict[int, deque[Point]] = defaultdict(partial(deque, (), PATH_POINTS))

    def take(self, vehicle: int, record: Any, now: float) -> None:
        """Note a record. One that cannot be drawn is passed over."""
        match record:
            case State() if math.isfinite(sum((*record.position, record.yaw, *record.variance))):
                self._move(vehicle, record, now)
            case Status():
                self._status = record
            case Waypoint() if math.isfinite(record.x + record.y):
                self._goals[vehicle] = record
            case Event() if record.kind not in tuple(Phase):
                self._event, self._event_ends = record.text, now + EVENT_S
            case Sample() if not record.passing:
                if record.session != self._session:  # another launch, which sends all its samples
                    self._session, self._visited = record.session, {}
                self._visited[record.key] = record.arm
                self._pictures[topics.MAP].changed = True
            case Masked():
                self._masked = [int(arm) for arm in record.arms.split() if arm.isdecimal()]
                self._pictures[topics.MAP].changed = True
            case Belief():
                before, self._belief = self._has_changed(), record
                self._pictures[topics.MAP].changed = True
                if before != self._has_changed():
                    self._lay_out()
            case Arms() if is_whole(record):
                self._arms = record
                self._lay_out()
            case str():
                self._unit = Source.from_json(record).unit
                self._lay_out()

    def due(self, now: float, *, final: bool = False) -> Iterator[tuple[Topic, bytes]]:
        """The serialised pictures to send now. If these are `final`, all of them."""
        self._now = now
        self._pictures[topics.FLEET].changed = True
        for topic, picture in self._pictures.items():
            wait = picture.period if picture.changed else self._pace.repeat
            wait = max(wait, len(picture.data) / self._pace.bytes_per_second)
            if now - picture.sent >= wait - 1e-3 or final:
                if picture.changed:
                    picture.data, picture.changed = marker_array(picture.draw()), False
                picture.sent = now
                yield topic, picture.data

    def _move(self, vehicle: int, state: State, now: float) -> None:
        path, place = self._paths[vehicle], (state.x, state.y)
        if vehicle in self._states and state.stamp < self._states[vehicle][0].stamp - STALE_S:
            path.clear()
        if not path or math.dist(path[-1], place) >= PATH_SPACING:
            path.append(place)
        self._states[vehicle] = state, now

    def _has_changed(self) -> bool:
        return self._arms.has_changed(self._belief.stamp if self._belief else 0.0)

    def _lay_out(self) -> None:
        if (arms := self._arms).x:
            truth = arms.later_value if self._has_changed() else arms.value
            self._maps = FloorMaps(arms, self._tank.radius, truth=truth, unit=self._unit)
            self._pictures[topics.FIELD].changed = self._pictures[topics.MAP].changed = True

    def _draw_field(self) -> list[Glyph]:
        return self._maps.field() if self._maps else []

    def _draw_belief(self) -> list[Glyph]:
        if not (self._maps and self._belief):
            return []
        visited = list(self._visited.values())[: self._belief.step]
        return self._maps.belief(self._belief, visited, self._masked)

    def _draw_vehicles(self) -> list[Glyph]:
        status = self._status
        ended = status is not None and status.phase in OUTCOMES
        glyphs = [shapes.waypoint(*item) for item in self._goals.items() if not ended]
        for index, (state, heard) in self._states.items():
            stale = self._now - heard > STALE_S
            glyphs += shapes.vehicle(index, state, stale=stale, missed=stale and not ended)
            glyphs.append(shapes.path(index, [*self._paths[index], (state.x, state.y)]))
        if status:
            notice = self._event if self._now < self._event_ends and not ended else status.reason
            glyphs += shapes.status(self._tank, status, self._belief, notice)
        return glyphs


def is_whole(arms: Arms) -> bool:
    """Whether every arm has a place that can be drawn."""
    places = arms.x, arms.y, arms.z
    return len(set(map(len, places))) == 1 and math.isfinite(sum(map(sum, places)))
