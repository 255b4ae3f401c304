"""The bridge: one vehicle's commands to its board, and the board's heights back."""

import math
import threading
from functools import partial
from typing import Any

from rclpy.clock import JumpThreshold
from rclpy.duration import Duration
from std_srvs.srv import Trigger

from beluga_mab.common import topics
from beluga_mab.common.records import Command, Height, Phase, Status
from beluga_mab.link.calibration import PLACES, calibrate
from beluga_mab.link.connection import BATCH, Connection
from beluga_mab.link.errors import LinkError
from beluga_mab.nodes.base import BelugaNode, run

BACKLOG_S = 0.2
"""After a calibration, the time in which commands that queued behind it are replaced by zero."""


class Bridge(BelugaNode):
    """The watchdog runs in the connection's thread, so it needs neither /clock nor the executor."""

    def __init__(self) -> None:
        super().__init__("bridge")
        on_tank = self.config.backend == "tank"
        simulated = str(self.scratch / topics.vehicle_name(self.vehicle))
        port = self.config.port[self.vehicle] if on_tank else simulated
        self._emergency = False
        self._held_until = -math.inf
        self._period = 1 / self.config.link.height_rate
        self._waiting: float | None = None
        self._due = -math.inf
        self._height_lock = threading.Lock()
        self._publish_height = self.sender(topics.HEIGHT, self.vehicle)
        self.listen(topics.STATUS, 0, self._on_status)
        self.listen(topics.COMMAND, self.vehicle, self._on_command)
        for service in PLACES:
            self.create_service(Trigger, service, partial(self._calibrate, service))
        # A simulated step's heights may overtake its /clock message; then they wait for it.
        tick = JumpThreshold(
            min_forward=Duration(nanoseconds=1), min_backward=Duration(nanoseconds=-1)
        )
        self._on_tick = self.get_clock().create_jump_callback(
            tick, post_callback=lambda _: self._on_height(None)
        )
        self.every(0.1, self._forward_logs)
        self.report(lambda: [self._connection.health()], vehicle=self.vehicle)
        self._connection = Connection(
            port,
            self.config.link,
            on_height=self._on_height,
            clock=self.steady,
            batch=BATCH if on_tank else 0.0,
        )

    def close(self) -> None:
        self._connection.close()

    def _on_status(self, status: Status) -> None:
        self._emergency = status.phase == Phase.EMERGENCY
        if self._emergency:
            self._connection.stop()

    def _on_command(self, command: Command) -> None:
        held = self._emergency or self.steady() < self._held_until
        self._connection.send(Command(command.stamp) if held else command)

    def _on_height(self, height: float | None) -> None:
        with self._height_lock:
            if height is not None:
                self._waiting = height
            stamp = self.stamp()
            early = 0.1 < (self._due - stamp) / self._period < 2
            if self._waiting is None or early or not stamp:
                return
            on_time = abs(stamp - self._due) < self._period / 2
            self._due = (self._due if on_time else stamp) + self._period
            self._publish_height(Height(stamp, self._waiting))
            self._waiting = None

    def _forward_logs(self) -> None:
        logs, logger = self._connection.session.logs, self.get_logger()
        while logs:
            level, text = logs.popleft()
            # rclpy ties a severity to each line that logs.
            match level:
                case 0:
                    logger.debug(f"board: {text}")
                case 1:
                    logger.info(f"board: {text}")
                case 2:
                    logger.warning(f"board: {text}")
                case _:
                    logger.error(f"board: {text}")

    def _calibrate(self, service: str, _request: Any, response: Any) -> Any:
        """This holds the executor for a second, so no command can start the motors meanwhile."""
        if self._connection.session.moving:
            response.message = "refused: the motors are running; pause the search first"
            return response
        try:
            height = calibrate(self._connection, service).height
            response.success, response.message = True, f"the board now reads {height:.3f} m"
        except LinkError as error:
            response.message = str(error)
        self._held_until = self.steady() + BACKLOG_S
        return response


if __name__ == "__main__":
    run(Bridge)
