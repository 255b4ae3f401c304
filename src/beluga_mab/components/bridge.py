"""The bridge: one vehicle's commands to its board, and the board's heights back."""

import math
import threading
from collections.abc import Callable
from typing import Protocol

from beluga_mab.common import topics
from beluga_mab.common.records import (
    MOVING,
    PLANNER_TIMEOUT_S,
    Command,
    Health,
    Height,
    Phase,
    Status,
)
from beluga_mab.common.wire import Wire
from beluga_mab.components.settings import BridgeNodeSettings

RELAY_AFTER_S = 0.5
"""How long the planner has to show that it has heard an emergency stop too."""


class Link(Protocol):
    """The way to a board: a serial port, or the simulated one of a single process."""

    def send(self, command: Command) -> None:
        """Write a command at once."""

    def stop(self) -> None:
        """Write zero at once."""

    def health(self) -> Health:
        """The state of the link."""


class Bridge[AnyLink: Link]:
    """Stamps and thins the heights, and passes commands on only while the planner lets it.

    That rule is here, so that it binds a controller of someone else's too. A bridge that runs
    `alone`, outside a launch, is free of it until it first hears a planner. The emergency stop's
    topic acts here at once, without waiting for the planner.

    `connect` makes the link, given the function to call with each height, from any thread.
    """

    def __init__(
        self,
        wire: Wire,
        settings: BridgeNodeSettings,
        vehicle: int,
        connect: Callable[[Callable[[float], None]], AnyLink],
        *,
        alone: bool = False,
    ) -> None:
        self._wire = wire
        self._allowed_until = math.inf if alone else -math.inf
        self._held_until = self._due = -math.inf
        self._pressed: float | None = None
        self._in_emergency = False
        self._relay = wire.sender(topics.EMERGENCY_STOP)
        self._period = 1 / settings.link.height_rate
        self._waiting: float | None = None
        self._height_lock = threading.Lock()
        self._publish_height = wire.sender(topics.HEIGHT, vehicle)
        self.link = connect(self.offer_height)
        wire.listen(topics.STATUS, 0, self._on_status)
        wire.listen(topics.EMERGENCY_STOP, 0, self._on_button)
        wire.listen(topics.COMMAND, vehicle, self._on_command)
        wire.report(lambda: [self.link.health()], vehicle=vehicle)

    def hold(self, seconds: float) -> None:
        """Replace the commands that come in this time by zero."""
        self._held_until = self._wire.steady() + seconds

    def offer_height(self, height: float | None = None) -> None:
        """Publish this height, or else one that is waiting, if it is time for one."""
        with self._height_lock:
            if height is not None:
                self._waiting = height
            stamp = self._wire.stamp()
            early = 0.1 < (self._due - stamp) / self._period < 2
            if self._waiting is None or early or not stamp:
                return
            on_time = abs(stamp - self._due) < self._period / 2
            self._due = (self._due if on_time else stamp) + self._period
            self._publish_height(Height(stamp, self._waiting))
            self._waiting = None

    def _on_status(self, status: Status) -> None:
        now, self._in_emergency = self._wire.steady(), status.phase == Phase.EMERGENCY
        if self._in_emergency:
            self._pressed = None
            self.link.stop()
        elif self._pressed is not None and now - self._pressed > RELAY_AFTER_S:
            self._relay(True)
        moving = status.phase in MOVING and self._pressed is None
        self._allowed_until = now + PLANNER_TIMEOUT_S if moving else -math.inf

    def _on_button(self, down: bool) -> None:
        if down and self._pressed is None and not self._in_emergency:
            self.link.stop()
            self._pressed, self._allowed_until = self._wire.steady(), -math.inf

    def _on_command(self, command: Command) -> None:
        allowed = self._held_until <= self._wire.steady() < self._allowed_until
        self.link.send(command if allowed else Command(command.stamp))
