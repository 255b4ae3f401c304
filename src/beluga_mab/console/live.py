"""What the page shows of a search, as named sections of JSON."""

import json
import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from beluga_mab.analysis import drawing
from beluga_mab.analysis.pictures import is_whole
from beluga_mab.analysis.warnings import HARMLESS
from beluga_mab.common.records import (
    OUTCOMES,
    Arms,
    Belief,
    Cameras,
    Command,
    Event,
    Health,
    Level,
    Masked,
    Parameters,
    Phase,
    Sample,
    State,
    Status,
    Waypoint,
)
from beluga_mab.common.settings import notes_of
from beluga_mab.common.source import Source
from beluga_mab.common.topics import vehicle_name
from beluga_mab.common.wording import describe, gist
from beluga_mab.components.settings import ConsoleNodeSettings
from beluga_mab.console.cures import cure_for, split_reason
from beluga_mab.console.maps import belief_maps, unseen_water
from beluga_mab.perception.camera import Camera
from beluga_mab.perception.coverage import Coverage
from beluga_mab.planning.readiness import SILENT_S
from beluga_mab.vehicle.settings import ControlSettings

PATH_POINTS, PATH_SPACING = 150, 0.08
MAX_EVENTS = 100
STALE_S = 0.5
"""A pose or a command that is older than this is not shown as present."""

SLOW_S = 0.5
"""The least time between two drawings of a large section."""


@dataclass
class _Vehicle:
    heard: dict[type, tuple[Any, float]] = field(default_factory=dict)
    path: deque[tuple[float, ...]] = field(default_factory=lambda: deque(maxlen=PATH_POINTS))
    goal: Waypoint | None = None
    probe: float | None = None
    gains: dict[str, float] = field(default_factory=dict)


