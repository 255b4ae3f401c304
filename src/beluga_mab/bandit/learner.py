"""Keeps a search's readings, and works out what has been learnt from them when it is asked."""

import math
from contextlib import AbstractContextManager
from functools import cache, partial
from typing import cast

import numpy as np
from threadpoolctl import ThreadpoolController

from beluga_mab.bandit.assumptions import Assumptions
from beluga_mab.bandit.changes import is_unsteady
from beluga_mab.bandit.lag_or_change import learn_faults
from beluga_mab.bandit.learnt_field import Faults, LearntField
from beluga_mab.bandit.readings import ReadingLog

DRIFT_SUSPECTED = 0.4
"""From this probability of a drift on, early arms are read again."""

_libraries = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[object]:
    """The matrices here are small, and further threads of BLAS only wait for one another."""
    return cast(AbstractContextManager[object], _libraries().limit(limits=1, user_api="blas"))


def next_checkpoint(count: int) -> int:
    """The lag and changes are learnt afresh only when there are so many readings."""
    return count + max(min(count // 4, 20), count // 50, 2)


class Learner:
    """Nothing is fitted until it is needed, and then once for each number of readings."""

    def __init__(self, assumptions: Assumptions) -> None:
        self.assumptions = assumptions
        self.log = ReadingLog()
        self._checkpoint = self._next_checkpoint = self._inspect_at = 0
        self._range = math.inf, -math.inf
        self._faults = -1, Faults()
        self._field: tuple[tuple[int, Faults], LearntField] | None = None
        self._inspected = 0, False

    def add(self, arm: int, value: float, *rest: float) -> None:
        """Take in one reading's fields. One far outside the others is inspected at once."""
        self.log.add(arm, value, *rest)
        count, (low, high) = len(self.log), self._range
        if count >= self._next_checkpoint:
            self._checkpoint = self._inspect_at = count
            self._next_checkpoint = next_checkpoint(count)
        if not low <= value <= high:
            self._range = min(low, value), max(high, value)
            if max(low - value, value - high) > (high - low) / 2:
                self._inspect_at = count

    @property
    def field(self) -> LearntField:
        """The belief, from all readings."""
        return self._learnt(len(self.log))

    def _learnt(self, count: int) -> LearntField:
        if self._faults[0] != self._checkpoint:
            self._faults = self._checkpoint, learn_faults(partial(self._given, self._checkpoint))
        return self._given(count, self._faults[1])

    def _given(self, count: int, faults: Faults) -> LearntField:
        """The belief after so many readings, if these are the faults. The last one is kept."""
        if not self._field or self._field[0] != (count, faults):
            field = LearntField(self.log.first(count), self.assumptions, faults)
            self._field = (count, faults), field
        return self._field[1]

    @property
    def troubled(self) -> bool:
        """Whether a belief that takes every reading at face value would be misled."""
        if self._inspected[0] != self._inspect_at:
            self._inspected = self._inspect_at, self._inspect(self._inspect_at)
        return self._inspected[1]

    def _inspect(self, count: int) -> bool:
        field, settings = self._given(count, Faults()), self.assumptions.settings
        readings, screening = field.readings, field.screening
        doubts = screening.wild.any() or screening.recheck or screening.unsettled
        if settings.probe_lag or settings.probe_drift or doubts:
            return True
        if not is_unsteady(readings.arm, readings.value):
            return False
        with one_thread():
            field = self._learnt(count)
            return any(field.faults) or field.posterior.drift_probability > DRIFT_SUSPECTED

    def recheck(self) -> list[int]:
        """Arms at which another reading would settle a doubt about the probe."""
        field = self.field
        arms = field.screening.recheck + field.screening.unsettled * (not field.faults.lag)
        readings = field.readings
        if field.posterior.drift_probability > DRIFT_SUSPECTED and len(field.revisited) < 2:
            old = readings.timed & (readings.elapsed < 0.5 * readings.elapsed.max(initial=0.0))
            arms += np.setdiff1d(readings.arm[old], field.revisited).tolist()
        return arms

    def warnings(self) -> list[str]:
        """What was found wrong with the readings, and done about it."""
        field, settings, sign = self.field, self.assumptions.settings, self.assumptions.sign
        readings, (lag, forgotten), said = field.readings, field.faults, []
        if len(wild := np.flatnonzero(field.screening.wild)):
            example = f"{sign * readings.value[wild[0]] + 0.0:g} at arm {readings.arm[wild[0]]}"
            many = f"{len(wild)} wild readings, such as" if len(wild) > 1 else "a wild reading,"
            said.append(f"The belief leaves out {many} {example}.")
        if field.screening.credence < 1:
            said.append(
                f"A reading at arm {field.screening.recheck[0]} stands far from its neighbours and "
                "was not repeated, so it could be a glitch or a narrow peak."
            )
        if lag and settings.probe_lag is None:
            said.append(f"The probe seems to lag by {lag:.2g} s, which the belief allows for.")
        if drift := field.drift:
            said.append(
                f"The readings drift by about {60 * sign * drift:+.2g} a minute at every arm. "
                "The map shows the field without that drift."
            )
        if forgotten:
            said.append(
                f"The field seems to have changed after reading {forgotten}, "
                "so the belief has forgotten the readings up to then."
            )
        return said
