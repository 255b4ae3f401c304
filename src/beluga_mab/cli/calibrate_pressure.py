"""`calibrate pressure`: take the day's air and floor readings, and verify them."""

import argparse
import json
import sys

from beluga_mab.cli.board import add_port_arguments, connect
from beluga_mab.link.errors import LinkError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "port",
        metavar="PORT",
        nargs="?",
        default="/dev/ttyACM0",
        help="the serial port (default: %(default)s)",
    )
    parser.add_argument(
        "--force",
        action="store_true",
        help="take the air reading even if the board's old calibration says that it is under water",
    )
    add_port_arguments(parser)


def _ask(instruction: str) -> None:
    print(f"{instruction}, then press Enter. ", end="", file=sys.stderr, flush=True)
    if not sys.stdin.readline():
        raise LinkError("the input ended before the calibration did; run it again in a terminal")


def run(args: argparse.Namespace) -> int:
    from beluga_mab.link.calibration import calibrate, store, verify, watch
    from beluga_mab.link.messages import AIR, FLOOR

    hold, sink = "Hold the vehicle still in the air", "Let the vehicle rest on the floor"
    with connect(args) as connection:
        try:
            connection.wait(args.timeout)
            _ask(hold)
            connection.wait(args.timeout)
            if args.force:
                # The old calibration is nonsense, so nothing can be verified until both are new.
                store(connection, AIR)
                _ask(sink)
                store(connection, FLOOR)
                verify(floor := watch(connection), FLOOR)
                _ask(f"{hold} again")
                air = calibrate(connection, AIR)
            else:
                air = calibrate(connection, AIR)
                print(f"Stored; the board now reads {air.height:.3f} m.", file=sys.stderr)
                _ask(sink)
                connection.wait(args.timeout)
                floor = calibrate(connection, FLOOR)
        finally:
            for line in connection.session.logs:
                print(f"board says: {line.text}", file=sys.stderr)
    if args.json:
        print(json.dumps({"air_m": round(air.height, 4), "floor_m": round(floor.height, 4)}))
    else:
        print(f"Calibrated: {air.height:.3f} m in the air, {floor.height:.3f} m on the floor.")
    return 0
