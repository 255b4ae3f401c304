"""The colour of the hull's top.

A pixel's score is its chroma along the marker's hue, less a share of its brightness, which keeps
over-exposed pink out. It is linear in RGB, so half-way between hull and water is the true edge.
"""

import cmath
import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from beluga_mab.common.angles import wrap
from beluga_mab.common.errors import InputError
from beluga_mab.common.files import read_yaml
from beluga_mab.common.settings import Settings, param
from beluga_mab.perception.images import Image
from beluga_mab.perception.lens import Array

ZERO = 64
"""The level that stands for a score of 0 in a score image."""

_PALENESS = 0.1
_RED, _GREEN, _BLUE = _PRIMARIES = tuple(
    cmath.rect(1.0, math.radians(angle)) for angle in (0, 120, 240)
)


def chroma(colour: Sequence[float]) -> complex:
    """An RGB colour's hue as an angle, and its strength in levels as a length."""
    red, green, blue = colour
    return red * _RED + green * _GREEN + blue * _BLUE


class HullColour(Settings):
    """A colour file's content. The default takes any magenta, from rose to the violet of depth."""

    format: int = param(1, "", "Version of the file's format", ge=1, le=1)
    hue: float = param(300.0, "°", "Hue: 0 is red, 120 green, 240 blue", ge=0, le=360)
    tolerance: float = param(56.0, "°", "Largest difference of a blob's hue", gt=0, le=90)
    threshold: float = param(9.0, "levels", "Least score of a hull's pixel", ge=1, le=150)
    purity: float = param(
        0.42, "", "Chroma over brightness below which a blob is pale, and is doubted", ge=0, le=3
    )

    @classmethod
    def read(cls, path: Path | None) -> Self:
        """The marker in a colour file, or the default."""
        if path is None:
            return cls()
        if not (values := read_yaml(path)):
            raise InputError(f"{path}: is empty; `calibrate colour` writes a colour file")
        return cls.parse(values, source=path)

    @cached_property
    def weights(self) -> Array:
        """Of red, green and blue in the score, and then `ZERO`."""
        along = cmath.rect(1.0, -math.radians(self.hue))
        return np.array([[*((part * along).real - _PALENESS / 3 for part in _PRIMARIES), ZERO]])

    def score(self, image: Image) -> Image:
        """Each pixel's score plus `ZERO`, clipped to a byte."""
        return np.asarray(cv2.transform(image, self.weights))

    def is_pale(self, colour: Sequence[float]) -> bool:
        """Whether a colour is weak enough to be a lamp's halo or the over-exposed rim."""
        along = chroma(colour) * cmath.rect(1.0, -math.radians(self.hue))
        return (along.real + abs(along)) / 2 < self.purity * sum(colour) / 3

    def matches(self, colour: Sequence[float], water: Sequence[float]) -> bool:
        """Whether a blob has the hue, as it is or with the water's cast taken out."""
        balanced = [part / (cast + 1) for part, cast in zip(colour, water, strict=True)]
        cleared = [part - cast for part, cast in zip(colour, water, strict=True)]
        return any(
            abs(wrap(cmath.phase(chroma(option)) - math.radians(self.hue)))
            <= math.radians(self.tolerance)
            for option in (colour, balanced, cleared)
        )
