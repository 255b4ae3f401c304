"""Each camera's latest picture, which is decoded only when somebody asks for it."""

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from beluga_mab.common.errors import InputError
from beluga_mab.common.topics import camera_name
from beluga_mab.perception.image_messages import is_raw, pixels
from beluga_mab.perception.images import Image, encode_image
from beluga_mab.perception.settings import MAX_CAMERAS

WANTED_S = 3.0
"""How long a camera's pictures are still taken in after the last request for one."""


class Frame(NamedTuple):
    """When a frame came, and a function that gives its Image or CompressedImage."""

    arrived: float
    read: Callable[[], Any]

    def as_jpeg(self) -> bytes:
        """The picture for the page."""
        message = self.read()
        if is_raw(message) or message.format != "jpeg":
            return encode_image(pixels(message), ".jpg")
        return bytes(message.data)


class Frames:
    """The node's thread puts messages here, and other threads take them.

    `present` lists the cameras that have a publisher, and `infos` holds their CameraInfo messages.
    """

    def __init__(self) -> None:
        self.present: list[int] = []
        self.infos: dict[int, Any] = {}
        self._latest: dict[int, Frame] = {}
        self._asked = [-math.inf] * MAX_CAMERAS

    def put(self, camera: int, message: Callable[[], Any]) -> None:
        """Keep a function that gives an Image or a CompressedImage."""
        self._latest[camera] = Frame(time.monotonic(), message)

    def is_wanted(self, camera: int) -> bool:
        """Whether anybody has lately asked for this camera."""
        return time.monotonic() - self._asked[camera] < WANTED_S

    def newer(self, camera: int, than: float) -> Frame | None:
        """The camera's latest frame, if it arrived after a time. Asking keeps the frames coming."""
        self._asked[camera] = time.monotonic()
        frame = self._latest.get(camera)
        return frame if frame and frame.arrived > than else None

    def grab(self, camera: int, *, within: float = 8.0) -> Image:
        """Wait for the camera's next frame."""
        began = time.monotonic()
        while not (frame := self.newer(camera, began)):
            if time.monotonic() - began > within:
                raise InputError(
                    f"{camera_name(camera)} has a driver, but sends no frames that arrive; "
                    "give the driver the DDS profile in config/fastdds.xml"
                )
            time.sleep(0.05)
        return pixels(frame.read())
