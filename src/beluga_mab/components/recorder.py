"""The bag of a run, and what happens when the disk will take no more of it."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from beluga_mab.analysis.bag_pictures import BagPictures
from beluga_mab.analysis.bag_writer import BagWriter
from beluga_mab.common import topics
from beluga_mab.common.records import Health, Level
from beluga_mab.common.topics import Topic
from beluga_mab.components.settings import RecorderNodeSettings
from beluga_mab.perception.camera_files import load_cameras

BAG = "bag"
RESERVE = ".reserve"
RESERVE_BYTES = 4_000_000
"""Disk set aside while recording, so that a full disk still has room for the summary and report."""


def recorded_topics(vehicles: int) -> Iterator[tuple[Topic, int]]:
    """Each topic that every bag holds, with its vehicle."""
    for topic in topics.TOPICS:
        if topic.recorded:
            count = vehicles if topic.pattern.startswith("{vehicle}") else 1
            yield from ((topic, index) for index in range(count))


class Recorder:
    """A `BagWriter` that turns a failed write into bad health, on which the planner stops."""

    def __init__(self, folder: Path, settings: RecorderNodeSettings, *, namespace: str) -> None:
        self.failure = ""
        self._levels: dict[str, Level] = {}
        self._reserve = folder / RESERVE
        self._bag = BagWriter(folder / BAG, namespace=namespace)
        self._pictures = BagPictures(
            self._bag,
            settings.tank,
            vehicles=settings.vehicles,
            cameras=load_cameras(settings.tracker),
            keep_out=settings.field.keep_out,
        )
        self._attempt(self._reserve.write_bytes, bytes(RESERVE_BYTES))

    def write(self, topic: Topic, index: int, record: Any, stamp: float) -> None:
        """Log a record, or the bytes of a serialised message."""
        self._attempt(self._bag.write, topic, index, record, stamp)
        self._attempt(self._pictures.take, topic, index, record, stamp)

    def note_health(self, health: Health, stamp: float) -> None:
        """Log a part's health if its level has changed."""
        if self._levels.get(health.name) != health.level:
            self._levels[health.name] = health.level
            self._attempt(self._bag.write_health, [health], stamp)

    def flush(self) -> None:
        """Make everything so far survive a kill."""
        self._attempt(self._bag.flush)

    def close(self) -> None:
        """Give the reserve back and finish the bag."""
        self._reserve.unlink(missing_ok=True)
        self._attempt(self._pictures.close)
        self._attempt(self._bag.close)

    def health(self) -> Health:
        """Whether the bag is being written."""
        if self.failure:
            return Health("recorder", Level.ERROR, self.failure, fatal=True)
        return Health("recorder", Level.OK, "recording")

    def _attempt(self, write: Callable[..., object], *arguments: Any) -> None:
        if self.failure:
            return
        try:
            write(*arguments)
        except OSError as error:
            self.failure = f"cannot write the bag: {error.strerror}"
            with contextlib.suppress(OSError):
                self._reserve.unlink()
