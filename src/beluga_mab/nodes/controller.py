"""The controller node: odometry and waypoints in, commands out. Its gains can change in flight."""

from geometry_msgs.msg import Twist

from beluga_mab.common import topics
from beluga_mab.components.controller import Controller
from beluga_mab.components.settings import ControllerNodeSettings
from beluga_mab.nodes.base import BelugaNode
from beluga_mab.nodes.process import run


class ControllerNode(BelugaNode[ControllerNodeSettings]):
    """One for each vehicle. No other node sends commands."""

    reconfigurable = True

    def __init__(self) -> None:
        super().__init__("controller", ControllerNodeSettings)
        self._controller = Controller(self, self.settings, self.vehicle)
        self.listen(topics.TWIST, self.vehicle, self._on_twist)

    def reconfigure(self) -> None:
        """Fly on with the new gains."""
        self._controller.pilot.set_gains(self.settings.control)

    def _on_twist(self, twist: Twist) -> None:
        self._controller.drive(twist.linear.x, twist.angular.z, twist.linear.z)

    def close(self) -> None:
        """Leave the motors off."""
        self._controller.stop()


if __name__ == "__main__":
    run(ControllerNode)
