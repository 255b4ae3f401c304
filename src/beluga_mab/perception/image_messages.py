"""Pixels from ROS image messages, be they rclpy's or a bag reader's."""

from typing import Any

from beluga_mab.perception.images import Image, decode_compressed, view_image


def is_raw(message: Any) -> bool:
    """Whether a message is an Image, as opposed to a CompressedImage."""
    return hasattr(message, "encoding")


def pixels(message: Any) -> Image:
    """The RGB pixels of an Image or a CompressedImage."""
    if not is_raw(message):
        return decode_compressed(message.data, message.format)
    layout = {key: getattr(message, key) for key in ("encoding", "width", "height", "step")}
    is_bigendian = "16" in message.encoding and message.is_bigendian
    return view_image(message.data, **layout, is_bigendian=is_bigendian)
