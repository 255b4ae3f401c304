"""The search's state machine: arming, pausing, emergencies, faults and the outcome."""

import contextlib
import json
import math
import time
from collections.abc import Callable
from pathlib import Path

from beluga_mab.common import topics
from beluga_mab.common.files import write_atomic
from beluga_mab.common.inputs import Inputs
from beluga_mab.common.records import OUTCOMES, Event, Phase, Status
from beluga_mab.common.wire import Wire
from beluga_mab.planning.alarms import Alarms
from beluga_mab.planning.clocks import AwakeClock, FlightClock
from beluga_mab.planning.dispatcher import Dispatcher
from beluga_mab.planning.journal import Journal
from beluga_mab.planning.readiness import START_WITHIN_S, Readiness
from beluga_mab.planning.roll_call import RollCall
from beluga_mab.planning.settings import PlannerNodeSettings

HEARTBEAT_S = 0.2
RETIRE_AFTER_S = 3.0
"""How long a vehicle may be out of action before the others take over its arms."""

CAMERAS_WITHIN_S = 5.0
"""How long an automatic start waits for the last cameras and poses, once all else is ready."""

RECOVERED_AFTER_S = 10.0
"""Time without a fault that restores the patience, as a sample does. A flicker does not."""


class StateMachine:
    """Turns the operator's requests and the parts' health into the phase that vehicles obey.

    `memory` is a file in which the requests outlive this process, so that a planner restarted in
    mid-search neither forgets an emergency stop nor waits for a second start. A planner that runs
    `alone`, outside a launch, waits for as long as it takes to start the other nodes.
    """

    def __init__(
        self,
        wire: Wire,
        settings: PlannerNodeSettings,
        inputs: Inputs,
        journal: Journal,
        *,
        memory: Path | None = None,
        wall: Callable[[], float] = time.monotonic,
        alone: bool = False,
    ) -> None:
        self._wire, self._settings, self._memory, self._wall = wire, settings, memory, wall
        self._publish = wire.sender(topics.STATUS)
        self._event = wire.sender(topics.EVENTS)
        self.clock = AwakeClock(wire)
        self.readiness = Readiness(wire, settings, self.clock, alone=alone)
        self._start_within = math.inf if alone else START_WITHIN_S
        self._alarms = Alarms(wire, self.readiness, self.clock)
        self._roll_call = RollCall(self.readiness, FlightClock(wire, settings.pace))
        self._started: float | None = None
        self._mode = self._moving_mode = Phase.RUNNING
        self._cause = self._obstacle = ""
        self._healthy = [0.0] * settings.vehicles
        self._assessed = self._unready = self._held_up = self._waited = 0.0
        self.status = Status(0.0, Phase.WAITING)
        if memory and memory.exists():
            self._started, mode, moving_mode, self._cause = json.loads(memory.read_text())
            self._mode, self._moving_mode = Phase(mode), Phase(moving_mode)
            self._alarms.keep_quiet()
        self.dispatcher = Dispatcher(wire, settings, inputs, journal, end=self.end)
        wire.every(HEARTBEAT_S, self._beat)

    @property
    def started(self) -> bool:
        """Whether the vehicles have been let go."""
        return self._started is not None

    def end(self, outcome: Phase, reason: str) -> None:
        """Settle the outcome. The first one stands."""
        self._set(outcome, reason)

    def _set(self, mode: Phase, cause: str = "") -> None:
        if self._mode in OUTCOMES:
            return
        self._mode, self._cause = mode, cause
        if mode in (Phase.RUNNING, Phase.MANUAL):
            self._moving_mode = mode
        self._waited = 0.0
        self._update()
        if self._memory:
            requests = [self._started, self._mode, self._moving_mode, self._cause]
            with contextlib.suppress(OSError):  # a full disk must not defeat a stop
                write_atomic(self._memory, json.dumps(requests))

    def _beat(self) -> None:
        if self._started is None:
            self.clock.take_frozen()  # before the start it does no harm
        elif self._mode not in OUTCOMES:
            self._alarms.check()
            self.dispatcher.survey()
        self._update()

    def _update(self) -> None:
        phase, reason = self._assess()
        if self._mode in OUTCOMES:
            phase, reason = self._mode, self._cause
        if phase != Phase.IDENTIFYING:
            self._roll_call.cancel()
        before = self.status
        if before.phase not in OUTCOMES:
            self.status = Status(
                self._wire.stamp(),
                phase,
                reason,
                self.dispatcher.step,
                self._settings.steps or 0,
                self._roll_call.calling,
                0.0 if self._started is None else self._wall() - self._started,
            )
        self._publish(self.status._replace(stamp=self._wire.stamp()))  # only a fresh one counts
        budget = self.dispatcher.budget
        setting_out = phase == Phase.WAITING or (phase == Phase.IDENTIFYING and not budget.flown)
        budget.follow(
            counting=self._mode == Phase.RUNNING and not setting_out,
            obstacle=self._obstacle if self._waited > RETIRE_AFTER_S else "",
        )
        if phase != before.phase:
            self._event(Event(self.status.stamp, -1, phase, reason))
            if before.phase == Phase.WAITING and phase not in (*OUTCOMES, Phase.EMERGENCY):
                self.dispatcher.survey()
            self.dispatcher.enter(phase)
        self.dispatcher.dispatch()

    def _assess(self) -> tuple[Phase, str]:
        now = self.clock.now()
        elapsed, self._assessed = now - self._assessed, now
        if self._mode in (*OUTCOMES, Phase.EMERGENCY):
            return self._mode, self._cause
        if fatal := self.readiness.fatal():
            self.end(Phase.STOPPED, fatal)
        if self._started is None:
            if awaited := self._awaited(now):
                return Phase.WAITING, awaited
            self._started = self._wall()
            self._roll_call.unseen = set(self.readiness.unseen())
            self._set(Phase.RUNNING)
        for vehicle in range(self._settings.vehicles):
            if fatal := self.readiness.fatal(vehicle):
                self.dispatcher.write_off(vehicle, fatal)
        if self._mode == Phase.PAUSED:
            return self._mode, self._cause
        return self._assess_flight(now, elapsed)

    def _awaited(self, now: float) -> str:
        """What the start is waiting for. An automatic one makes do with a poor view."""
        missing = "; ".join(self.readiness.missing())
        if not (self._settings.starts_itself and self._mode == Phase.RUNNING):
            return missing or "ready; call start"
        if self.readiness.missing(full_view=False):
            self._unready = now
        elif now - self._unready > CAMERAS_WITHIN_S:
            return ""
        if missing and now > self._start_within:
            self.end(Phase.FAILED, f"could not start: {missing}")
        return missing

    def _assess_flight(self, now: float, elapsed: float) -> tuple[Phase, str]:
        readiness, dispatcher = self.readiness, self.dispatcher
        shared = readiness.shared_faults()
        if not shared:
            self._roll_call.update()
        if self._roll_call.active and not shared:
            self._healthy = [now] * len(self._healthy)
            return Phase.IDENTIFYING, "telling the hulls apart"
        faults, working = [], False
        for vehicle in range(self._settings.vehicles):
            found = readiness.vehicle_faults(vehicle) + readiness.probe_faults(vehicle)
            faults += found[:1]
            working |= not (found or dispatcher.is_broken(vehicle))
            if shared or not found:
                self._healthy[vehicle] = now
            if not found:
                dispatcher.rejoin(vehicle)
            elif now - self._healthy[vehicle] > RETIRE_AFTER_S:
                dispatcher.retire(vehicle, found[0])
        nowhere = dispatcher.obstacle()
        reason = "; ".join(shared + faults) or nowhere
        held_up = self._mode == Phase.RUNNING and (shared or nowhere or not working)
        self._be_patient(now, elapsed, reason if held_up else "")
        if reason and self._alarms.quiet:
            reason = "waiting for the parts to report afresh"
        return Phase.PAUSED if shared else self._mode, reason

    def _be_patient(self, now: float, elapsed: float, obstacle: str) -> None:
        """Add up the time for which nothing could be done, and fail when it exceeds `patience`."""
        sampled = self.dispatcher.step != self.status.step
        if sampled or (not obstacle and now - self._held_up > RECOVERED_AFTER_S):
            self._waited = 0.0
        self._obstacle = obstacle
        if obstacle:
            self._held_up, self._waited = now, self._waited + elapsed
            if self._waited > self._settings.patience:
                self.end(Phase.FAILED, obstacle)
