"""The console's way to the other nodes: `console.requests.Controls` over ROS."""

import time
from typing import Any

from geometry_msgs.msg import PoseStamped, Twist, Vector3
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from beluga_mab.common import topics
from beluga_mab.common.operator_socket import ANSWER_WITHIN_S, Address, Reply, call
from beluga_mab.nodes.base import BelugaNode

FORWARD_MPS, TURN_RADPS, UP_MPS = 0.3, 0.8, 0.15
"""What a key, or a stick at its end, asks for. The controller's limits still apply."""


class RosControls:
    """The planner is reached by its socket, which answers even before ROS's discovery has."""

    def __init__(self, node: BelugaNode[Any]) -> None:
        vehicles = range(node.settings.vehicles)
        self._planner = Address.of(node.context.get_domain_id(), node.root)
        self._button = node.sender(topics.EMERGENCY_STOP)
        self._twists = [node.advertise(topics.TWIST, vehicle) for vehicle in vehicles]
        self._goals = [node.advertise(topics.GOAL, vehicle) for vehicle in vehicles]
        self._controllers = [
            node.create_client(SetParameters, f"{node.root}/{name}/controller/set_parameters")
            for name in map(topics.vehicle_name, vehicles)
        ]

    def press_stop(self) -> None:
        """Send an emergency stop straight to the bridges."""
        self._button(True)
        self._button(False)

    def drive(self, vehicle: int, forward: float, turn: float, up: float) -> None:
        """Publish velocities."""
        linear = Vector3(x=FORWARD_MPS * forward, z=UP_MPS * up)
        self._twists[vehicle].publish(Twist(linear=linear, angular=Vector3(z=TURN_RADPS * turn)))

    def go_to(self, vehicle: int, x: float, y: float) -> None:
        """Publish a goal."""
        goal = PoseStamped()
        goal.header.frame_id, goal.pose.position.x, goal.pose.position.y = topics.MAP_FRAME, x, y
        self._goals[vehicle].publish(goal)

    def call(self, service: str) -> Reply:
        """Call one of the planner's services, and wait for its answer."""
        return call(self._planner, service)

    def set_gain(self, vehicle: int, name: str, value: float) -> Reply:
        """Change a parameter of a controller, and wait for its answer."""
        client, change = self._controllers[vehicle], Parameter(name, value=value)
        answer = client.call_async(SetParameters.Request(parameters=[change.to_parameter_msg()]))
        deadline = time.monotonic() + ANSWER_WITHIN_S
        while not answer.done():
            if time.monotonic() > deadline:
                client.remove_pending_request(answer)
                return False, f"the controller of {topics.vehicle_name(vehicle)} does not answer"
            time.sleep(0.02)
        (result,) = answer.result().results
        return result.successful, result.reason
