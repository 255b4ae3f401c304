"""`calibrate pressure`: take the day's air and floor readings, and verify them."""

import argparse
import json
import sys

from beluga_mab.cli.board import add_port_arguments, connect
from beluga_mab.link.errors import LinkError

DEFAULT_PORT = "/dev/ttyACM0"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "port",
        metavar="PORT",
        nargs="?",
        default=DEFAULT_PORT,
        help=f"the serial port (default: {DEFAULT_PORT})",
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
    from beluga_mab.link.calibration import calibrate, check_place, flaw, store
    from beluga_mab.link.messages import AIR, FLOOR

    hold = "Hold the vehicle still in the air"
    with connect(args) as connection:
        try:
            connection.wait(args.timeout)
            _ask(hold)
            if not args.force:
                check_place(connection, AIR)
            air = store(connection, AIR)
            _ask("Let the vehicle rest on the floor")
            floor = calibrate(connection, FLOOR)
            if flaw(air, AIR):  # A bad old floor reading may have been to blame.
                _ask(f"{hold} again")
                air = calibrate(connection, AIR)
        finally:
            for line in connection.session.logs:
                print(f"board says: {line.text}", file=sys.stderr)
    if args.json:
        print(json.dumps({"air_m": round(air.height, 4), "floor_m": round(floor.height, 4)}))
    else:
        print(f"Calibrated: {air.height:.3f} m in the air, {floor.height:.3f} m on the floor.")
    return 0
