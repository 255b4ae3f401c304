"""The node that every other derives from: the ROS form of `common.wire.Wire`."""

import json
import os
import time
from array import array
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

from rclpy.clock import Clock, ClockType
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.parameter import Parameter

from beluga_mab.analysis.serialisation import UNREADABLE, message_reader
from beluga_mab.bringup.graph import LAUNCH_VARIABLES
from beluga_mab.bringup.scratch import IN_USE, Scratch, meeting_place
from beluga_mab.common import codec, topics
from beluga_mab.common.errors import InputError
from beluga_mab.common.node_settings import NodeSettings
from beluga_mab.common.records import Health, Parameters
from beluga_mab.common.topics import Topic
from beluga_mab.common.wire import named_for
from beluga_mab.components.settings import OF_EACH_VEHICLE
from beluga_mab.nodes import parameters, qos
from beluga_mab.nodes.health import HealthReporter, read_heartbeat
from beluga_mab.nodes.provenance import FRESH_S, Provenance

BACKLOG_S = 0.25
"""How far a node's callbacks may fall behind before it drops frames to catch up."""

QUEUE = 50
"""How many messages of one topic may wait for a node."""

_FLOATS = partial(array, "d")

Handler = Callable[[Any], None]


def message_class(name: str) -> Any:
    """The rclpy class of a type such as `std_msgs/msg/String`."""
    package, _, kind = name.rpartition("/")
    return getattr(import_module(package.replace("/", ".")), kind)


def _time_of(message: Any) -> Any:
    """A message's builtin_interfaces/Time, if it has one."""
    return message.header.stamp if hasattr(message, "header") else getattr(message, "clock", None)


