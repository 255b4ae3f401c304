"""Tell a probe that lags from a field that has changed."""

import numpy as np

from beluga_mab.bandit.assumptions import Assumptions
from beluga_mab.bandit.learnt_field import Faults, LearntField
from beluga_mab.bandit.readings import Readings

MOST_CHANGES = 4


def learn_faults(readings: Readings, assumptions: Assumptions) -> Faults:
    """The lag and the last change. Each can mimic or hide the other, so each is checked twice."""

    def lag_in(stretch: slice) -> float:
        return LearntField(readings.take(stretch), assumptions, Faults()).learn_lag()

    def stretches(lag: float) -> list[slice]:
        starts = [0]
        for _ in range(MOST_CHANGES):
            field = LearntField(readings, assumptions, Faults(lag, starts[-1]))
            if not (cut := field.change_point()):
                break
            starts.append(len(readings.arm) - len(field.readings.arm) + cut)
        return list(map(slice, starts, [*starts[1:], len(readings.arm)]))

    def variety(stretch: slice) -> float:
        values = readings.value[stretch]
        return float(len(values) * np.ptp(np.percentile(values, [5, 95])))

    overall = lag_in(slice(None))
    for guess in dict.fromkeys([overall, 0.0]):
        if len(steady := stretches(guess)) > 1:
            lag = lag_in(max(steady, key=variety)) or (0.0 if guess else overall)
            if forgotten := (steady if lag == guess else stretches(lag))[-1].start:
                return Faults(lag, forgotten)
    return Faults(overall)
