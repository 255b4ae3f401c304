"""The field sensor: answers each finished dwell with one reading, virtual or real."""

import math
from functools import partial
from statistics import fmean
from typing import Protocol

import numpy as np

from beluga_mab.common import topics
from beluga_mab.common.records import Health, Leg, Level, Progress, Sample, State, Waypoint
from beluga_mab.common.wire import Wire
from beluga_mab.mission.config import Config
from beluga_mab.mission.inputs import Inputs

REPEAT_AFTER_S = 0.5


class Source(Protocol):
    """Where readings come from."""

    def begin(self, vehicle: int) -> None:
        """Forget what this vehicle has measured so far."""

    def read(self, vehicle: int, waypoint: int, arm: int) -> float | None:
        """The reading since `begin`, or None if there is none yet."""

    def health(self) -> Health:
        """Whether readings are to be had."""


class VirtualField:
    """The arm's true value plus noise, which is fixed by the seed, the waypoint and the arm."""

    def __init__(self, config: Config, inputs: Inputs) -> None:
        self._config, self._values = config, inputs.values

    def begin(self, vehicle: int) -> None:
        """A virtual field accumulates nothing."""

    def read(self, vehicle: int, waypoint: int, arm: int) -> float:
        """The same for a sensor that has been restarted."""
        noise = self._config.rng("sensor", waypoint, arm).standard_normal()
        return self._values[arm] + (self._config.sensor.noise_sd or 0.0) * noise

    def health(self) -> Health:
        """Always well."""
        return Health("sensor", Level.OK, "virtual field")


class Instrument:
    """A real sensor on each vehicle, whose values are averaged over the dwell."""

    def __init__(self, wire: Wire, config: Config) -> None:
        self._wire, self._config = wire, config
        self._values: list[list[float] | None] = [None] * config.vehicles
        self._heard = [-math.inf] * config.vehicles
        self.problem = ""

    def add(self, vehicle: int, value: float) -> None:
        """Take in one value from a vehicle's sensor."""
        self._heard[vehicle] = self._wire.steady()
        if (values := self._values[vehicle]) is not None:
            values.append(value)

    def begin(self, vehicle: int) -> None:
        """Start a new average."""
        self._values[vehicle] = []

    def read(self, vehicle: int, waypoint: int, arm: int) -> float | None:
        """The mean of the finite values since `begin`; NaN if none of them was finite."""
        if not (values := self._values[vehicle]):
            return None
        self._values[vehicle] = None
        return fmean([value for value in values if math.isfinite(value)] or [math.nan])

    def health(self) -> Health:
        """An error once every sensor is silent, else a warning. Its values name their vehicles."""
        now, settings = self._wire.steady(), self._config.sensor
        silent = {
            topics.vehicle_name(vehicle): settings.topic_of(vehicle)
            for vehicle, heard in enumerate(self._heard)
            if now - heard > settings.timeout
        }
        if not silent:
            return Health("sensor", Level.OK, f"reading {settings.topic}")
        level = Level.ERROR if len(silent) == len(self._heard) else Level.WARN
        message = self.problem or f"nothing on {', '.join(silent.values())}"
        causes = ((name, self.problem or f"nothing on {topic}") for name, topic in silent.items())
        return Health("sensor", level, message, tuple(causes))


class Sensor:
    """Publishes the arms, and one vehicle's reading whenever that vehicle finishes a dwell."""

    def __init__(self, wire: Wire, config: Config, inputs: Inputs, source: Source) -> None:
        arms = inputs.arms(minimise=config.field.minimise)._replace(stamp=wire.stamp())
        wire.sender(topics.ARMS)(arms)
        for vehicle in range(config.vehicles):
            _Probe(wire, config, inputs, source, vehicle)
        wire.report(lambda: [source.health()])


class _Probe:
    def __init__(
        self, wire: Wire, config: Config, inputs: Inputs, source: Source, vehicle: int
    ) -> None:
        self._wire, self._source, self._vehicle = wire, source, vehicle
        self._publish = wire.sender(topics.READING, vehicle)
        self._waypoint = Waypoint(0.0, 0, -1, 0.0, 0.0, 0.0)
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
        value = self._source.read(self._vehicle, self._waypoint.id, arm)
        if value is None:
            return None
        return Sample(stamp, self._vehicle, self._waypoint.id, arm, value, arrived)
