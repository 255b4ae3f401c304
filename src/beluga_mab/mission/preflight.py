"""Reads now what the nodes will read, so that a bad file gives one message and no run."""

from beluga_mab.common.errors import InputError
from beluga_mab.mission.config import Config
from beluga_mab.vehicle.settings import load_profile


def check_files(config: Config) -> None:
    """Refuse a profile, camera, colour, background or board memory that could not be used."""
    from beluga_mab.perception.camera_files import load_cameras
    from beluga_mab.sim.cameras import load_true_cameras

    for profile in filter(None, (config.profile, config.world.profile)):
        load_profile(profile)
    cameras = load_cameras(config.tracker)
    true_cameras = load_true_cameras(config.world, cameras)
    try:
        for camera in (*cameras, *true_cameras):
            camera.at_level(config.tank.water_level)
    except InputError as error:
        raise InputError(f"tank.water_level: {error}") from None
    if config.tracker.colour:
        from beluga_mab.perception.colour.hull_colour import HullColour

        HullColour.read(config.tracker.colour)
    if config.world.board_memory:
        from beluga_mab.sim.board_memory import BoardMemory

        BoardMemory(config.world.board_memory)
    if config.rendering.backgrounds:
        from beluga_mab.sim.scenery import load_photographs

        load_photographs(config.rendering.backgrounds, true_cameras)


def check_faults(config: Config) -> None:
    """Refuse a fault that would have no effect."""
    for number, fault in enumerate(config.faults):
        of_camera = fault.kind in ("dropout", "blob")
        part, count = ("camera", config.cameras) if of_camera else ("vehicle", config.vehicles)
        if fault.index is not None and fault.index >= count:
            raise InputError(
                f"faults.{number}.index: {part}s are counted from 0, and the last is {count - 1}; "
                f"there is no {part} {fault.index}"
            )
        if fault.duration < 0 and fault.kind != "clock_jump":
            raise InputError(f"faults.{number}.duration: only a clock_jump's can be below 0")
