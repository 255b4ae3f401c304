"""Requests to end a process, noted so that it can end in order."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

ENDING_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP


@contextmanager
def catching_signals() -> Iterator[list[int]]:
    """A list to which each SIGINT, SIGTERM and SIGHUP is added, in place of its usual effect."""
    caught: list[int] = []
    with ExitStack() as stack:
        for number in ENDING_SIGNALS:
            before = signal.signal(number, lambda which, _frame: caught.append(which))
            stack.callback(signal.signal, number, before)
        yield caught
