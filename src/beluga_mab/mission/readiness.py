"""What the parts of a search say of their health, and what that rules out."""

from beluga_mab.common.records import Health, Level
from beluga_mab.common.topics import vehicle_name
from beluga_mab.common.wire import Wire
from beluga_mab.mission.config import Config

SILENT_S = 2.0


class Readiness:
    """The latest health of each part. A part that has fallen silent counts as failed."""

    def __init__(self, wire: Wire, config: Config) -> None:
        self._wire = wire
        self._vehicles = config.vehicles
        self._uncalibrated = config.backend == "tank" and not config.tracker.cameras
        link = ["link"] if config.board == "rosserial" else []
        self._vehicle_parts = [*link, "height", "controller", "pose"]
        self._latest: dict[str, tuple[Health, float]] = {}
        wire.listen_to_health(self._note)

    def _note(self, health: Health) -> None:
        self._latest[health.name] = health, self._wire.steady()

    def __getitem__(self, name: str) -> Health:
        health, heard = self._latest.get(name, (None, 0.0))
        if health is None or self._wire.steady() - heard > SILENT_S:
            return Health(name, Level.ERROR, "its node is not running")
        return health

    def _faults(self, names: list[str], level: Level = Level.ERROR) -> list[str]:
        return [f"{name}: {self[name].message}" for name in names if self[name].level >= level]

    def shared_faults(self) -> list[str]:
        """Faults that hold up every vehicle."""
        return self._faults(["cameras", "sensor", "recorder"])

    def vehicle_faults(self, vehicle: int, *, pose: bool = True) -> list[str]:
        """Faults that hold up one vehicle."""
        parts = self._vehicle_parts if pose else self._vehicle_parts[:-1]
        return self._faults([f"{vehicle_name(vehicle)}/{part}" for part in parts])

    def unnamed(self) -> list[int]:
        """Vehicles that the tracker cannot yet tell from the other hulls."""
        values = dict(self["cameras"].values)
        return [int(word) for word in values.get("unnamed", "").split()]

    def strangers(self) -> int:
        """Hulls in view that have no identity."""
        return int(dict(self["cameras"].values).get("strangers", 0))

    def missing(self) -> list[str]:
        """Everything that stands in the way of a start, which needs every camera."""
        missing = self._faults(["cameras"], Level.WARN) + self._faults(["sensor", "recorder"])
        if self._uncalibrated:
            missing.append("cameras: not calibrated; name their files in tracker.cameras")
        unnamed = self.unnamed()
        for vehicle in range(self._vehicles):
            missing += self.vehicle_faults(vehicle, pose=vehicle not in unnamed)
        if self.strangers() < len(unnamed):
            missing.append(f"cameras: {self.strangers()} of {len(unnamed)} hulls are in view")
        return missing
