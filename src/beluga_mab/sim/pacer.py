"""Paces the simulator: by the wall clock and, above real time, by the nodes that follow it."""

import math
from collections import deque

from beluga_mab.common.records import RATE

GIVE_UP_S = 0.5
"""How long a follower is waited for before it counts as silent."""

POLL_S = 0.0003
CATCH_UP_S = 0.25


class Pacer:
    """Above real time, no step is taken until the one before last has been answered.

    A follower is a vehicle, which answers with a command frame, or the tracker. So no frame or
    control step is dropped however fast the simulation runs. One that falls silent is left behind;
    while it answers late, the pace drops to real time so that it can catch up.
    At real time or below nobody is waited for, as on the tank.
    """

    def __init__(self, pace: float, *, followers: int) -> None:
        self.hurry = False
        """Whether the search is running; else time passes no faster than real time."""
        self._pace = pace
        self._answers = [-math.inf] * followers
        self._silent = set(range(followers))
        self._lagging_until = -math.inf
        self._stamps: deque[float] = deque(maxlen=3)
        self._due = self._stepped = -math.inf

    def answered(self, follower: int, stamp: float) -> None:
        """Note the stamp that a follower has dealt with."""
        self._answers[follower] = stamp
        if self._stamps and stamp > self._stamps[0] - 1 / RATE:
            self._silent.discard(follower)
        elif follower in self._silent:
            self._lagging_until = self._stepped + GIVE_UP_S

    def wait(self, now: float) -> float:
        """Seconds until it is worth asking again; 0 to step now."""
        if now < self._due:
            return self._due - now
        if not self._hurrying() or len(self._stamps) < 3:
            return 0.0
        late = {f for f, stamp in enumerate(self._answers) if stamp <= self._stamps[0] + 1e-6}
        if late <= self._silent:
            return 0.0
        if now - self._stepped > GIVE_UP_S:
            self._silent |= late
        return POLL_S

    def stepped(self, stamp: float, now: float) -> None:
        """Note that the step to `stamp` has been taken."""
        if self._stamps and not 0 < stamp - self._stamps[-1] < 2 / RATE:
            self._stamps.clear()
        self._stamps.append(stamp)
        pace = self._pace if self._hurrying() else min(self._pace, 1.0)
        self._due = max(self._due + 1 / (RATE * pace), now - CATCH_UP_S)
        self._stepped = now

    def _hurrying(self) -> bool:
        followed = len(self._silent) < len(self._answers) and self._stepped > self._lagging_until
        return self.hurry and self._pace > 1 and followed
