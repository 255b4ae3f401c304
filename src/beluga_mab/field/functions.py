"""Families of test field: seeded functions of place, in which higher is better.

The standard test functions of optimisation are negated, and each seed sees one through another
window on its domain, so that no arm is always the best.
"""

import zlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from beluga_mab.common.errors import InputError
from beluga_mab.common.kernels import (
    EXPONENTIAL,
    MATERN52,
    SQUARED_EXPONENTIAL,
    FieldFunction,
    Floats,
    draw_function,
)


class Family(NamedTuple):
    """A kind of field over the unit square or cube."""

    axes: int
    draw: Callable[[Generator], FieldFunction]


def unit_function(family: str, seed: int) -> FieldFunction:
    """One field of a family, for places in the unit square or cube."""
    if family not in FAMILIES:
        raise InputError(f"no family of field is named {family!r}; use {', '.join(FAMILIES)}")
    return FAMILIES[family].draw(np.random.default_rng([seed, zlib.crc32(family.encode())]))


def lay_over(family: str, points: Floats, seed: int) -> Callable[[ArrayLike], Floats]:
    """A field stretched over the arms' bounding box, from 0 at the worst arm to 1 at the best.

    It takes one place or many, in the arms' own coordinates, and may exceed 1 between arms. A flat
    family is the same at every height. An axis that the arms do not span is cut at its middle.
    """
    function, axes = unit_function(family, seed), FAMILIES[family].axes
    low, sides = points.min(axis=0), np.ptp(points, axis=0)
    spanned = np.flatnonzero(sides)[:axes]

    def unscaled(places: ArrayLike) -> Floats:
        given = np.asarray(places, np.float64)
        rows = given.reshape(-1, given.shape[-1])
        unit = np.full((len(rows), axes), 0.5)
        unit[:, : len(spanned)] = (rows[:, spanned] - low[spanned]) / sides[spanned]
        return function(unit).reshape(given.shape[:-1])

    values = unscaled(points)
    worst, spread = values.min(), np.ptp(values)
    if not spread > 0:
        raise InputError(f"{family} has the same value at every arm; it needs more arms")
    return lambda places: (unscaled(places) - worst) / spread


def branin(places: Floats) -> Floats:
    """Branin and Hoo's function, with three minima of 0.3979."""
    x, y = places.T
    valley = y - 5.1 / (4 * np.pi**2) * x**2 + 5 / np.pi * x - 6
    return np.asarray(valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x) + 10)


def hartmann3(places: Floats) -> Floats:
    """Hartmann's four wells in the unit cube, of which the deepest reaches -3.8628."""
    steepness = np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]])
    centres = 1e-4 * np.array(
        [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]
    )
    wells = np.exp(-(steepness * (places[:, None] - centres) ** 2).sum(axis=2))
    return np.asarray(-wells @ [1.0, 1.2, 3.0, 3.2])


def six_hump_camel(places: Floats) -> Floats:
    """Six minima, of which two reach -1.0316."""
    x, y = places.T
    return np.asarray((4 - 2.1 * x**2 + x**4 / 3) * x**2 + x * y + 4 * (y**2 - 1) * y**2)


def michalewicz(places: Floats) -> Floats:
    """Narrow trenches in a plain, with the usual steepness of 10."""
    order = np.arange(1, places.shape[1] + 1)
    return np.asarray(-(np.sin(places) * np.sin(order * places**2 / np.pi) ** 20).sum(axis=1))


def ackley(places: Floats) -> Floats:
    """A rippled funnel, with its minimum of 0 at the origin."""
    funnel = 20 * np.exp(-0.2 * np.sqrt((places**2).mean(axis=1)))
    return np.asarray(20 + np.e - funnel - np.exp(np.cos(2 * np.pi * places).mean(axis=1)))


def styblinski_tang(places: Floats) -> Floats:
    """Two unequal wells along each axis."""
    return np.asarray((places**4 - 16 * places**2 + 5 * places).sum(axis=1) / 2)


def levy(places: Floats) -> Floats:
    """A bowl with many local minima, and its minimum of 0 where every coordinate is 1."""
    w = 1 + (places - 1) / 4
    inner = (w[:, :-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:, :-1] + 1) ** 2)
    last = (w[:, -1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[:, -1]) ** 2)
    return np.asarray(np.sin(np.pi * w[:, 0]) ** 2 + inner.sum(axis=1) + last)


