"""Hands arms to vehicles and takes in their samples, through the journal."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common import topics
from beluga_mab.common.inputs import Inputs
from beluga_mab.common.records import NOTE, Event, Leg, Phase, Place, Progress, Sample, Waypoint
from beluga_mab.common.wire import Wire
from beluga_mab.common.wording import gist
from beluga_mab.planning.budget import Budget
from beluga_mab.planning.feasibility import HOLDING_MARGIN
from beluga_mab.planning.fly_through import FlyThrough
from beluga_mab.planning.journal import Entry, Journal, Order
from beluga_mab.planning.masks import Masks
from beluga_mab.planning.search_state import SearchState
from beluga_mab.planning.settings import PlannerNodeSettings

STUCK_AFTER = 3
"""Arms given up at one place, after which the vehicle is taken to be at fault and not the arms.

Only a sample elsewhere clears the count, since a false sighting can make a held vehicle seem free.
"""

FREED_BEYOND = 0.5
"""Metres from the place of a stall, at which a vehicle has shown that nothing holds it."""

DRIFTING_MARGIN = 0.45
"""Metres beyond the separation between an arm and a vehicle that is out of the search."""

BAD_READINGS = 10
AVOID_BLOCKED_S = 10.0


@dataclass
class _Vehicle:
    send: Callable[[Waypoint], None]
    route: FlyThrough
    place: Place | None = None
    retired: bool = False
    broken: str = ""  # why it is out for good
    stalled: bool = False  # on its present waypoint
    held_at: Place | None = None  # until it is seen to move away
    gave_up_at: list[Place] = field(default_factory=list)
    bad_readings: int = 0
    blocked: dict[int, float] = field(default_factory=dict)


class Dispatcher:
    """Keeps every able vehicle busy. Each decides as it arrives, without waiting for the others."""

    def __init__(
        self,
        wire: Wire,
        settings: PlannerNodeSettings,
        inputs: Inputs,
        journal: Journal,
        *,
        end: Callable[[Phase, str], None],
    ) -> None:
        self._wire, self._settings, self._journal, self._end = wire, settings, journal, end
        self._points = np.array(inputs.points)
        self._state = state = SearchState(settings, inputs)
        self._masks = Masks(wire, settings, self._points, inputs.sequence)
        self._vehicles = [
            _Vehicle(wire.sender(topics.WAYPOINT, v), FlyThrough(settings))
            for v in range(settings.vehicles)
        ]
        self._publish_sample = wire.sender(topics.SAMPLES)
        self._publish_belief = wire.sender(topics.BELIEF)
        self._publish_event = wire.sender(topics.EVENTS)
        self._phase = Phase.WAITING
        self._mentioned: set[str] = set()
        for entry in journal.earlier:
            state.apply(entry)
            if isinstance(entry, Sample):
                self._publish_sample(entry)
        self.budget = Budget(wire, settings, flown=state.flown, sampled_at=state.sampled_at)
        self._reachable = self._masks.usable()
        self._update_belief(wire.stamp())
        for index, vehicle in enumerate(self._vehicles):
            if index in state.under_way:
                vehicle.send(state.under_way[index])
            wire.listen(topics.PROGRESS, index, partial(self._on_progress, index))
            wire.listen(topics.READING, index, self._on_reading)
        wire.listen(topics.EVENTS, 0, self._on_event)

    @property
    def step(self) -> int:
        """Samples taken so far."""
        return self._state.step

    def obstacle(self) -> str:
        """Why no vehicle has anywhere to go, if that is so."""
        if self._state.wants_any(self._reachable):
            return ""
        return "every arm is left out: out of view, outside the geofence or with no way there"

    def is_broken(self, index: int) -> bool:
        """Whether a vehicle is out for good."""
        return bool(self._vehicles[index].broken)

    def survey(self) -> None:
        """Follow the cameras, and call off the waypoints that they no longer see."""
        if self._masks.survey():
            usable = self._masks.usable()
            for index, waypoint in list(self._state.under_way.items()):
                if not usable[waypoint.arm]:
                    self._hold(index)
            self._review_masks()

    def enter(self, phase: Phase) -> None:
        """Follow the planner into a phase. Manual driving calls off the samples under way."""
        self._phase = phase
        if phase == Phase.MANUAL:
            self._masks.forget_refusals()
            self._review_masks()
            for index in range(len(self._vehicles)):
                self._hold(index)

    def retire(self, index: int, cause: str) -> None:
        """Take a vehicle out of the search, and give its arms to the others."""
        if not self._vehicles[index].retired:
            self._vehicles[index].retired = True
            if len(self._vehicles) > 1:
                name = topics.vehicle_name(index)
                self._event(index, "vehicle_out", f"{name} dropped out of the search: {cause}")
                self._hold(index)
                self._state.team.retire(index)
                self._review_masks()

    def write_off(self, index: int, cause: str) -> None:
        """Take a vehicle out for good. The search fails with its last vehicle."""
        vehicle = self._vehicles[index]
        if not vehicle.broken:
            vehicle.broken, vehicle.retired = cause, False
            self.retire(index, cause)
            if all(each.broken for each in self._vehicles):
                self._end(Phase.FAILED, "; ".join(dict.fromkeys(v.broken for v in self._vehicles)))

    def rejoin(self, index: int) -> None:
        """Take a vehicle back, unless it is out for good."""
        vehicle = self._vehicles[index]
        if vehicle.retired and not vehicle.broken:
            vehicle.retired = False
            self._state.team.rejoin(index)
            self._event(index, NOTE, "working again")
            self._review_masks()

    def send_to(self, index: int, x: float, y: float) -> None:
        """Send a vehicle to a place at its present height, taking no sample there."""
        if place := self._vehicles[index].place:
            self._order(index, -1, (x, y, place[2]))

    def dispatch(self) -> None:
        """End the search if it is over; else give a waypoint to each vehicle that needs one."""
        state, flown = self._state, self.budget.flown
        if ending := self.budget.outcome(self.belief):
            self.budget.follow(counting=False, obstacle="")
            if self.budget.out_of_time and flown > state.flown:
                self._hold(0)  # the journal then shows that no time is left
            self._end(*ending)
        for index, vehicle in enumerate(self._vehicles):
            goal, route = state.under_way.get(index), vehicle.route
            busy = vehicle.retired or (goal and not route.is_due(goal))
            if busy or not vehicle.place or self._phase != Phase.RUNNING:
                continue
            if goal:
                self._note_reached(index, goal.arm)
            for other in range(len(self._vehicles)):
                state.team.limit(other, self._open_to(other))
            origin, route.has_news = route.ahead if goal else vehicle.place, False
            arm = state.choose(index, origin, self._clear_of_traffic(index), flown)
            if arm is not None and not (goal and goal.arm == arm and route.is_near(goal)):
                self._order(index, arm, self._points[arm].tolist())

    def _open_to(self, index: int) -> NDArray[np.bool_]:
        """A vehicle with nowhere else to go need not wait to try again where it stalled."""
        arms = self._masks.open_to(index, self.budget.flown)
        return arms if self._state.wants_any(arms) else arms | self._masks.reachable([index])

    def _review_masks(self) -> None:
        everyone = list(range(len(self._vehicles)))
        working = [index for index in everyone if not self._vehicles[index].retired] or everyone
        self._masks.publish(working)
        before, self._reachable = self._reachable, self._masks.reachable(working)
        if (before != self._reachable).any():
            self._update_belief(self._wire.stamp())

    def _update_belief(self, stamp: float) -> None:
        self.belief = self._state.belief(stamp, self._reachable)
        self._publish_belief(self.belief)
        for warning in self.belief.warnings.splitlines():
            self._mention(-1, warning)

    def _mention(self, index: int, text: str) -> None:
        """Tell the operator at once, and only once. The summary has the final wording."""
        if gist(text) not in self._mentioned:
            self._mentioned.add(gist(text))
            self._event(index, NOTE, text)

    def _clear_of_traffic(self, index: int) -> NDArray[np.bool_]:
        """Arms clear of where the other vehicles are bound or, if they are out, where they lie."""
        allowed = np.ones(len(self._points), dtype=bool)
        own = self._vehicles[index]
        own.blocked = {arm: end for arm, end in own.blocked.items() if end > self.budget.flown}
        allowed[list(own.blocked)] = False
        for other, vehicle in enumerate(self._vehicles):
            goal = self._state.under_way.get(other)
            place = (goal.x, goal.y) if goal else vehicle.place
            if other != index and place:
                gaps = np.hypot(self._points[:, 0] - place[0], self._points[:, 1] - place[1])
                margin = DRIFTING_MARGIN if vehicle.retired else HOLDING_MARGIN
                allowed &= gaps >= self._settings.safety.separation + margin
        return allowed

    def _on_event(self, event: Event) -> None:
        if event.kind == "stall" and 0 <= event.vehicle < len(self._vehicles):
            self._vehicles[event.vehicle].stalled = True

    def _on_progress(self, index: int, progress: Progress) -> None:
        vehicle = self._vehicles[index]
        vehicle.place = progress.x, progress.y, progress.z
        vehicle.route.follow(progress)
        self.budget.tick()
        if vehicle.held_at and math.dist(vehicle.place, vehicle.held_at) > FREED_BEYOND:
            self._note_freed(index)
        waypoint = self._state.under_way.get(index)
        if waypoint and waypoint.id == progress.waypoint:
            if progress.leg == Leg.BLOCKED:
                vehicle.blocked[waypoint.arm] = self.budget.flown + AVOID_BLOCKED_S
                self._hold(index)
            elif progress.leg == Leg.UNREACHABLE:
                self._give_up(index, waypoint.arm, vehicle.place)
            elif not vehicle.route.is_due(waypoint):
                return
        self.dispatch()

    def _note_reached(self, index: int, arm: int) -> None:
        vehicle = self._vehicles[index]
        vehicle.gave_up_at = _near(vehicle.gave_up_at, self._points[arm].tolist())
        self._masks.reopen(index, [arm])

    def _give_up(self, index: int, arm: int, place: Place) -> None:
        vehicle = self._vehicles[index]
        self._masks.give_up(index, arm, self.budget.flown, stalled=vehicle.stalled)
        if vehicle.stalled:
            vehicle.held_at = place
            vehicle.gave_up_at = [*_near(vehicle.gave_up_at, place), place]
        self._hold(index)
        self.survey()  # the pilot may have heard of a lost camera before the last heartbeat did
        self._review_masks()
        if len(vehicle.gave_up_at) >= STUCK_AFTER:
            stuck = f"{topics.vehicle_name(index)} is stuck: it gave up {STUCK_AFTER} arms in a row"
            self.write_off(index, f"{stuck}; free it, then resume")

    def _note_freed(self, index: int) -> None:
        self._vehicles[index].held_at = None
        self._masks.set_free(index)
        self._review_masks()

    def _on_reading(self, sample: Sample) -> None:
        if self._phase != Phase.RUNNING or not self._state.expects(sample):
            return
        if sample.en_route and self._vehicles[sample.vehicle].retired:
            return  # a vehicle that drifts is not at work, and must not keep the search waiting
        if not math.isfinite(sample.value):
            self._refuse(sample)
            return
        self.budget.tick()
        age = max(self._wire.stamp() - sample.stamp, 0.0)
        sample = sample._replace(flown=max(self.budget.flown - age, self._state.told_at))
        if not self._commit(sample):
            return
        index, vehicle = sample.vehicle, self._vehicles[sample.vehicle]
        if sample.passing:
            self._masks.reopen(index, [sample.arm])
        else:
            vehicle.bad_readings, vehicle.route.has_news = 0, sample.en_route
            self.budget.note_sample()
            if not sample.en_route:
                self._note_reached(index, sample.arm)
        self._publish_sample(sample)
        if sample.wild:
            self._mention(index, f"{topics.vehicle_name(index)}'s probe sent a wild message")
        self._update_belief(sample.stamp)
        self._review_masks()
        self.dispatch()

    def _refuse(self, sample: Sample) -> None:
        if sample.passing:
            return
        index, vehicle = sample.vehicle, self._vehicles[sample.vehicle]
        self._event(
            index, "bad_reading", f"refused a reading of {sample.value} at arm {sample.arm}"
        )
        vehicle.bad_readings += 1
        if vehicle.bad_readings >= BAD_READINGS:
            name = topics.vehicle_name(index)
            self.write_off(index, f"{name}'s sensor gave no finite reading {BAD_READINGS} times")
        elif not sample.en_route:
            self._order(index, sample.arm, self._points[sample.arm].tolist())

    def _hold(self, index: int) -> None:
        """Call off a vehicle's sample, and have it hold where it is."""
        goal = self._state.under_way.get(index)
        if place := self._vehicles[index].place or (goal and (goal.x, goal.y, goal.z)):
            self._order(index, -1, place)

    def _order(self, index: int, arm: int, place: tuple[float, ...] | list[float]) -> None:
        x, y, z = place
        number = self._state.last_id + 1
        dwell = 0.0 if self._settings.follows_routes else self._settings.dwell
        waypoint = Waypoint(self._wire.stamp(), number, arm, x, y, z, dwell)
        if self._commit(Order(index, waypoint, self.budget.flown)):
            self._vehicles[index].stalled = False
            self._vehicles[index].send(waypoint)

    def _commit(self, entry: Entry) -> bool:
        try:
            self._journal.append(entry)
        except OSError as error:
            self._end(Phase.STOPPED, f"cannot write the journal: {error.strerror}")
            return False
        self._state.apply(entry)
        return True

    def _event(self, index: int, kind: str, text: str) -> None:
        self._publish_event(Event(self._wire.stamp(), index, kind, text))


def _near(places: list[Place], here: Sequence[float]) -> list[Place]:
    return [place for place in places if math.dist(place, here) <= FREED_BEYOND]
