"""Tells a probe's wild values from its noise, its rounding and the field's own slopes.

Noise and slopes lead away from the median in small steps. Wild values lie beyond a gap.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.kernels import Floats

GAP = 4.0
"""A wild message is this many times as far from the median as the furthest sound one."""

NOISE_STEPS = 8.0
"""It is also this many usual steps between messages away, which Gaussian noise never is."""

_COARSEST_SHARE, _COARSEST_STEP = 0.02, 1.0
_FINEST_SHARE = 1e-6


def find_wild(values: Sequence[float], recent: Sequence[float]) -> NDArray[np.bool_]:
    """Which of one sample's finite messages are wild. `recent` is the stream, up to their end.

    Fewer than three cannot outvote each other, and are left for the belief to judge.
    """
    if len(values) < 3:
        return np.zeros(len(values), bool)
    stream = np.array(recent)
    level = abs(float(np.median(stream)))
    # In a stream that is otherwise constant, the least step may be a wild message's. So no probe
    # is taken to be coarser than one unit or 2% of its reading, whichever is more.
    rounding = min(least_step(stream), max(_COARSEST_SHARE * level, _COARSEST_STEP))
    step = max(float(np.median(np.abs(np.diff(stream)))), rounding, _FINEST_SHARE * level)
    return beyond_gap(np.array(values), GAP, NOISE_STEPS * step)


def beyond_gap(values: Floats, factor: float, margin: float) -> NDArray[np.bool_]:
    """The minority that lie `factor` times as far from the median as the rest, past a margin."""
    away = np.abs(values - np.median(values))
    outer = np.sort(away)[len(values) // 2 :]
    beyond = outer[1:][outer[1:] > np.maximum(factor * outer[:-1], margin)]
    return np.asarray(away >= beyond.min(initial=np.inf))


def least_step(values: Floats) -> float:
    """The least difference between unequal values: the step to which they may be rounded."""
    return float(np.diff(np.unique(values)).min(initial=np.inf))
