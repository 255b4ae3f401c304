"""One call to a Trigger service."""

import os

import rclpy
from std_srvs.srv import Trigger

from beluga_mab.common.errors import BelugaError

TIMEOUT_S = 10.0


def trigger(name: str) -> tuple[bool, str]:
    """The service's `success` and `message`."""
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    rclpy.init(args=[])
    try:
        node = rclpy.create_node(f"beluga_mab_call_{os.getpid()}")
        client = node.create_client(Trigger, name)
        if not client.wait_for_service(TIMEOUT_S):
            raise BelugaError(f"no search offers {name}; check --namespace and ROS_DOMAIN_ID")
        future = client.call_async(Trigger.Request())
        rclpy.spin_until_future_complete(node, future, timeout_sec=TIMEOUT_S)
        if not future.done():
            raise BelugaError(f"{name} did not answer")
        return future.result().success, future.result().message
    finally:
        rclpy.try_shutdown()
