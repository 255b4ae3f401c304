"""What is true in the simulator. The software that flies there is told none of it."""

from pathlib import Path

from beluga_mab.common.settings import param
from beluga_mab.common.tank import MAX_VEHICLES
from beluga_mab.link.wiring import MotorNames
from beluga_mab.perception.settings import MAX_CAMERAS
from beluga_mab.sim.probe_settings import ProbeSettings


class WorldSettings(ProbeSettings):
    """What is true in the simulator, and unknown to the software that flies there."""

    profile: Path | None = param(None, "", "The vehicle's true model; null for that of `profile`")
    reversed: MotorNames = param(
        (), "", "Those of thrust, vertical and tail that are wired the wrong way round"
    )
    cameras: tuple[Path, ...] = param(
        (),
        "",
        "Files of the true cameras; none: those of `tracker.cameras`",
        max_length=MAX_CAMERAS,
    )
    camera_error: float = param(
        1.0, "°", "SD, about each axis, by which a true camera is turned from its file", ge=0, le=10
    )
    camera_delay: float = param(0.08, "s", "From a frame's exposure to its arrival", ge=0, le=2)
    camera_jitter: float = param(
        0.02, "s", "Most by which one frame's delay differs from that", ge=0, le=1
    )
    camera_clock_error: float = param(
        0.0, "s", "Largest constant error, either way, of a camera's stamps", ge=0, le=10
    )
    camera_rate: float = param(30.0, "Hz", "Frames a second of each camera", ge=10, le=60)
    tether_pull: float = param(0.3, "N", "Usual pull of a tether being dragged", ge=0, le=20)
    tether_slack: float = param(0.5, "m", "Travel before the tether drags", ge=0.05, le=10)
    tail_misalignment: float = param(
        0.05, "rad", "Added to the servo's angle; positive turns clockwise", ge=-0.6, le=0.6
    )
    servo_lag: float = param(0.1, "s", "Least time constant of the tail servo", ge=0, le=2)
    reverse_efficiency: float = param(0.7, "", "Reverse force over forward force", ge=0, le=1)
    mass_factor: float = param(1.0, "", "Multiplies the masses and the inertia", ge=0.2, le=5)
    drag_factor: float = param(1.0, "", "Multiplies every drag", ge=0.2, le=5)
    spin_factor: float = param(1.0, "", "Multiplies the top propeller's torque", ge=0, le=5)
    buoyancy: float = param(0.0, "N", "Extra upward force", ge=-10, le=10)
    hull_radius: float = param(0.35, "m", "Distance from the wall that is contact", ge=0, le=0.9)
    floor_height: float = param(0.381, "m", "Height when resting on the floor", ge=0, le=0.45)
    start_height: float = param(2.0, "m", "Height at the start", ge=0, le=20)
    start_places: tuple[tuple[float, float], ...] = param(
        (),
        "m",
        "Each vehicle's x and y at the start; none: the centre, or a ring for a team",
        max_length=MAX_VEHICLES,
    )
    board_memory: Path | None = param(
        None, "", "A file that keeps the boards' pressure calibrations; null: they are calibrated"
    )
    field_change: float | None = param(
        None, "s", "When a random field is drawn anew, or a table is turned half round", gt=0
    )
