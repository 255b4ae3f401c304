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


class Jpeg(NamedTuple):
    """A picture for the page. `name` tells it from the next."""

    name: str
    data: bytes


class Frames:
    """The node's thread puts messages here, and other threads take them.

    `present` lists the cameras that have a publisher, and `infos` holds their CameraInfo messages.
    """

    def __init__(self) -> None:
        self.present: list[int] = []
        self.infos: dict[int, Any] = {}
        self._latest: dict[int, tuple[float, Callable[[], Any]]] = {}
        self._asked = [-math.inf] * MAX_CAMERAS

    def put(self, camera: int, message: Callable[[], Any]) -> None:
        """Keep a function that gives an Image or a CompressedImage."""
        self._latest[camera] = time.monotonic(), message

    def is_wanted(self, camera: int) -> bool:
        """Whether anybody has lately asked for this camera."""
        return time.monotonic() - self._asked[camera] < WANTED_S

    def jpeg(self, camera: int, *, unless: str) -> Jpeg | None:
        """The latest picture, unless there is none of late or it has that name."""
        if not 0 <= camera < MAX_CAMERAS:
            raise InputError(f"there are at most {MAX_CAMERAS} cameras")
        self._asked[camera] = now = time.monotonic()
        arrived, read = self._latest.get(camera, (-math.inf, None))
        if not read or now - arrived > WANTED_S or repr(arrived) == unless:
            return None
        message = read()
        ready = not is_raw(message) and message.format == "jpeg"
        data = bytes(message.data) if ready else encode_image(pixels(message), ".jpg")
        return Jpeg(repr(arrived), data)

    def grab(self, camera: int, *, within: float = 8.0) -> Image:
        """Wait for the camera's next frame."""
        began = time.monotonic()
        while (latest := self._latest.get(camera)) is None or latest[0] < began:
            self._asked[camera] = time.monotonic()
            if time.monotonic() - began > within:
                raise InputError(
                    f"{camera_name(camera)} has a driver, but sends no frames that arrive; "
                    "give the driver the DDS profile in config/fastdds.xml"
                )
            time.sleep(0.05)
        return pixels(latest[1]())
