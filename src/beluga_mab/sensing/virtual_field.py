"""The virtual field, as the probe of each vehicle reads it."""

from functools import partial

import numpy as np

from beluga_mab.common import topics
from beluga_mab.common.inputs import Inputs
from beluga_mab.common.kernels import FieldFunction
from beluga_mab.common.records import Health, Level, State
from beluga_mab.common.wire import Wire
from beluga_mab.field.continuous import ContinuousField
from beluga_mab.sensing.probes import Reading
from beluga_mab.sensing.settings import SensorNodeSettings
from beluga_mab.sim.probe import VirtualProbe


class VirtualField:
    """`Probes` whose noise is fixed by the seed, so that a restarted sensor reads the same.

    A sound probe that stops at an arm reads that arm's value. Any other is carried along the
    vehicle's true path or, on the tank, along its estimated one. `field`, if given, is what lies
    between the arms.
    """

    def __init__(
        self,
        wire: Wire,
        settings: SensorNodeSettings,
        inputs: Inputs,
        field: FieldFunction | None = None,
    ) -> None:
        self._settings, self._arms = settings, settings.arms(inputs)
        self._noise_sd = settings.sensor.noise_sd or 0.0
        self._probes: list[VirtualProbe] = []
        if not settings.reads_between_arms:
            return
        self._fields = [field or _between_arms(settings, inputs, later=False)]
        if inputs.later_values:
            self._fields.append(_between_arms(settings, inputs, later=True))
        simulated = settings.backend == "sim"
        self._origin = 0.0 if simulated else None
        for vehicle in range(settings.vehicles):
            probe = VirtualProbe(
                settings.world, inputs.values, noise_sd=self._noise_sd, dwell=settings.dwell
            )
            self._probes.append(probe)
            path = topics.TRUTH if simulated else topics.ODOMETRY
            wire.listen(path, vehicle, partial(self._carry, probe))

    def _carry(self, probe: VirtualProbe, state: State) -> None:
        if self._origin is None:
            self._origin = state.stamp
        field = self._fields[self._arms.has_changed(state.stamp)]
        probe.advance(state.stamp - self._origin, float(field(np.array([state.position]))[0]))

    def begin(self, vehicle: int) -> None:
        """Start a new average."""
        if self._probes:
            self._probes[vehicle].begin()

    def read(self, vehicle: int, waypoint: int, arm: int, stamp: float) -> Reading | None:
        """The average since `begin`; None until the probe has been somewhere."""
        settings = self._settings
        keys = (vehicle, round(1000 * stamp)) if settings.follows_routes else (waypoint, arm)
        rng = settings.rng("sensor", *keys)
        if not self._probes:
            return Reading(self._arms.value_at(stamp)[arm] + self._noise_sd * rng.standard_normal())
        probe = self._probes[vehicle]
        return Reading(probe.read(rng)) if probe.is_wet else None

    def health(self) -> Health:
        """Always well."""
        return Health("sensor", Level.OK, "virtual field")


def _between_arms(settings: SensorNodeSettings, inputs: Inputs, *, later: bool) -> ContinuousField:
    at_arms = np.array(inputs.points), np.array(inputs.later_values if later else inputs.values)
    if not inputs.drawn:
        return ContinuousField(*at_arms)
    statistics = settings.field.model_dump(include={"kernel", "length_scale", "sd"})
    return ContinuousField.drawn(*at_arms, **statistics, rng=settings.rng("between arms", later))
