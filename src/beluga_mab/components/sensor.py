"""The field sensor: turns a probe, virtual or real, into samples at arms or along the path."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple, Protocol

import numpy as np

from beluga_mab.common import topics
from beluga_mab.common.records import Health, Leg, Progress, Sample, State, Waypoint
from beluga_mab.common.wire import Wire
from beluga_mab.mission.config import Config
from beluga_mab.mission.inputs import Inputs

REPEAT_AFTER_S = 0.5
POSE_GAP_S = 0.5
"""After a longer wait for a pose, or a jump of the clock, a window's place is not known."""

Place = tuple[float, float, float]

_NOWHERE = Waypoint(0.0, 0, -1, 0.0, 0.0, 0.0)


class Reading(NamedTuple):
    """An average, less so many `wild` messages. With no `place`, it spans its time evenly."""

    value: float
    wild: int = 0
    place: Place | None = None


class Source(Protocol):
    """Where readings come from."""

    def begin(self, vehicle: int) -> None:
        """Forget what this vehicle has measured so far."""

    def read(self, vehicle: int, waypoint: int, arm: int, stamp: float) -> Reading | None:
        """The reading since `begin`, or None if there is none yet."""

    def health(self) -> Health:
        """Whether readings are to be had."""


def mean_place(places: Sequence[Place]) -> Place:
    """The centroid."""
    x, y, z = map(fmean, zip(*places, strict=True))
    return x, y, z


class Sensor:
    """Publishes the arms, and each vehicle's readings."""

    def __init__(self, wire: Wire, config: Config, inputs: Inputs, source: Source) -> None:
        wire.sender(topics.ARMS)(inputs.arms(config)._replace(stamp=wire.stamp()))
        sampler = _AlongThePath if config.follows_routes else _AtArms
        for vehicle in range(config.vehicles):
            sampler(wire, config, inputs, source, vehicle)
        wire.report(lambda: [source.health()])


class _AlongThePath:
    """Cuts the probe's stream into windows, for as long as its vehicle is bound for an arm."""

    def __init__(
        self, wire: Wire, config: Config, inputs: Inputs, source: Source, vehicle: int
    ) -> None:
        self._source, self._vehicle, self._window = source, vehicle, config.sensor.window
        self._points = np.array(inputs.points)
        self._publish = wire.sender(topics.READING, vehicle)
        self._waypoint = _NOWHERE
        self._path: list[State] = []
        wire.listen(topics.WAYPOINT, vehicle, self._on_waypoint)
        wire.listen(topics.ODOMETRY, vehicle, self._on_state)

    def _on_waypoint(self, waypoint: Waypoint) -> None:
        self._waypoint = waypoint

    def _on_state(self, state: State) -> None:
        path = self._path
        if path and self._waypoint.arm >= 0 and abs(state.stamp - path[-1].stamp) < POSE_GAP_S:
            path.append(state)
            if state.stamp - path[0].stamp < self._window - 1e-6:
                return
            self._close(path[0].stamp, state.stamp)
        self._path = [state]
        self._source.begin(self._vehicle)

    def _close(self, began: float, stamp: float) -> None:
        vehicle, waypoint = self._vehicle, self._waypoint
        if reading := self._source.read(vehicle, waypoint.id, waypoint.arm, stamp):
            x, y, z = place = reading.place or mean_place([(s.x, s.y, s.z) for s in self._path])
            arm = int(np.square(self._points - place).sum(axis=1).argmin())
            sample = Sample(stamp, vehicle, waypoint.id, arm, reading.value, began)
            self._publish(sample._replace(en_route=True, x=x, y=y, z=z, wild=reading.wild))


class _AtArms:
    """Answers each finished dwell with one reading."""

    def __init__(
        self, wire: Wire, config: Config, inputs: Inputs, source: Source, vehicle: int
    ) -> None:
        self._wire, self._source, self._vehicle = wire, source, vehicle
        self._publish = wire.sender(topics.READING, vehicle)
        self._waypoint = _NOWHERE
        self._dwell: tuple[int, float] | None = None
        self._answer: Sample | None = None
        self._answered = 0.0
        self._passed: set[int] = set()
        self._passing: int | None = None
        wire.listen(topics.WAYPOINT, vehicle, self._on_waypoint)
        wire.listen(topics.PROGRESS, vehicle, self._on_progress)
        if config.sensor.on_the_way:
            look = partial(self._on_state, np.array(inputs.points), config.sensor.reach)
            wire.listen(topics.ODOMETRY, vehicle, look)

    def _on_waypoint(self, waypoint: Waypoint) -> None:
        if waypoint.id != self._waypoint.id:
            self._passed = {self._waypoint.arm, waypoint.arm}
            self._waypoint = waypoint
            self._answer = self._dwell = self._passing = None

    def _on_progress(self, progress: Progress) -> None:
        waypoint = self._waypoint
        if progress.waypoint != waypoint.id or waypoint.arm < 0:
            return
        if progress.leg not in (Leg.DWELLING, Leg.DONE):
            self._dwell = None
            return
        if self._dwell != (waypoint.id, progress.arrived):
            self._dwell, self._passing = (waypoint.id, progress.arrived), None
            self._source.begin(self._vehicle)
        if progress.leg != Leg.DONE:
            return
        if self._answer is None:
            self._answer = self._read(progress.stamp, waypoint.arm, progress.arrived)
        elif self._wire.steady() - self._answered < REPEAT_AFTER_S:
            return
        if self._answer:  # repeated until a new waypoint shows that the planner has it
            self._answered = self._wire.steady()
            self._publish(self._answer)

    def _on_state(self, points: np.ndarray, reach: float, state: State) -> None:
        if self._dwell or self._waypoint.arm < 0:
            return
        gaps = np.square(points - state[1:4]).sum(axis=1)
        arm = int(gaps.argmin())
        if arm in self._passed or gaps[arm] > reach**2:
            self._passing = None
            return
        if arm != self._passing:
            self._passing = arm
            self._source.begin(self._vehicle)
        if sample := self._read(state.stamp, arm, state.stamp):
            self._passed.add(arm)
            self._publish(sample._replace(passing=True))

    def _read(self, stamp: float, arm: int, arrived: float) -> Sample | None:
        vehicle, waypoint = self._vehicle, self._waypoint.id
        if reading := self._source.read(vehicle, waypoint, arm, stamp):
            return Sample(stamp, vehicle, waypoint, arm, reading.value, arrived, wild=reading.wild)
        return None
