"""The settings that every node shares, on which each builds its own."""

import math
import zlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from beluga_mab.common.settings import Settings, param, section
from beluga_mab.common.tank import MAX_VEHICLES, Tank

if TYPE_CHECKING:
    import numpy as np


class NodeSettings(Settings):
    """The tank, real or simulated, and the size of the team."""

    own_section: ClassVar[str] = ""
    """The section whose keys are the node's parameters without a prefix."""

    vehicles: int = param(1, "", "Vehicles that search together", ge=1, le=MAX_VEHICLES)
    backend: Literal["sim", "tank"] = param("sim", "", "The simulator or the real tank")
    speed: Annotated[float, Field(ge=0.05, le=1000)] | Literal["max"] = param(
        1.0, "", "Simulated seconds for each real one in `search`, or max"
    )
    tank: Tank = section(Tank)

    @field_validator("speed", mode="wrap")
    @classmethod
    def _one_message(cls, value: Any, validate: Callable[[Any], Any]) -> Any:
        try:
            return validate(value)
        except ValueError:
            raise ValueError(
                f"should be a factor from 0.05 to 1000 or max, not {value!r}"
            ) from None

    @model_validator(mode="after")
    def _check_speed(self) -> Self:
        if self.backend == "tank" and self.speed != 1:
            raise ValueError("speed: the tank runs only at 1")
        return self

    @property
    def pace(self) -> float:
        """`speed` as a number."""
        return math.inf if self.speed == "max" else self.speed


class SeededSettings(NodeSettings):
    """Those of a node that draws random numbers."""

    seed: int = param(0, "", "Seeds the field, the noise and the simulator", ge=0, lt=2**32)

    def rng(self, purpose: str, *keys: int) -> "np.random.Generator":
        """The seed's own stream for a purpose, which no other use of the seed disturbs."""
        from numpy.random import default_rng

        return default_rng([self.seed, zlib.crc32(purpose.encode()), *keys])
