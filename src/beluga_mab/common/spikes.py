"""Tells a probe's wild messages from its noise, its rounding and the field's own slopes.

Noise and slopes lead away from a sample's median in small steps. Wild messages lie beyond a gap.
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
    step = max(float(np.median(np.abs(np.diff(stream)))), _resolution(stream))
    away = np.abs(np.array(values) - np.median(values))
    outer = np.sort(away)[len(values) // 2 :]
    beyond_gap = outer[1:][outer[1:] > np.maximum(GAP * outer[:-1], NOISE_STEPS * step)]
    return np.asarray(away >= beyond_gap.min(initial=np.inf))


def _resolution(stream: Floats) -> float:
    """The step to which the messages may be rounded, which shows as the least gap between them.

    In a stream that is otherwise constant that gap may be a wild message's. So no probe is taken
    to be coarser than one unit or 2% of its reading, whichever is more.
    """
    level = abs(float(np.median(stream)))
    gap = np.diff(np.unique(stream)).min(initial=max(_COARSEST_SHARE * level, _COARSEST_STEP))
    return max(float(gap), _FINEST_SHARE * level)
