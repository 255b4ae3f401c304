"""The operator's requests over a Unix socket, which needs no ROS, discovery or IP address.

The sockets are in Linux's abstract namespace: they vanish with their process, and cannot be reached
from another machine or container. Each end talks only to a process of its own user.
"""

import contextlib
import json
import os
import re
import socket
import struct
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from beluga_mab.common.errors import BelugaError

STOPS = ("pause", "stop", "emergency_stop")
"""The requests that only ever turn motors off."""

ANSWER_WITHIN_S = 3.0
PLANNER_WITHIN_S = 10.0
"""How long a request waits for a planner that is starting, or being restarted."""

_LONGEST_NAMESPACE = 70  # a socket's name has 107 bytes
_CREDENTIALS = struct.Struct("iII")

Reply = tuple[bool, str]


class Address(NamedTuple):
    """Where a search runs."""

    domain: int
    namespace: str

    @classmethod
    def of(cls, domain: int | str, namespace: str) -> "Address":
        """The address as sockets are named by it."""
        return cls(int(domain), f"/{namespace.strip('/')}"[:_LONGEST_NAMESPACE])

    def __str__(self) -> str:
        return f"{self.namespace} (ROS_DOMAIN_ID={self.domain})"

    def name(self, role: str) -> str:
        """The name of the `launch`'s socket, or of the `planner`'s."""
        return f"\0beluga_mab:{os.getuid()}:{role}:{self.domain}:{self.namespace}"


class Listing:
    """Shows `running_searches` that a launch exists, whether or not its planner does just now."""

    def __init__(self, address: Address) -> None:
        self._socket = _listen(address, "launch")

    def release(self) -> None:
        """Take the launch off the list."""
        self._socket.close()


def running_searches() -> list[Address]:
    """This user's searches on this machine."""
    table = Path("/proc/net/unix").read_text(errors="replace")
    found = re.findall(rf"@beluga_mab:{os.getuid()}:launch:(\d+):(\S+)", table)
    return sorted({Address.of(*each) for each in found})


class Server:
    """The planner's end. `serve` is given the name of each request."""

    def __init__(self, address: Address, serve: Callable[[str], Reply]) -> None:
        self._socket, self._serve = _listen(address, "planner"), serve
        self._socket.setblocking(False)

    def close(self) -> None:
        """Take no more requests."""
        self._socket.close()

    def poll(self) -> None:
        """Answer the requests that are waiting. One that its caller has given up can only stop."""
        while True:
            try:
                caller, _ = self._socket.accept()
            except BlockingIOError:
                return
            with caller, contextlib.suppress(OSError, ValueError, TypeError):
                if _is_own(caller):
                    caller.settimeout(0.1)
                    request, deadline = json.loads(caller.recv(1000))
                    if request in STOPS or time.monotonic() < deadline:
                        caller.sendall(json.dumps(self._serve(request)).encode())


def call(address: Address, request: str) -> Reply:
    """Whether the planner grants a request, and its phase or else its reason."""
    with _connect(address) as planner:
        try:
            planner.sendall(json.dumps([request, time.monotonic() + ANSWER_WITHIN_S]).encode())
            granted, message = json.loads(planner.makefile("rb").read())
        except (OSError, ValueError):
            silent = f"the planner of {address} does not answer, and no motor runs without it"
            raise BelugaError(f"{silent}; Ctrl-C ends the launch") from None
    return granted, message


def _connect(address: Address) -> socket.socket:
    deadline = time.monotonic() + PLANNER_WITHIN_S
    while time.monotonic() < deadline:
        planner = socket.socket(socket.AF_UNIX)
        planner.settimeout(ANSWER_WITHIN_S)
        if not planner.connect_ex(address.name("planner")) and _is_own(planner):
            return planner
        planner.close()
        time.sleep(0.02)
    raise BelugaError(f"the planner of {address} has not started; try again")


def _listen(address: Address, role: str) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    try:
        listener.bind(address.name(role))
    except OSError:
        listener.close()
        raise BelugaError(f"another search is running under {address}") from None
    listener.listen()
    return listener


def _is_own(connection: socket.socket) -> bool:
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    return bool(_CREDENTIALS.unpack(credentials)[1] == os.getuid())
