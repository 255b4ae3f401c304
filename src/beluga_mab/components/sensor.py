"""The field sensor: turns a probe, virtual or real, into samples at arms or along the path."""

from functools import partial

import numpy as np

from beluga_mab.common import topics
from beluga_mab.common.inputs import Inputs
from beluga_mab.common.records import Leg, Progress, Sample, State, Waypoint
from beluga_mab.common.wire import Wire
from beluga_mab.sensing.probes import Probes, mean_place
from beluga_mab.sensing.settings import SensorNodeSettings

REPEAT_AFTER_S = 0.5
POSE_GAP_S = 0.5
"""After a longer wait for a pose, or a jump of the clock, a window's place is not known."""

_NOWHERE = Waypoint(0.0, 0, -1, 0.0, 0.0, 0.0)


class Sensor:
    """Publishes the arms, and each vehicle's readings."""

    def __init__(
        self, wire: Wire, settings: SensorNodeSettings, inputs: Inputs, probes: Probes
    ) -> None:
        wire.sender(topics.ARMS)(settings.arms(inputs)._replace(stamp=wire.stamp()))
        sampler = _AlongThePath if settings.follows_routes else _AtArms
        for vehicle in range(settings.vehicles):
            sampler(wire, settings, inputs, probes, vehicle)
        wire.report(lambda: [probes.health()])


class _AlongThePath:
    """Cuts the probe's stream into windows, for as long as its vehicle is bound for an arm."""

    def __init__(
        self, wire: Wire, settings: SensorNodeSettings, inputs: Inputs, probes: Probes, vehicle: int
    ) -> None:
        self._probes, self._vehicle, self._window = probes, vehicle, settings.sensor.window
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
        self._probes.begin(self._vehicle)

    def _close(self, began: float, stamp: float) -> None:
        vehicle, waypoint = self._vehicle, self._waypoint
        if reading := self._probes.read(vehicle, waypoint.id, waypoint.arm, stamp):
            x, y, z = place = reading.place or mean_place([s.position for s in self._path])
            arm = int(np.square(self._points - place).sum(axis=1).argmin())
            sample = Sample(stamp, vehicle, waypoint.id, arm, reading.value, began)
            self._publish(sample._replace(en_route=True, x=x, y=y, z=z, wild=reading.wild))


class _AtArms:
    """Answers each finished dwell with one reading."""

    def __init__(
        self, wire: Wire, settings: SensorNodeSettings, inputs: Inputs, probes: Probes, vehicle: int
    ) -> None:
        self._wire, self._probes, self._vehicle = wire, probes, vehicle
        self._publish = wire.sender(topics.READING, vehicle)
        self._waypoint = _NOWHERE
        self._dwell: tuple[int, float] | None = None
        self._answer: Sample | None = None
        self._answered = 0.0
        self._passed: set[int] = set()
        self._passing: int | None = None
        wire.listen(topics.WAYPOINT, vehicle, self._on_waypoint)
        wire.listen(topics.PROGRESS, vehicle, self._on_progress)
        if settings.sensor.on_the_way:
            look = partial(self._on_state, np.array(inputs.points), settings.sensor.reach)
            wire.listen(topics.ODOMETRY, vehicle, look)

    def _on_waypoint(self, waypoint: Waypoint) -> None:
        if waypoint.key != self._waypoint.key:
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
            self._probes.begin(self._vehicle)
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
        gaps = np.square(points - state.position).sum(axis=1)
        arm = int(gaps.argmin())
        if arm in self._passed or gaps[arm] > reach**2:
            self._passing = None
            return
        if arm != self._passing:
            self._passing = arm
            self._probes.begin(self._vehicle)
        if sample := self._read(state.stamp, arm, state.stamp):
            self._passed.add(arm)
            self._publish(sample._replace(passing=True))

    def _read(self, stamp: float, arm: int, arrived: float) -> Sample | None:
        vehicle, waypoint = self._vehicle, self._waypoint.id
        if reading := self._probes.read(vehicle, waypoint, arm, stamp):
            return Sample(stamp, vehicle, waypoint, arm, reading.value, arrived, wild=reading.wild)
        return None
