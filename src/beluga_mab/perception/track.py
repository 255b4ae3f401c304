"""What the tracker remembers of one named hull."""

import cmath
import math

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import State
from beluga_mab.perception.outline import Outline
from beluga_mab.perception.shapes import Shape

_SAME_AREA = 0.1
_CLEAR_SKEW = 0.04
_MAX_VOTES = 45
_COASTING = 1.0  # seconds in which drag halves an unpowered vehicle's speed, roughly
_LEARN_EVERY = 4


class Track:
    """The last pose seen, the hull's outline, and the votes for which end is its nose."""

    def __init__(self, stamp: float, shape: Shape) -> None:
        self.stamp, self.place, self.yaw = stamp, shape.place, shape.yaw
        self.outline = Outline(shape)
        self._velocity, self._turn = 0j, 0.0
        self._votes = self._views = 0

    def take_motion(self, state: State) -> None:
        """Take the estimator's velocity."""
        self._velocity = complex(state.surge, state.sway) * cmath.rect(1.0, state.yaw)
        self._turn = state.yaw_rate

    def predict(self, stamp: float) -> tuple[complex, float]:
        """Place and heading at `stamp`, slowing as quadratic drag would."""
        dt = stamp - self.stamp
        travel = math.copysign(_COASTING * math.log1p(abs(dt) / _COASTING), dt)
        return self.place + travel * self._velocity, self.yaw + travel * self._turn

    def gate(self, stamp: float) -> float:
        """Metres that the hull's edge may lie from its predicted centre."""
        return min(0.15 + 0.4 * abs(stamp - self.stamp), 0.45)

    def mismatch(self, shape: Shape) -> float:
        """By what share a shape's area differs from the hull's."""
        return abs(shape.area / self.outline.area - 1)

    def is_clear(self, shape: Shape) -> bool:
        """Whether a shape is the whole hull and nothing else, judging by its area."""
        return self.mismatch(shape) < _SAME_AREA

    def see(self, stamp: float, shape: Shape) -> None:
        """Take a shape's pose. The nose changes ends only once most clear views say so."""
        if abs(stamp - self.stamp) > _COASTING / 2:
            self._votes = 0
        agrees = abs(wrap(shape.yaw - self.predict(stamp)[1])) < math.pi / 2
        if shape.skew > _CLEAR_SKEW and (self.is_clear(shape) or self._votes == 0):
            self._votes = min(self._votes + (1 if agrees else -1), _MAX_VOTES)
        if self._votes < 0:
            self._votes, self.outline = 0, Outline(shape)
        elif not agrees:
            shape = shape._replace(yaw=wrap(shape.yaw + math.pi))
        self.move(stamp, shape.place, shape.yaw)
        self._views += 1
        if self._views % _LEARN_EVERY == 1:
            self.outline.learn(shape, 0.1)

    def move(self, stamp: float, place: complex, yaw: float) -> None:
        """Take a pose."""
        self.stamp, self.place, self.yaw = stamp, place, wrap(yaw)
