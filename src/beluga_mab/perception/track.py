"""What the tracker remembers of one named hull."""

import cmath
import math

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import State
from beluga_mab.perception.outline import Outline
from beluga_mab.perception.shapes import Shape

_SAME_SIZE = 0.12
_CLEAR_SKEW = 0.04
_MAX_VOTES = 45
_COASTING = 1.0  # seconds in which drag halves an unpowered vehicle's speed, roughly
_LEARN_EVERY = 8
_OWN_VIEW = 0.1  # seconds for which a camera's own view predicts better than a newer one
_OUTGROWN = 1.0  # metres travelled without a view that matches the outline


class Track:
    """The last pose seen, the hull's outline, and the votes for which end is its nose."""

    def __init__(self, stamp: float, shape: Shape) -> None:
        self.stamp, self.place, self.yaw = stamp, shape.place, shape.yaw
        self.outline = Outline(shape)
        self._matched_at: complex | None = shape.place
        self._by_camera: dict[int, tuple[float, complex, float]] = {}
        self._velocity, self._turn = 0j, 0.0
        self._votes = self._views = 0

    def take_motion(self, state: State) -> None:
        """Take the estimator's velocity."""
        self._velocity = complex(state.surge, state.sway) * cmath.rect(1.0, state.yaw)
        self._turn = state.yaw_rate

    def predict(self, camera: int, stamp: float) -> tuple[complex, float]:
        """Place and heading at `stamp` as one camera sees them, slowing as quadratic drag would."""
        seen = self._by_camera.get(camera)
        if seen is None or abs(self.stamp - seen[0]) > _OWN_VIEW:
            seen = self.stamp, self.place, self.yaw
        then, place, yaw = seen
        travel = math.copysign(_COASTING * math.log1p(abs(stamp - then) / _COASTING), stamp - then)
        return place + travel * self._velocity, yaw + travel * self._turn

    def gate(self, stamp: float) -> float:
        """Metres that the hull's edge may lie from its predicted centre."""
        return min(0.15 + 0.4 * abs(stamp - self.stamp), 0.45)

    def mismatch(self, shape: Shape) -> float:
        """By what share a shape's area, or its squared length, differs from the hull's."""
        area, spread = shape.area / self.outline.area, shape.spread / self.outline.spread
        return max(abs(area - 1), abs(spread * spread - 1))

    def distrust_outline(self) -> None:
        """Let the next whole view replace the outline."""
        self._matched_at = None

    def review_outline(self, shape: Shape) -> None:
        """Take a whole-looking shape for the outline, if that has not matched over some distance.

        Glare and false blobs stay behind, so a mismatch that travels is the outline's own.
        """
        if self._matched_at is None or abs(shape.place - self._matched_at) > _OUTGROWN:
            self.outline = Outline(shape)

    def matches(self, shape: Shape) -> bool:
        """Whether a shape is the whole hull and nothing else, judging by its size."""
        return self.mismatch(shape) < _SAME_SIZE

    def see(self, camera: int, stamp: float, shape: Shape, expected_yaw: float) -> None:
        """Take a shape's pose. The nose changes ends only once most clear views say so."""
        if abs(stamp - self.stamp) > _COASTING / 2:
            self._votes = 0
        agrees = abs(wrap(shape.yaw - expected_yaw)) < math.pi / 2
        if clear := self.matches(shape):
            self._matched_at = shape.place
        if shape.skew > _CLEAR_SKEW and (clear or self._votes == 0):
            self._votes = min(self._votes + (1 if agrees else -1), _MAX_VOTES)
        if self._votes < 0:
            self._votes, self.outline = 0, Outline(shape)
            self._by_camera.clear()
        elif not agrees:
            shape = shape._replace(yaw=wrap(shape.yaw + math.pi))
        self.move(camera, stamp, shape.place, shape.yaw)
        self._views += 1
        if self._views % _LEARN_EVERY == 1:
            self.outline.learn(shape, 0.15)

    def move(self, camera: int, stamp: float, place: complex, yaw: float) -> None:
        """Take a pose."""
        self.stamp, self.place, self.yaw = self._by_camera[camera] = stamp, place, wrap(yaw)
