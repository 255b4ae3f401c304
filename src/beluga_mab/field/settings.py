"""Settings of the arms and of the virtual field."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator

from beluga_mab.common.kernels import Kernel
from beluga_mab.common.settings import Settings, param

SAME_ARM_M = 0.15
"""An earlier reading this near to an arm was taken at that arm."""

Positive = Annotated[float, Field(gt=0)]


class TableSettings(Settings):
    """How a table is read, and made into arms and their values."""

    column: str | None = param(
        None, "", "The table's column to search; by default `value`, or its one measurement"
    )
    degrees: bool | None = param(
        None, "", "Whether x and y without a unit are longitude and latitude; null to judge by them"
    )
    no_data: float | None = param(None, "field", "A code for no value, beside the customary ones")
    screen: bool = param(True, "", "Leave out a table's customary no-data codes and stray places")
    minimise: bool = param(False, "", "Search for the lowest value")
    mean: float = param(75.0, "field", "Mean of a random field, or of a standardised table")
    sd: float = param(25.0, "field", "SD of a random field, or of a standardised table", ge=0)
    standardise: bool = param(False, "", "Rescale a table's values to this mean and SD")
    max_arms: int = param(2500, "", "A table with more places is thinned evenly to this many", ge=1)

    @field_validator("column", mode="before")
    @classmethod
    def _any_heading(cls, value: Any) -> Any:
        return str(value) if isinstance(value, int | float) else value


class FieldSettings(TableSettings):
    """Where the arms lie, and the field that the virtual sensor reads there."""

    table: Path | None = param(
        None, "", "Table or ESRI grid of places and values, fitted into the tank; random if absent"
    )
    length_scale: float = param(5.0, "m", "True length scale of a random field", gt=0)
    kernel: Kernel = param("exponential", "", "Form of a random field's correlation")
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
