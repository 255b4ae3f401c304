"""The vehicles' and the cameras' frames, for tf."""

from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import Quaternion, TransformStamped
from tf2_msgs.msg import TFMessage

from beluga_mab.common import codec, topics
from beluga_mab.common.records import State
from beluga_mab.nodes.base import BelugaNode, Handler
from beluga_mab.perception.camera import Camera


def body_broadcaster(node: BelugaNode[Any], vehicle: int) -> Handler:
    """A function that publishes a `State` as the vehicle's frame, while anyone listens."""
    publisher, transform = node.advertise(topics.TF), TransformStamped()
    message, frame = TFMessage(transforms=[transform]), topics.body_frame(vehicle)

    def broadcast(state: State) -> None:
        if publisher.get_subscription_count():
            codec.set_frame(transform, frame, state.position, state.stamp)
            node.provenance.sign(transform.header.stamp)  # so that it has the odometry's stamp
            codec.set_yaw(transform.transform.rotation, state.yaw)
            publisher.publish(message)

    return broadcast


def broadcast_cameras(node: BelugaNode[Any], cameras: Sequence[Camera]) -> None:
    """Publish each camera's optical frame, as it is calibrated."""
    transforms = [TransformStamped() for _ in cameras]
    for index, (camera, stamped) in enumerate(zip(cameras, transforms, strict=True)):
        codec.set_frame(stamped, topics.camera_frame(index), camera.position)
        x, y, z, w = camera.quaternion
        stamped.transform.rotation = Quaternion(x=x, y=y, z=z, w=w)
    node.advertise(topics.TF_STATIC).publish(TFMessage(transforms=transforms))
