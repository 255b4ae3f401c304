"""Hulls without an identity, and the roll call that gives them one.

A stranger's height is unknown, so each camera follows its own, along their rays.
"""

import math
from collections import deque
from collections.abc import Sequence

from beluga_mab.perception.blobs import Blob
from beluga_mab.perception.shapes import Shape

_SILENCE = 0.3  # seconds unseen after which a stranger is dropped
_STEADY = 5  # frames
_STEP = 0.15  # metres that a stranger may move between frames
_SAME = 0.4  # metres within which the rays of two roughly calibrated cameras meet at one hull
_BASELINE = 0.4  # seconds over which the turn before a call is measured
_CLEAR_TURN = math.radians(18)


class Stranger:
    """One camera's view of an unnamed hull, and how far it has turned."""

    def __init__(self, camera: int, stamp: float, blob: Blob) -> None:
        self.camera = camera
        self.bystander = False
        """Whether it has shared a frame with a named vehicle."""
        self.stamp, self.blob, self.frames = stamp, blob, 0
        self.surface, self.slope = blob.ray
        self._axes: deque[tuple[float, float]] = deque(maxlen=200)
        self._start: tuple[float, float, float] | None = None

    def see(self, stamp: float, blob: Blob, shape: Shape) -> None:
        """Take the next view. The long axis is unwrapped, whichever end seems the nose."""
        self.stamp, self.blob, self.frames = stamp, blob, self.frames + 1
        self.surface, self.slope = blob.ray
        last = self._axes[-1][1] if self._axes else shape.yaw
        self._axes.append((stamp, last + math.remainder(shape.yaw - last, math.pi)))
        while stamp - self._axes[0][0] > _BASELINE:
            self._axes.popleft()
        if self._start is None and stamp - self._axes[0][0] > _BASELINE / 2:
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
        turn, coasting = self._axes[-1][1] - axis, rate * (self.stamp - stamp)
        return max(turn - max(coasting, 0.0), min(coasting, 0.0) - turn, 0.0)

    def meets(self, other: "Stranger", water_level: float) -> bool:
        """Whether both could be one hull: different cameras, and rays that cross in the water."""
        if other.camera == self.camera:
            return other is self
        apart, closing = self.surface - other.surface, self.slope - other.slope
        depth = (apart * closing.conjugate()).real / (abs(closing) ** 2 + 1e-9)
        return abs(apart - min(max(depth, 0.0), water_level) * closing) < _SAME


class Strangers:
    """The strangers of all cameras."""

    def __init__(self, water_level: float) -> None:
        self._water_level = water_level
        self._all: list[Stranger] = []

    def seen_by(self, camera: int) -> list[Stranger]:
        """Those that one camera follows."""
        return [stranger for stranger in self._all if stranger.camera == camera]

    def update(
        self, camera: int, stamp: float, hulls: Sequence[tuple[Blob, Shape]], *, named: bool
    ) -> None:
        """Take the unclaimed hulls of one frame, in which there may be `named` ones as well."""
        self._drop_silent(stamp)
        known = self.seen_by(camera)
        for blob, shape in hulls:
            surface = blob.ray[0]
            stranger = next((old for old in known if abs(old.surface - surface) < _STEP), None)
            if stranger is None:
                self._all.append(stranger := Stranger(camera, stamp, blob))
            else:
                known.remove(stranger)
            stranger.see(stamp, blob, shape)
            stranger.bystander |= named

    def count(self, *, steady: bool) -> int:
        """How many different hulls they are."""
        groups: list[list[Stranger]] = []
        for stranger in self._all:
            if stranger.frames >= _STEADY or not steady:
                group = next((g for g in groups if all(self._same(stranger, o) for o in g)), None)
                if group is None:
                    groups.append([stranger])
                else:
                    group.append(stranger)
        return len(groups)

    def lone(self, camera: int, stamp: float) -> Stranger | None:
        """The hull in this frame, if no camera sees another and it was never beside a named one."""
        if any(stranger.bystander for stranger in self._all):
            return None
        seen = [stranger for stranger in self.seen_by(camera) if stranger.stamp == stamp]
        return seen[0] if seen and self.count(steady=False) == 1 else None

    def listen(self, stamp: float) -> None:
        """Begin a roll call. A hull that has not been seen lately starts afresh."""
        self._drop_silent(stamp)
        for stranger in self._all:
            stranger.listen()

    def answering(self, camera: int, stamp: float) -> Stranger | None:
        """The hull in this frame that has clearly turned, if no other hull has."""
        for stranger in self.seen_by(camera):
            if stranger.stamp == stamp and stranger.turn > _CLEAR_TURN:
                others = (other for other in self._all if not self._same(stranger, other))
                if all(other.turn < stranger.turn / 2 for other in others):
                    return stranger
        return None

    def remove(self, named: Stranger) -> None:
        """Drop a hull that now has a name, from every camera."""
        self._all = [stranger for stranger in self._all if not self._same(stranger, named)]

    def _drop_silent(self, stamp: float) -> None:
        self._all = [old for old in self._all if abs(stamp - old.stamp) < _SILENCE]

    def _same(self, one: Stranger, other: Stranger) -> bool:
        return one.meets(other, self._water_level)
