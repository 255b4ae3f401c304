"""`calibrate pressure`: take the day's air and floor readings, and verify them."""

import argparse
import json
import sys

from beluga_mab.cli.board import add_port_arguments, ask_in_terminal, connect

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


def run(args: argparse.Namespace) -> int:
    from beluga_mab.link.calibration import calibrate_pressure

    with connect(args) as connection:
        try:
            connection.wait(args.timeout)
            air, floor = calibrate_pressure(connection, ask_in_terminal, force=args.force)
        finally:
            for line in connection.session.logs:
                print(f"board says: {line.text}", file=sys.stderr)
    if args.json:
        print(json.dumps({"air_m": round(air.height, 4), "floor_m": round(floor.height, 4)}))
    else:
        print(f"Calibrated: {air.height:.3f} m in the air, {floor.height:.3f} m on the floor.")
    return 0
