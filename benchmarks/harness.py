"""What the benchmark suites share.

A suite is a module `bench_NAME.py` whose `rows()` yields a `Row` for each measurement.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from statistics import median
from typing import NamedTuple


class Row(NamedTuple):
    """One timing in seconds, with a peer or baseline timed in the same run where there is one."""

    feature: str
    interface: str
    size: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    note: str = ""


def timed(call: Callable[[], object], *, number: int = 1, repeat: int = 5) -> float:
    """Median seconds a call, over `repeat` batches of `number` calls."""
    batches = []
    for _ in range(repeat):
        start = time.perf_counter()
        for _ in range(number):
            call()
        batches.append((time.perf_counter() - start) / number)
    return median(batches)


def command(*words: object) -> str:
    """Run `beluga-mab WORDS` as a new process and return what it prints."""
    argv = [sys.executable, "-m", "beluga_mab", *map(str, words)]
    return subprocess.run(argv, check=True, capture_output=True, text=True).stdout
