"""The space bar of the launching terminal as an emergency stop."""

import os
import select
import signal
import sys
import termios
import threading
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from beluga_mab.common.errors import BelugaError
from beluga_mab.common.operator_socket import Address, call

_TERMINAL = 0
_POLL_S = 0.1


@contextmanager
def stop_key(address: Address) -> Iterator[None]:
    """While the block runs in the foreground of a terminal, its space bar stops the motors."""
    if not os.isatty(_TERMINAL):
        yield
        return
    ending = threading.Event()
    reader = threading.Thread(target=_read_keys, args=(address, ending), daemon=True)
    reader.start()
    try:
        yield
    finally:
        ending.set()
        reader.join()


def _read_keys(address: Address, ending: threading.Event) -> None:
    """Take the terminal again whenever a shell gives it back, and leave it as it was found."""
    signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGTTIN, signal.SIGTTOU))
    found = None
    with suppress(OSError, termios.error):  # the terminal has gone, or is not ours to control
        while not ending.is_set():
            if not _in_foreground():
                ending.wait(_POLL_S)
                continue
            if found is None:
                found = termios.tcgetattr(_TERMINAL)
                print("the space bar here is an emergency stop", file=sys.stderr, flush=True)
            if termios.tcgetattr(_TERMINAL)[tty.LFLAG] & termios.ICANON:
                tty.setcbreak(_TERMINAL, termios.TCSANOW)
            typed = select.select([_TERMINAL], [], [], _POLL_S)[0] and _in_foreground()
            if typed and b" " in os.read(_TERMINAL, 1024):
                threading.Thread(target=_stop, args=(address,), daemon=True).start()
        if found and _in_foreground():
            termios.tcsetattr(_TERMINAL, termios.TCSANOW, found)


def _in_foreground() -> bool:
    return os.tcgetpgrp(_TERMINAL) == os.getpgrp()


def _stop(address: Address) -> None:
    try:
        call(address, "emergency_stop")
    except BelugaError as error:
        print(f"error: {error}", file=sys.stderr)
