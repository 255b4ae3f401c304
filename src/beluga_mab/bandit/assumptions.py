"""What a learnt belief takes from the user."""

from typing import NamedTuple

from beluga_mab.bandit.evidence import SHAPES, Shape
from beluga_mab.bandit.layout import Layout
from beluga_mab.bandit.settings import PolicySettings
from beluga_mab.common.kernels import EXPONENTIAL, KERNELS, Floats

FAINT_ODDS = 3.0
"""A faint field's smoothness cannot be learnt. It has fewer kernels, and the rough ones lead."""


class Assumptions(NamedTuple):
    """What the user has said."""

    layout: Layout
    settings: PolicySettings
    prior_mean: Floats
    dwell: float
    sign: float  # -1 when minimising: the factor on the readings and the prior mean

    def shapes(self, *, as_stated: bool = True) -> list[Shape]:
        """The kernels and length scales to weigh: only any that are stated, if `as_stated`."""
        shapes = [shape._replace(length=shape.length * self.layout.extent) for shape in SHAPES]
        if self.settings.faint:
            rough = [
                s._replace(odds=s.odds * FAINT_ODDS) for s in shapes if s.kernel == EXPONENTIAL
            ]
            shapes = rough + shapes[len(rough) + 1 :: 3]
        if as_stated and (kernel := self.settings.kernel):
            shapes = [shape._replace(kernel=KERNELS.index(kernel)) for shape in shapes]
        if as_stated and (length := self.settings.length_scale):
            shapes = [Shape(kernel, length, 1.0) for kernel in sorted({s.kernel for s in shapes})]
        return shapes
