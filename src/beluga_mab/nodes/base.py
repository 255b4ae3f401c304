"""The node that every other derives from: the ROS form of `common.wire.Wire`, and `run`."""

import os
import sys
import time
from array import array
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.experimental import EventsExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from beluga_mab.bringup.graph import GAVE_UP
from beluga_mab.common import codec, topics
from beluga_mab.common.errors import BelugaError
from beluga_mab.common.records import Health, Level
from beluga_mab.common.signals import catching_signals
from beluga_mab.common.topics import Topic
from beluga_mab.mission.config import read_resolved
from beluga_mab.nodes import qos
from beluga_mab.nodes.provenance import SimulatedStamps, TankStamps

FRESH_S = 1.0
"""On the tank, streamed data stamped further than this from now is a replay or a simulation."""

BACKLOG_S = 0.25
"""How far a node's callbacks may fall behind before it drops frames to catch up."""

HEALTH_PERIOD_S = 0.5
_FLOATS = partial(array, "d")


def message_class(name: str) -> Any:
    """The rclpy class of a type such as `std_msgs/msg/String`."""
    package, _, kind = name.rpartition("/")
    return getattr(import_module(package.replace("/", ".")), kind)


def _time_of(message: Any) -> Any:
    """A message's builtin_interfaces/Time, if it has one."""
    return message.header.stamp if hasattr(message, "header") else getattr(message, "clock", None)


