"""A broad dome or bowl over the whole layout, which the belief adds to its stationary field.

Steep sides otherwise pass for a large amplitude, and so make a flat top seem far from known.
"""

import numpy as np

from beluga_mab.bandit.layout import ArmLayout
from beluga_mab.common.kernels import Floats

LEAST_SD = 0.02
"""Of the cubes below. Arms that are all about as far from the middle can show no dome."""


class Dome:
    """The sum over the axes of the cubed distance from the middle. Its size and sign are learnt.

    Over the arms it has a mean of 0 and an SD of `sd`, which is in units of the field's own SD.
    """

    def __init__(self, layout: ArmLayout, sd: float) -> None:
        self._middle = (layout.places.min(axis=0) + layout.places.max(axis=0)) / 2
        self._side = layout.longest_side
        cubes = self._cubes(layout.places)
        self._mean, self._scale = cubes.mean(), sd / max(cubes.std(), LEAST_SD)

    def __call__(self, places: Floats) -> Floats:
        """Its value at each place. Places far outside the layout have none."""
        near = np.abs(places - self._middle).max(axis=1) < 10 * self._side
        return np.asarray(near * self._scale * (self._cubes(places) - self._mean))

    def _cubes(self, places: Floats) -> Floats:
        shares = (np.abs(places - self._middle) / self._side).clip(0, 0.5)
        return np.asarray((shares**3).sum(axis=1))
