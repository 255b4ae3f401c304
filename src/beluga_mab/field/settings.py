"""Settings of the arms and of the virtual field."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator

from beluga_mab.common.kernels import Kernel
from beluga_mab.common.settings import Settings, param

Positive = Annotated[float, Field(gt=0)]


class FieldSettings(Settings):
    """Where the arms lie, and the field that the virtual sensor reads there."""

    table: Path | None = param(
        None, "", "CSV of x, y, optional z and value, fitted into the tank; random if absent"
    )
    minimise: bool = param(False, "", "Search for the lowest value")
    length_scale: float = param(5.0, "m", "True length scale of a random field", gt=0)
    kernel: Kernel = param("exponential", "", "Form of a random field's correlation")
    mean: float = param(75.0, "field", "Mean of a random field, or of a standardised table")
    sd: float = param(25.0, "field", "SD of a random field, or of a standardised table", ge=0)
    standardise: bool = param(False, "", "Rescale a table's values to this mean and SD")
    max_arms: int = param(2500, "", "A table with more places is thinned evenly to this many", ge=1)
    spacing: float = param(0.8, "m", "Edge of the grid of arms", gt=0)
    clearance: float = param(0.5, "m", "Least distance from an arm to the wall", ge=0)
    heights: tuple[Positive, ...] = param(
        (2.0,), "m", "Height of each layer of arms, or the range for a table's z", min_length=1
    )
    keep_out: tuple[tuple[float, float, Positive], ...] = param(
        (), "m", "Circles [x, y, radius] that hold no arm and that vehicles avoid"
    )

    @field_validator("heights", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return value if isinstance(value, list | tuple) else (value,)
