"""`calibrate motors`: pulse each motor, and ask which way it went."""

import argparse
import json
import threading

from beluga_mab.cli.board import add_port_arguments, ask_in_terminal, connect


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("port", metavar="PORT", help="the serial port, such as /dev/ttyACM0")
    add_port_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from beluga_mab.link.motor_directions import find_reversed

    with connect(args) as connection:
        connection.wait(args.timeout)
        motors = find_reversed(connection, ask_in_terminal, stop=threading.Event())
    if args.json:
        print(json.dumps({"reversed": motors}))
    else:
        verdict = f"Reversed: {', '.join(motors)}" if motors else "No motor is reversed"
        print(f"{verdict}. The line for the lab's file is:")
        print(f"link.reversed: [{', '.join(motors)}]")
    return 0
