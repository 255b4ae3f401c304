"""A session on a serial port, kept alive by a thread of its own."""

import contextlib
import errno
import os
import select
import termios
import threading
import time
from collections.abc import Callable
from typing import Self

import serial

from beluga_mab.common.records import Command, Health, Level
from beluga_mab.link.errors import LinkError
from beluga_mab.link.session import Session
from beluga_mab.link.settings import LinkSettings

TICK = 0.02
"""Longest wait for bytes, in seconds; so also how late the watchdog can be."""

ANSWER_TIMEOUT = 8.0
"""Seconds that a board may take to answer, since opening its port resets it."""

BATCH, REOPEN = 0.005, 0.1
BACKLOG = 64
"""Unsent bytes beyond which a command waits, to be replaced by a newer one rather than queue."""

_CAUSES = {
    errno.ENOENT: "no such port; plug the board in, and look in /dev/serial/by-id",
    errno.EACCES: "permission denied; add yourself to the group dialout and log in again",
    errno.EAGAIN: "in use by another program",
    errno.EBUSY: "in use by another program",
}


class Connection:
    """Holds a port exclusively, reopens it when it is lost, and leaves the motors off.

    `on_height` is called from the connection's thread. After each read that thread rests for
    `batch` seconds, so that a full link is taken in batches. Every method is safe in any thread.
    """

    def __init__(
        self,
        port: str,
        settings: LinkSettings,
        *,
        on_height: Callable[[float], None] = lambda _: None,
        clock: Callable[[], float] = time.monotonic,
        batch: float = BATCH,
    ) -> None:
        self.port = port
        self.session = Session(settings)
        self.height: float | None = None
        self._on_height, self._clock, self._batch = on_height, clock, batch
        self._serial: serial.Serial | None = None
        self._trouble = ""
        self._lost = False
        self._failure: Exception | None = None
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="link", daemon=True)
        self._open()
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def send(self, command: Command) -> None:
        """Write a command at once; while the link is down, drop it."""
        with self._lock:
            now = self._clock()
            self.session.command(command, now)
            self._write(now)

    def stop(self) -> None:
        """Write zero at once."""
        with self._lock:
            now = self._clock()
            self.session.stop(now)
            self._write(now)

    def call(self, service: str) -> None:
        """Call one of the board's services; see `Session.call`."""
        with self._lock:
            self.session.call(service)

    def health(self) -> Health:
        """The state of the link. If the connection's thread has died, this raises its error."""
        if self._failure:
            raise self._failure
        with self._lock:
            health = self.session.health(self._clock())
            if health.level == Level.ERROR:
                return health._replace(message=f"{self.port}: {self._trouble or health.message}")
            return health

    def wait(self, seconds: float) -> None:
        """Return once heights arrive, or raise the cause. A bad port or board fails at once."""
        deadline = time.monotonic() + seconds
        while self.height is None:
            health = self.health()
            if self._trouble or self.session.fault or time.monotonic() > deadline:
                silent = f"{self.port}: the board answers, but sends no heights"
                raise LinkError(health.message if health.level == Level.ERROR else silent)
            time.sleep(TICK)

    def close(self) -> None:
        """Write zero, as the last frame, and release the port."""
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        try:
            while not self._closing.is_set():
                if self._serial:
                    self._pump(self._serial.fileno())
                elif not self._closing.wait(REOPEN):
                    self._open()
        except Exception as error:
            self._failure = error
        finally:
            self._finish()

    def _open(self) -> None:
        try:
            self._serial = serial.Serial(self.port, self.session.settings.baud, exclusive=True)
            self._trouble = ""
        except (OSError, termios.error, ValueError) as error:
            code = getattr(error, "errno", None) or 0
            self._trouble = _CAUSES.get(code, f"cannot be used as a serial port ({error})")

    def _pump(self, descriptor: int) -> None:
        waiter = select.poll()
        waiter.register(descriptor, select.POLLIN)
        readable = waiter.poll(TICK * 1000)
        with self._lock:
            now = self._clock()
            if readable:
                self._read(descriptor, now)
            self._write(now)
            if self._lost:
                self._trouble = "the port was lost; check the USB cable"
                self._release()
            height = self.session.take_height()
            if height is not None or not self.session.ready:
                self.height = height
        if height is not None:
            self._on_height(height)
        if readable and self._batch:
            time.sleep(self._batch)

    def _read(self, descriptor: int, now: float) -> None:
        try:
            data = os.read(descriptor, 65536)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        self._lost |= not data
        self.session.receive(data, now)

    def _write(self, now: float, *, backlog: float = BACKLOG) -> None:
        if not self._serial or self._lost:
            return
        try:
            if self._serial.out_waiting <= backlog:
                data = self.session.poll(now, time=time.time())
                self._lost = bool(data) and os.write(self._serial.fileno(), data) < len(data)
            elif self.session.is_silent(now):
                self._lost = True
        except OSError:
            self._lost = True

    def _finish(self) -> None:
        with self._lock:
            for _ in range(2):  # Twice, in case noise takes one.
                if self.session.ready:
                    self.session.stop(self._clock())
                    self._write(self._clock(), backlog=float("inf"))
            self._trouble = "closed"
            self._release()

    def _release(self) -> None:
        if self._serial:
            if self._lost:  # What is still unsent must not reach the board later.
                with contextlib.suppress(termios.error):
                    self._serial.reset_output_buffer()
            self._serial.close()
        self._serial, self._lost, self.height = None, False, None
        self.session.restart()
