"""The visualizer node: markers for rviz, and the vehicles' and cameras' frames on /tf."""

import math
import time
from collections import defaultdict, deque
from collections.abc import Callable
from functools import partial

from tf2_msgs.msg import TFMessage

from beluga_mab.analysis import shapes
from beluga_mab.analysis.serialisation import decoder
from beluga_mab.analysis.shapes import Glyph, Vector
from beluga_mab.common import topics
from beluga_mab.common.errors import InputError
from beluga_mab.common.records import RATE, Arms, Belief, Sample, SampleKey, State, Status, Waypoint
from beluga_mab.common.topics import Topic
from beluga_mab.nodes import markers
from beluga_mab.nodes.base import BelugaNode, run
from beluga_mab.perception.camera_files import load_cameras

PATH_POINTS, PATH_SPACING = 300, 0.08
"""A path shows the last 24 m or so."""

FLEET_PERIOD_S, MAP_PERIOD_S = 0.1, 0.5
STALE_S = 1.0
BUSY_SHARE = 0.1
"""The most of its time that the node spends on one picture."""


class VisualizerNode(BelugaNode):
    """Draws on the wall clock, and only while someone is looking, so it costs a fast run little."""

    def __init__(self) -> None:
        super().__init__("visualizer")
        self._arms = Arms(0.0, (), (), ())
        self._maps: shapes.Maps | None = None
        self._belief: Belief | None = None
        self._status: Status | None = None
        self._visited: dict[SampleKey, int] = {}
        self._goals: dict[int, Waypoint] = {}
        self._states: dict[int, tuple[State, float]] = {}
        self._unsent: dict[int, State] = {}
        self._paths: defaultdict[int, deque[Vector]] = defaultdict(partial(deque, (), PATH_POINTS))
        self._changed: set[Topic] = set()
        self._unpack = decoder(topics.ODOMETRY)
        self._tf = self.advertise(topics.TF)
        self._show_scene()
        self._keep_drawing(topics.FIELD, MAP_PERIOD_S, self._field)
        self._keep_drawing(topics.MAP, MAP_PERIOD_S, self._map)
        self._keep_drawing(topics.FLEET, FLEET_PERIOD_S, self._fleet)
        self.every(1 / RATE, self._send_frames)
        self.listen(topics.ARMS, 0, self._on_arms)
        self.listen(topics.BELIEF, 0, self._on_belief)
        self.listen(topics.SAMPLES, 0, self._on_sample)
        self.listen(topics.STATUS, 0, self._on_status)
        for vehicle in range(self.config.vehicles):
            self.listen(topics.WAYPOINT, vehicle, partial(self._goals.__setitem__, vehicle))
            self.listen(topics.ODOMETRY, vehicle, partial(self._on_odometry, vehicle), raw=True)

    def _show_scene(self) -> None:
        try:
            cameras = load_cameras(self.config.tracker)
        except InputError as error:  # a replay, away from the machine that has the files
            self.get_logger().warning(f"the cameras are not shown: {error}")
            cameras = []
        self.sender(topics.SCENE)(markers.marker_array(shapes.scene(self.config.tank, cameras)))
        frames = [markers.camera_transform(*item) for item in enumerate(cameras)]
        self.sender(topics.TF_STATIC)(TFMessage(transforms=frames))

    def _keep_drawing(self, topic: Topic, period: float, draw: Callable[[], list[Glyph]]) -> None:
        publisher = self.advertise(topic)
        rested = 0.0

        def refresh() -> None:
            nonlocal rested
            if topic not in self._changed or time.monotonic() < rested:
                return
            if publisher.get_subscription_count():
                self._changed.remove(topic)
                began = time.thread_time()
                publisher.publish(markers.marker_array(draw()))
                rested = time.monotonic() + (time.thread_time() - began) * (1 / BUSY_SHARE - 1)

        self.every(period, refresh)

    def _on_arms(self, arms: Arms) -> None:
        self._arms, self._maps = arms, shapes.Maps(arms)
        self._changed |= {topics.FIELD, topics.MAP}

    def _on_belief(self, belief: Belief) -> None:
        self._belief = belief
        if (arms := self._arms).has_changed(belief.stamp):
            self._on_arms(arms._replace(value=arms.later_value, later_value=()))
        self._changed |= {topics.MAP, topics.FLEET}

    def _on_sample(self, sample: Sample) -> None:
        if not sample.passing:
            self._visited[sample.key] = sample.arm
            self._changed.add(topics.MAP)

    def _on_status(self, status: Status) -> None:
        self._status = status
        self._changed.add(topics.FLEET)

    def _on_odometry(self, vehicle: int, data: bytes) -> None:
        state = self._unpack(data)
        if not (self.is_fresh(state.stamp) and math.isfinite(sum(state[:5] + state.variance))):
            return
        path, place = self._paths[vehicle], state.position
        if vehicle in self._states and state.stamp < self._states[vehicle][0].stamp - STALE_S:
            path.clear()
        if not path or math.dist(path[-1], place) >= PATH_SPACING:
            path.append(place)
        self._states[vehicle], self._unsent[vehicle] = (state, self.steady()), state

    def _send_frames(self) -> None:
        if self._unsent:
            self._changed.add(topics.FLEET)
            if self._tf.get_subscription_count():
                frames = [markers.body_transform(*item) for item in self._unsent.items()]
                self._tf.publish(TFMessage(transforms=frames))
            self._unsent.clear()

    def _field(self) -> list[Glyph]:
        return self._maps.field() if self._maps else []

    def _map(self) -> list[Glyph]:
        if not (self._maps and self._belief):
            return []
        return self._maps.belief(self._belief, list(self._visited.values())[: self._belief.step])

    def _fleet(self) -> list[Glyph]:
        drawn = [shapes.waypoint(*item) for item in self._goals.items()]
        for index, (state, heard) in self._states.items():
            stale = self.steady() - heard > STALE_S
            drawn += shapes.vehicle(index, state, list(self._paths[index]), stale=stale)
        if self._status:
            drawn.append(shapes.status(self.config.tank, self._status, self._belief))
        return drawn


if __name__ == "__main__":
    run(VisualizerNode)
