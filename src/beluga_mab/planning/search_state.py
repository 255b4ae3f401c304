"""The state of a search as its journal defines it: live entries and a replay build the same one."""

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beluga_mab.bandit.compiled import announcing_compilation
from beluga_mab.bandit.search import Search
from beluga_mab.bandit.team import Team
from beluga_mab.common.inputs import Inputs
from beluga_mab.common.records import Belief, Sample, SampleKey, Waypoint
from beluga_mab.field.settings import SAME_ARM_M
from beluga_mab.planning.journal import Entry, Order
from beluga_mab.planning.settings import PlannerNodeSettings

REHEARSED_STEPS = 10

ROUTE_SPEED, HOP_SPEED = 0.3, 0.25
"""The m/s that a Beluga makes good along straight lines: flying through arms, and stopping."""

TOP_SPEED_SHARE = 0.8
"""Of `control.max_speed`, the most that is left after the turns."""


class SearchState:
    """The belief, the samples under way and the budget."""

    def __init__(self, settings: PlannerNodeSettings, inputs: Inputs) -> None:
        self._settings = settings
        self._search = Search(
            inputs.points,
            seed=settings.seed,
            sequence=inputs.sequence or None,
            minimise=settings.field.minimise,
            **_timing(settings),
            **settings.search_options(),
        )
        self._read = np.zeros(len(inputs.points), bool)
        self._points = inputs.points
        for (arm, value), place in zip_longest(inputs.prior, inputs.prior_places):
            self._note_read(arm, place)
            self._search.tell(arm, value, counts=False, position=place)
        self.team = Team(self._search, vehicles=settings.vehicles, allocation=settings.allocation)
        self.under_way: dict[int, Waypoint] = {}
        self.step = self.last_id = 0
        self.flown = self.sampled_at = self.told_at = 0.0
        """Seconds flown as of the last entry, the last step, and the last sample of any kind."""
        self._just_sampled = False
        self._passed: set[tuple[int, int]] = set()
        self._taken: set[SampleKey] = set()
        # The compiled code must not be loaded, or compiled, in mid-flight.
        with announcing_compilation():
            self._search.ask()
            self._search.answer()
            _rehearse(settings)

    def apply(self, entry: Entry) -> None:
        """Take in one entry of the journal."""
        if isinstance(entry, Order):
            self.last_id, self.flown = entry.waypoint.id, entry.flown
            if self._just_sampled:
                self.sampled_at, self._just_sampled = entry.flown, False
            self._release(entry.vehicle)
            if entry.waypoint.arm >= 0:
                self.under_way[entry.vehicle] = entry.waypoint
                self.team.hold(entry.vehicle, entry.waypoint.arm)
        elif isinstance(entry, Sample):
            self._tell(entry)
            if entry.passing:
                self._passed.add((entry.waypoint, entry.arm))
                return
            self.step, self.sampled_at = self.step + 1, self.flown
            if entry.en_route:
                self._taken.add(entry.key)
            else:
                self._release(entry.vehicle)
                self._just_sampled = True

    def _tell(self, sample: Sample) -> None:
        """The first release's samples have no time, and are given that of the order before."""
        self.told_at = sample.flown or self.flown
        self.flown = max(self.flown, self.told_at)
        dwelt = not (sample.en_route or sample.passing)
        self._search.tell(
            sample.arm,
            sample.value,
            counts=not sample.passing,
            time=self.told_at,
            vehicle=sample.vehicle,
            position=sample.place,
            duration=None if dwelt else max(sample.stamp - sample.arrived, 0.0),
        )
        self._note_read(sample.arm, sample.place)

    def _note_read(self, arm: int, place: Sequence[float] | None) -> None:
        self._read[arm] |= not place or math.dist(place, self._points[arm]) <= SAME_ARM_M

    def _release(self, vehicle: int) -> None:
        self.under_way.pop(vehicle, None)
        self.team.release(vehicle)

    def expects(self, sample: Sample) -> bool:
        """Whether a sample belongs to a waypoint under way, and has not been counted."""
        waypoint = self.under_way.get(sample.vehicle)
        if sample.en_route:  # a window may end just as the next corner is sent
            return waypoint is not None and sample.key not in self._taken
        if waypoint is None or waypoint.id != sample.waypoint:
            return False
        if sample.passing:
            return (sample.waypoint, sample.arm) not in self._passed
        return sample.arm == waypoint.arm

    def choose(
        self, vehicle: int, place: tuple[float, ...], allowed: NDArray[np.bool_], flown: float
    ) -> int | None:
        """The next arm for a vehicle; None if the budget is spoken for or no arm is open."""
        settings, goal = self._settings, self.under_way.get(vehicle)
        promised = 0 if settings.follows_routes else len(self.under_way)
        if settings.steps and self.step + promised >= settings.steps:
            return None
        arm = self.team.assign(vehicle, place, allowed, time=flown)
        if arm is None and goal:
            self.team.hold(vehicle, goal.arm)
        return arm

    def belief(self, stamp: float, reachable: NDArray[np.bool_]) -> Belief:
        """The map so far, and the answer among the arms that are reachable or have been read."""
        candidates = reachable | self._read
        answer = self._search.answer(allowed=candidates if candidates.any() else None)
        mean, sd = tuple(answer.mean.tolist()), tuple(answer.sd.tolist())
        scale = answer.length_scale or 0.0
        warnings = "\n".join(self._search.warnings)
        return Belief(stamp, self.step, answer.arm, answer.probability, scale, mean, sd, warnings)

    def wants_any(self, arms: NDArray[np.bool_]) -> bool:
        """Whether the policy could choose one of these arms."""
        return bool((self._search.in_play & arms).any())


def _rehearse(settings: PlannerNodeSettings) -> None:
    """Go through all that the search may come to need, such as allowing for a probe's lag."""
    cases: list[dict[str, Any]] = [{}]
    cases += [{"probe_lag": 1.0}] * settings.learns
    cases += [{"policy": "find"}] * bool(settings.stop_probability)
    for options in cases:
        search = Search([[0.0], [1.0], [2.0]], speed=1.0, **options)
        for step in range(REHEARSED_STEPS):
            search.tell(search.ask(pending=[0] * (settings.vehicles > 1)), step % 3)
        search.answer()


def _timing(settings: PlannerNodeSettings) -> dict[str, Any]:
    """What `Search` needs to plan against the clock. On a route, steps are a time budget."""
    routes, budget, dwell = settings.follows_routes, settings.time_budget, settings.dwell
    if routes and settings.steps:
        budget = min(
            settings.steps * settings.sensor.window / settings.vehicles, budget or math.inf
        )
    speed = min(ROUTE_SPEED if routes else HOP_SPEED, TOP_SPEED_SHARE * settings.control.max_speed)
    return {
        "horizon": None if routes else settings.steps,
        "time_budget": budget,
        "speed": speed,
        "dwell": dwell or float(routes),
        "stop_probability": settings.stop_probability,
        "continuous": routes,
        "vehicles": settings.vehicles,
    }
