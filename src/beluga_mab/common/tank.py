"""The tank. The origin is the centre of the floor, z is up and yaw is counter-clockwise from +x."""

from beluga_mab.common.settings import Settings, param

MAX_VEHICLES = 4


class Tank(Settings):
    """A round tank of water."""

    radius: float = param(3.2, "m", "Radius of the wall", ge=1, le=50)
    water_level: float = param(2.38, "m", "Height of the surface above the floor", ge=0.5, le=20)
