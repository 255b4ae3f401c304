"""Calibration of the pressure sensor, with the checks that the lab's firmware lacks.

A board stores the sensor's count in air and on the floor, and maps them to two fixed heights. It
never reports the counts, so every check here is made on the heights.
"""

import math
import time
from typing import NamedTuple

from beluga_mab.link.connection import ANSWER_TIMEOUT, Connection
from beluga_mab.link.errors import LinkError
from beluga_mab.link.messages import AIR, CALIBRATED_HEIGHT, FLOOR
from beluga_mab.link.questions import Ask, Question, choose

PLACES = {AIR: "in the air", FLOOR: "on the floor"}
TOLERANCE = 0.04
"""Metres by which a verified reading may be off, or wander."""

APART = 1.0
"""Metres that the reading must be from the other calibration's height: half of the span."""

WATCH, REPLY_TIMEOUT = 0.4, 3.0
LOWEST, HIGHEST = -0.2, 3.0


class HeightReading(NamedTuple):
    """The median of the heights over a short while, and their range, in metres."""

    height: float
    spread: float

    @property
    def plausible(self) -> bool:
        """Whether a calibrated board could have given this."""
        return LOWEST <= self.height <= HIGHEST


def watch(connection: Connection, seconds: float = WATCH) -> HeightReading:
    """Watch the height for a while."""
    heights = []
    for _ in range(round(seconds / 0.02)):
        time.sleep(0.02)
        connection.wait(0)
        heights.append(connection.height)
    finite = sorted(z for z in heights if z is not None and math.isfinite(z))
    if len(finite) < len(heights):
        return HeightReading(math.nan, math.nan)
    return HeightReading(finite[len(finite) // 2], finite[-1] - finite[0])


def check_place(connection: Connection, service: str) -> None:
    """Raise if calibrating here would put both points at nearly one pressure."""
    height = watch(connection).height
    if abs(height - CALIBRATED_HEIGHT[FLOOR if service == AIR else AIR]) < APART:
        raise LinkError(
            f"refused: the board reads {height:.2f} m, so the vehicle does not seem to be "
            f"{PLACES[service]}; if it is, check the sensor, then use `calibrate pressure --force`"
        )


def store(connection: Connection, service: str) -> HeightReading:
    """Have the board store its present count, and return what it reads then, unchecked."""
    connection.call(service)
    deadline = time.monotonic() + REPLY_TIMEOUT
    session, settled = connection.session, math.inf
    while session.heights < settled:
        if service in session.answered:  # Wait until the heights from before it are flushed out.
            settled = min(settled, session.heights + 5)
        if time.monotonic() > deadline:
            raise LinkError(f"the board did not answer {service}; try again")
        time.sleep(0.02)
    return watch(connection)


def flaw(reading: HeightReading, service: str) -> str:
    """How `reading` differs from a calibrated board's at the service's place, if it does."""
    expected, place = CALIBRATED_HEIGHT[service], PLACES[service]
    if not abs(reading.height - expected) <= TOLERANCE:
        return f"the board reads {reading.height:.3f} m {place}, not {expected:.3f} m"
    if reading.spread > TOLERANCE:
        return f"the height wanders by {reading.spread:.3f} m {place}"
    return ""


def calibrate(connection: Connection, service: str) -> HeightReading:
    """Take one calibration where the vehicle is now, unless it would be invalid, and verify it."""
    check_place(connection, service)
    reading = store(connection, service)
    if problem := flaw(reading, service):
        raise LinkError(f"{problem}; check the sensor, keep the vehicle still and calibrate again")
    return reading


def calibrate_pressure(
    connection: Connection, ask: Ask, *, force: bool = False
) -> tuple[HeightReading, HeightReading]:
    """Have a person take the vehicle to the air and the floor, and return both verified readings.

    With `force`, the air reading is taken even if the old calibration says that it is under water.
    """
    hold = "Hold the vehicle still in the air"
    connection.wait(ANSWER_TIMEOUT)
    choose(ask, Question("air", f"{hold}.", ("It is in the air",)))
    if not force:
        check_place(connection, AIR)
    air = store(connection, AIR)
    choose(ask, Question("floor", "Let the vehicle rest on the floor.", ("It is on the floor",)))
    floor = calibrate(connection, FLOOR)
    if flaw(air, AIR):  # A bad old floor reading may have been to blame.
        choose(ask, Question("air", f"{hold} again.", ("It is in the air",)))
        air = calibrate(connection, AIR)
    return air, floor