class LiveView:
    """Takes records, and draws the sections that they have changed. `clock` never goes back."""

    def __init__(
        self, settings: ConsoleNodeSettings, cameras: Sequence[Camera], clock: Callable[[], float]
    ) -> None:
        self._settings, self._clock = settings, clock
        self._coverage = Coverage(cameras, settings.tank) if cameras else None
        self._vehicles = [_Vehicle() for _ in range(settings.vehicles)]
        self._arms, self._source = Arms(0.0, (), (), ()), Source()
        self._belief: Belief | None = None
        self._status: Status | None = None
        self._status_heard = self._slow_drawn = -math.inf
        self._masked: list[int] = []
        self._health: dict[str, tuple[Health, float]] = {}
        self._events: dict[str, dict[str, Any]] = {}
        self._event_count = 0
        self._slow: dict[str, Callable[[], Any]] = {
            "scene": self._scene,
            "belief": self._maps,
            "unseen": self._unseen,
            "paths": lambda: [list(vehicle.path) for vehicle in self._vehicles],
            "events": lambda: [*reversed(self._events.values())],
            "gains": lambda: [vehicle.gains for vehicle in self._vehicles],
        }
        self._changed = set(self._slow)

    def take(self, index: int, record: Any) -> None:
        """Note a record of one vehicle, or of the search. One that cannot be shown is ignored."""
        vehicle, now = self._vehicles[index], self._clock()
        match record:
            case State() if math.isfinite(sum(record.motion)):
                self._extend_path(vehicle, record)
                vehicle.heard[State] = record, now
            case Command():
                vehicle.heard[Command] = record, now
            case Status():
                self._status, self._status_heard = record, now
            case Health():
                self._health[record.name] = record, now
            case Waypoint() if math.isfinite(record.x + record.y):
                vehicle.goal = record
            case Sample():
                vehicle.probe = record.value
            case float():
                vehicle.probe = record
            case Event():
                self._note(record)
            case Parameters():
                self._note_gains(record)
            case Cameras() if self._coverage and self._coverage.live != record.live:
                self._coverage.live = record.live
                self._changed.add("unseen")
            case Masked():
                self._masked = [int(arm) for arm in record.arms.split() if arm.isdecimal()]
                self._changed.add("belief")
            case Belief():
                self._belief = record
                self._changed.add("belief")
            case Arms() if is_whole(record):
                self._arms = record
                self._changed |= {"scene", "belief", "unseen"}
            case str():
                self._source = Source.from_json(record)
                self._changed.add("scene")

    def sections(self, *, final: bool = False) -> dict[str, str]:
        """The present, and whatever else has changed and is due."""
        drawn = {"now": self._now(), "trouble": self._trouble()}
        if self._changed and (final or self._clock() - self._slow_drawn > SLOW_S):
            drawn |= {name: self._slow[name]() for name in self._changed}
            self._changed, self._slow_drawn = set(), self._clock()
        return {name: json.dumps(content, separators=(",", ":")) for name, content in drawn.items()}

    def _extend_path(self, vehicle: _Vehicle, state: State) -> None:
        before, heard = vehicle.heard.get(State, (state, -math.inf))
        if state.stamp < before.stamp - 1 or self._clock() - heard > 5:  # a loop, or a long gap
            vehicle.path.clear()
        if not vehicle.path or math.dist(vehicle.path[-1][1:], state.position) > PATH_SPACING:
            vehicle.path.append(tuple(round(x, 2) for x in (state.stamp, *state.position)))
            self._changed.add("paths")

    def _note(self, event: Event) -> None:
        """Repeats of an event are counted, and it moves to the top."""
        if event.kind not in tuple(Phase):
            text, self._event_count = describe(event), self._event_count + 1
            times = self._events.pop(gist(text), {}).get("times", 0) + 1
            entry = {"text": text, "times": times, "number": self._event_count}
            self._events[gist(text)] = entry | {"warning": event.kind not in HARMLESS}
            if len(self._events) > MAX_EVENTS:
                del self._events[next(iter(self._events))]
            self._changed.add("events")

    def _note_gains(self, parameters: Parameters) -> None:
        for index, vehicle in enumerate(self._vehicles):
            if parameters.node == f"{vehicle_name(index)}/controller":
                values = json.loads(parameters.values)
                given = ((name, values.get(f"control.{name}")) for name in _GAINS)
                vehicle.gains = {name: value for name, value in given if value is not None}
                self._changed.add("gains")

    def _scene(self) -> dict[str, Any]:
        settings, arms = self._settings, self._arms
        points = np.column_stack([arms.x, arms.y, arms.z])
        return drawing.scene(settings.tank.radius, points, settings.field.keep_out) | {
            "fleet": [drawing.vehicle_style(index) for index in range(settings.vehicles)],
            "unit": self._source.unit,
            "minimise": arms.minimise,
            "gains": _GAINS,
        }

    def _maps(self) -> dict[str, Any]:
        belief = self._belief
        sampled = belief and belief.step and 0 <= belief.best < len(self._arms.x)
        return {
            "maps": belief_maps(self._arms, belief),
            "masked": self._masked,
            "best": belief.best if belief and sampled else None,
            "probability": _finite(belief.probability) if belief and sampled else None,
        }

    def _unseen(self) -> list[Any]:
        heights = self._scene()["heights"] or self._settings.field.heights
        return unseen_water(self._coverage, heights) if self._coverage else []

    def _now(self) -> dict[str, Any]:
        status = self._status or Status(0.0, "starting")
        lives = self._clock() - self._status_heard < SILENT_S or status.phase in OUTCOMES
        return {
            "phase": status.phase if lives or not self._status else "silent",
            "reason": "" if split_reason(status.reason) else status.reason,
            "started": status.wall_s > 0,
            "step": status.step,
            "steps": status.steps,
            "vehicles": [self._vehicle(index) for index in range(len(self._vehicles))],
        }

    def _vehicle(self, index: int) -> dict[str, Any]:
        vehicle, now, name = self._vehicles[index], self._clock(), vehicle_name(index)
        fresh = {kind: record for kind, (record, at) in vehicle.heard.items() if now - at < STALE_S}
        state, _ = vehicle.heard.get(State, (None, 0.0))
        command, goal = fresh.get(Command), vehicle.goal
        parts = [part for part in self._parts() if part.name.startswith(f"{name}/")]
        values = {key: value for part in parts for key, value in part.values}
        replayed = [_number(values.get(motor)) for motor in ("thrust", "vertical")]
        return {
            "pose": state and _rounded((state.stamp, *state.position, state.yaw)),
            "seen": State in fresh,
            "goal": goal and _rounded((goal.x, goal.y)),
            "height": fresh[State].z if State in fresh else _number(values.get("z_m")),
            "motors": _rounded((command.thrust, command.vertical)) if command else replayed,
            "probe": vehicle.probe and _finite(vehicle.probe),
            "turns": _number(values.get("tether_turns")),
            "link": next((part.level for part in parts if part.name.endswith("/link")), None),
        }

    def _parts(self) -> list[Health]:
        now = self._clock()
        return [health for health, heard in self._health.values() if now - heard < SILENT_S]

    def _trouble(self) -> list[dict[str, str]]:
        """The planner's complaints, then those that it does not repeat."""
        status = self._status
        complaints = split_reason(status.reason if status else "")
        if status and status.phase not in (Phase.WAITING, Phase.IDENTIFYING, *OUTCOMES):
            for part in self._parts():
                if part.level > Level.OK:
                    complaints += split_reason(f"{part.name}: {part.message}")
        complaints += self._belief.warnings.splitlines() if self._belief else ()
        complaints += self._source.warnings
        distinct = {gist(text): text for text in reversed(complaints)}
        return [{"text": text, "cure": cure_for(text)} for text in reversed(distinct.values())]


_GAINS = {
    name: {"meaning": info.description, "unit": notes_of(info)["unit"]}
    for name, info in ControlSettings.model_fields.items()
}


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _number(text: str | None) -> float | None:
    try:
        return _finite(float(text or ""))
    except ValueError:
        return None


def _rounded(values: Iterable[float]) -> list[float | None]:
    return [_finite(round(value, 3)) for value in values]
