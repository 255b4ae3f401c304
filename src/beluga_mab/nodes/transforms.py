"""The vehicles' and the cameras' frames, for tf."""

from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
from tf2_msgs.msg import TFMessage

from beluga_mab.common import codec, topics
from beluga_mab.common.records import State
from beluga_mab.nodes.base import BelugaNode, Handler
from beluga_mab.perception.camera import Camera


def body_broadcaster(node: BelugaNode[Any], vehicle: int) -> Handler:
    """A function that publishes a `State` as the vehicle's frame, while anyone listens."""
    publisher, transform = node.advertise(topics.TF), _transform(topics.body_frame(vehicle))
    message, place = TFMessage(transforms=[transform]), transform.transform.translation

    def broadcast(state: State) -> None:
        if publisher.get_subscription_count():
            codec.set_time(transform.header.stamp, state.stamp)
            node.provenance.sign(transform.header.stamp)  # so that it has the odometry's stamp
            place.x, place.y, place.z = map(float, state.position)
            codec.set_yaw(transform.transform.rotation, state.yaw)
            publisher.publish(message)

    return broadcast


def broadcast_cameras(node: BelugaNode[Any], cameras: Sequence[Camera]) -> None:
    """Publish each camera's optical frame, as it is calibrated."""
    transforms = [_transform(topics.camera_frame(index)) for index in range(len(cameras))]
    for camera, stamped in zip(cameras, transforms, strict=True):
        x, y, z = camera.position.tolist()
        stamped.transform.translation = Vector3(x=x, y=y, z=z)
        x, y, z, w = camera.quaternion
        stamped.transform.rotation = Quaternion(x=x, y=y, z=z, w=w)
    node.advertise(topics.TF_STATIC).publish(TFMessage(transforms=transforms))


def _transform(frame: str) -> TransformStamped:
    transform = TransformStamped(child_frame_id=frame)
    transform.header.frame_id = topics.MAP_FRAME
    return transform