class BelugaNode(Node):
    """A node of one launch.

    `sender` signs messages with the launch's session and clock, and `listen` drops those of other
    launches and bags and, on the tank, stale streams. Topics without a record class carry plain
    ROS messages.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        path = Path(self._fixed("config", "", "The resolved configuration, as JSON"))
        self.config = read_resolved(path)
        self.scratch = path.parent
        self.folder = self.config.out or self.scratch
        self.session: str = self._fixed("session", "", "Identifies this launch")
        self.vehicle: int = self._fixed("vehicle", -1, "The vehicle, counted from 0; -1 for all")
        self.exit_status: int | None = None
        namespace = self.get_namespace().rstrip("/")
        self.root: str = namespace.rpartition("/")[0] if self.vehicle >= 0 else namespace
        self._on_tank = self.config.backend == "tank"
        self._has_clock = self._on_tank or self.get_parameter("use_sim_time").value
        self._heard = 0.0
        self._timer_ran: float | None = None
        self._slowdown = min(self.config.pace, 1.0)
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self.stamps = (
            TankStamps(path.stat().st_mtime - FRESH_S)
            if self._on_tank
            else SimulatedStamps(self.session)
        )
        for subscription in self.subscriptions:  # rclpy's own; a remapped clock is trusted
            if subscription.topic_name == topics.CLOCK.name():
                subscription.callback = self._only_live(subscription.callback)

    def _only_live(self, handler: Callable[[Any], None]) -> Callable[[Any], None]:
        def receive(message: Any) -> None:
            if self.stamps.is_live(_time_of(message)):
                handler(message)

        return receive

    def _unless_behind(self, handler: Callable[[Any], None]) -> Callable[[Any], None]:
        """Timers queue behind frames, so too many frames would silence a node's health."""
        if self._timer_ran is None:
            self._note_timer()
            self.every(BACKLOG_S / 5, self._note_timer)

        def receive(message: Any) -> None:
            if self.steady() - (self._timer_ran or 0.0) < BACKLOG_S:
                handler(message)

        return receive

    def _note_timer(self) -> None:
        self._timer_ran = self.steady()

    def _fixed(self, name: str, default: Any, meaning: str) -> Any:
        descriptor = ParameterDescriptor(description=meaning, read_only=True)
        return self.declare_parameter(name, default, descriptor).value

    def resolve(self, topic: Topic, index: int = 0) -> str:
        """A topic's full name, from the search's namespace."""
        name = topic.name(index)
        return name if name.startswith("/") else f"{self.root}/{name}"

    def advertise(self, topic: Topic, index: int = 0) -> Any:
        """The rclpy publisher for a topic."""
        kind = message_class(topic.type)
        return self.create_publisher(kind, self.resolve(topic, index), qos.profile(topic.qos))

    def sender(self, topic: Topic, index: int = 0) -> Callable[[Any], None]:
        """A function that publishes records on a topic."""
        publish: Callable[[Any], None] = self.advertise(topic, index).publish
        message = message_class(topic.type)()
        if _time_of(message) is not None:
            publish = partial(self._publish_signed, publish)
        if topic.record is None:
            return publish
        signed = hasattr(message, "session")

        def send(record: Any) -> None:
            codec.encode(record, message, vehicle=index, array=_FLOATS)
            if signed:
                message.session = self.session
            publish(message)

        return send

    def _publish_signed(self, publish: Callable[[Any], None], message: Any) -> None:
        self.stamps.sign(_time_of(message))
        publish(message)

    def listen(
        self, topic: Topic, index: int, handler: Callable[[Any], None], *, raw: bool = False
    ) -> None:
        """Call `handler` with each record on a topic or, if `raw`, with each message's bytes."""

        def receive(message: Any) -> None:
            record = codec.decode(topic.record, message)
            if getattr(record, "session", self.session) != self.session:
                return
            if topic.qos == "stream" and not self.is_fresh(record.stamp):
                return
            self.hear(getattr(record, "stamp", 0.0))
            handler(record)

        kind = message_class(topic.type)
        callback = handler if raw or topic.record is None else receive
        # The tank's cameras have clocks of their own, which the tracker judges.
        unsigned = topic.record not in (None, str) and not hasattr(kind, "session")
        if not raw and (unsigned or (topic.qos == "camera" and not self._on_tank)):
            callback = self._only_live(callback)
        if topic.qos == "camera" and not raw:
            callback = self._unless_behind(callback)
        depth = 1 if topic.qos == "camera" else 500 if raw else 50
        self.create_subscription(
            kind,
            self.resolve(topic, index),
            callback,
            qos.profile(topic.qos, depth=depth),
            raw=raw,
        )

    def is_fresh(self, stamp: float) -> bool:
        """Whether data with this stamp can come from the live tank; always so in simulation."""
        return not self._on_tank or abs(stamp - self.stamp()) < FRESH_S

    def hear(self, stamp: float) -> None:
        """Note a stamp. In simulation, a node that needs no /clock keeps time by its inputs."""
        if stamp and not self._heard - 1 < stamp < self._heard:  # else merely a little late
            self._heard = stamp

    def stamp(self) -> float:
        """The time on the run's clock."""
        return float(self.get_clock().now().nanoseconds / 1e9) if self._has_clock else self._heard

    def steady(self) -> float:
        """Monotonic seconds, stretched when a simulation is slowed down."""
        return time.monotonic() * self._slowdown

    def every(self, period: float, handler: Callable[[], None]) -> None:
        """Call `handler` every `period` seconds of `steady()`, whatever /clock does."""
        self.create_timer(period / self._slowdown, handler, clock=self._steady_clock)

    def report(self, check: Callable[[], Sequence[Health]], *, vehicle: int | None = None) -> None:
        """Publish `check()` on /diagnostics twice a second, sooner when a level changes."""
        publish = self.sender(topics.DIAGNOSTICS)
        prefix = "" if vehicle is None else f"{topics.vehicle_name(vehicle)}/"
        levels: dict[str, Level] = {}
        due = 0.0

        def poll() -> None:
            nonlocal due
            reports = check()
            changed = [item for item in reports if levels.get(item.name) != item.level]
            if not changed and self.steady() < due:
                return
            due = self.steady() + HEALTH_PERIOD_S
            levels.update((item.name, item.level) for item in changed)
            message = DiagnosticArray(status=[self._diagnose(prefix, item) for item in reports])
            codec.set_time(message.header.stamp, self.stamp())
            publish(message)

        self.every(0.1, poll)

    def _diagnose(self, prefix: str, health: Health) -> DiagnosticStatus:
        return DiagnosticStatus(
            level=bytes([health.level]),
            name=prefix + health.name,
            message=health.message,
            hardware_id=self.session,
            values=[KeyValue(key=key, value=value) for key, value in health.values],
        )

    def listen_to_health(self, handler: Callable[[Health], None]) -> None:
        """Call `handler` with each report on /diagnostics that belongs to this launch."""

        def receive(message: DiagnosticArray) -> None:
            for status in message.status:
                if status.hardware_id == self.session:
                    values = tuple((pair.key, pair.value) for pair in status.values)
                    level = Level(min(status.level[0], Level.ERROR))
                    handler(Health(status.name, level, status.message, values))

        self.listen(topics.DIAGNOSTICS, 0, receive)

    def work(self) -> float:
        """Called between callbacks. Returns how long the executor may wait for the next one."""
        return 0.05

    def interrupt(self) -> None:
        """Called on SIGINT, SIGTERM or SIGHUP. The node spins on until `exit_status` is set."""
        self.exit_status = 0

    def close(self) -> None:
        """Called once before the process ends, after an exception too, while ROS still works."""


def run(make: Callable[[], BelugaNode]) -> NoReturn:
    """Run a node until it sets its exit status, a signal comes, or its launcher is gone."""
    with catching_signals() as signals:
        _run(make, signals)


def _run(make: Callable[[], BelugaNode], signals: list[int]) -> NoReturn:
    launcher = os.getppid()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = make()
        try:
            executor = EventsExecutor()
            executor.add_node(node)
            while node.exit_status is None and not signals and os.getppid() == launcher:
                executor.spin_once(timeout_sec=node.work())
            if node.exit_status is None:
                node.interrupt()
            while node.exit_status is None:
                executor.spin_once(timeout_sec=0.05)
        finally:
            node.close()
    except (BelugaError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(GAVE_UP)
    executor.shutdown()
    node.destroy_node()
    rclpy.shutdown()
    sys.exit(node.exit_status)
