"""Angle arithmetic."""

import math


def wrap(angle: float) -> float:
    """The same direction, in [-π, π]."""
    return math.remainder(angle, math.tau)
