"""Hands arms to vehicles and takes in their samples, through the journal."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common import topics
from beluga_mab.common.records import Event, Leg, Phase, Progress, Sample, Waypoint
from beluga_mab.common.wire import Wire
from beluga_mab.mission.config import Config
from beluga_mab.mission.inputs import Inputs
from beluga_mab.mission.journal import Entry, Journal, Mask, Order
from beluga_mab.mission.ledger import Ledger

STUCK_AFTER = 3
"""Arms given up in a row, after which the vehicle is taken to be at fault and not the arms."""

BAD_READINGS = 10
AVOID_BLOCKED_S = 10.0
NO_SAMPLE_WITHIN_S = 600.0

# Metres beyond the separation between an arm and a vehicle that holds its place, or drifts.
_MARGIN = (0.05, 0.45)


@dataclass
class _Vehicle:
    send: Callable[[Waypoint], None]
    place: tuple[float, float, float] | None = None
    retired: bool = False
    suspects: list[int] = field(default_factory=list)
    blocked: dict[int, float] = field(default_factory=dict)


class Dispatcher:
    """Keeps every able vehicle busy. Each decides as it arrives, without waiting for the others."""

    def __init__(
        self,
        wire: Wire,
        config: Config,
        inputs: Inputs,
        journal: Journal,
        *,
        end: Callable[[Phase, str], None],
    ) -> None:
        self._wire, self._config, self._journal, self._end = wire, config, journal, end
        self._points = np.array(inputs.points)
        self._ledger = Ledger(config, inputs)
        self._vehicles = [_Vehicle(wire.sender(topics.WAYPOINT, v)) for v in range(config.vehicles)]
        self._publish_sample = wire.sender(topics.SAMPLES)
        self._publish_belief = wire.sender(topics.BELIEF)
        self._publish_event = wire.sender(topics.EVENTS)
        self._phase = Phase.WAITING
        self._bad_readings = 0
        for entry in journal.earlier:
            self._ledger.apply(entry)
            if isinstance(entry, Sample):
                self._publish_sample(entry)
        self._flown = self._last_sample = self._ledger.flown
        self._clock = wire.stamp()
        self._belief = self._ledger.belief(wire.stamp())
        self._publish_belief(self._belief)
        for index, vehicle in enumerate(self._vehicles):
            if index in self._ledger.under_way:
                vehicle.send(self._ledger.under_way[index])
            wire.listen(topics.PROGRESS, index, partial(self._on_progress, index))
            wire.listen(topics.READING, index, self._on_reading)

    @property
    def step(self) -> int:
        """Samples taken so far."""
        return self._ledger.step

    def enter(self, phase: Phase) -> None:
        """Follow the planner into a phase. Manual driving calls off the samples under way."""
        self._phase = phase
        if phase == Phase.MANUAL:
            for index in range(len(self._vehicles)):
                self._hold(index)

    def retire(self, index: int, cause: str) -> None:
        """Take a vehicle out of the search, and give its arms to the others."""
        if not self._vehicles[index].retired:
            self._vehicles[index].retired = True
            self._event(index, "vehicle_out", cause)
            if len(self._vehicles) > 1:
                self._hold(index)
                self._ledger.team.retire(index)

    def rejoin(self, index: int) -> None:
        """Take a vehicle back, unless it is stuck."""
        vehicle = self._vehicles[index]
        if vehicle.retired and len(vehicle.suspects) < STUCK_AFTER:
            vehicle.retired = False
            self._ledger.team.rejoin(index)
            self._event(index, "vehicle_back", "working again")

    def send_to(self, index: int, x: float, y: float) -> None:
        """Send a vehicle to a place at its present height, taking no sample there."""
        if place := self._vehicles[index].place:
            self._order(index, -1, (x, y, place[2]))

    def dispatch(self) -> None:
        """End the search if it is over; else give a waypoint to each vehicle that has none."""
        if self._phase != Phase.RUNNING:
            return
        ledger = self._ledger
        if reason := ledger.finished(self._flown, self._belief):
            self._end(Phase.COMPLETED, reason)
        elif ledger.exhausted():
            self._end(Phase.FAILED, "every arm has been given up as unreachable")
        elif self._flown - self._last_sample > NO_SAMPLE_WITHIN_S + self._config.dwell:
            self._end(Phase.FAILED, f"no sample for {NO_SAMPLE_WITHIN_S:g} s; see the events")
        for index, vehicle in enumerate(self._vehicles):
            busy = vehicle.retired or index in ledger.under_way
            if busy or not vehicle.place or self._phase != Phase.RUNNING:
                continue
            arm = ledger.choose(index, vehicle.place, self._allowed(index), self._flown)
            if arm is not None:
                self._order(index, arm, self._points[arm].tolist())

    def _allowed(self, index: int) -> NDArray[np.bool_]:
        """Arms clear of where the other vehicles are bound or, if they are out, where they lie."""
        allowed = np.ones(len(self._points), dtype=bool)
        own = self._vehicles[index]
        own.blocked = {arm: until for arm, until in own.blocked.items() if until > self._flown}
        allowed[[*own.suspects, *own.blocked]] = False
        for other, vehicle in enumerate(self._vehicles):
            goal = self._ledger.under_way.get(other)
            place = (goal.x, goal.y) if goal else vehicle.place
            if other != index and place:
                gaps = np.hypot(self._points[:, 0] - place[0], self._points[:, 1] - place[1])
                allowed &= gaps >= self._config.safety.separation + _MARGIN[vehicle.retired]
        return allowed

    def _on_progress(self, index: int, progress: Progress) -> None:
        vehicle = self._vehicles[index]
        vehicle.place = progress.x, progress.y, progress.z
        elapsed = progress.stamp - self._clock
        if not -1 < elapsed < 0:  # reports from several vehicles arrive a little out of order
            self._clock = progress.stamp
            if self._phase == Phase.RUNNING and 0 < elapsed < 1:
                self._flown += elapsed
        waypoint = self._ledger.under_way.get(index)
        if waypoint and waypoint.id == progress.waypoint:
            if progress.leg == Leg.BLOCKED:
                vehicle.blocked[waypoint.arm] = self._flown + AVOID_BLOCKED_S
                self._hold(index)
            elif progress.leg == Leg.UNREACHABLE:
                self._give_up(index, waypoint, progress)
            else:
                return
        self.dispatch()

    def _give_up(self, index: int, waypoint: Waypoint, progress: Progress) -> None:
        """After stalls, the arm is masked only once the vehicle has reached some other arm."""
        vehicle = self._vehicles[index]
        if abs(progress.stamp - waypoint.stamp) < self._config.safety.stall_time:
            self._commit(Mask(waypoint.arm))
        else:
            vehicle.suspects.append(waypoint.arm)
        self._hold(index)
        if len(vehicle.suspects) >= STUCK_AFTER:
            stuck = f"{topics.vehicle_name(index)} is stuck: it gave up {STUCK_AFTER} arms in a row"
            self.retire(index, stuck)
            if all(len(other.suspects) >= STUCK_AFTER for other in self._vehicles):
                self._end(Phase.FAILED, stuck + "; free it, then resume")

    def _on_reading(self, sample: Sample) -> None:
        if self._phase != Phase.RUNNING or not self._ledger.expects(sample):
            return
        if not math.isfinite(sample.value):
            self._refuse(sample)
            return
        if not self._commit(sample):
            return
        self._bad_readings, self._last_sample = 0, self._flown
        self._publish_sample(sample)
        suspects = self._vehicles[sample.vehicle].suspects
        while suspects and not sample.passing:
            self._commit(Mask(suspects.pop()))
        self._belief = self._ledger.belief(sample.stamp)
        self._publish_belief(self._belief)
        self.dispatch()

    def _refuse(self, sample: Sample) -> None:
        if sample.passing:
            return
        self._event(sample.vehicle, "bad_reading", f"refused {sample.value} at arm {sample.arm}")
        self._bad_readings += 1
        if self._bad_readings >= BAD_READINGS:
            self._end(Phase.FAILED, f"the sensor gave no finite reading {BAD_READINGS} times")
        else:
            self._order(sample.vehicle, sample.arm, self._points[sample.arm].tolist())

    def _hold(self, index: int) -> None:
        """Call off a vehicle's sample, and have it hold where it is."""
        goal = self._ledger.under_way.get(index)
        if place := self._vehicles[index].place or (goal and (goal.x, goal.y, goal.z)):
            self._order(index, -1, place)

    def _order(self, index: int, arm: int, place: tuple[float, ...] | list[float]) -> None:
        x, y, z = place
        number = self._ledger.last_id + 1
        waypoint = Waypoint(self._wire.stamp(), number, arm, x, y, z, self._config.dwell)
        if self._commit(Order(index, waypoint, self._flown)):
            self._vehicles[index].send(waypoint)

    def _commit(self, entry: Entry) -> bool:
        try:
            self._journal.append(entry)
        except OSError as error:
            self._end(Phase.STOPPED, f"cannot write the journal: {error.strerror}")
            return False
        self._ledger.apply(entry)
        return True

    def _event(self, index: int, kind: str, text: str) -> None:
        self._publish_event(Event(self._wire.stamp(), index, kind, text))
