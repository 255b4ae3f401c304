"""Dispatch to one command, importing only that command's module.

A command's module has `configure(parser)` and `run(args) -> int`. It imports the heavy libraries
inside `run`, which keeps `--help` quick.
"""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from beluga_mab.common.errors import BelugaError

COMMANDS = {
    "search": "Fly a search on the ROS 2 graph",
    "simulate": "Fly the same search in one process, without ROS",
    "call": "Start, pause or stop a running search",
    "study": "Run Monte-Carlo studies of the policies",
    "analyze": "Make a report from one bag, or compare several",
    "replay": "Play a run back on ROS 2, for rviz",
    "setup": "Set a tank up, guided by the console; or rehearse that",
    "board": "Check a board, with the motors off",
    "calibrate motors": "Pulse each motor, to find those that are wired backwards",
    "calibrate cameras": "Fit a camera's pose to surveyed points",
    "calibrate refine": "Adjust all cameras together, from a recorded drive",
    "calibrate pressure": "Take and verify the day's air and floor readings",
    "calibrate colour": "Learn the marker's colour from a frame",
    "locate": "Show what the tracker sees in one image",
    "coverage": "Draw what the cameras see, and name the arms that they do not",
    "identify": "Fit the vehicle model to logs",
}


def _usage(prefix: str) -> str:
    rows = (f"  {name:<20}{text}" for name, text in COMMANDS.items() if name.startswith(prefix))
    return "\n".join(["usage: beluga-mab COMMAND [--help] ...", "", *rows])


def _cause(error: Exception) -> str:
    if isinstance(error, FileExistsError) and error.filename:
        return f"{error.filename}: is already there, and is not a folder"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0 for success, 1 for a failed job and 2 for bad input."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    group = "calibrate" if words[:1] == ["calibrate"] else ""
    length = 2 if group else 1
    name = " ".join(words[:length])
    if name not in COMMANDS:
        if {"-h", "--help", "help"} & set(words[:length]):
            print(_usage(group))
            return 0
        unknown = f"error: no command {name!r}\n" if name != group else ""
        print(unknown + _usage(group), file=sys.stderr)
        return 2
    command = import_module(f"beluga_mab.cli.{name.replace(' ', '_')}")
    parser = argparse.ArgumentParser(
        prog=f"beluga-mab {name}",
        description=COMMANDS[name] + ".",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    command.configure(parser)
    try:
        return int(command.run(parser.parse_intermixed_args(words[length:])))
    except (BelugaError, OSError) as error:
        print(f"error: {_cause(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
