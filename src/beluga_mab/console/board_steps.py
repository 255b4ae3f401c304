"""The guide's steps with the boards: their ports, their links, the motors and the pressure."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from beluga_mab.common.errors import InputError
from beluga_mab.common.topics import vehicle_name
from beluga_mab.console.camera_steps import reopen_survey
from beluga_mab.console.job import Job
from beluga_mab.link.board_check import check_board
from beluga_mab.link.calibration import calibrate_pressure
from beluga_mab.link.connection import ANSWER_TIMEOUT, Connection
from beluga_mab.link.messages import AIR, CALIBRATED_HEIGHT
from beluga_mab.link.motor_directions import find_reversed
from beluga_mab.link.questions import Question
from beluga_mab.mission.lab import Lab

Hands = Callable[[int, float], None]
"""In a rehearsal, holds a vehicle at a height. NaN puts it back."""

_LIFT = 0.3  # m above the water
_SAME_LEVEL = 0.05  # m
_FLOWN = "drive", "fit", "search"
_NAMES = {"thrust": "the thrust motor", "vertical": "the vertical motor", "tail": "the tail servo"}


class BoardSteps:
    """Each step goes through every vehicle. A simulator's ports lie in `scratch`."""

    def __init__(self, lab: Lab, job: Job, *, scratch: Path, hands: Hands) -> None:
        self._lab, self._job, self._scratch, self._hands = lab, job, scratch, hands

    def tank(self, radius: float, water_level: float, ports: str) -> None:
        """Store the tank's size, and a serial port for each vehicle."""
        lab, before = self._lab, self._lab.config()
        names = tuple(name.strip() for name in ports.split(",") if name.strip())
        if before.backend == "tank":
            changes: dict[str, Any] = {"tank.radius": radius, "tank.water_level": water_level}
            if names != before.port:  # the signs of a team's motors went by the order of the ports
                signs = (key for key in before.per_vehicle if key.endswith(".link.reversed"))
                changes |= {f"per_vehicle.{key}": None for key in signs}
            lab.change(changes | {"port": names, "vehicles": max(len(names), 1)})
        tank = (after := lab.config()).tank
        if after.port != before.port:
            lab.forget("board", "motors", "pressure", *_FLOWN)
        if tank != before.tank:
            lab.forget("coverage", *_FLOWN)
        if tank.water_level != before.tank.water_level:
            lab.forget("pressure")
            reopen_survey(lab, range(lab.notes["cameras"]), "The water level has changed")
        text = f"The radius is {tank.radius:g} m, and the water is {tank.water_level:g} m deep."
        ports = f" In the vehicles' order, the ports are {', '.join(after.port)}."
        lab.conclude("tank", text + ports * bool(after.port))

    def board(self) -> None:
        """Check each link, with the motors off."""
        lines, warnings = [], []
        for vehicle, connection in self._connections():
            found, name = check_board(connection, timeout=ANSWER_TIMEOUT), vehicle_name(vehicle)
            lines.append(
                f"The board of {name} answers, with {found['height_rate_hz']:.0f} heights a second "
                f"and {found['bad_frames']} damaged frames."
            )
            warnings += [f"{name}: {text}" for text in found["warnings"] if "pressure" not in text]
        grade = "usable" if warnings else "good"
        self._lab.conclude("board", " ".join(lines), grade, warnings=warnings)

    def motors(self) -> None:
        """Pulse each motor, and store which are reversed."""
        self._job.require_released()
        lines, is_team = [], self._lab.config().vehicles > 1
        for vehicle, connection in self._connections():
            ask, name = partial(self._ask, vehicle), vehicle_name(vehicle)
            found = find_reversed(connection, ask, stop=self._job.stop)
            if set(found) != set(connection.session.settings.reversed):
                self._lab.forget(*_FLOWN)
            if is_team:
                self._lab.change({f"per_vehicle.{name}.link.reversed": ",".join(found)})
            else:
                self._lab.change({"link.reversed": found})
            wrong = " and ".join(_NAMES[motor] for motor in found)
            cured = f"On {name}, the link will reverse {wrong}."
            lines.append(cured if found else f"Every motor of {name} acts the right way.")
        self._lab.conclude("motors", " ".join(lines))

    def pressure(self) -> None:
        """Have each board store its readings in the air and on the floor."""
        lines = []
        for vehicle, connection in self._connections():
            air, floor = calibrate_pressure(connection, partial(self._ask, vehicle))
            lines.append(
                f"{vehicle_name(vehicle)} reads {air.height:.3f} m in the air and "
                f"{floor.height:.3f} m on the floor."
            )
        level, surface, warnings = self._lab.config().tank.water_level, CALIBRATED_HEIGHT[AIR], []
        if abs(level - surface) > _SAME_LEVEL:
            warnings.append(
                f"The board takes the surface to be {surface:g} m above the floor, but the water "
                f"is {level:g} m deep, so its heights will be off by up to the difference."
            )
        grade = "usable" if warnings else "good"
        self._lab.conclude("pressure", " ".join(lines), grade, warnings=warnings)

    def _connections(self) -> Iterator[tuple[int, Connection]]:
        config = self._lab.config()
        if config.backend == "tank" and "tank" not in self._lab.notes["steps"]:
            raise InputError("save the tank's ports first, in step 1")
        for vehicle in range(config.vehicles):
            simulated = str(self._scratch / vehicle_name(vehicle))
            port = config.port[vehicle] if config.backend == "tank" else simulated
            try:
                with Connection(port, config.of_vehicle(vehicle).link) as connection:
                    yield vehicle, connection
            finally:
                self._hands(vehicle, math.nan)

    def _ask(self, vehicle: int, question: Question) -> str:
        config = self._lab.config()
        heights = {"air": config.tank.water_level + _LIFT, "floor": 0.0}
        if not question.name.startswith("way"):
            self._hands(vehicle, heights.get(question.name, math.nan))
        prefix = f"{vehicle_name(vehicle)}: " * (config.vehicles > 1)
        return self._job.ask(question._replace(text=prefix + question.text))
