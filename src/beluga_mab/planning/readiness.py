"""What the parts of a search say of their health, and what that rules out."""

from beluga_mab.common.records import Health, Level
from beluga_mab.common.topics import vehicle_name
from beluga_mab.common.wire import Wire
from beluga_mab.planning.clocks import AwakeClock
from beluga_mab.planning.settings import PlannerNodeSettings

SILENT_S = 2.0
START_WITHIN_S = 180.0
"""How long a part may take to start; a first run compiles for some of this."""

SHARED_PARTS = ["cameras", "sensor", "recorder"]


class Readiness:
    """The latest health of each part. A part that has fallen silent counts as failed."""

    def __init__(self, wire: Wire, settings: PlannerNodeSettings, clock: AwakeClock) -> None:
        self._clock = clock
        self._vehicles = settings.vehicles
        self._uncalibrated = settings.backend == "tank" and not settings.tracker.cameras
        link = ["link"] if settings.board == "rosserial" else []
        self._vehicle_parts = [*link, "height", "controller", "pose"]
        self._latest: dict[str, tuple[Health, float]] = {}
        wire.listen_to_health(self._note)

    def _note(self, health: Health) -> None:
        self._latest[health.name] = health, self._clock.now()

    def __getitem__(self, name: str) -> Health:
        health, heard = self._latest.get(name, (None, 0.0))
        if health is None or self._clock.now() - heard > SILENT_S:
            return Health(name, Level.ERROR, "its node is not running")
        return health

    def _faults(self, names: list[str], level: Level = Level.ERROR) -> list[str]:
        return [f"{name}: {self[name].message}" for name in names if self[name].level >= level]

    def has_heard(self, name: str) -> bool:
        """Whether a part has ever reported."""
        return name in self._latest

    def silence(self, name: str) -> float:
        """Seconds since a part's last report, or since we began to listen."""
        return self._clock.now() - self._latest.get(name, (None, 0.0))[1]

    def parts(self) -> list[Health]:
        """The health of every part."""
        names = map(vehicle_name, range(self._vehicles))
        own = [f"{name}/{part}" for name in names for part in self._vehicle_parts]
        return [self[name] for name in SHARED_PARTS + own]

    def fatal(self, vehicle: int | None = None) -> str:
        """What a vehicle's parts, or else the shared ones, say will never mend."""
        prefix = "" if vehicle is None else f"{vehicle_name(vehicle)}/"
        parts = SHARED_PARTS if vehicle is None else self._vehicle_parts
        causes = (dict(self[prefix + part].values).get("fatal") for part in parts)
        return next(filter(None, causes), "")

    def probe_faults(self, vehicle: int) -> list[str]:
        """Why one vehicle of a team can take no samples, though it can fly."""
        name, sensor = vehicle_name(vehicle), self["sensor"]
        cause = dict(sensor.values).get(name) if sensor.level == Level.WARN else None
        return [f"{name}/sensor: {cause}"] if cause else []

    def shared_faults(self) -> list[str]:
        """Faults that hold up every vehicle."""
        return self._faults(SHARED_PARTS)

    def vehicle_faults(self, vehicle: int, *, pose: bool = True) -> list[str]:
        """Faults that hold up one vehicle."""
        parts = self._vehicle_parts if pose else self._vehicle_parts[:-1]
        return self._faults([f"{vehicle_name(vehicle)}/{part}" for part in parts])

    def unnamed(self) -> list[int]:
        """Vehicles that the tracker cannot yet tell from the other hulls."""
        values = dict(self["cameras"].values)
        return [int(word) for word in values.get("unnamed", "").split()]

    def unseen(self) -> list[int]:
        """Vehicles that have no pose, though not for want of a name."""
        poses = {v: self[f"{vehicle_name(v)}/pose"] for v in range(self._vehicles)}
        return [
            v for v, pose in poses.items() if pose.level == Level.ERROR and v not in self.unnamed()
        ]

    def strangers(self) -> int:
        """Hulls in view that have no identity."""
        return int(dict(self["cameras"].values).get("strangers", 0))

    def missing(self, *, full_view: bool = True) -> list[str]:
        """All that stands in the way of a start. A `full_view` has every camera and every pose."""
        missing = self._faults(["cameras"], Level.WARN if full_view else Level.ERROR)
        missing += self._faults(["sensor", "recorder"])
        if self._uncalibrated:
            missing.append("cameras: not calibrated; name their files in tracker.cameras")
        unnamed = self.unnamed()
        for vehicle in range(self._vehicles):
            missing += self.vehicle_faults(vehicle, pose=full_view and vehicle not in unnamed)
        if self.strangers() < len(unnamed):
            missing.append(f"cameras: {self.strangers()} of {len(unnamed)} hulls are in view")
        return missing
