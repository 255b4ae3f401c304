"""The planner: the operator's requests, on top of the search's state machine."""

import math
from typing import Any

from beluga_mab.common import topics
from beluga_mab.common.errors import BelugaError
from beluga_mab.common.records import OUTCOMES, Phase
from beluga_mab.common.wire import Wire
from beluga_mab.planning.state_machine import StateMachine

HELD_DOWN_S = 1.5
"""How long a stop button counts as down after it has said so, unless it says that it is up."""


class RefusalError(BelugaError):
    """A request that cannot be granted just now."""


class Planner(StateMachine):
    """Each of `topics.SERVICES` is a method, which changes the mode or says why it cannot."""

    def __init__(self, wire: Wire, *args: Any, **options: Any) -> None:
        super().__init__(wire, *args, **options)
        self._down_until = -math.inf
        wire.listen(topics.EMERGENCY_STOP, 0, self._on_button)

    def serve(self, request: str) -> tuple[bool, str]:
        """Whether one of `topics.SERVICES` is granted, and the new phase or else the reason."""
        if request not in topics.SERVICES:
            return False, f"there is no service {request!r}"
        try:
            getattr(self, request)()
        except RefusalError as refusal:
            return False, str(refusal)
        return True, str(self.status.phase)

    def start(self) -> None:
        """Check link, height, cameras and pose, then let the vehicles move."""
        self._require(not self.started, "the search has already started")
        self._require_no_emergency()
        missing = self.readiness.missing()
        self._require(not missing, "not ready: " + "; ".join(missing))
        self._started = self._wall()
        self._set(self._moving_mode)

    def pause(self) -> None:
        """Turn the motors off until `resume`."""
        self._require_no_emergency()
        self._set(Phase.PAUSED, "paused by the operator")

    def resume(self) -> None:
        """Go back to what a pause interrupted. During manual driving, go on with the search."""
        self._require_no_emergency()
        self._require(self.started, "the search has not started; call start")
        self._set(Phase.RUNNING if self.status.phase == Phase.MANUAL else self._moving_mode)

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
        self._require(self._wire.steady() > self._down_until, "the stop button is still down")
        self._set(Phase.PAUSED, "emergency stop released")

    def go_to(self, vehicle: int, x: float, y: float) -> None:
        """Send a vehicle to a place, in the manual phase."""
        self._require(self.status.phase == Phase.MANUAL, "goals need the manual phase; call manual")
        settings, here = self._settings, f"({x:.2f}, {y:.2f})"
        inside = math.hypot(x, y) <= settings.tank.radius - settings.safety.wall_margin
        self._require(inside, f"{here} is outside the geofence")
        for *centre, radius in settings.field.keep_out:
            self._require(math.dist(centre, (x, y)) > radius, f"{here} is in a keep-out zone")
        self.dispatcher.send_to(vehicle, x, y)

    def _on_button(self, down: bool) -> None:
        self._down_until = self._wire.steady() + HELD_DOWN_S if down else -math.inf
        if down and self._mode != Phase.EMERGENCY:
            self.emergency_stop()

    def _require(self, condition: bool, otherwise: str) -> None:
        if self._mode in OUTCOMES:
            raise RefusalError(f"the search has ended: {self._cause}")
        if not condition:
            raise RefusalError(otherwise)

    def _require_no_emergency(self) -> None:
        self._require(self._mode != Phase.EMERGENCY, "the emergency stop is latched; call reset")
