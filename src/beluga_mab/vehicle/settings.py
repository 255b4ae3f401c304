"""The vehicle's model, the gains of both control laws and the limits that keep it safe."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import read_yaml
from beluga_mab.common.settings import Settings, param
from beluga_mab.vehicle.laws import LAWS

if TYPE_CHECKING:
    LawName = str
else:
    LawName = Literal[*LAWS]

PROFILE_FORMAT = 1


class Profile(Settings):
    """The parameters of `dynamics.advance`. The defaults are the lab's model."""

    thrust_gain: float = param(0.0459, "N/count", "Force of the tail propeller", gt=0, le=10)
    thrust_curve: float = param(0.0, "", "0: force is linear in counts; 1: square", ge=0, le=0.9)
    reverse_efficiency: float = param(1.0, "", "Reverse force over forward force", ge=0, le=2)
    surge_mass: float = param(30.0, "kg", "Mass along the hull, with added mass", ge=1, le=1e4)
    surge_drag: float = param(66.0, "kg/m", "Quadratic drag along the hull", ge=0, le=1e5)
    surge_damping: float = param(0.0, "kg/s", "Linear drag along the hull", ge=0, le=1e5)
    turn_drag: float = param(0.0, "kg", "Drag along the hull that a turn adds", ge=0, le=1e5)
    sway_mass: float = param(60.0, "kg", "Mass across the hull, with added mass", ge=1, le=1e4)
    sway_drag: float = param(300.0, "kg/m", "Quadratic drag across the hull", ge=0, le=1e5)
    sway_damping: float = param(20.0, "kg/s", "Linear drag across the hull", ge=0, le=1e5)
    side_thrust: float = param(0.0, "", "Share of the tail's side force that sways", ge=0, le=2)
    slip: float = param(0.0, "", "Share of the surge that a turn leaves as sway", ge=0, le=2)
    heave_mass: float = param(15.0, "kg", "Vertical mass, with added mass", ge=1, le=1e4)
    heave_drag: float = param(60.0, "kg/m", "Quadratic vertical drag", ge=0, le=1e5)
    heave_damping: float = param(0.0, "kg/s", "Linear vertical drag", ge=0, le=1e5)
    fin_drag: float = param(0.0, "kg/m", "Vertical drag that speed adds", ge=0, le=1e5)
    up_gain: float = param(0.0136, "N/count", "Force of the top propeller, rising", gt=0, le=10)
    down_gain: float = param(0.0102, "N/count", "Force of the top propeller, diving", gt=0, le=10)
    tether_weight: float = param(0.6, "N/m", "Weight of the lifted tether", ge=0, le=100)
    neutral_height: float = param(1.5, "m", "Height at which the vehicle floats", ge=-50, le=50)
    yaw_inertia: float = param(1.4, "kg m²", "Inertia about the vertical", ge=0.01, le=1e3)
    yaw_drag: float = param(3.3, "kg m²", "Quadratic drag on turning", ge=0, le=1e4)
    yaw_damping: float = param(0.0, "kg m²/s", "Linear drag on turning", ge=0, le=1e4)
    tail_arm: float = param(0.35, "m", "Lever of the tail's side force", gt=0, le=5)
    tail_misalignment: float = param(0.0, "rad", "Added to the servo's angle", ge=-0.6, le=0.6)
    spin_up: float = param(0.004, "N m/count", "Clockwise torque when rising", ge=-1, le=1)
    spin_down: float = param(0.004, "N m/count", "Opposite torque when diving", ge=-1, le=1)
    motor_lag: float = param(0.0, "s", "Time constant of both propellers", ge=0, le=0.5)
    servo_lag: float = param(0.0, "s", "Time constant of the tail servo", ge=0, le=0.5)


def load_profile(path: Path) -> Profile:
    """The profile in a YAML file, such as `identify` writes. Absent keys keep the lab's values."""
    values = {
        "format" if str(key).lower() == "format" else key: value
        for key, value in read_yaml(path).items()
    }
    if (found := values.pop("format", PROFILE_FORMAT)) not in (PROFILE_FORMAT, str(PROFILE_FORMAT)):
        raise InputError(f"{path}: format {found!r} is unknown; this version reads format 1")
    if not values:
        raise InputError(f"{path}: holds no parameters; leave `profile` out for the lab's model")
    return Profile.parse(values, source=path)


