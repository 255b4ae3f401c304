"""A check of a board and its link, with the motors off."""

import math
import time
from typing import Any

from beluga_mab.common.records import Level
from beluga_mab.link.calibration import watch
from beluga_mab.link.connection import Connection

LISTEN = 1.0


def check_board(connection: Connection, *, timeout: float) -> dict[str, Any]:
    """What a board announces and sends, once it has answered within `timeout` seconds."""
    connection.wait(timeout)
    session = connection.session
    start, counted = time.monotonic(), session.heights
    time.sleep(LISTEN)
    reading = watch(connection, 0.2)
    health = connection.health()
    warnings = [] if health.level == Level.OK else [health.message]
    if not reading.plausible:
        warnings.append(f"the height is {reading.height:.2f} m; calibrate the pressure sensor")
    return {
        "protocol": session.revision,
        "topics": sorted({name for _, name in session.endpoints}),
        "height_m": round(reading.height, 4) if math.isfinite(reading.height) else None,
        "height_rate_hz": round((session.heights - counted) / (time.monotonic() - start), 1),
        "bad_frames": session.bad_frames,
        "log": [line.text for line in session.logs],
        "warnings": warnings,
    }
