"""`board`: check a board, with the motors off."""

import argparse
import json
import math
import sys
import time
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from beluga_mab.link.connection import Connection

LISTEN = 1.0


def add_port_arguments(parser: argparse.ArgumentParser) -> None:
    """The options of every command that opens a board's port."""
    parser.add_argument("--baud", type=int, default=57600, help="bit/s (default: %(default)s)")
    parser.add_argument(
        "--timeout",
        type=float,
        default=8.0,
        metavar="S",
        help="seconds to wait for the board to answer (default: %(default)g)",
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def connect(args: argparse.Namespace) -> "Connection":
    """Start a connection to the port in `args`."""
    from beluga_mab.common.errors import InputError
    from beluga_mab.link.connection import Connection
    from beluga_mab.link.settings import LinkSettings

    if not 0 < args.timeout <= 600:
        raise InputError(f"--timeout should be above 0 and at most 600 s, not {args.timeout:g}")
    return Connection(args.port, LinkSettings.parse({"baud": args.baud}))


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("port", metavar="PORT", help="the serial port, such as /dev/ttyACM0")
    add_port_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from beluga_mab.common.records import Level
    from beluga_mab.link.calibration import watch

    with connect(args) as connection:
        connection.wait(args.timeout)
        session = connection.session
        start, counted = time.monotonic(), session.heights
        time.sleep(LISTEN)
        reading = watch(connection, 0.2)
        health = connection.health()
        warnings = [] if health.level == Level.OK else [health.message]
        if not reading.plausible:
            warnings.append(f"the height is {reading.height:.2f} m; calibrate the pressure sensor")
        result: dict[str, Any] = {
            "protocol": session.revision,
            "topics": sorted({name for _, name in session.endpoints}),
            "height_m": round(reading.height, 4) if math.isfinite(reading.height) else None,
            "height_rate_hz": round((session.heights - counted) / (time.monotonic() - start), 1),
            "bad_frames": session.bad_frames,
            "log": [line.text for line in session.logs],
            "warnings": warnings,
        }
    if args.json:
        print(json.dumps(result))
    else:
        print(f"protocol    rosserial revision {result['protocol']}")
        print(f"topics      {', '.join(result['topics'])}")
        print(f"height      {reading.height:.3f} m, {result['height_rate_hz']:.0f} a second")
        print(f"bad frames  {result['bad_frames']}")
        for line in result["log"]:
            print(f"board says  {line}")
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)
    return 0