class BelugaNode[AnySettings: NodeSettings](Node):
    """A node whose `settings` are its ROS parameters, whether or not a launch has started it.

    `sender` signs messages, and `listen` screens them by their provenance. Topics without a record
    class carry plain ROS messages.
    """

    owns_clock: ClassVar[bool] = False
    """Whether the node publishes /clock, and gives its time in `stamp`."""

    reconfigurable: ClassVar[bool] = False
    """Whether the parameters of the node's own section can change, as `reconfigure` is told."""

    def __init__(self, name: str, kind: type[AnySettings]) -> None:
        super().__init__(name)
        self._kind = kind
        self.exit_status: int | None = None
        launch, scratch, folder = (os.environ.get(variable, "") for variable in LAUNCH_VARIABLES)
        self.launched, self.folder = bool(launch), Path(folder)
        self.root, self.vehicle, self._label = self.get_namespace().rstrip("/"), 0, name
        if name in OF_EACH_VEHICLE:
            self.root, self.vehicle = parameters.find_vehicle(self)
            self._label = f"{topics.vehicle_name(self.vehicle)}/{name}"
        self.scratch = meeting_place(self.context.get_domain_id(), self.root)
        since = 0.0
        if scratch:
            self.scratch = Scratch(Path(scratch)).path  # its lock lasts as long as this process
            since = (self.scratch / IN_USE).stat().st_mtime

        given = parameters.given_values(self, kind, self.vehicle, strict=not launch)
        given["backend"] = parameters.backend_of(self, given, owns_clock=self.owns_clock)
        self.settings = self.configure(given)
        if self.vehicle >= self.settings.vehicles:
            raise InputError(f"vehicles: should be at least {self.vehicle + 1} for {self._label}")
        self.simulated = self.settings.backend == "sim"
        if self.simulated and not self.owns_clock:
            self.set_parameters([Parameter("use_sim_time", value=True)])
        parameters.declare(self, kind, self.settings.values(kind), changeable=self.reconfigurable)
        parameters.on_change(self, kind, lambda: self.settings, self._on_change)

        self._timer_ran: float | None = None
        self._slowdown = min(self.settings.pace, 1.0)
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        clock = None if self.owns_clock else self._nanoseconds
        self.provenance = Provenance(launch, since, simulated=self.simulated, clock=clock)
        for subscription in list(self.subscriptions):  # rclpy's own; a remapped clock is trusted
            if subscription.topic_name == topics.CLOCK.name():
                self._screen_clock(subscription)
        self.every(2 * FRESH_S, self.log_rejections)
        self._publish_parameters = self.sender(topics.PARAMETERS)

    def configure(self, given: dict[str, Any]) -> AnySettings:
        """The settings for the values that the node was given."""
        return self._kind.parse(given)

    def reconfigure(self) -> None:
        """Called once `settings` have changed."""

    def _on_change(self, settings: AnySettings) -> None:
        self.settings = settings
        self.reconfigure()
        self.announce()

    def announce(self, *, leaving: bool = False) -> None:
        """Put the node's parameters on record. One that is `leaving` has none to disagree with."""
        values = json.dumps({} if leaving else self.settings.values(self._kind))
        self._publish_parameters(Parameters(self.stamp(), self._label, values))

    def resolve(self, topic: Topic, index: int = 0) -> str:
        """A topic's full name, from the search's namespace."""
        name = topic.name(index)
        return name if name.startswith("/") else f"{self.root}/{name}"

    def advertise(self, topic: Topic, index: int = 0) -> Any:
        """The rclpy publisher for a topic."""
        kind = message_class(topic.type)
        return self.create_publisher(kind, self.resolve(topic, index), qos.profile(topic.qos))

    def sender(self, topic: Topic, index: int = 0) -> Handler:
        """A function that publishes records on a topic."""
        publish: Handler = self.advertise(topic, index).publish
        message = message_class(topic.type)()
        if _time_of(message) is not None:
            publish = partial(self._publish_signed, publish)
        if topic.record is None:
            return publish
        signed = hasattr(message, "session")

        def send(record: Any) -> None:
            codec.encode(record, message, vehicle=index, array=_FLOATS)
            if signed:
                message.session = self.provenance.session
            publish(message)

        return send

    def _publish_signed(self, publish: Handler, message: Any) -> None:
        if not isinstance(message, bytes):
            self.provenance.sign(_time_of(message))
        publish(message)

    def listen(self, topic: Topic, index: int, handler: Handler) -> None:
        """Call `handler` with each record on a topic."""
        name, camera = self.resolve(topic, index), topic.qos == "camera"
        if topic.record:
            handler = partial(_decoding, topic.record, handler)
        stamped = topic.record not in (None, str, bool)
        # The tank's cameras have clocks of their own, which the tracker judges.
        if stamped or topic.sign_of_life or (camera and self.simulated):
            kept = "stream" if topic.sign_of_life else topic.qos
            handler = partial(self.provenance.screen_message, name, kept, handler)
        if camera:
            handler = self._unless_behind(handler)
        profile = qos.profile(topic.qos, depth=1 if camera else QUEUE)
        if raw := stamped and topic.qos == "stream":
            handler = partial(deserialising, message_reader(topic.type), handler)
        kind = message_class(topic.type)
        subscribe = partial(self.create_subscription, kind, name, handler, raw=raw)
        if topic.qos == "button":  # one reader loses no message, and one matches any publisher
            quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
            subscribe(profile, event_callbacks=quiet)
            profile = qos.profile("heartbeat")
        subscribe(profile)

    def _screen_clock(self, replaced: Any) -> None:
        """rclpy queues only one tick, so that a played bag's would push out the simulation's."""

        def receive(message: Any) -> None:
            if self.provenance.is_marked(message.clock):
                replaced.callback(message)

        self.destroy_subscription(replaced)
        profile = qos.profile("heartbeat", depth=QUEUE)
        self.create_subscription(replaced.msg_type, topics.CLOCK.name(), receive, profile)

    def log_rejections(self) -> None:
        """Warn of each topic on which a message has been rejected for the first time."""
        for complaint in self.provenance.take_complaints():
            self.get_logger().warning(complaint)

    def _unless_behind(self, handler: Handler) -> Handler:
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

    def is_fresh(self, stamp: float) -> bool:
        """Whether data with this stamp can come from the live tank; always so in simulation."""
        return self.simulated or abs(stamp - self.stamp()) < FRESH_S

    def _nanoseconds(self) -> int:
        return int(self.get_clock().now().nanoseconds)

    def stamp(self) -> float:
        """The time on the run's clock."""
        return self._nanoseconds() / 1e9

    def steady(self) -> float:
        """Monotonic seconds, stretched when a simulation is slowed down."""
        return time.monotonic() * self._slowdown

    def every(self, period: float, handler: Callable[[], None]) -> None:
        """Call `handler` every `period` seconds of `steady()`, whatever /clock does."""
        self.create_timer(period / self._slowdown, handler, clock=self._steady_clock)

    def report(self, check: Callable[[], Sequence[Health]], *, vehicle: int | None = None) -> None:
        """Keep publishing what `check` returns, its names prefixed with the vehicle's."""
        HealthReporter(self, self.provenance.session, lambda: named_for(vehicle, check()))

    def listen_to_health(self, handler: Callable[[Health], None]) -> None:
        """Call `handler` with each heartbeat."""
        self.listen(topics.HEARTBEAT, 0, lambda beat: handler(read_heartbeat(beat)))

    def work(self) -> float:
        """Called between callbacks. Returns how long the executor may wait for the next one."""
        return 0.05

    def interrupt(self) -> None:
        """Called on SIGINT, SIGTERM or SIGHUP. The node spins on until `exit_status` is set."""
        self.exit_status = 0

    def close(self) -> None:
        """Called once before the process ends, after an exception too, while ROS still works."""


def deserialising(read: Callable[[bytes], Any], handler: Handler, data: bytes) -> None:
    """Hand on a raw message as rosbags reads it, which takes a fraction of rclpy's time."""
    try:
        message = read(data)
    except UNREADABLE:
        return
    handler(message)


def _decoding(record: type, handler: Handler, message: Any) -> None:
    handler(codec.decode(record, message))
