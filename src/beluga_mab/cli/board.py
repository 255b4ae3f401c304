"""`board`: check a board, with the motors off."""

import argparse
import json
import math
import sys
import termios
from contextlib import suppress
from typing import TYPE_CHECKING

from beluga_mab.link.errors import LinkError
from beluga_mab.link.questions import Question

if TYPE_CHECKING:
    from beluga_mab.link.connection import Connection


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


def ask_in_terminal(question: Question) -> str:
    """A go-ahead takes Enter, and a choice its number. Keys pressed earlier count for nothing."""
    _, text, choices = question
    with suppress(AttributeError, OSError, termios.error):  # the input is no terminal
        termios.tcflush(sys.stdin.fileno(), termios.TCIFLUSH)
    if len(choices) == 1:
        _read_line(f"{text.removesuffix('.')}, then press Enter. ")
        return choices[0]
    numbered = {str(number): choice for number, choice in enumerate(choices, 1)}
    print(text, *(f"  {n}  {choice}" for n, choice in numbered.items()), sep="\n", file=sys.stderr)
    while True:
        if choice := numbered.get(_read_line(f"Type 1 to {len(choices)}, then press Enter. ")):
            return choice


def _read_line(prompt: str) -> str:
    print(prompt, end="", file=sys.stderr, flush=True)
    if not (line := sys.stdin.readline()):
        raise LinkError("the input ended before the calibration did; run it again in a terminal")
    return line.strip()


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("port", metavar="PORT", help="the serial port, such as /dev/ttyACM0")
    add_port_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from beluga_mab.link.board_check import check_board

    with connect(args) as connection:
        result = check_board(connection, timeout=args.timeout)
    if args.json:
        print(json.dumps(result))
    else:
        height = math.nan if result["height_m"] is None else result["height_m"]
        print(f"protocol    rosserial revision {result['protocol']}")
        print(f"topics      {', '.join(result['topics'])}")
        print(f"height      {height:.3f} m, {result['height_rate_hz']:.0f} a second")
        print(f"bad frames  {result['bad_frames']}")
        for line in result["log"]:
            print(f"board says  {line}")
    for warning in result["warnings"]:
        print(f"warning: {warning}", file=sys.stderr)
    return 0
