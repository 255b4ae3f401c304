"""What a search shows in the terminal: a progress bar, changes of phase and events."""

import sys
import time
from typing import Self

from beluga_mab.common.progress import progress_bar
from beluga_mab.common.records import OUTCOMES, Event, Phase, Status
from beluga_mab.common.topics import vehicle_name

START_UP_S = 5.0
"""For this long, parts that are missing are taken to be starting."""


class Console:
    """On a terminal, a bar. In a log or under `ros2 launch`, a line for each tenth of the way."""

    def __init__(self) -> None:
        self._bar = progress_bar()
        self._task = self._bar.add_task("waiting", total=None)
        self._live = self._bar.console.is_terminal
        self._quiet_until = time.monotonic() + START_UP_S
        self._shown: tuple[object, ...] = ()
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
        news = status.phase, status.reason, 0 if self._live else tenth
        if news != self._shown and not starting and status.phase not in OUTCOMES:
            self._shown = news
            count = f"{status.step}/{status.steps}" if status.steps else str(status.step)
            self._say(f"[{count}] {status.phase}" + (status.reason and f": {status.reason}"))

    def tell(self, event: Event) -> None:
        """Mention something that happened to a vehicle."""
        if event.vehicle >= 0:
            name = vehicle_name(event.vehicle)
            self._say(event.text if event.text.startswith(name) else f"{name}: {event.text}")

    def close(self) -> None:
        """Take the bar down."""
        if self._live:
            self._bar.stop()

    def _say(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)
