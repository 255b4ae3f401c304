"""What the parts of a search say of their health, and what that rules out."""

from beluga_mab.common.records import Health, Level
from beluga_mab.common.topics import vehicle_name
from beluga_mab.common.wire import Wire
from beluga_mab.planning.clocks import AwakeClock
from beluga_mab.planning.settings import PlannerNodeSettings

SILENT_S = 2.0
START_WITHIN_S = 180.0
"""How long a part may take to start; a first run compiles for some of this."""


class Readiness:
    """The latest heartbeat of each part. A part that has fallen silent counts as failed.

    A planner that runs `alone`, outside a launch, needs no recorder until it has heard of one.
    """

    def __init__(
        self, wire: Wire, settings: PlannerNodeSettings, clock: AwakeClock, *, alone: bool
    ) -> None:
        self._clock = clock
        self._vehicles = settings.vehicles
        self._uncalibrated = settings.backend == "tank" and not settings.tracker.cameras
        link = ["link"] if settings.board == "rosserial" else []
        self._vehicle_parts = [*link, "height", "controller", "pose"]
        self._shared_parts = ["cameras", "sensor", *([] if alone else ["recorder"])]
        self._latest: dict[str, tuple[Health, float]] = {}
        self.disagreements: dict[str, str] = {}
        """For each node whose parameters are not the planner's, how they differ."""
        wire.listen_to_health(self._note)

    def _note(self, health: Health) -> None:
        self._latest[health.name] = health, self._clock.now()
        if health.name == "recorder" and health.name not in self._shared_parts:
            self._shared_parts.append(health.name)

    def __getitem__(self, name: str) -> Health:
        health, heard = self._latest.get(name, (None, 0.0))
        if health is None or self._clock.now() - heard > SILENT_S:
            return Health(name, Level.ERROR, "its node is not running")
        return health

    def _faults(self, names: list[str], level: Level = Level.ERROR) -> list[str]:
        return [f"{name}: {self[name].message}" for name in names if self[name].level >= level]

    def parts(self) -> list[Health]:
        """The health of every part."""
        names = map(vehicle_name, range(self._vehicles))
        own = [f"{name}/{part}" for name in names for part in self._vehicle_parts]
        return [self[name] for name in self._shared_parts + own]

    def fatal(self, vehicle: int | None = None) -> str:
        """What a vehicle's parts, or else the shared ones, say will never mend."""
        prefix = "" if vehicle is None else f"{vehicle_name(vehicle)}/"
        parts = self._shared_parts if vehicle is None else self._vehicle_parts
        return next((self[prefix + p].message for p in parts if self[prefix + p].fatal), "")

    def probe_faults(self, vehicle: int) -> list[str]:
        """Why one vehicle of a team can take no samples, though it can fly."""
        sensor = self["sensor"]
        silent = sensor.level == Level.WARN and vehicle in sensor.vehicles
        return [f"{vehicle_name(vehicle)}/sensor: {sensor.message}"] if silent else []

    def shared_faults(self) -> list[str]:
        """Faults that hold up every vehicle."""
        return [*self.disagreements.values(), *self._faults(self._shared_parts)]

    def vehicle_faults(self, vehicle: int, *, pose: bool = True) -> list[str]:
        """Faults that hold up one vehicle."""
        parts = self._vehicle_parts if pose else self._vehicle_parts[:-1]
        return self._faults([f"{vehicle_name(vehicle)}/{part}" for part in parts])

    def unnamed(self) -> list[int]:
        """Vehicles that the tracker cannot yet tell from the other hulls."""
        return list(self["cameras"].vehicles)

    def unseen(self) -> list[int]:
        """Vehicles that have no pose, though not for want of a name."""
        poses = {v: self[f"{vehicle_name(v)}/pose"] for v in range(self._vehicles)}
        return [
            v for v, pose in poses.items() if pose.level == Level.ERROR and v not in self.unnamed()
        ]

    def unidentified(self) -> int:
        """Hulls in view that have no identity."""
        return self["cameras"].unidentified

    def missing(self, *, full_view: bool = True) -> list[str]:
        """All that stands in the way of a start. A `full_view` has every camera and every pose."""
        missing = self.shared_faults()
        if full_view and self["cameras"].level == Level.WARN:
            missing += self._faults(["cameras"], Level.WARN)
        if self._uncalibrated:
            missing.append("cameras: not calibrated; name their files in tracker.cameras")
        unnamed = self.unnamed()
        for vehicle in range(self._vehicles):
            missing += self.vehicle_faults(vehicle, pose=full_view and vehicle not in unnamed)
        if self.unidentified() < len(unnamed):
            missing.append(f"cameras: {self.unidentified()} of {len(unnamed)} hulls are in view")
        return missing
