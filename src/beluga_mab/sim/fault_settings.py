"""Faults that a simulation can be told to suffer."""

from typing import Literal

from beluga_mab.common.settings import Settings, param

FaultKind = Literal["dropout", "blob", "serial_noise", "link_cut", "snag", "clock_jump"]


class Fault(Settings):
    """One fault, for a stretch of simulated time."""

    kind: FaultKind = param(
        ..., "", "Lost frames, a false hull, damaged bytes, no bytes, a held tether or a time step"
    )
    at: float = param(..., "s", "When it begins", ge=0)
    duration: float = param(
        1.0, "s", "How long it lasts; for a clock jump, its signed size", ge=-1e9, le=1e9
    )
    index: int | None = param(None, "", "The camera or vehicle, from 0; null for all", ge=0)
