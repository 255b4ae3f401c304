"""The vehicles' and the cameras' frames, for tf."""

from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import TransformStamped
from tf2_msgs.msg import TFMessage

from beluga_mab.common import codec, topics
from beluga_mab.common.records import State
from beluga_mab.nodes.base import BelugaNode, Handler
from beluga_mab.perception.camera import Camera


def body_broadcaster(node: BelugaNode[Any], vehicle: int) -> Handler:
    """A function that publishes a `State` as the vehicle's frame, while anyone listens."""
    publisher, transform = node.advertise(topics.TF), TransformStamped()
    message = TFMessage(transforms=[transform])

    def broadcast(state: State) -> None:
        if publisher.get_subscription_count():
            codec.set_body_frame(transform, vehicle, state)
            node.provenance.sign(transform.header.stamp)  # so that it has the odometry's stamp
            publisher.publish(message)

    return broadcast


def broadcast_cameras(node: BelugaNode[Any], cameras: Sequence[Camera]) -> None:
    """Publish each camera's optical frame, as it is calibrated."""
    transforms = [
        codec.set_camera_frame(TransformStamped(), index, camera.position, camera.quaternion)
        for index, camera in enumerate(cameras)
    ]
    node.advertise(topics.TF_STATIC).publish(TFMessage(transforms=transforms))
