"""A file that stands for the simulated boards' EEPROM, so that a calibration outlasts a run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import dump_yaml, read_yaml, write_atomic
from beluga_mab.common.settings import Settings, param
from beluga_mab.common.topics import vehicle_name
from beluga_mab.link.messages import AIR, FLOOR
from beluga_mab.sim.board import BLANK_COUNTS, SimulatedBoard


class _Counts(Settings):
    air: int = param(..., "counts", "The pressure sensor in the air", ge=-2, le=1023)
    floor: int = param(..., "counts", "The pressure sensor on the floor", ge=-2, le=1023)


class _Content(Settings):
    format: Literal[1] = param(1, "", "Version of the file's format")
    boards: dict[str, _Counts] = param({}, "", "Each calibrated board, by its vehicle's name")


class BoardMemory:
    """The calibrations in a file. A board that it does not list is blank, as are all without it."""

    def __init__(self, path: Path) -> None:
        if not path.parent.is_dir():
            raise InputError(f"world.board_memory: there is no folder {path.parent}")
        self._path = path
        content = _Content.parse(read_yaml(path) if path.exists() else {}, source=path)
        self._stored = {
            name: {AIR: counts.air, FLOOR: counts.floor} for name, counts in content.boards.items()
        }

    def recall(self, boards: Sequence[SimulatedBoard]) -> None:
        """Give each vehicle's board its stored calibration."""
        for vehicle, board in enumerate(boards):
            board.calibration = dict(self._of(vehicle))

    def remember(self, boards: Sequence[SimulatedBoard]) -> None:
        """Write the file if a calibration has changed. A write that fails is not tried again."""
        changed = {
            vehicle_name(vehicle): dict(board.calibration)
            for vehicle, board in enumerate(boards)
            if board.calibration != self._of(vehicle)
        }
        if changed:
            self._stored |= changed
            write_memory(self._path, self._stored)

    def _of(self, vehicle: int) -> dict[str, int]:
        return self._stored.get(vehicle_name(vehicle), BLANK_COUNTS)


def write_memory(path: Path, calibrations: dict[str, dict[str, int]]) -> None:
    """Write a memory that holds these calibrations, by their vehicles' names."""
    boards = {name: {"air": each[AIR], "floor": each[FLOOR]} for name, each in calibrations.items()}
    write_atomic(path, dump_yaml({"format": 1, "boards": boards}))