def _standard(cost: FieldFunction, *domain: tuple[float, float]) -> Family:
    """A cost, negated, with its domain's axes shuffled, mirrored, stretched and shifted."""
    axes, middle, sides = len(domain), np.mean(domain, axis=1), np.ptp(domain, axis=1)

    def draw(rng: Generator) -> FieldFunction:
        order = rng.permutation(axes)
        stretch = rng.choice([-1, 1], axes) * rng.uniform(0.85, 1.05, axes)
        shift = rng.uniform(-0.1, 0.1, axes)
        return lambda unit: -cost(middle + sides * (shift + stretch * (unit[:, order] - 0.5)))

    return Family(axes, draw)


def _bump(centre: Floats, sd: float) -> FieldFunction:
    return lambda unit: np.exp(-((unit - centre) ** 2).sum(axis=1) / (2 * sd**2))


def _plume(rng: Generator) -> FieldFunction:
    """One narrow peak on a flat background."""
    return _bump(rng.uniform(0.1, 0.9, 2), rng.uniform(0.05, 0.08))


def _two_peaks(rng: Generator) -> FieldFunction:
    """A broad peak of about 0.7, and well away from it a narrow one of 1."""
    while True:
        first, second = rng.uniform(0.12, 0.88, (2, 2))
        if np.linalg.norm(first - second) > 0.55:
            break
    broad, narrow = _bump(first, rng.uniform(0.17, 0.23)), _bump(second, rng.uniform(0.07, 0.1))
    height = rng.uniform(0.65, 0.75)
    return lambda unit: height * broad(unit) + narrow(unit)


def _gaussian(kernel: int, lengths: tuple[float, float], rng: Generator) -> FieldFunction:
    """A Gaussian random field, with a length scale between the two given."""
    return draw_function(np.eye(2), kernel, rng.uniform(*lengths), rng, waves=1024)


def _meander(rng: Generator) -> FieldFunction:
    """A thin plume that winds downstream from its source, widening and so thinning out."""
    source = rng.uniform(0.1, 0.9, 2)
    heading = np.arctan2(*(0.5 - source)[::-1]) + rng.uniform(-0.6, 0.6)
    cos, sin = np.cos(heading), np.sin(heading)
    start, widening = rng.uniform(0.03, 0.045), rng.uniform(0.05, 0.1)
    swing, wavelength = rng.uniform(0.1, 0.25), rng.uniform(0.35, 0.7)
    phase = rng.uniform(0, 2 * np.pi)

    def read(unit: Floats) -> Floats:
        along, across = np.array([[cos, sin], [-sin, cos]]) @ (unit - source).T
        down, up = along.clip(min=0), along.clip(max=0)
        width = start + widening * down
        aside = across - swing * down * np.sin(2 * np.pi * down / wavelength + phase)
        return np.asarray(start / width * np.exp(-((aside / width) ** 2 + (up / start) ** 2) / 2))

    return read


def _terrain(rng: Generator) -> FieldFunction:
    """Fractal ridges: six octaves of a smooth field, each folded into crests where it is zero."""
    roughness = rng.uniform(0.55, 0.7)
    octaves = [
        draw_function(np.eye(2), SQUARED_EXPONENTIAL, 0.35 / 2**octave, rng, waves=256)
        for octave in range(6)
    ]
    weights = -(roughness ** np.arange(len(octaves)))
    return lambda unit: weights @ np.abs([octave(unit) for octave in octaves])


FAMILIES = {
    "branin": _standard(branin, (-5, 10), (0, 15)),
    "hartmann3": _standard(hartmann3, *[(0, 1)] * 3),
    "plume": Family(2, _plume),
    "two_peaks": Family(2, _two_peaks),
    "smooth_random": Family(2, partial(_gaussian, MATERN52, (0.15, 0.35))),
    "rough_random": Family(2, partial(_gaussian, EXPONENTIAL, (0.2, 0.6))),
    "six_hump_camel": _standard(six_hump_camel, (-2, 2), (-1, 1)),
    "michalewicz": _standard(michalewicz, *[(0, np.pi)] * 2),
    "ackley": _standard(ackley, *[(-3, 7)] * 2),  # cut unevenly, or the optimum is central
    "styblinski_tang3": _standard(styblinski_tang, *[(-5, 5)] * 3),
    "levy3": _standard(levy, *[(-10, 5)] * 3),  # likewise
    "meander": Family(2, _meander),
    "terrain": Family(2, _terrain),
}
