"""The odds that a narrow peak, higher than the answer, lies where no reading has ruled it out.

Readings of a smooth field say nothing of this, so a Gaussian process that has learnt from them is
too sure. Each arm is given prior odds of hiding a peak, and the readings' likelihood with and
without that peak updates them.
"""

from typing import NamedTuple

import numpy as np

from beluga_mab.bandit.layout import Layout
from beluga_mab.bandit.posterior import Posterior
from beluga_mab.common.kernels import Floats, distances

WIDTH = 0.05
"""The peak's SD as a share of the layout's extent, unless the arms are too coarse to show that."""

PRIOR_ODDS = 1.0
"""That there is such a peak anywhere, with a height of about the readings' range."""

MOST_ODDS = 0.25
"""For one arm. Readings that the smooth part fits badly must not make a peak seem certain."""

_HEIGHTS = np.array([1.0, 1.25, 1.7, 2.6, 6.0])[:, None]


class HiddenPeaks(NamedTuple):
    """For each place asked about."""

    odds: Floats
    height: Floats  # that it would need above the rest of the field


def width(layout: Layout) -> float:
    """The SD of a hidden peak."""
    return max(WIDTH * layout.extent, 0.5 * layout.spacing)


def hidden_peaks(
    posterior: Posterior, layout: Layout, places: Floats, behind: Floats
) -> HiddenPeaks:
    """At places that cover the layout, and whose means are so far `behind` the answer's."""
    (shape, part), seen = posterior.leading, posterior.seen
    apart = distances(seen.sites, places)
    trace = part.whiten(seen.apply(np.exp(-np.minimum((apart / width(layout)) ** 2, 100) / 2)))
    explained = part.whiten(seen.apply(shape.correlation(apart)))
    unseen = (1 - np.einsum("ij,ij->j", trace, explained)).clip(1e-3)
    height = behind + 0.1
    edges = _HEIGHTS * height / unseen
    sizes = np.sqrt(edges[1:] * edges[:-1])
    prior = -np.diff(1 / (1 + edges**2), axis=0)
    match, information = part.residual @ trace, np.einsum("ij,ij->j", trace, trace)
    log_ratio = (sizes * match - sizes**2 * information / 2) / part.amplitude
    odds = PRIOR_ODDS / max(len(places), 1) * (prior * np.exp(log_ratio.clip(-50, 50))).sum(axis=0)
    return HiddenPeaks(odds.clip(0, MOST_ODDS), height)
