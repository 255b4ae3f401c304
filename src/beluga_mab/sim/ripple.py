"""Ripple: how a few sine waves on the surface move what lies under it.

A surface tilted by a small slope s turns a ray by s (1 - 1/n), so a point seems displaced by that
much times its depth. The waves obey ω² = g k, as in deep water.
"""

import math

import numpy as np
from numpy.typing import NDArray

from beluga_mab.perception.camera import WATER_INDEX

Plane = NDArray[np.complex128]
"""Points x + iy."""

_WAVELENGTHS = np.geomspace(0.4, 2.0, 8)
_GRAVITY = 9.81


class Ripple:
    """Waves of random direction and phase, whose slopes have the given RMS in all."""

    def __init__(self, slope: float, rng: np.random.Generator) -> None:
        count = len(_WAVELENGTHS)
        direction = np.exp(1j * rng.uniform(0, math.tau, count))
        number = math.tau / _WAVELENGTHS
        self._waves = (number * direction).conj()
        self._frequencies = np.sqrt(_GRAVITY * number)
        self._phases = rng.uniform(0, math.tau, count)
        self._turns = direction * slope * math.sqrt(2 / count) * (1 - 1 / WATER_INDEX)

    def turn(self, surface: Plane, stamp: float) -> Plane:
        """The displacement, a metre of depth, along the rays that enter at these points."""
        angles = (surface[:, None] * self._waves).real + (self._phases - stamp * self._frequencies)
        return np.asarray(np.sin(angles) @ self._turns)
