"""The one step of the guide that is under way: its questions, its commands and its stop."""

import itertools
import json
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from beluga_mab.common.errors import BelugaError
from beluga_mab.link.questions import Question

_POLL_S = 0.05


class Job:
    """A step blocks the thread of the request that began it. Other threads answer or stop it."""

    def __init__(self) -> None:
        self.step = ""
        self.question: dict[str, Any] | None = None
        self.stop = threading.Event()
        self.latched = False
        """Whether an emergency stop is in force."""
        self._lock = threading.Lock()
        self._numbers = itertools.count(1)
        self._answer = 0, ""

    @contextmanager
    def running(self, step: str) -> Iterator[None]:
        """Claim the bench for a step."""
        if not self._lock.acquire(blocking=False):
            raise BelugaError("another step is under way; finish or cancel it first")
        self.stop.clear()
        self.step = step
        try:
            yield
        finally:
            self.step, self.question = "", None
            self._lock.release()

    def require_released(self) -> None:
        """Refuse a step that would run a motor."""
        if self.latched:
            raise BelugaError("release the emergency stop first")

    def ask(self, question: Question) -> str:
        """Show a question, and wait for the choice."""
        number = next(self._numbers)
        self.question = question._asdict() | {"number": number}
        while (answer := self._answer)[0] != number:
            self.pause(_POLL_S)
        self.question = None
        return answer[1]

    def answer(self, number: int, choice: str) -> None:
        """Take a choice. A second click on a question cannot answer the next."""
        if self.question and self.question["number"] == number:
            self._answer = number, choice

    def pause(self, seconds: float) -> None:
        """Wait, unless the step is stopped."""
        if self.stop.wait(seconds):
            raise BelugaError("it was stopped, and the motors are off")

    def command(self, *words: object) -> dict[str, Any]:
        """The result of one of our commands. In a process of its own, it cannot delay a stop."""
        line = [sys.executable, "-m", "beluga_mab", *map(str, words), "--json"]
        pipe = subprocess.PIPE
        with subprocess.Popen(line, stdout=pipe, stderr=pipe, errors="replace") as process:
            try:
                while process.returncode is None:
                    self.pause(0)
                    with suppress(subprocess.TimeoutExpired):
                        output, errors = process.communicate(timeout=_POLL_S)
            finally:
                process.kill()
        if process.returncode:
            raise BelugaError(errors.strip().rpartition("\n")[2].removeprefix("error: "))
        result: dict[str, Any] = json.loads(output)
        return result

    def close(self) -> None:
        """Stop the step, and wait until it has let go of the board."""
        self.stop.set()
        self._lock.acquire(timeout=4)
