"""Hulls without an identity, and the roll call that gives them one.

Such a hull's height is unknown, so each camera follows its own, along their rays.
"""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from beluga_mab.perception.colour.blobs import Blob
from beluga_mab.perception.colour.hull_shape import Hull, HullShape

_SILENCE = 0.3  # seconds unseen after which a hull is dropped
_STEADY = 5  # frames
_STEP = 0.15  # metres that a hull may move between frames
_SAME = 0.4  # metres within which the rays of two roughly calibrated cameras meet at one hull
_BASELINE = 0.4  # seconds over which the turn before a call is measured
_CLEAR_TURN = math.radians(18)


class _Axis(NamedTuple):
    stamp: float
    angle: float


class UnidentifiedHull:
    """One camera's view of an unnamed hull, and how far it has turned."""

    def __init__(self, camera: int, stamp: float, blob: Blob) -> None:
        self.camera = camera
        self.bystander = False
        """Whether it has shared a frame with a named vehicle."""
        self.stamp, self.blob, self.frames = stamp, blob, 0
        self.surface, self.slope = blob.ray
        self._axes: deque[_Axis] = deque(maxlen=200)
        self._start: tuple[float, float, float] | None = None

    def see(self, stamp: float, blob: Blob, shape: HullShape) -> None:
        """Take the next view. The long axis is unwrapped, whichever end seems the nose."""
        self.stamp, self.blob, self.frames = stamp, blob, self.frames + 1
        self.surface, self.slope = blob.ray
        last = self._axes[-1].angle if self._axes else shape.yaw
        self._axes.append(_Axis(stamp, last + math.remainder(shape.yaw - last, math.pi)))
        while stamp - self._axes[0].stamp > _BASELINE:
            self._axes.popleft()
        if self._start is None and stamp - self._axes[0].stamp > _BASELINE / 2:
            self.listen()

    def listen(self) -> None:
        """Measure the turn from now on, beyond what the hull was doing anyway."""
        (first, before), (last, axis) = self._axes[0], self._axes[-1]
        if last - first > _BASELINE / 2:
            self._start = last, axis, (axis - before) / (last - first)

    @property
    def turn(self) -> float:
        """Radians turned since `listen`, less the most that coasting could explain.

        Either way counts, since a vehicle whose tail or thrust is reversed must be named too.
        """
        if self._start is None:
            return 0.0
        stamp, axis, rate = self._start
        turn, coasting = self._axes[-1].angle - axis, rate * (self.stamp - stamp)
        return max(turn - max(coasting, 0.0), min(coasting, 0.0) - turn, 0.0)

    def meets(self, other: "UnidentifiedHull", water_level: float) -> bool:
        """Whether both could be one hull: different cameras, and rays that cross in the water."""
        if other.camera == self.camera:
            return other is self
        apart, closing = self.surface - other.surface, self.slope - other.slope
        depth = (apart * closing.conjugate()).real / (abs(closing) ** 2 + 1e-9)
        return abs(apart - min(max(depth, 0.0), water_level) * closing) < _SAME


class UnidentifiedHulls:
    """The unidentified hulls of all cameras."""

    def __init__(self, water_level: float) -> None:
        self._water_level = water_level
        self._all: list[UnidentifiedHull] = []

    def seen_by(self, camera: int) -> list[UnidentifiedHull]:
        """Those that one camera follows."""
        return [hull for hull in self._all if hull.camera == camera]

    def update(self, camera: int, stamp: float, hulls: Sequence[Hull], *, named: bool) -> None:
        """Take the unclaimed hulls of one frame, in which there may be `named` ones as well."""
        self._drop_silent(stamp)
        known = self.seen_by(camera)
        for blob, shape in hulls:
            surface, _ = blob.ray
            hull = next((old for old in known if abs(old.surface - surface) < _STEP), None)
            if hull is None:
                self._all.append(hull := UnidentifiedHull(camera, stamp, blob))
            else:
                known.remove(hull)
            hull.see(stamp, blob, shape)
            hull.bystander |= named

    def count(self, *, steady: bool) -> int:
        """How many different hulls they are."""
        groups: list[list[UnidentifiedHull]] = []
        for hull in self._all:
            if hull.frames >= _STEADY or not steady:
                group = next((g for g in groups if all(self._same(hull, o) for o in g)), None)
                if group is None:
                    groups.append([hull])
                else:
                    group.append(hull)
        return len(groups)

    def lone(self, camera: int, stamp: float) -> UnidentifiedHull | None:
        """The hull in this frame, if no camera sees another and it was never beside a named one."""
        if any(hull.bystander for hull in self._all):
            return None
        seen = [hull for hull in self.seen_by(camera) if hull.stamp == stamp]
        return seen[0] if seen and self.count(steady=False) == 1 else None

    def listen(self, stamp: float) -> None:
        """Begin a roll call. A hull that has not been seen lately starts afresh."""
        self._drop_silent(stamp)
        for hull in self._all:
            hull.listen()

    def answering(self, camera: int, stamp: float) -> UnidentifiedHull | None:
        """The hull in this frame that has clearly turned, if no other hull has."""
        for hull in self.seen_by(camera):
            if hull.stamp == stamp and hull.turn > _CLEAR_TURN:
                others = (other for other in self._all if not self._same(hull, other))
                if all(other.turn < hull.turn / 2 for other in others):
                    return hull
        return None

    def remove(self, named: UnidentifiedHull) -> None:
        """Drop a hull that now has a name, from every camera."""
        self._all = [hull for hull in self._all if not self._same(hull, named)]

    def _drop_silent(self, stamp: float) -> None:
        self._all = [old for old in self._all if abs(stamp - old.stamp) < _SILENCE]

    def _same(self, one: UnidentifiedHull, other: UnidentifiedHull) -> bool:
        return one.meets(other, self._water_level)
