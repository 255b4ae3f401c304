"""Settings of the sensor."""

from typing import TYPE_CHECKING, ClassVar, Self

from pydantic import field_validator, model_validator

from beluga_mab.bandit.settings import ROUTE_POLICIES, PolicySettings, check_policy
from beluga_mab.common.node_settings import SeededSettings
from beluga_mab.common.records import Arms
from beluga_mab.common.settings import Settings, param, section
from beluga_mab.common.topics import vehicle_name
from beluga_mab.field.settings import FieldSettings
from beluga_mab.sim.probe_settings import ProbeSettings
from beluga_mab.sim.world_settings import WorldSettings

if TYPE_CHECKING:
    from beluga_mab.common.inputs import Inputs

_NAME = r"/?([A-Za-z_{][\w{}]*(/[A-Za-z_{][\w{}]*)*)?"

FIELD_TRUTH = (*ProbeSettings.model_fields, "field_change")
"""The keys of `world` that are the virtual probe's, and not the simulator's."""


class SensorSettings(Settings):
    """What answers for the field: a real sensor's topic, or else the virtual field."""

    topic: str | None = param(
        None, "", "A real sensor's topic; `{vehicle}` stands for beluga1...", pattern=f"^{_NAME}$"
    )
    timeout: float = param(5.0, "s", "Silence after which a real sensor is missing", gt=0, le=3600)
    noise_sd: float | None = param(
        None, "field", "Noise of the virtual sensor; null for the policy's noise_sd", ge=0
    )
    unit: str | None = param(
        None, "", "For the report; by default a table's, or its message type's", max_length=40
    )
    window: float = param(
        1.0, "s", "With find and map, the stretch of the stream in one sample", ge=0.1, le=60
    )
    on_the_way: bool = param(False, "", "Also read each arm that a vehicle passes over")
    reach: float = param(0.25, "m", "How near to an arm such a reading is taken", gt=0, le=5)

    def topic_of(self, vehicle: int) -> str:
        """The full name of one vehicle's sensor topic."""
        return "/" + (self.topic or "").replace("{vehicle}", vehicle_name(vehicle)).lstrip("/")


class SensorNodeSettings(SeededSettings):
    """The field, the probe, and whether the policy has it read at arms or along the path."""

    own_section: ClassVar[str] = "sensor"

    policy: str = PolicySettings.declared("policy")
    dwell: float = param(1.0, "s", "Time at an arm for each sample", ge=0, le=3600)
    field: FieldSettings = section(FieldSettings)
    sensor: SensorSettings = section(SensorSettings)
    world: WorldSettings = section(WorldSettings, *FIELD_TRUTH)

    _known_policy = field_validator("policy")(check_policy)

    @model_validator(mode="after")
    def _check_probe(self) -> Self:
        topic = self.sensor.topic
        if self.world.field_change and (self.backend == "tank" or topic):
            raise ValueError(
                "world.field_change: only the virtual field of a simulation can change"
            )
        if topic and not self.world.probe_is_sound:
            raise ValueError(
                "sensor: world.probe_lag and the like are the virtual probe's; to state a real "
                "one's, use probe_lag and probe_drift"
            )
        if topic and "{vehicle}" not in topic and self.vehicles > 1:
            raise ValueError(
                "sensor.topic: write {vehicle} in it, so that each vehicle has its own"
            )
        return self

    def arms(self, inputs: "Inputs") -> Arms:
        """The record that describes the arms to the rest of the graph."""
        x, y, z = zip(*inputs.points, strict=True)
        change = tuple(inputs.later_values), self.world.field_change or 0.0
        return Arms(0.0, x, y, z, tuple(inputs.values), self.field.minimise, *change)

    @property
    def follows_routes(self) -> bool:
        """Whether the probe is read all along the path, and arms are flown through."""
        return self.policy in ROUTE_POLICIES

    @property
    def reads_between_arms(self) -> bool:
        """Whether a virtual probe reads the field where it is, and not only an arm's value."""
        return not self.sensor.topic and (self.follows_routes or not self.world.probe_is_sound)
