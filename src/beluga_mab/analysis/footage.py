"""A bag's camera frames, joined into one view of the tank from above."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from beluga_mab.analysis.bag_reader import FRAMES, read_search
from beluga_mab.analysis.log import RunLog
from beluga_mab.analysis.sampling import Sampling
from beluga_mab.analysis.serialisation import UNREADABLE
from beluga_mab.analysis.storage import run_folder
from beluga_mab.common.codec import to_seconds
from beluga_mab.common.named_files import map_files
from beluga_mab.perception.camera_files import load_cameras
from beluga_mab.perception.image_messages import pixels
from beluga_mab.perception.images import Image
from beluga_mab.perception.settings import TrackerSettings

SIZE = 660
"""Pixels across the tank."""

OPACITY = 0.6


class Footage:
    """Each part of the tank as its nearest camera saw it, true to scale at the arms' height."""

    def __init__(self, bag: Path, log: RunLog) -> None:
        tank = log.tank
        tracker = TrackerSettings.parse(log.config.get("tracker") or {})
        cameras = load_cameras(map_files(tracker, lambda _, path: run_folder(bag) / path))
        self._cameras = [camera.at_level(tank.water_level) for camera in cameras]
        self._height = float(np.median(Sampling(log).points[:, 2]))
        across = ((np.arange(SIZE) + 0.5) / SIZE * 2 - 1) * tank.radius
        self._x, self._y = np.meshgrid(across, -across)
        gaps = [np.hypot(self._x - c.position[0], self._y - c.position[1]) for c in cameras]
        inside = np.hypot(self._x, self._y) < tank.radius
        self._nearest = np.where(inside, np.argmin(gaps, axis=0), -1)
        self._warps: dict[tuple[int, ...], tuple[Any, ...]] = {}
        self._view = np.zeros((SIZE, SIZE, 3), np.uint8)
        self._seen = np.zeros((SIZE, SIZE), np.uint8)
        self._messages = read_search(bag, log.namespace)
        self._stamp = -np.inf

    def blend(self, picture: Image, stamp: float) -> None:
        """Mix the view at `stamp` into a BGR picture of the tank. Stamps must rise."""
        latest = {}
        while self._stamp < stamp and (message := next(self._messages, None)):
            if message.topic in FRAMES and (camera := message.number) < len(self._cameras):
                with suppress(*UNREADABLE):
                    latest[camera] = message.decode()
                    self._stamp = to_seconds(latest[camera].header.stamp)
        for camera, frame in latest.items():
            with suppress(*UNREADABLE):
                self._paint(camera, pixels(frame))
        mixed = cv2.addWeighted(self._view, OPACITY, picture, 1 - OPACITY, 0)
        picture[:] = cv2.copyTo(mixed, self._seen, picture.copy())

    def _paint(self, index: int, image: Image) -> None:
        height, width = image.shape[:2]
        if (index, width, height) not in self._warps:
            camera = self._cameras[index].resized(width, height)
            u, v = (np.float32(p) for p in camera.project(self._x, self._y, self._height))
            own = (self._nearest == index) & (u >= 0) & (v >= 0) & (u < width) & (v < height)
            self._warps[index, width, height] = u, v, own.astype(np.uint8)
            self._seen |= own
        u, v, mask = self._warps[index, width, height]
        warped = cv2.remap(cv2.cvtColor(image, cv2.COLOR_RGB2BGR), u, v, cv2.INTER_LINEAR)
        cv2.copyTo(warped, mask, self._view)
