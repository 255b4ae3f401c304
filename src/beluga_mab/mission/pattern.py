"""The calibration pattern: a short drive for `identify` and `calibrate refine`."""

from pathlib import Path
from typing import Any

from beluga_mab.bandit.settings import PolicySettings
from beluga_mab.common.errors import InputError
from beluga_mab.common.files import absolute_path, dump_yaml, write_atomic
from beluga_mab.common.named_files import OUTPUTS
from beluga_mab.common.settings import nested
from beluga_mab.field import layouts
from beluga_mab.field.measured import clear_of
from beluga_mab.mission.config import Config
from beluga_mab.perception.camera_files import load_cameras
from beluga_mab.perception.coverage import Coverage
from beluga_mab.planning.seam_tour import plan_tour

LAB, WAYPOINTS = "pattern.yaml", "pattern.csv"

_EXPERIMENT = {
    *PolicySettings.model_fields,
    *OUTPUTS,
    *("field", "sensor", "steps", "time_budget", "stop_probability", "prior", "allocation"),
    *("per_vehicle", "params_file"),
}
_SPARE = 0.3  # m beyond every margin, since the cameras and the model are still rough
_SPARE_HEIGHT = 0.2  # m
_MAX_CLIMB = 1.3  # m between the two heights
_STEPS_TO_THE_WALL = 8


def pattern_arguments(config: Config, folder: Path) -> list[str]:
    """The arguments that make `search` or `simulate` fly the pattern in the lab of `config`.

    Only the first vehicle of a team flies. The first argument is a `config` file, which takes the
    place of an earlier one: it holds the same lab without its experiment. That file and the
    waypoints are written into `folder`, which should not be the run's own.
    """
    tank, safety = config.tank, config.safety
    clearance = safety.wall_margin + _SPARE
    if (radius := tank.radius - clearance) < _SPARE:
        raise InputError("safety.wall_margin: leaves no room for the calibration pattern")
    spacing, heights = round(radius / _STEPS_TO_THE_WALL - 5e-4, 3), _heights(config)
    zones = [(x, y, r + safety.hull_radius + _SPARE / 2) for x, y, r in config.field.keep_out]
    places = layouts.disc(radius, spacing, heights[:1])
    waypoints = plan_tour(
        Coverage(load_cameras(config.tracker), tank),
        places[clear_of(places, zones), :2],
        heights=heights,
        zones=zones,
        max_speed=config.of_vehicle(0).control.max_speed,
    )
    folder = absolute_path(str(folder))
    folder.mkdir(parents=True, exist_ok=True)
    write_atomic(folder / LAB, dump_yaml(nested(_lab(config)), compact=False))
    rows = (f"{x:.3f},{y:.3f},{z:.3f}\n" for x, y, z in waypoints.tolist())
    write_atomic(folder / WAYPOINTS, "x,y,z\n" + "".join(rows))
    arguments = {
        "config": folder / LAB,
        "policy": "sequence",
        "sequence": folder / WAYPOINTS,
        "vehicles": 1,
        "dwell": 0.2,
        "controller": "compensated",
        "control.arrival_radius": 0.25,
        "control.arrival_height": 0.15,
        "field.spacing": spacing,
        "field.clearance": clearance,
        "field.heights": heights,
        "record_images": "false",
    }
    return [f"{name}:={value}" for name, value in arguments.items()]


def _heights(config: Config) -> list[float]:
    """The upper height and the lower one."""
    low, high = config.safety.min_height, config.tank.water_level - config.safety.surface_margin
    if high - low < _SPARE_HEIGHT:
        raise InputError(
            "safety.min_height and safety.surface_margin leave the calibration pattern no room "
            "to climb"
        )
    spare = min(_SPARE_HEIGHT, (high - low) / 6)
    return [round(z, 2) for z in (high - spare, max(low + spare, high - spare - _MAX_CLIMB))]


def _lab(config: Config) -> dict[str, Any]:
    """The values that describe the tank and its first vehicle."""
    values = config.of_vehicle(0).values()
    return {key: values[key] for key in values if key.partition(".")[0] not in _EXPERIMENT} | {
        "field.keep_out": values["field.keep_out"],
        "port": values["port"][:1],
        "without": [node for node in config.without if node != "sensor"],
    }
