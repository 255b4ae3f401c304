"""Which readings of the pressure sensor can be true."""

from beluga_mab.common.tank import Tank

_ABOVE_SURFACE = 0.25


def is_plausible(z: float, tank: Tank) -> bool:
    """Whether a height lies in the tank. An uncalibrated board gives -282.55, infinity or NaN."""
    return 0.0 <= z <= tank.water_level + _ABOVE_SURFACE
