"""A virtual field between its arms.

A free draw becomes one that has the arms' values by kriging what it misses them by.
"""

from typing import Self

import numpy as np

from beluga_mab.common.kernels import (
    EXPONENTIAL,
    FIELD_WAVES,
    KERNELS,
    FieldFunction,
    Floats,
    correlation,
    distances,
    draw_function,
    extent,
)

MAX_CONTINUOUS_ARMS = 5000
"""Kriging needs a matrix of every pair of arms, which then takes 200 MB."""

_BLOCK = 256  # places at a time, which bounds the memory
_JITTER = 1e-9
_TAUT = 10.0
"""In extents of the arms, a length scale at which kriging runs nearly straight from arm to arm."""


class ContinuousField:
    """A field that has `values` at `points`, and can be read anywhere. By default it interpolates.

    `free` is a field of mean 0 with the given kernel, whose detail is kept between the arms.
    """

    def __init__(
        self,
        points: Floats,
        values: Floats,
        *,
        kernel: int = EXPONENTIAL,
        length_scale: float | None = None,
        free: FieldFunction = lambda places: np.zeros(len(places)),
    ) -> None:
        self._points, self._kernel, self._mean, self._free = points, kernel, values.mean(), free
        self._scale = length_scale or _TAUT * extent(points)
        matrix = _in_blocks(self._correlations, points)
        matrix.flat[:: len(points) + 1] += _JITTER
        self._weights = np.linalg.solve(matrix, values - self._mean - _in_blocks(free, points))

    @classmethod
    def drawn(
        cls,
        points: Floats,
        values: Floats,
        *,
        kernel: str,
        length_scale: float,
        sd: float,
        rng: np.random.Generator,
    ) -> Self:
        """A random field, which is as rough between the arms as its kernel says."""
        code = KERNELS.index(kernel)
        unit = draw_function(points, code, length_scale, rng, waves=FIELD_WAVES)
        return cls(
            points, values, kernel=code, length_scale=length_scale, free=lambda at: sd * unit(at)
        )

    def __call__(self, places: Floats) -> Floats:
        """The field at each row of `places`."""
        return _in_blocks(self._values, places)

    def _values(self, places: Floats) -> Floats:
        kriged = self._correlations(places) @ self._weights
        return np.asarray(self._mean + self._free(places) + kriged)

    def _correlations(self, places: Floats) -> Floats:
        return np.asarray(correlation(self._kernel, distances(places, self._points) / self._scale))


def _in_blocks(function: FieldFunction, places: Floats) -> Floats:
    starts = range(0, max(len(places), 1), _BLOCK)
    return np.concatenate([function(places[start : start + _BLOCK]) for start in starts])
