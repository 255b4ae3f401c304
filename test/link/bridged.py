"""A real bridge process, and a node that plays the rest of the graph."""

import os
import subprocess
import sys
import time
import uuid

import rclpy
from link.rig import until
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from beluga_mab.bringup.graph import LAUNCH_VARIABLES
from beluga_mab.common import codec, topics
from beluga_mab.common.records import Command, Height
from beluga_mab.nodes import qos
from beluga_mab.nodes.base import message_class

SESSION = "ours"


class Bridged:
    """The bridge on the tank's backend or, with `simulated`, on a clock that `tick` sets."""

    def __init__(self, bench, *, simulated=False, launched=False, **link):
        self.bench, self.heights, self.health = bench, [], None
        self._folder = bench.terminal.path.parent
        self._root = f"/test{uuid.uuid4().hex}"
        self._domain = 10 + os.getpid() % 29  # below those of the system tests
        self._simulated = simulated
        self._parameters = link | ({"use_sim_time": True} if simulated else {"port": bench.port})
        launch = SESSION * launched, str(self._folder), ""
        self._variables = dict(zip(LAUNCH_VARIABLES, launch, strict=True))

    def __enter__(self):
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        self._context = rclpy.Context()
        no_signals = SignalHandlerOptions.NO
        rclpy.init(context=self._context, domain_id=self._domain, signal_handler_options=no_signals)
        self._node = rclpy.create_node("rest", namespace=self._root, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self._node)
        self._publishers = {
            topic: self._node.create_publisher(*self._describe(topic))
            for topic in (topics.COMMAND, topics.STATUS, topics.CLOCK)
        }
        for topic, handler in (
            (topics.HEIGHT, self._on_height),
            (topics.DIAGNOSTICS, self._on_health),
        ):
            kind, name, profile = self._describe(topic)
            self._node.create_subscription(kind, name, handler, profile)
        words = [sys.executable, "-m", "beluga_mab.nodes", "bridge", "--ros-args"]
        for remap in (f"__ns:={self._root}/beluga1", "/clock:=clock", "/diagnostics:=diagnostics"):
            words += ["-r", remap]
        for name, value in self._parameters.items():
            words += ["-p", f"{name}:={value}"]
        with (self._folder / "log").open("w") as log:
            own = {"ROS_DOMAIN_ID": str(self._domain), "ROS_LOG_DIR": str(self._folder)}
            self.process = subprocess.Popen(
                words, env=os.environ | own | self._variables, stdout=log, stderr=log
            )
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(30)
        self._executor.shutdown()
        self._node.destroy_node()
        self._context.shutdown()

    @staticmethod
    def _describe(topic):
        name = topic.name().replace("/", "beluga1/", topic.pattern.startswith("/"))
        return message_class(topic.type), name, qos.profile(topic.qos)

    def _on_height(self, message):
        self.heights.append(codec.decode(Height, message))

    def _on_health(self, message):
        self.health = message.status[0]

    @property
    def log(self):
        return (self._folder / "log").read_text()

    def spin(self, seconds=0.02):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left)

    def until(self, condition, meanwhile=lambda: None):
        def step():
            assert self.process.poll() is None, self.log
            meanwhile()
            self.spin()

        return until(condition, 60, meanwhile=step)

    def publish(self, topic, record):
        self._publishers[topic].publish(codec.encode(record, message_class(topic.type)()))

    def tick(self, stamp):
        message = message_class(topics.CLOCK.type)()
        codec.set_time(message.clock, stamp)
        self._publishers[topics.CLOCK].publish(message)

    def command(self, thrust, *, age=0.0, session=SESSION):
        self.publish(topics.COMMAND, Command(time.time() - age, thrust, 0.3, -thrust / 2, session))

    def drive(self, thrust):
        """Command a thrust until the motors have it."""
        self.until(lambda: self.bench.output.thrust == thrust, lambda: self.command(thrust))

    def call(self, service, meanwhile=lambda: None):
        client = self._node.create_client(Trigger, f"beluga1/{service}")
        self.until(client.service_is_ready, meanwhile)
        future = client.call_async(Trigger.Request())
        self.until(future.done, meanwhile)
        self._node.destroy_client(client)
        return future.result()
