"""The parts of a run, one for each launch that worked on it, and the time within and between."""

from itertools import groupby, pairwise

import numpy as np
from numpy.typing import ArrayLike

from beluga_mab.analysis.log import Array, RunLog, stored
from beluga_mab.common.records import OUTCOMES, Phase, Status
from beluga_mab.common.topics import STATUS

NO_CLOCK_YET_S = 1e-3


class Timeline:
    """A part has a session of its own or, in `simulate`, begins with a wait for the start."""

    def __init__(self, log: RunLog) -> None:
        self._parts: list[list[Status]] = []
        before: Status | None = None
        for status in log.records(STATUS):
            if status.phase == Phase.WAITING:
                before = None
            elif status.stamp > NO_CLOCK_YET_S:
                if before is None or before.session != status.session:
                    self._parts.append([])
                elif before.phase in OUTCOMES:  # the planner repeats it until it is shut down
                    continue
                self._parts[-1].append(before := status)
        self._stamps: list[Array] = [stored([s.stamp for s in part]) for part in self._parts]

    @property
    def end(self) -> float | None:
        """The stamp at which the search ended; None if it never started."""
        return float(self._stamps[-1][-1]) if self._stamps else None

    @property
    def parts(self) -> list[tuple[float, float]]:
        """The first and the last stamp of each part."""
        return [(float(stamps.min()), float(stamps.max())) for stamps in self._stamps]

    def spells(self, phase: Phase) -> list[tuple[float, float]]:
        """The first and the last stamp of each stretch that was spent in a phase."""
        found = []
        for part, stamps in zip(self._parts, self._stamps, strict=True):
            first = 0
            for own, statuses in groupby(status.phase for status in part):
                after = first + len(list(statuses))
                if own == phase:
                    spell = stamps[first : after + 1]
                    found.append((float(spell.min()), float(spell.max())))
                first = after
        return found

    @property
    def elapsed(self) -> float:
        """Seconds on the run's clock from the start to the end of each part."""
        return float(sum(np.diff(stamps).clip(min=0).sum() for stamps in self._stamps))

    @property
    def wall(self) -> float:
        """The same in real seconds."""
        return sum(part[-1].wall_s for part in self._parts)

    def within_parts(self, first: ArrayLike, last: ArrayLike) -> Array:
        """The seconds from the stamps `first` to `last`, less those between two parts."""
        seconds = np.subtract(last, first, dtype=np.float64)
        for before, after in pairwise(self._stamps):
            seconds -= (np.minimum(last, after[0]) - np.maximum(first, before[-1])).clip(min=0)
        return np.asarray(seconds)
