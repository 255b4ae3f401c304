"""The bridge node: commands to a board's serial port, heights back, and calibration."""

from functools import partial
from typing import Any

from rclpy.clock import JumpThreshold
from rclpy.duration import Duration
from std_srvs.srv import Trigger

from beluga_mab.common import topics
from beluga_mab.components.bridge import Bridge
from beluga_mab.link.calibration import PLACES, calibrate
from beluga_mab.link.connection import BATCH, Connection
from beluga_mab.link.errors import LinkError
from beluga_mab.nodes.base import BelugaNode, run

BACKLOG_S = 0.2
"""After a calibration, the time in which commands that queued behind it are replaced by zero."""


class BridgeNode(BelugaNode):
    """The watchdog runs in the connection's thread, so it needs neither /clock nor the executor."""

    def __init__(self) -> None:
        super().__init__("bridge")
        on_tank = self.config.backend == "tank"
        simulated = str(self.scratch / topics.vehicle_name(self.vehicle))
        port = self.config.port[self.vehicle] if on_tank else simulated
        connect = partial(
            Connection, port, self.config.link, clock=self.steady, batch=BATCH if on_tank else 0.0
        )
        self._bridge = Bridge(self, self.config, self.vehicle, lambda to: connect(on_height=to))
        self._connection = self._bridge.link
        for service in PLACES:
            self.create_service(Trigger, service, partial(self._calibrate, service))
        # A simulated step's heights may overtake its /clock message; then they wait for it.
        tick = JumpThreshold(
            min_forward=Duration(nanoseconds=1), min_backward=Duration(nanoseconds=-1)
        )
        self._on_tick = self.get_clock().create_jump_callback(
            tick, post_callback=lambda _: self._bridge.offer_height()
        )
        self.every(0.1, self._forward_logs)

    def close(self) -> None:
        self._connection.close()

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
        self._bridge.hold(BACKLOG_S)
        return response


if __name__ == "__main__":
    run(BridgeNode)
