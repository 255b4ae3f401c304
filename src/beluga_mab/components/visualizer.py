"""Draws the search for rviz. It only listens to the other parts, and none of them needs it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from beluga_mab.analysis.drawing import URDF
from beluga_mab.analysis.pictures import SHOWN, SOURCES, Pace, Pictures
from beluga_mab.common import topics
from beluga_mab.common.wire import Wire
from beluga_mab.components.settings import VisualizerNodeSettings
from beluga_mab.perception.camera import Camera

PACE = Pace(vehicles=0.1, maps=0.5, repeat=1.0, bytes_per_second=200_000)


class Visualizer:
    """Publishes each vehicle's URDF and, while anyone `is_watching`, the markers."""

    def __init__(
        self,
        wire: Wire,
        settings: VisualizerNodeSettings,
        cameras: Sequence[Camera],
        is_watching: Callable[[], bool],
    ) -> None:
        self._wire, self._is_watching = wire, is_watching
        self._pictures = Pictures(
            settings.tank, cameras=cameras, keep_out=settings.field.keep_out, pace=PACE
        )
        self._senders = {topic: wire.sender(topic) for topic in SHOWN}
        for topic in SOURCES:
            for index in range(settings.vehicles if "{vehicle}" in topic.pattern else 1):
                wire.listen(topic, index, partial(self._take, index))
        for vehicle in range(settings.vehicles):
            wire.sender(topics.ROBOT_DESCRIPTION, vehicle)(URDF.read_text("utf-8"))
        wire.every(PACE.vehicles / 2, self._send)

    def _take(self, vehicle: int, record: Any) -> None:
        self._pictures.take(vehicle, record, self._wire.steady())

    def _send(self) -> None:
        if self._is_watching():
            for topic, data in self._pictures.due(self._wire.steady()):
                self._senders[topic](data)
