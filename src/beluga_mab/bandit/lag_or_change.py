"""Tell a probe that lags from a field that has changed."""

from collections.abc import Callable

import numpy as np

from beluga_mab.bandit.learnt_field import Faults, LearntField

MOST_CHANGES = 4


def learn_faults(field_given: Callable[[Faults], LearntField]) -> Faults:
    """The lag and the last change. Each can mimic or hide the other, so each is checked twice."""
    whole = field_given(Faults())
    readings, overall = whole.readings, whole.learn_lag()

    def stretches(lag: float) -> list[slice]:
        starts = [0]
        for _ in range(MOST_CHANGES):
            field = field_given(Faults(lag, starts[-1]))
            if not (cut := field.change_point()):
                break
            starts.append(len(readings.arm) - len(field.readings.arm) + cut)
        return list(map(slice, starts, [*starts[1:], len(readings.arm)]))

    def variety(stretch: slice) -> float:
        values = readings.value[stretch]
        return float(len(values) * np.ptp(np.percentile(values, [5, 95])))

    for guess in dict.fromkeys([overall, 0.0]):
        if len(steady := stretches(guess)) > 1:
            richest = readings.take(max(steady, key=variety))
            lag = LearntField(richest, whole.assumptions, Faults()).learn_lag()
            lag = lag or (0.0 if guess else overall)
            if forgotten := (steady if lag == guess else stretches(lag))[-1].start:
                return Faults(lag, forgotten)
    return Faults(overall)
