"""The search's state machine: arming, pausing, emergencies, faults and the outcome."""

import contextlib
import json
import time
from collections.abc import Callable
from pathlib import Path

from beluga_mab.common import topics
from beluga_mab.common.errors import BelugaError
from beluga_mab.common.files import write_atomic
from beluga_mab.common.records import OUTCOMES, Event, Phase, Status
from beluga_mab.common.wire import Wire
from beluga_mab.mission.config import Config
from beluga_mab.mission.dispatcher import Dispatcher
from beluga_mab.mission.inputs import Inputs
from beluga_mab.mission.journal import Journal
from beluga_mab.mission.readiness import Readiness
from beluga_mab.mission.roll_call import RollCall

HEARTBEAT_S = 0.2
RETIRE_AFTER_S = 3.0
"""How long a vehicle may be out of action before the others take over its arms."""

START_WITHIN_S = 180.0
"""How long an automatic start waits; a first run compiles for part of this."""


class RefusalError(BelugaError):
    """A request that cannot be granted just now."""


class Planner:
    """Turns the operator's requests and the parts' health into the phase that vehicles obey.

    `memory` is a file in which the requests outlive this process, so that a planner restarted in
    mid-search neither forgets an emergency stop nor waits for a second start.
    """

    def __init__(
        self,
        wire: Wire,
        config: Config,
        inputs: Inputs,
        journal: Journal,
        *,
        memory: Path | None = None,
        wall: Callable[[], float] = time.monotonic,
    ) -> None:
        self._wire, self._config, self._memory, self._wall = wire, config, memory, wall
        self._publish = wire.sender(topics.STATUS)
        self._event = wire.sender(topics.EVENTS)
        self._readiness = Readiness(wire, config)
        self._roll_call = RollCall(self._readiness)
        self._started: float | None = None
        self._mode = Phase.RUNNING
        self._cause = ""
        self._healthy = [wire.steady()] * config.vehicles
        self._able = self._born = wire.steady()
        self.status = Status(0.0, Phase.WAITING)
        if memory and memory.exists():
            self._started, mode, self._cause = json.loads(memory.read_text())
            self._mode = Phase(mode)
        self.dispatcher = Dispatcher(wire, config, inputs, journal, end=self.end)
        wire.every(HEARTBEAT_S, self._update)

    def start(self) -> None:
        """Check link, height, cameras and pose, then let the vehicles move."""
        self._require(self._started is None, "the search has already started")
        self._require_no_emergency()
        missing = self._readiness.missing()
        self._require(not missing, "not ready: " + "; ".join(missing))
        self._started = self._wall()
        self._set(Phase.MANUAL if self._mode == Phase.MANUAL else Phase.RUNNING)

    def pause(self) -> None:
        """Turn the motors off until `resume`."""
        self._require_no_emergency()
        self._set(Phase.PAUSED, "paused by the operator")

    def resume(self) -> None:
        """Go on with the search after a pause or manual driving."""
        self._require_no_emergency()
        self._require(self._started is not None, "the search has not started; call start")
        self._set(Phase.RUNNING)

    def manual(self) -> None:
        """Obey cmd_vel and goal_pose in place of the policy, once started."""
        self._require_no_emergency()
        self._set(Phase.MANUAL)

    def stop(self) -> None:
        """End the search, keeping its results."""
        self.end(Phase.STOPPED, "stopped by the operator")

    def emergency_stop(self) -> None:
        """Turn the motors off, and refuse every request to move until `reset`."""
        self._set(Phase.EMERGENCY, "emergency stop; call reset, then resume")

    def reset(self) -> None:
        """Release an emergency stop. The vehicles stay still until `resume` or `start`."""
        self._require(self._mode == Phase.EMERGENCY, "there is no emergency stop to reset")
        self._set(Phase.PAUSED, "emergency stop released")

    def go_to(self, vehicle: int, x: float, y: float) -> None:
        """Send a vehicle to a place, in the manual phase."""
        self._require(self.status.phase == Phase.MANUAL, "goals need the manual phase; call manual")
        self.dispatcher.send_to(vehicle, x, y)

    def end(self, outcome: Phase, reason: str) -> None:
        """Settle the outcome. The first one stands."""
        self._set(outcome, reason)

    def _require(self, condition: bool, otherwise: str) -> None:
        if self._mode in OUTCOMES:
            raise RefusalError(f"the search has ended: {self._cause}")
        if not condition:
            raise RefusalError(otherwise)

    def _require_no_emergency(self) -> None:
        self._require(self._mode != Phase.EMERGENCY, "the emergency stop is latched; call reset")

    def _set(self, mode: Phase, cause: str = "") -> None:
        if self._mode in OUTCOMES:
            return
        self._mode, self._cause = mode, cause
        self._able = self._wire.steady()
        self._update()
        if self._memory:
            with contextlib.suppress(OSError):  # a full disk must not defeat a stop
                write_atomic(self._memory, json.dumps([self._started, self._mode, self._cause]))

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
                self._config.steps or 0,
                self._roll_call.calling,
                0.0 if self._started is None else self._wall() - self._started,
            )
        self._publish(self.status)
        if phase != before.phase:
            self._event(Event(self.status.stamp, -1, phase, reason))
            self.dispatcher.enter(phase)
        self.dispatcher.dispatch()

    def _assess(self) -> tuple[Phase, str]:
        now = self._wire.steady()
        if self._mode in (*OUTCOMES, Phase.EMERGENCY):
            return self._mode, self._cause
        if fatal := dict(self._readiness["recorder"].values).get("fatal"):
            self.end(Phase.STOPPED, fatal)
        if self._started is None:
            missing = "; ".join(self._readiness.missing())
            if not (self._config.starts_itself and self._mode == Phase.RUNNING):
                return Phase.WAITING, missing or "ready; call start"
            if missing:
                if now - self._born > START_WITHIN_S:
                    self.end(Phase.FAILED, f"could not start: {missing}")
                return Phase.WAITING, missing
            self._started = self._wall()
            self._set(Phase.RUNNING)
        if self._mode == Phase.PAUSED:
            return self._mode, self._cause
        return self._assess_flight(now)

    def _assess_flight(self, now: float) -> tuple[Phase, str]:
        shared = self._readiness.shared_faults()
        if not shared:
            self._roll_call.update(now)
        if self._roll_call.active and not shared:
            self._healthy = [now] * len(self._healthy)
            return Phase.IDENTIFYING, "telling the hulls apart"
        faults = [self._readiness.vehicle_faults(index) for index in range(len(self._healthy))]
        for vehicle, found in enumerate(faults):
            if shared or not found:
                self._healthy[vehicle] = now
            if not found:
                self.dispatcher.rejoin(vehicle)
            elif now - self._healthy[vehicle] > RETIRE_AFTER_S:
                self.dispatcher.retire(vehicle, found[0])
        reason = "; ".join(shared + [found[0] for found in faults if found])
        if not (shared or all(faults)) or self._mode == Phase.MANUAL:
            self._able = now
        elif now - self._able > self._config.patience:
            self.end(Phase.FAILED, reason)
        return Phase.PAUSED if shared else self._mode, reason
