"""A launch of `search` as a user starts it, and a node that watches and commands it."""

import fcntl
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from array import array
from collections import defaultdict
from pathlib import Path

import psutil
import rclpy
from ament_index_python import get_package_prefix
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.experimental import EventsExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from beluga_mab.common import codec, topics
from beluga_mab.common.records import Sample
from beluga_mab.nodes import qos
from beluga_mab.nodes.base import message_class
from beluga_mab.planning.journal import read_journal

SEARCH = [sys.executable, "-m", "beluga_mab", "search"]
CALL = [sys.executable, "-m", "beluga_mab", "call"]
PATIENCE_S, REPLY_S = 240, 20
NODES = ("controller", "estimator", "tracker", "bridge", "planner", "sensor", "recorder")
NODES += ("visualizer", "simulator")
SIGNALS = signal.SIGKILL, signal.SIGTERM, signal.SIGINT


def claim_domain():
    """A domain that no other test is using, and the lock that keeps it so."""
    for number in range(40, 100):
        lock = Path(tempfile.gettempdir(), f"beluga_mab.test.{number}.lock").open("w")  # noqa: SIM115
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.close()
        else:
            return number, lock
    raise RuntimeError("no ROS domain is free")


class Watcher:
    """A node in the domain of a run. `process` is the one whose end makes waiting futile."""

    def __init__(self, folder, domain, root):
        self.domain, self._lock = (domain, None) if domain else claim_domain()
        self.root, self.folder = root, Path(folder)
        self._output = self.folder.with_suffix(".log")
        self._started, self.process = [], None
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        self._context = rclpy.Context()
        rclpy.init(
            context=self._context,
            domain_id=self.domain,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        self.node = rclpy.create_node("watcher", context=self._context, enable_rosout=False)
        self._executor = EventsExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._seen = defaultdict(list)
        self._publishers, self._action_clients = {}, []
        self.watch(topics.STATUS)

    def spawn(self, command, **options):
        """Start a process, which has to find its own DDS profile as it would for a user."""
        environment = {k: v for k, v in os.environ.items() if not k.endswith("_PROFILES_FILE")}
        with self._output.open("a") as output:
            process = subprocess.Popen(
                command,
                env=environment | {"ROS_DOMAIN_ID": str(self.domain)},
                stdin=options.pop("stdin", subprocess.DEVNULL),
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                pass_fds=[self._lock.fileno()] if self._lock else [],  # in case it outlives us
                **options,
            )
        self._started.append(process)
        return process

    def start(self, node, *parameters, namespace=None, ros=()):
        """One node by itself, from the program that `ros2 run` would start."""
        namespace = self.root if namespace is None else namespace
        words = ["-r", f"__ns:={namespace}"] * bool(namespace) + [*map(str, ros)]
        words += [word for parameter in parameters for word in ("-p", parameter)]
        program = Path(get_package_prefix("beluga_mab"), "lib", "beluga_mab", node)
        return self.spawn([program, *["--ros-args"] * bool(words), *words], cwd=self.folder.parent)

    def name(self, topic, index=0):
        name = topic.name(index)
        return name if name.startswith("/") else f"{self.root}/{name}"

    def watch(self, topic, index=0):
        """A list that grows by (time of arrival, record) as the topic is published."""
        key = topic, index
        if key not in self._seen:
            seen = self._seen[key]

            def note(message):
                record = codec.decode(topic.record, message) if topic.record else message
                seen.append((time.monotonic(), record))

            kind, profile = message_class(topic.type), qos.profile(topic.qos, depth=200)
            self.node.create_subscription(kind, self.name(topic, index), note, profile)
        return self._seen[key]

    def publisher(self, topic, index):
        if (topic, index) not in self._publishers:
            self._publishers[topic, index] = self.node.create_publisher(
                message_class(topic.type), self.name(topic, index), qos.profile(topic.qos)
            )
        return self._publishers[topic, index]

    def publish(self, topic, index, value):
        if topic.record:
            blank = message_class(topic.type)()
            value = codec.encode(value, blank, vehicle=index, array=lambda v: array("d", v))
        self.publisher(topic, index).publish(value)

    def latest(self, topic, index=0):
        seen = self.watch(topic, index)
        return seen[-1][1] if seen else None

    @property
    def status(self):
        return self.latest(topics.STATUS)

    @property
    def phase(self):
        return self.status and self.status.phase

    def spin(self, seconds):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=min(left, 0.05))

    def until(self, condition, timeout=PATIENCE_S):
        end = time.monotonic() + timeout
        while not condition():
            alive = not self.process or self.process.poll() is None
            assert time.monotonic() < end and (alive or condition()), (self.status, self.output)
            self.spin(0.01)

    def request(self, kind, name, request):
        client = self.node.create_client(kind, f"{self.root}/{name}")
        self.until(client.service_is_ready)
        # A server that has not yet discovered the client drops its reply.
        for _ in range(PATIENCE_S // REPLY_S):
            future, end = client.call_async(request), time.monotonic() + REPLY_S
            self.until(lambda future=future, end=end: future.done() or time.monotonic() > end)
            if future.done():
                return future.result()
        raise AssertionError(f"{name} does not answer: {self.output}")

    def action_client(self, kind, name):
        self._action_clients.append(ActionClient(self.node, kind, f"{self.root}/{name}"))
        return self._action_clients[-1]

    def set_parameter(self, node, name, value):
        asked = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
        return self.request(SetParameters, f"{node}/set_parameters", asked).results[0]

    def call(self, name):
        return self.request(Trigger, name, Trigger.Request())

    def command(self, *words):
        """`./run call`, in the launch's domain."""
        domain = {"ROS_DOMAIN_ID": str(self.domain)}
        return subprocess.run(
            [*CALL, *words], env=os.environ | domain, capture_output=True, text=True
        )

    def console_address(self):
        self.until(lambda: "console: http" in self.output)
        return re.search(r"console: (http://127\.0\.0\.1:\d+/\?token=\S+)", self.output)[1]

    def under_thrust(self):
        self.until(lambda: (m := self.latest(topics.MOTORS)) and abs(m.thrust) > 20)

    def processes(self):
        """Every live process that the launch has started, itself included."""
        found = []
        for process in psutil.process_iter(["status"]):
            try:
                ours = os.getsid(process.pid) == self.process.pid
            except ProcessLookupError:
                continue
            if ours and process.info["status"] != psutil.STATUS_ZOMBIE:
                found.append(process)
        return found

    def find(self, node):
        """The processes of a kind of node."""
        found = []
        for process in self.processes():
            try:
                words = process.cmdline()
            except psutil.Error:
                continue
            if node in [Path(word).name for word in words[:4]]:
                found.append(process)
        return found

    def wait(self, timeout=PATIENCE_S):
        self.until(lambda: self.process.poll() is not None, timeout)
        self.spin(0.1)
        return self.process.returncode

    @property
    def output(self):
        return self._output.read_text()

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    @property
    def samples(self):
        entries = read_journal(self.folder / "journal.jsonl")
        return [entry for entry in entries if isinstance(entry, Sample)]

    def close(self):
        for process in self._started:
            process.send_signal(signal.SIGINT)
        for process in self._started:
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        self._executor.shutdown()
        for client in self._action_clients:  # else it keeps the node in the next test's graph
            client.destroy()
        self.node.destroy_node()
        self._context.shutdown()
        if self._lock:
            self._lock.close()


class Launch(Watcher):
    def __init__(self, folder, *arguments, domain=None, root="/sim", command=SEARCH):
        super().__init__(folder, domain, root)
        given = dict(argument.split(":=", 1) for argument in arguments)
        if "resume" in given:
            self.folder = Path(given["resume"])
        elif not {"replay", "replay.launch.py"} & set(command):
            arguments = (*arguments, f"out:={folder}")
        self.process = self.spawn([*command, "rviz:=false", *arguments])
