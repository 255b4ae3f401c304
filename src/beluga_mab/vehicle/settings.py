"""The vehicle's model, the gains of both control laws and the limits that keep it safe."""

from pathlib import Path
from typing import Literal

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import read_yaml
from beluga_mab.common.settings import Settings, param

Controller = Literal["thesis", "compensated"]

PROFILE_FORMAT = 1


class Profile(Settings):
    """The parameters of `dynamics.advance`. The defaults are the lab's model."""

    thrust_gain: float = param(0.0459, "N/count", "Force of the tail propeller", gt=0, le=10)
    surge_mass: float = param(30.0, "kg", "Mass along the hull, with added mass", ge=1, le=1e4)
    surge_drag: float = param(66.0, "kg/m", "Quadratic drag along the hull", ge=0, le=1e5)
    surge_damping: float = param(0.0, "kg/s", "Linear drag along the hull", ge=0, le=1e5)
    sway_mass: float = param(60.0, "kg", "Mass across the hull, with added mass", ge=1, le=1e4)
    sway_drag: float = param(300.0, "kg/m", "Quadratic drag across the hull", ge=0, le=1e5)
    sway_damping: float = param(20.0, "kg/s", "Linear drag across the hull", ge=0, le=1e5)
    side_thrust: float = param(0.0, "", "Share of the tail's side force that sways", ge=0, le=2)
    slip: float = param(0.0, "", "Share of the surge that a turn leaves as sway", ge=0, le=2)
    heave_mass: float = param(15.0, "kg", "Vertical mass, with added mass", ge=1, le=1e4)
    heave_drag: float = param(60.0, "kg/m", "Quadratic vertical drag", ge=0, le=1e5)
    heave_damping: float = param(0.0, "kg/s", "Linear vertical drag", ge=0, le=1e5)
    up_gain: float = param(0.0136, "N/count", "Force of the top propeller, rising", gt=0, le=10)
    down_gain: float = param(0.0102, "N/count", "Force of the top propeller, diving", gt=0, le=10)
    tether_weight: float = param(0.6, "N/m", "Weight of the lifted tether", ge=0, le=100)
    neutral_height: float = param(1.5, "m", "Height at which the vehicle floats", ge=-50, le=50)
    yaw_inertia: float = param(1.4, "kg m²", "Inertia about the vertical", ge=0.01, le=1e3)
    yaw_drag: float = param(3.3, "kg m²", "Quadratic drag on turning", ge=0, le=1e4)
    yaw_damping: float = param(0.0, "kg m²/s", "Linear drag on turning", ge=0, le=1e4)
    tail_arm: float = param(0.35, "m", "Lever of the tail's side force", gt=0, le=5)
    spin_up: float = param(0.004, "N m/count", "Clockwise torque when rising", ge=-1, le=1)
    spin_down: float = param(0.004, "N m/count", "Opposite torque when diving", ge=-1, le=1)


def load_profile(path: Path) -> Profile:
    """The profile in a YAML file, such as `identify` writes. Absent keys keep the lab's values."""
    values = read_yaml(path)
    if (found := values.pop("format", PROFILE_FORMAT)) != PROFILE_FORMAT:
        raise InputError(f"{path}: format {found!r} is unknown; this version reads format 1")
    return Profile.parse(values, source=path)


class ControlSettings(Settings):
    """Gains of both laws. They can be changed in flight."""

    arrival_radius: float = param(0.15, "m", "Horizontal distance that is arrival", ge=0.03, le=1)


class SafetySettings(Settings):
    """The geofence, stall detection and the room that vehicles leave each other."""

    wall_margin: float = param(0.4, "m", "From the wall to the geofence", ge=0.1, le=5)
