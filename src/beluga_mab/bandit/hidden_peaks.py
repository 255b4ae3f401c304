"""The odds that a narrow peak, higher than the answer, lies where no reading has ruled it out.

Readings of a smooth field say nothing of this, so a Gaussian process that has learnt from them is
too sure. Each arm is given prior odds of hiding a peak, and the readings' likelihood with and
without that peak updates them.
"""

import numpy as np

from beluga_mab.bandit.belief import Ints
from beluga_mab.bandit.layout import ArmLayout
from beluga_mab.bandit.posterior import Posterior
from beluga_mab.common.kernels import Floats, distances

WIDTH = 0.05
"""The peak's SD as a share of the layout's extent, unless the arms are too coarse to show that."""

PRIOR_ODDS = 1.1
"""That there is such a peak anywhere, with a height of a few times the readings' range."""

MOST_ODDS = 0.25
"""For one arm. Readings that the smooth part fits badly must not make a peak seem certain."""

MARGIN = 0.1
"""The share of the range by which a peak must beat the answer. Lesser ones count as the field."""

TAIL = 3.0
"""The power by which the odds fall with the evidence against a peak."""

_HEIGHTS = np.array([1.0, 1.25, 1.7, 2.6, 10.0])[:, None]


def peak_width(layout: ArmLayout) -> float:
    """The SD of a hidden peak."""
    return max(WIDTH * layout.extent, 0.5 * layout.spacing)


class HiddenPeaks:
    """At places that cover the layout, and whose means are so far `behind` the answer's."""

    def __init__(
        self,
        posterior: Posterior,
        layout: ArmLayout,
        places: Floats,
        behind: Floats,
        prior_sd: float | None,
    ) -> None:
        (shape, part), seen = posterior.leading, posterior.seen
        self._width = peak_width(layout)
        apart = distances(seen.sites, places)
        self._trace = trace = part.whiten(seen.apply(self._profile(apart)))
        self._explained = part.whiten(seen.apply(shape.correlation(apart)))
        # Where readings pin the field down, the smooth part would have to give way to the peak.
        unseen = (1 - np.einsum("ij,ij->j", trace, self._explained)).clip(1e-3)
        self._height = (behind + MARGIN) / unseen
        edges = _HEIGHTS * self._height
        sizes, prior = np.sqrt(edges[1:] * edges[:-1]), -np.diff(1 / (1 + (edges / 2) ** 2), axis=0)
        match, information = part.residual @ trace, np.einsum("ij,ij->j", trace, trace)
        log_ratio = ((sizes * match - sizes**2 * information / 2) / part.amplitude).clip(None, 50)
        # A peak may be narrower than this one, or the probe slower, so none is quite ruled out.
        ratio = np.where(log_ratio > 0, np.exp(log_ratio), (1 + np.abs(log_ratio) / TAIL) ** -TAIL)
        # A user who states an SD as small as the noise has ruled out peaks that tower above it.
        anywhere = PRIOR_ODDS / (1 + 25 * posterior.noise / (prior_sd or np.inf) ** 2)
        odds = anywhere / len(places) * (prior * ratio).sum(axis=0)
        self.odds: Floats = odds.clip(0, MOST_ODDS)

    def surprises(self, peaks: Ints, apart: Floats) -> Floats:
        """How much each of some peaks would add to what a reading is expected to be, at each place.

        `apart` has the distances between the places.
        """
        unexplained = self._profile(apart[peaks]) - self._trace[:, peaks].T @ self._explained
        return np.asarray(self._height[peaks, None] * unexplained)

    def _profile(self, apart: Floats) -> Floats:
        return np.exp(np.minimum((apart / self._width) ** 2, 100) / -2)
