"""What `calibrate refine` needs of a run: its drive, and the cameras that it was flown with."""

from pathlib import Path
from typing import NamedTuple

from beluga_mab.analysis.bag_reader import read_bag
from beluga_mab.analysis.log import RunLog
from beluga_mab.common import topics
from beluga_mab.common.errors import InputError
from beluga_mab.common.files import parse_yaml
from beluga_mab.common.migration import migrate
from beluga_mab.common.tank import Tank
from beluga_mab.mission.config import CONFIG
from beluga_mab.perception.camera import Camera
from beluga_mab.perception.camera_files import load_cameras
from beluga_mab.perception.refinement.drive import VehicleRecords
from beluga_mab.perception.settings import TrackerSettings
from beluga_mab.vehicle.settings import Profile

_OF_A_VEHICLE = (topics.SIGHTING, topics.HEIGHT, topics.COMMAND, topics.ODOMETRY)


class RecordedDrive(NamedTuple):
    """`damage` says what was wrong with the bag."""

    vehicles: list[VehicleRecords]
    cameras: list[Camera]
    tank: Tank
    damage: list[str]


def read_drive(path: Path, profile: Profile | None = None) -> RecordedDrive:
    """From a run's folder, or the bag in one. Without a `profile`, the models are those learnt."""
    log = read_bag(path, only=(*_OF_A_VEHICLE, topics.MODEL, topics.CONFIG, topics.STATUS))
    vehicles = [_vehicle(log, index, profile) for index in range(log.vehicles)]
    return RecordedDrive(vehicles, _cameras(path, log), log.tank, log.damage)


def _vehicle(log: RunLog, index: int, profile: Profile | None) -> VehicleRecords:
    learnt = log.last(topics.MODEL, index)
    if learnt and not profile:
        source = "the bag's model"
        profile = Profile.parse(parse_yaml(learnt.profile, source=source), source=source)
    sightings, heights, commands, states = (log.records(topic, index) for topic in _OF_A_VEHICLE)
    delay = learnt.delay if learnt else 0.0
    return VehicleRecords(sightings, heights, commands, states, profile or Profile(), delay)


def _cameras(path: Path, log: RunLog) -> list[Camera]:
    configs = [parse_yaml(text, source="the bag's config") for text in log.records(topics.CONFIG)]
    try:
        named = {tuple(map(Path, migrate(config)["tracker"]["cameras"])) for config in configs}
    except (AttributeError, KeyError, TypeError):
        named = set()
    if not named:
        raise InputError(f"{path}: the bag does not say which cameras it was flown with")
    if len(named) > 1:
        raise InputError(f"{path}: the run was resumed with other cameras; fly the drive again")
    near = (path.resolve(), *path.resolve().parents[:2])
    folder = next((each for each in near if (each / CONFIG).is_file()), path)
    files = [folder / name for name in named.pop()]
    if absent := [file for file in files if not file.is_file()]:
        raise InputError(
            f"{path}: lacks {absent[0].name}, a camera that it was flown with; give the whole "
            "folder of the run, and not its bag alone"
        )
    return load_cameras(TrackerSettings(cameras=tuple(files)))
