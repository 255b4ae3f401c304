"""Correlation functions, and Gaussian fields that have them.

Rasmussen and Williams, Gaussian Processes for Machine Learning, section 4.2.
"""

from collections.abc import Callable
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
FieldFunction = Callable[[Floats], Floats]
"""From places, one a row, to the field's values there."""

Kernel = Literal["exponential", "matern32", "matern52", "squared_exponential"]

KERNELS: tuple[str, ...] = get_args(Kernel)
EXPONENTIAL, MATERN32, MATERN52, SQUARED_EXPONENTIAL = range(4)

EXACT_POINTS = 1024
"""Up to this many points a field comes from its correlation matrix; beyond, from plane waves."""

FIELD_WAVES = 2048


def correlation(kernel: int, r: Any) -> Any:
    """The correlation at `r` length scales, for an array or, compiled by Numba, for a number."""
    if kernel == EXPONENTIAL:
        return np.exp(-r)
    if kernel == MATERN32:
        return (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r)
    if kernel == MATERN52:
        return (1 + 5**0.5 * r + 5 / 3 * r * r) * np.exp(-(5**0.5) * r)
    return np.exp(-r * r / 2)


def distances(first: Floats, second: Floats) -> Floats:
    """The distance from each row of `first` to each row of `second`."""
    pairs = zip(first.T, second.T, strict=True)
    return np.asarray(np.sqrt(sum((a[:, None] - b) ** 2 for a, b in pairs)))


def extent(points: Floats) -> float:
    """The longest side of the points' bounding box, or 1 if they coincide."""
    return float(np.ptp(points, axis=0).max()) or 1.0


def correlation_factor(
    points: Floats, kernel: int, length_scale: float, rng: np.random.Generator, *, waves: int
) -> NDArray[np.floating[Any]]:
    """A matrix F such that `normals @ F` is a field of unit variance at the points.

    For few points F is the Cholesky factor. For many, its rows are `waves` random plane waves.
    """
    if len(points) <= EXACT_POINTS:
        matrix = correlation(kernel, distances(points, points) / length_scale)
        return np.linalg.cholesky(matrix + 1e-10 * np.eye(len(points))).T
    return _evaluate(points - points[0], *_waves(points, kernel, length_scale, rng, waves))


def draw_fields(
    points: Floats, kernel: int, length_scale: float, rng: np.random.Generator, count: int
) -> Floats:
    """`count` fields of mean 0 and variance 1, one a row, in memory linear in the points."""
    if len(points) <= EXACT_POINTS:
        factor = correlation_factor(points, kernel, length_scale, rng, waves=0)
        return np.asarray(rng.standard_normal((count, len(points))) @ factor)
    fields = np.empty((count, len(points)))
    for field in fields:
        field[:] = draw_function(points, kernel, length_scale, rng, waves=FIELD_WAVES)(points)
    return fields


def draw_function(
    points: Floats, kernel: int, length_scale: float, rng: np.random.Generator, *, waves: int
) -> FieldFunction:
    """A field of mean 0 and variance 1 that can be read at any places among the points."""
    spectrum = _waves(points, kernel, length_scale, rng, waves)
    normals = rng.standard_normal(waves, dtype=np.float32)

    def read(places: Floats) -> Floats:
        values = np.empty(len(places))
        for start in range(0, len(places), 512):
            block = slice(start, start + 512)
            values[block] = normals @ _evaluate(places[block] - points[0], *spectrum)
        return values

    return read


def _waves(
    points: Floats, kernel: int, length_scale: float, rng: np.random.Generator, count: int
) -> tuple[Floats, Floats, Floats]:
    """Wave vectors, phases and amplitudes whose sum has the kernel's spectrum in three dimensions.

    Frequencies are spread evenly over the decades and weighted by the spectrum, so that fine detail
    has as many waves as the broad shape, however long the length scale is.
    """
    highest = 6.0 if kernel == SQUARED_EXPONENTIAL else 3e3 * max(1, length_scale / extent(points))
    frequency = 0.03 * (highest / 0.03) ** ((np.arange(count) + rng.random(count)) / count)
    if kernel == SQUARED_EXPONENTIAL:
        power = frequency**3 * np.exp(-(frequency**2) / 2)
    else:
        power = frequency**3 * (2 * kernel + 1 + frequency**2) ** -(kernel + 2.0)
    direction = rng.standard_normal((count, 3))
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    vectors = direction[:, : points.shape[1]] * (frequency / length_scale)[:, None]
    return vectors, rng.uniform(0, 2 * np.pi, count), np.sqrt(2 * power / power.sum())


def _evaluate(
    points: Floats, vectors: Floats, phases: Floats, amplitudes: Floats
) -> NDArray[np.float32]:
    angles = vectors.astype(np.float32) @ points.T.astype(np.float32)
    angles += phases.astype(np.float32)[:, None]
    np.cos(angles, out=angles)
    angles *= amplitudes.astype(np.float32)[:, None]
    return angles
