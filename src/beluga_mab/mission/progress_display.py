"""What a search shows in the terminal: a progress bar, changes of phase and events."""

import sys
import time
from typing import Self

from beluga_mab.common.progress import progress_bar
from beluga_mab.common.records import OUTCOMES, Event, Phase, Status
from beluga_mab.common.wording import describe, gist

START_UP_S = 5.0
"""For this long, parts that are missing are taken to be starting."""

SETTLED_S = 10.0
"""How long a state that has been shown before must last to be shown again."""


class ProgressDisplay:
    """On a terminal, a bar. In a log or under `ros2 launch`, a line for each tenth of the way.

    Trouble that comes and goes is mentioned once. The warnings at the end give its count.
    """

    def __init__(self) -> None:
        self._bar = progress_bar()
        self._task = self._bar.add_task("waiting", total=None)
        self._live = self._bar.console.is_terminal
        self._quiet_until = time.monotonic() + START_UP_S
        self._shown: tuple[object, ...] = ()
        self._state: tuple[object, ...] = ()
        self._since = 0.0
        self._troubles: set[str] = set()
        if self._live:
            self._bar.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def show(self, status: Status) -> None:
        """Follow the planner."""
        if self._live:
            self._bar.update(
                self._task,
                description=status.phase,
                completed=status.step,
                total=status.steps or None,
            )
        starting = status.phase == Phase.WAITING and time.monotonic() < self._quiet_until
        starting &= not status.reason.startswith("ready")
        tenth = 10 * status.step // (status.steps or 100)
        # While the search goes on, the events say what is wrong with it.
        reason = "" if status.phase == Phase.RUNNING else status.reason
        state = status.phase, gist(reason), 0 if self._live else tenth
        if state != self._state:
            self._state, self._since = state, time.monotonic()
        if state == self._shown or starting or status.phase in OUTCOMES:
            return
        troubled = status.phase in (Phase.WAITING, Phase.PAUSED) and ":" in reason
        repeat = troubled and not self._is_new(f"{status.phase}: {reason}")
        if repeat and time.monotonic() - self._since < SETTLED_S:
            return
        self._shown = state
        count = f"{status.step}/{status.steps}" if status.steps else str(status.step)
        self.say(f"[{count}] {status.phase}" + (reason and f": {reason}"))

    def tell(self, event: Event) -> None:
        """Mention something that has happened, unless it is a change of phase or a repeat."""
        if event.kind not in tuple(Phase) and self._is_new(text := describe(event)):
            self.say(text)

    def _is_new(self, text: str) -> bool:
        new = gist(text) not in self._troubles
        self._troubles.add(gist(text))
        return new

    def close(self) -> None:
        """Take the bar down."""
        if self._live:
            self._bar.stop()

    def say(self, text: str) -> None:
        """Print a line above the bar."""
        print(text, file=sys.stderr, flush=True)
