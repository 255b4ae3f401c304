"""The sizes of a set of arms."""

from functools import cached_property

import numpy as np

from beluga_mab.bandit.belief import Ints
from beluga_mab.common.kernels import Floats, distances, extent

SPREAD_ARMS = 176
WIDEST_GAP = 4.0  # spacings


class ArmLayout:
    """Places in three dimensions, whatever the arms were given in."""

    def __init__(self, points: Floats) -> None:
        self.places = np.zeros((len(points), 3))
        self.places[:, : points.shape[1]] = points
        self.longest_side = extent(points)

    def __len__(self) -> int:
        return len(self.places)

    def away(self, place: Floats) -> Floats:
        """The distance from a place to each arm."""
        return np.asarray(distances(place[None], self.places)[0])

    @cached_property
    def spacing(self) -> float:
        """The usual distance from an arm to its nearest neighbour."""
        gaps = (self.away(place) for place in self.places[:: len(self) // 32 + 1])
        return float(np.median([gap[gap > 0].min(initial=self.longest_side) for gap in gaps]))

    @cached_property
    def extent(self) -> float:
        """The longest side less its wide gaps, since a far arm makes the field no coarser."""
        gaps = np.diff(np.sort(self.places, axis=0), axis=0)
        left_out = (gaps - WIDEST_GAP * self.spacing).clip(0).sum(axis=0)
        return float((np.ptp(self.places, axis=0) - left_out).max()) or 1.0

    @cached_property
    def spread(self) -> Ints:
        """Arms that cover the layout evenly: each is the farthest from those before it."""
        arms, gaps = [0], self.away(self.places[0])
        while len(arms) < SPREAD_ARMS and gaps.any():
            arms.append(int(gaps.argmax()))
            gaps = np.minimum(gaps, self.away(self.places[arms[-1]]))
        return np.array(arms)
