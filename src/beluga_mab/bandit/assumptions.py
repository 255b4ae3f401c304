"""What a learnt belief takes from the user."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from beluga_mab.bandit.dome import Dome
from beluga_mab.bandit.evidence import SHAPES, ScaledKernel
from beluga_mab.bandit.layout import ArmLayout
from beluga_mab.bandit.settings import PolicySettings
from beluga_mab.common.kernels import EXPONENTIAL, KERNELS, Floats


class Outlook(NamedTuple):
    """What kind of field is expected."""

    shapes: tuple[ScaledKernel, ...]
    dome_sd: float  # over the field's SD
    boldness: float  # the factor on adaptive_ucl's bonus
    rim_power: float  # how strongly find discounts arms that have few others around them


OPEN = Outlook(SHAPES, dome_sd=1.0, boldness=1.3, rim_power=2.5)
"""The field may stand far above the noise. A look is then cheap, and a flat start says little.

A long length scale puts the maximum on the rim more often than sources are found there.
"""

_ROUGH = [shape._replace(odds=3 * shape.odds) for shape in SHAPES if shape.kernel == EXPONENTIAL]
FAINT = Outlook((*_ROUGH, *SHAPES[len(_ROUGH) + 1 :: 3]), dome_sd=0.0, boldness=1.0, rim_power=0.0)
"""The field is stated to stand little above the noise, and is taken to be as the thesis's.

It is Gaussian, rim and all. Its smoothness cannot be learnt, so the rough kernels lead.
"""


@dataclass(frozen=True)
class Assumptions:
    """What the user has said."""

    layout: ArmLayout
    settings: PolicySettings
    prior_mean: Floats
    dwell: float
    sign: float  # -1 when minimising: the factor on the readings and the prior mean

    @property
    def outlook(self) -> Outlook:
        """By the stated SDs."""
        noise_sd, prior_sd = self.settings.noise_sd, self.settings.prior_sd
        return FAINT if noise_sd and prior_sd and prior_sd < 2.5 * noise_sd else OPEN

    @cached_property
    def dome(self) -> Dome:
        """Over this layout."""
        return Dome(self.layout, self.outlook.dome_sd)

    def shapes(self, *, as_stated: bool = True) -> list[ScaledKernel]:
        """The kernels and length scales to weigh: only any that are stated, if `as_stated`."""
        shapes = [s._replace(length=s.length * self.layout.extent) for s in self.outlook.shapes]
        if as_stated and (kernel := self.settings.kernel):
            shapes = [shape._replace(kernel=KERNELS.index(kernel)) for shape in shapes]
        if as_stated and (length := self.settings.length_scale):
            shapes = [
                ScaledKernel(kernel, length, 1.0) for kernel in sorted({s.kernel for s in shapes})
            ]
        return shapes
