"""The bridge node: commands to a board's serial port, heights back, and calibration."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.clock import JumpThreshold
from rclpy.duration import Duration
from std_srvs.srv import Trigger

from beluga_mab.common import topics
from beluga_mab.common.errors import InputError
from beluga_mab.components.bridge import Bridge
from beluga_mab.components.settings import BridgeNodeSettings
from beluga_mab.link.calibration import PLACES, calibrate
from beluga_mab.link.connection import BATCH, Connection
from beluga_mab.link.errors import LinkError
from beluga_mab.nodes.base import BelugaNode
from beluga_mab.nodes.process import run

QUEUED_COMMANDS_S = 0.2
"""After a calibration, the time in which commands that queued behind it are replaced by zero."""


class BridgeNode(BelugaNode[BridgeNodeSettings]):
    """The watchdog runs in the connection's thread, so it needs neither /clock nor the executor.

    On simulated time it opens only the simulator's port, so no simulation can reach a real board.
    """

    def __init__(self) -> None:
        super().__init__("bridge", BridgeNodeSettings)
        self._bridge = Bridge(
            self, self.settings, self.vehicle, self._connect, alone=not self.launched
        )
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

    def configure(self, given: dict[str, Any]) -> BridgeNodeSettings:
        """A real board is looked for where Linux puts an Arduino."""
        if given["backend"] == "tank" and not given.get("port"):
            given["port"] = f"/dev/ttyACM{self.vehicle}"
        settings = super().configure(given)
        if len(settings.port) not in (0, 1, settings.vehicles):
            raise InputError("port: give this vehicle's port, or one for each of `vehicles`")
        return settings

    def _connect(self, on_height: Callable[[float], None]) -> Connection:
        ports = self.settings.port or [str(self.scratch / topics.vehicle_name(self.vehicle))]
        return Connection(
            ports[self.vehicle if len(ports) > 1 else 0],
            self.settings.link,
            on_height=on_height,
            clock=self.steady,
            batch=0.0 if self.simulated else BATCH,
        )

    def close(self) -> None:
        """Leave the motors off, and release the port."""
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
        self._bridge.hold(QUEUED_COMMANDS_S)
        return response


if __name__ == "__main__":
    run(BridgeNode)
