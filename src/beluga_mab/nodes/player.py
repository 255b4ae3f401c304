"""The player node: publishes a bag's search under the replay's namespace, and never a command."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from rosgraph_msgs.msg import Clock

from beluga_mab.analysis.bag_reader import read_search
from beluga_mab.analysis.serialisation import UNREADABLE, serialise, to_diagnostics
from beluga_mab.bringup.graph import FINISHING
from beluga_mab.bringup.replay_graph import PlayerNodeSettings, settle_player
from beluga_mab.common import codec, topics
from beluga_mab.common.errors import InputError
from beluga_mab.common.progress import progress_bar
from beluga_mab.common.records import RATE, Command, Health, Level, State
from beluga_mab.common.topics import Topic
from beluga_mab.common.wire import named_for
from beluga_mab.nodes.base import BelugaNode
from beluga_mab.nodes.overlay import publish_overlay
from beluga_mab.nodes.process import run
from beluga_mab.nodes.provenance import FRESH_S
from beluga_mab.nodes.transforms import body_broadcaster, broadcast_cameras
from beluga_mab.perception.camera_files import load_cameras

if TYPE_CHECKING:
    from beluga_mab.mission.rerun import Rerun

TICK_S, BUSY_S = 0.01, 0.05
AWAIT_VISUALIZER_S, DRAIN_S = 20.0, 0.7
LONGEST_GAP_S = 2.0
MOTORS_PERIOD_S = 0.2

PLAYED = {
    topic
    for topic in topics.TOPICS
    if topic.qos == "camera" or (topic.recorded and topic.record not in (None, Command))
}
REPORTED = topics.COMMAND, topics.DIAGNOSTICS
"""What is shown only on `diagnostics`, which no bridge obeys and no monitor takes for live."""


class PlayerNode(BelugaNode[PlayerNodeSettings]):
    """Plays at the configured speed. It ends with the bag, unless it loops or is told to hold."""

    owns_clock = True

    def __init__(self) -> None:
        super().__init__("player", PlayerNodeSettings)
        self._outlet = cache(self._make_outlet)
        self._send_clock = self.sender(topics.CLOCK)
        self._poses: dict[int, State] = {}
        self._stamp = self._shift = 0.0
        self._publish_frames()
        self._rerun = self._make_rerun() if self.settings.rerun else None
        self._report = self._outlet(topics.REPLAYED_DIAGNOSTICS, 0)
        self._motors_due: dict[int, float] = {}
        for topic in PLAYED - {topics.IMAGE, topics.COMPRESSED, topics.CAMERA_INFO}:
            for index in range(self.settings.vehicles if "{vehicle}" in topic.pattern else 1):
                self._outlet(topic, index)
        self._bar = progress_bar()
        self._task = self._bar.add_task("playing", total=None)
        self._script = self._play()
        self._due = 0.0
        self._error: InputError | None = None
        self.every(TICK_S, self._tick)

    def configure(self, given: dict[str, Any]) -> PlayerNodeSettings:
        """Alone, the node takes the tank, the cameras and the team from its bag."""
        return super().configure(given) if self.launched else settle_player(given)

    def stamp(self) -> float:
        """The highest stamp of a pose in this pass through the bag."""
        return self._stamp

    def work(self) -> float:
        """End with the reason if the bag cannot be played."""
        if self._error:
            raise self._error
        return super().work()

    def close(self) -> None:
        """Take the bar down, and tell the launch that all is well."""
        if self.launched:
            (self.scratch / FINISHING).write_text("0")
        if self._bar.live.is_started:
            self._bar.stop()

    def _publish_frames(self) -> None:
        """Stand in for the tracker and the estimators. The last poses stay up, for rviz's Reset."""
        with suppress(InputError):  # the visualizer says why there are no cameras
            broadcast_cameras(self, load_cameras(self.settings.tracker))
        broadcaster = cache(partial(body_broadcaster, self))

        def repeat() -> None:
            for vehicle, pose in self._poses.items():
                broadcaster(vehicle)(pose)

        self.every(1 / RATE, repeat)

    def _follow(self, vehicle: int, state: State) -> None:
        """Keep time by the poses, but never back: at that rviz would drop all that it shows.

        Vehicles' poses are stored a little out of order, and a resumed run may begin earlier.
        """
        if state.stamp + self._shift < self._stamp - LONGEST_GAP_S:
            self._shift = self._stamp - state.stamp
        self._poses[vehicle] = pose = state._replace(stamp=state.stamp + self._shift)
        self._stamp = max(self._stamp, pose.stamp)

    def _tick(self) -> None:
        began = time.monotonic()
        while self._due <= time.monotonic() < began + BUSY_S:
            try:
                self._due = next(self._script, math.inf)
            except InputError as error:  # from a timer, the executor would print its traceback
                self._error = error
                return
            if self._due == math.inf and not self.settings.hold:
                self.exit_status = 0
        clock = Clock()
        codec.set_time(clock.clock, self._stamp)
        self._send_clock(clock)

    def _play(self) -> Iterator[float]:
        """The whole replay. It yields the monotonic time at which to go on."""
        deadline = time.monotonic() + (AWAIT_VISUALIZER_S if self.launched else DRAIN_S)
        last = self.resolve(topics.ODOMETRY, self.settings.vehicles - 1)
        while not self.count_subscribers(last) and time.monotonic() < deadline:
            yield time.monotonic() + TICK_S
        print(f"playing {self.settings.bag} under {self.root or '/'}", flush=True)
        if self._bar.console.is_terminal:
            self._bar.start()
        yield from self._play_once()
        while self.settings.loop:
            self._poses.clear()  # one that reached rviz after its reset would outrank the next pass
            yield time.monotonic() + DRAIN_S
            self._stamp = self._shift = 0.0
            yield from self._play_once()
        self.close()
        if self._rerun:
            self._conclude(self._rerun)
        print("the bag has ended" + "; Ctrl-C ends the replay" * self.settings.hold, flush=True)
        yield time.monotonic() + DRAIN_S

    def _play_once(self) -> Iterator[float]:
        played, latest, due = 0.0, math.inf, time.monotonic()
        for message in read_search(self.settings.bag, self.settings.source or ""):
            topic, logged = message.topic, message.logged
            step = min(max(logged - latest, 0.0), LONGEST_GAP_S)
            if not latest - LONGEST_GAP_S < logged < latest:
                latest = logged
            played += step
            skipping = played < self.settings.start
            due = max(
                due + (0 if skipping else step / self.settings.pace), time.monotonic() - BUSY_S
            )
            yield due
            if self._rerun:
                self._rerun.feed(message)
                if topic in (topics.SIGHTING, topics.ODOMETRY):
                    continue
            wanted = topic in PLAYED or topic in REPORTED
            if wanted and not (skipping and topic.qos in ("stream", "camera")):
                try:
                    item: Any = message.decode() if topic.record else message.data
                except UNREADABLE:
                    continue
                self._check_is_past(getattr(item, "stamp", logged))
                if topic is topics.COMMAND:
                    self._report_motors(message.number, item)
                elif topic is topics.DIAGNOSTICS:
                    self._report(item)
                else:
                    self._outlet(topic, message.number)(item)

    def _report_motors(self, vehicle: int, command: Command) -> None:
        if (now := time.monotonic()) > self._motors_due.get(vehicle, 0.0):
            self._motors_due[vehicle] = now + MOTORS_PERIOD_S
            values = ("thrust", f"{command.thrust:.0f}"), ("vertical", f"{command.vertical:.0f}")
            parts = named_for(vehicle, [Health("motors", Level.OK, "as commanded", values)])
            self._report(serialise(to_diagnostics(parts, max(command.stamp, 0.0))))

    def _check_is_past(self, stamp: float) -> None:
        """Alone, the player may be in a live search's namespace, where a fresh message counts."""
        if not self.launched and stamp > time.time() - 2 * FRESH_S:
            raise InputError(
                "bag: its stamps reach the present, so a live vehicle could take its messages "
                "for orders; play it with `replay`, which has a namespace of its own"
            )

    def _make_outlet(self, topic: Topic, index: int) -> Callable[[Any], None]:
        """A function that publishes a topic's bytes or records, signed as this launch's."""
        if topic.record is None:
            publisher = self.advertise(topic, index)
            return lambda data: publisher.get_subscription_count() and publisher.publish(data)
        send = self.sender(topic, index)

        def publish(record: Any) -> None:
            if topic is topics.ODOMETRY:
                self._follow(index, record)
            elif topic is topics.STATUS:
                self._bar.update(self._task, completed=record.step, total=record.steps or None)
            send(record)

        return publish

    def _make_rerun(self) -> "Rerun":
        from beluga_mab.mission.rerun import REMADE, Rerun

        rerun = Rerun(self.settings, self.settings.bag, namespace=self.settings.source)
        for topic in REMADE:
            for vehicle in range(self.settings.vehicles):
                rerun.bus.listen(topic, vehicle, self._outlet(topic, vehicle))
        publish_overlay(self, rerun.tracker)
        return rerun

    def _conclude(self, rerun: "Rerun") -> None:
        if not rerun.tracker.frames:
            raise InputError(
                "; ".join(["the bag has no images that can be tracked", *rerun.log.damage])
            )
        print(rerun.as_text(), flush=True)
        if out := self.settings.out:
            rerun.write(out)
            print(f"report: {out / 'report.html'}", flush=True)


if __name__ == "__main__":
    run(PlayerNode)
