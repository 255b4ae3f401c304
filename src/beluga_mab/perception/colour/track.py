"""What the tracker remembers of one named hull."""

import cmath
import math

from beluga_mab.common.angles import wrap
from beluga_mab.common.records import State
from beluga_mab.perception.colour.blobs import Blob
from beluga_mab.perception.colour.hull_shape import HullShape
from beluga_mab.perception.colour.outline import Outline

WIDEST_GATE = 0.45
"""Metres from its prediction at which a hull is still recognised."""

_SAME_SIZE = 0.12
_CLEAR_SKEW = 0.04
_MAX_VOTES = 45
_COASTING = 1.0  # seconds in which drag halves an unpowered vehicle's speed, roughly
_LEARN_EVERY = 8
_OWN_VIEW = 0.15  # seconds for which a camera's own view predicts better than a newer one
_OUT_OF_SIGHT = 0.5  # seconds, the cameras' delay included, after which the estimator knows better
_WHOLE_FOR = 0.15  # seconds for which one camera's whole view makes the others' parts needless
_OUTGROWN = 1.0  # metres travelled without a view that matches the outline


class Track:
    """The last pose known, the hull's outline, and the votes for which end is its nose.

    `stamp` is that of the pose, and `seen` that of the last sighting. They differ while the
    estimator coasts. `pale` and `level` are those of the hull's blob.
    """

    def __init__(self, stamp: float, shape: HullShape, blob: Blob) -> None:
        self.stamp, self.place, self.yaw = stamp, shape.place, shape.yaw
        self.seen = self._heading_seen = stamp
        self.pale, self.level = blob.pale, blob.level
        self._whole, self._estimated = (-1, -math.inf), -math.inf
        self.outline = Outline(shape)
        self._matched_at: complex | None = shape.place
        self._by_camera: dict[int, tuple[float, complex, float]] = {}
        self._velocity, self._turn = 0j, 0.0
        self._votes = self._views = 0

    def take_motion(self, state: State) -> None:
        """Take the estimator's velocity, and as much of its pose as no camera has seen lately."""
        self._velocity = complex(state.surge, state.sway) * cmath.rect(1.0, state.yaw)
        self._turn, self._estimated = state.yaw_rate, state.stamp
        if state.stamp - self.seen > _OUT_OF_SIGHT:
            self.stamp, self.place, self.yaw = state.stamp, complex(state.x, state.y), state.yaw
        elif state.stamp - self._heading_seen > _OUT_OF_SIGHT:
            self.yaw = state.yaw - (state.stamp - self.stamp) * state.yaw_rate
            self._by_camera.clear()

    def is_estimated(self, stamp: float) -> bool:
        """Whether the estimator still knows where the vehicle is, if only by coasting."""
        return abs(stamp - self._estimated) < _OUT_OF_SIGHT

    def rules_out(self, blob: Blob, place: complex, stamp: float) -> bool:
        """Whether a hull-like blob is too far off, or too pale, to be an estimated vehicle."""
        unlike = abs(place - self.place) > 1.5 * WIDEST_GATE or (blob.pale and not self.pale)
        return unlike and self.is_estimated(stamp)

    def is_followed_by(self, camera: int) -> bool:
        """Whether a camera's own last view is fresh, so that its calibration's error is known."""
        then, _, _ = self._by_camera.get(camera, (math.inf, 0j, 0.0))
        return abs(self.stamp - then) < _OWN_VIEW

    def is_whole_elsewhere(self, camera: int, stamp: float) -> bool:
        """Whether another camera has just seen the whole hull."""
        seen_by, then = self._whole
        return seen_by != camera and abs(stamp - then) < _WHOLE_FOR

    def predict(self, camera: int, stamp: float) -> tuple[complex, float]:
        """Place and heading at `stamp` as one camera sees them, slowing as quadratic drag would."""
        latest = self.stamp, self.place, self.yaw
        then, place, yaw = self._by_camera[camera] if self.is_followed_by(camera) else latest
        travel = math.copysign(_COASTING * math.log1p(abs(stamp - then) / _COASTING), stamp - then)
        return place + travel * self._velocity, yaw + travel * self._turn

    def gate(self, camera: int, stamp: float) -> float:
        """Metres that the hull's edge may lie from its predicted centre."""
        growing = 0.15 + 0.4 * abs(stamp - self.seen)
        return min(growing, WIDEST_GATE) if self.is_followed_by(camera) else WIDEST_GATE

    def may_own(self, camera: int, blob: Blob) -> bool:
        """Whether a blob may be the hull's. A vivid hull turns pale only in plain view."""
        return self.pale or not blob.pale or (self.is_followed_by(camera) and not blob.cut)

    def mismatch(self, shape: HullShape) -> float:
        """By what share a shape's area, or its squared length, differs from the hull's."""
        area, spread = shape.area / self.outline.area, shape.spread / self.outline.spread
        return max(abs(area - 1), abs(spread * spread - 1))

    def distrust_outline(self) -> None:
        """Let the next whole view replace the outline."""
        self._matched_at = None

    def review_outline(self, shape: HullShape) -> None:
        """Take a whole-looking shape for the outline, if that has not matched over some distance.

        Glare and false blobs stay behind, so a mismatch that travels is the outline's own.
        """
        if self._matched_at is None or abs(shape.place - self._matched_at) > _OUTGROWN:
            self.outline = Outline(shape)

    def matches(self, shape: HullShape) -> bool:
        """Whether a shape is the whole hull and nothing else, judging by its size."""
        return self.mismatch(shape) < _SAME_SIZE

    def see(self, camera: int, stamp: float, shape: HullShape, expected_yaw: float) -> None:
        """Take a shape's pose. The nose changes ends only once most clear views say so."""
        if abs(stamp - self.seen) > _COASTING / 2:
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
        self._whole = camera, stamp
        self._views += 1
        if self._views % _LEARN_EVERY == 1:
            self.outline.learn(shape, 0.15)

    def move(
        self, camera: int, stamp: float, place: complex, yaw: float, *, guessed: bool = False
    ) -> None:
        """Take a pose, whose heading is `guessed` if too little showed to measure it."""
        self.seen, self._heading_seen = stamp, self._heading_seen if guessed else stamp
        self.stamp, self.place, self.yaw = self._by_camera[camera] = stamp, place, wrap(yaw)