def dump_profile(profile: Profile) -> str:
    """The text of a file that `load_profile` reads: one parameter a line, with its meaning."""
    lines = [f"format: {PROFILE_FORMAT}"]
    for name, field in Profile.model_fields.items():
        lines.append(f"{name}: {getattr(profile, name)!r}  # {field.description}")
    return "\n".join(lines) + "\n"


class ControlSettings(Settings):
    """Gains of both laws, and what counts as arrival. They can be changed in flight."""

    arrival_radius: float = param(0.15, "m", "Horizontal distance that is arrival", ge=0.03, le=1)
    arrival_height: float = param(
        0.1, "m", "Height error that is arrival; `thesis` ignores height", ge=0.02, le=5
    )
    hold_factor: float = param(
        1.5, "", "A dwell starts again beyond this many times either distance", ge=1, le=10
    )
    max_speed: float = param(0.5, "m/s", "Top speed", ge=0.05, le=2)
    reverse_limit: float = param(100.0, "count", "Strongest reverse thrust", ge=40, le=255)
    braking: float = param(
        0.3, "m/s²", "Most deceleration that is counted on, whatever is learnt", ge=0.01, le=2
    )
    speed_p: float = param(2.2, "1/s", "Acceleration for a speed error", gt=0, le=20)
    speed_i: float = param(1.0, "1/s²", "Rate at which the tether's pull is learnt", ge=0, le=20)
    heading_p: float = param(2.2, "1/s", "Turn rate for a heading error", gt=0, le=20)
    turn_p: float = param(2.5, "1/s", "Angular acceleration for a turn rate error", gt=0, le=30)
    height_p: float = param(1500.0, "count/m", "Proportional gain on height", gt=0, le=1e4)
    height_i: float = param(300.0, "count/(m s)", "Rate of the buoyancy trim", ge=0, le=1e4)
    height_d: float = param(1200.0, "count s/m", "Damping of the climb", ge=0, le=1e4)
    tail_learning: float = param(
        1.0, "1/s", "Rate at which the tail's trim follows the learnt misalignment", ge=0, le=3
    )
    servo_lag: float = param(0.1, "s", "Least lag allowed for in the tail servo", ge=0, le=2)
    thesis_range_p: float = param(100.0, "count/m", "`thesis`: gain on distance", gt=0, le=1e4)
    thesis_range_i: float = param(10.0, "count/(m s)", "`thesis`: its integral", ge=0, le=1e4)
    thesis_heading_p: float = param(100.0, "count/rad", "`thesis`: gain on heading", gt=0, le=1e4)
    thesis_height_p: float = param(600.0, "count/m", "`thesis`: gain on height", gt=0, le=1e4)
    thesis_height_i: float = param(25.0, "count/(m s)", "`thesis`: its integral", ge=0, le=1e4)
    thesis_inner_radius: float = param(0.75, "m", "`thesis`: reach of the inner law", ge=0, le=10)


class SafetySettings(Settings):
    """The geofence, stall detection and the room that vehicles leave each other."""

    hull_radius: float = param(0.35, "m", "From the centre to the hull's furthest end", ge=0, le=2)
    wall_margin: float = param(0.4, "m", "From the wall to the centre's geofence", ge=0.1, le=5)
    min_height: float = param(0.45, "m", "Lowest height; the floor reads 0.381", ge=0, le=20)
    surface_margin: float = param(0.12, "m", "From the surface to the geofence", ge=0, le=5)
    stall_time: float = param(10.0, "s", "Time without progress that is a stall", ge=2, le=600)
    back_off_time: float = param(2.0, "s", "Time spent backing off after a stall", ge=0, le=30)
    retries: int = param(2, "", "Tries after a stall before the arm is given up", ge=0, le=100)
    separation: float = param(
        0.8, "m", "Between centres, where vehicles stop; allow 0.1 for overrun", ge=0.3, le=5
    )
    blocked_time: float = param(
        5.0, "s", "Wait for other vehicles before asking for another arm", ge=0.5, le=600
    )
