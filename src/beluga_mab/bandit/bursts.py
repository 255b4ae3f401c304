"""Wild readings that come several in a row, as from a loose wire, and so vouch for each other.

What tells such a burst from a narrow peak is what the probe shows on another visit to its arms.
"""

from collections.abc import Iterator

import numpy as np

from beluga_mab.bandit.belief import Ints
from beluga_mab.bandit.readings import Flags, ProbeReadings

LONGEST_BURST = 8
"""Far readings that go on for longer are taken to be the field's."""


def bursts(readings: ProbeReadings, far: Flags, order: Ints) -> Iterator[tuple[Ints, bool, bool]]:
    """Each short run of far readings, with whether it is wild and whether that is in doubt.

    `order` lists the readings by vehicle. A run that another visit has borne out is not given.
    """
    values, arm, middle = readings.value, readings.arm, np.median(readings.value)
    starts, stops = (
        np.flatnonzero(np.diff(far[order], prepend=False, append=False)).reshape(-1, 2).T
    )
    for start, stop in zip(starts, stops, strict=True):
        if not 1 < stop - start <= LONGEST_BURST:
            continue
        run = order[start:stop]
        others = np.setdiff1d(np.flatnonzero(np.isin(arm, arm[run])), run)
        alike = far[others] & ((values[others] > middle) == (values[run[0]] > middle))
        if len(others) and alike.mean() > 0.5:
            continue
        if len(others) and not alike.any():
            yield run, True, bool(others[-1] < run[0])
        else:
            error_code = len(set(arm[run])) > 1 and not np.ptp(values[run])
            yield run, bool(error_code or values[run].min() < middle), True
