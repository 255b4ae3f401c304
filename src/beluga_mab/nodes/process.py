"""Runs one node as a process."""

import os
import signal
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import rclpy
from rclpy.exceptions import ParameterException
from rclpy.experimental import EventsExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.signals import SignalHandlerOptions

from beluga_mab.bringup.graph import GAVE_UP
from beluga_mab.common.errors import BelugaError, InputError
from beluga_mab.common.share import SHARE
from beluga_mab.common.signals import ENDING_SIGNALS, catching_signals
from beluga_mab.nodes.base import BelugaNode

_BAD_ARGUMENTS = (
    rclpy_implementation.RCLError,
    rclpy_implementation.UnknownROSArgsError,
    rclpy_implementation.RCLInvalidROSArgsError,
)


def run(make: Callable[[], BelugaNode[Any]]) -> NoReturn:
    """Run a node until it sets its exit status, a signal comes, or its launch is gone."""
    for number in ENDING_SIGNALS:  # one that comes while Python exits must not spoil the status
        signal.signal(number, signal.SIG_IGN)
    with catching_signals() as signals:
        try:
            status = _spin(make, signals)
        except (BelugaError, OSError, ParameterException) as error:
            print(f"error: {error}", file=sys.stderr)
            status = GAVE_UP
    sys.exit(status)


def _spin(make: Callable[[], BelugaNode[Any]], signals: list[int]) -> int:
    launcher = os.getppid()
    _initialise()
    node = make()
    try:
        node.announce()
        executor = EventsExecutor()
        executor.add_node(node)
        while node.exit_status is None:
            if signals or (node.launched and os.getppid() != launcher):
                node.interrupt()
                break
            executor.spin_once(timeout_sec=node.work())
        while node.exit_status is None:
            executor.spin_once(timeout_sec=0.05)
    finally:
        node.close()
    node.log_rejections()
    if not node.launched:
        node.announce(leaving=True)
    executor.shutdown()
    node.destroy_node()
    rclpy.shutdown()
    return node.exit_status


def _initialise() -> None:
    """Unless the environment says otherwise, stay on this machine and have room for frames."""
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    profiles = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"
    if not any(name in os.environ for name in profiles):
        os.environ.update(dict.fromkeys(profiles, str(SHARE / "config" / "fastdds.xml")))
    if stray := sys.argv[1 : [*sys.argv, "--ros-args"].index("--ros-args")]:
        raise InputError(f"{stray[0]}: a node takes only ROS arguments: --ros-args -p name:=value")
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except _BAD_ARGUMENTS as error:
        raise InputError(f"ROS refuses the arguments: {error}") from None
