"""How far each camera's view of one vehicle lies from the mean of the cameras that see it.

Surveyed cameras disagree by centimetres. Unlearnt, that would make a filter reject one camera, or
read each hand-over as a burst of speed.
"""

_ACTIVE = 0.3  # seconds without an accepted sighting after which a camera must join again
_LEARNING = 0.04  # share of each innovation that goes to the camera's offset
_CENTRING = 2.0  # 1/s: rate at which the offsets' mean passes to the position


class Offsets:
    """Offsets as complex numbers x + iy, of the cameras that see the vehicle now."""

    def __init__(self) -> None:
        self._offsets: dict[int, complex] = {}
        self._stamps: dict[int, float] = {}
        self.variance = 0.0
        """Of one coordinate, over the cameras."""

    def get(self, camera: int) -> complex | None:
        """A camera's offset; None for one that has yet to join."""
        return self._offsets.get(camera)

    def others(self) -> bool:
        """Whether any camera has joined."""
        return bool(self._offsets)

    def learn(self, camera: int, stamp: float, offset: complex, innovation: complex) -> None:
        """Note an accepted sighting, from which `offset` had been taken."""
        self._offsets[camera] = offset + _LEARNING * innovation
        self._stamps[camera] = stamp

    def centre(self, stamp: float, dt: float) -> complex:
        """Drop silent cameras and ease the offsets towards a mean of zero, by the amount given."""
        offsets = self._offsets
        for camera in [camera for camera in offsets if stamp - self._stamps[camera] > _ACTIVE]:
            del offsets[camera]
        if not offsets:
            return 0j
        shift = sum(offsets.values()) * (_CENTRING * dt / len(offsets))
        total = 0.0
        for camera, offset in offsets.items():
            offsets[camera] = offset - shift
            total += abs(offset) ** 2
        self.variance = 0.5 * total / len(offsets)
        return shift
