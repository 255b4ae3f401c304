"""The controller node: odometry and waypoints in, commands out. Its gains are ROS parameters."""

from geometry_msgs.msg import Twist
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.parameter import Parameter

from beluga_mab.common import topics
from beluga_mab.common.errors import InputError
from beluga_mab.components.controller import Controller
from beluga_mab.nodes.base import BelugaNode, run
from beluga_mab.vehicle.settings import ControlSettings


class ControllerNode(BelugaNode):
    """One for each vehicle."""

    def __init__(self) -> None:
        super().__init__("controller")
        self._controller = Controller(self, self.config, self.vehicle)
        self.listen(topics.TWIST, self.vehicle, self._on_twist)
        for name, value in self.config.control:
            meaning = ControlSettings.model_fields[name].description
            # Dynamic typing lets `600` stand for 600.0, as it does in a config file.
            descriptor = ParameterDescriptor(description=meaning, dynamic_typing=True)
            self.declare_parameter(name, value, descriptor)
        overrides = self._parameter_overrides.items()
        self._apply([item for name, item in overrides if not self._is_fixed(name)])
        self.add_on_set_parameters_callback(self._check)
        self.add_post_set_parameters_callback(self._apply)

    def _is_fixed(self, name: str) -> bool:
        return self.has_parameter(name) and name not in ControlSettings.model_fields

    def _gains(self, changes: list[Parameter]) -> ControlSettings:
        values = {name: self.get_parameter(name).value for name in ControlSettings.model_fields}
        values |= {item.name: item.value for item in changes if not self._is_fixed(item.name)}
        return ControlSettings.parse(values, source="controller")

    def _check(self, changes: list[Parameter]) -> SetParametersResult:
        try:
            self._gains(changes)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _apply(self, changes: list[Parameter]) -> None:
        self._controller.pilot.set_gains(self._gains(changes))

    def _on_twist(self, twist: Twist) -> None:
        self._controller.drive(twist.linear.x, twist.angular.z, twist.linear.z)

    def close(self) -> None:
        """Leave the motors off."""
        self._controller.stop()


if __name__ == "__main__":
    run(ControllerNode)
