"""Feeds the console's pictures from the best topic that each camera has."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from beluga_mab.common import topics
from beluga_mab.common.topics import Topic
from beluga_mab.console.frames import Frames
from beluga_mab.nodes.base import BelugaNode
from beluga_mab.nodes.latest import Latest


class CameraFeed:
    """Takes each camera from the first of `kinds` that has a publisher, while it is wanted."""

    def __init__(
        self, node: BelugaNode[Any], cameras: int, kinds: Sequence[Topic], *, infos: bool
    ) -> None:
        self.frames = Frames()
        self._node, self._infos = node, infos
        self._sources = [[Latest(node, kind, n) for kind in kinds] for n in range(cameras)]
        self._chosen: list[Latest] = []
        self._informed: set[int] = set()

    def seek(self) -> None:
        """Look for publishers, and subscribe to those that are wanted."""
        found = (
            next((each for each in sources if self._node.count_publishers(each.name)), None)
            for sources in self._sources
        )
        chosen = [source for source in found if source]
        for source in {*self._chosen, *chosen}:
            source.switch(source in chosen and self.frames.is_wanted(source.index))
        self._chosen, self.frames.present = chosen, [source.index for source in chosen]
        for camera in set(self.frames.present if self._infos else ()) - self._informed:
            self._informed.add(camera)
            self._node.listen(
                topics.CAMERA_INFO, camera, partial(self.frames.infos.__setitem__, camera)
            )

    def feed(self) -> None:
        """Hand on the pictures that have come."""
        for source in self._chosen:
            if read := source.take():
                self.frames.put(source.index, read)
