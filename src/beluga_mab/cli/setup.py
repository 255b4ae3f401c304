"""`setup`: a tank's first day, guided by the console."""

import argparse
import shlex

from beluga_mab.common.errors import InputError

_OF_THE_LAUNCHES = ("namespace", "network", "console_port", "browser", "log_level", "speed", "seed")
_OF_THE_SEARCH = ("policy", "steps", "time_budget")


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.epilog = (
        "The page writes FOLDER/lab.yaml step by step. Run this again to go on, or redo a step.\n"
        "These arguments of `search` apply to this command's launches:\n"
        f"  {', '.join(_OF_THE_LAUNCHES + _OF_THE_SEARCH)}"
    )
    parser.add_argument(
        "arguments", nargs="*", metavar="[FOLDER] name:=value", help="default: lab, or rehearsal"
    )
    parser.add_argument(
        "--rehearse", action="store_true", help="practise on an uncalibrated simulated tank"
    )


def run(args: argparse.Namespace) -> int:
    """Serve the guide until the user has finished."""
    from beluga_mab.bringup.console_address import ConsoleAddress
    from beluga_mab.bringup.setup_graphs import run_setup
    from beluga_mab.bringup.supervisor import require_ros
    from beluga_mab.common.files import absolute_path
    from beluga_mab.mission.arguments import load_config
    from beluga_mab.mission.lab import Lab

    arguments = [word for word in args.arguments if ":=" in word]
    folders = [word for word in args.arguments if ":=" not in word]
    if len(folders) > 1:
        raise InputError(f"give one folder, not {' and '.join(folders)}")
    for name in (word.partition(":=")[0].strip().lower() for word in arguments):
        if name not in _OF_THE_LAUNCHES + _OF_THE_SEARCH:
            raise InputError(f"{name}: is not an argument of `setup`; use the page, or lab.yaml")
    require_ros("the `board` and `calibrate` commands need neither")
    folder = absolute_path(folders[0] if folders else "rehearsal" if args.rehearse else "lab")
    lab = Lab(folder)
    config = lab.config(*arguments) if lab.file.exists() else load_config(arguments)
    if config.speed != 1 and not (args.rehearse or lab.file.exists()):
        raise InputError("speed: the tank runs only at 1; a rehearsal can be hurried")
    address = ConsoleAddress.fresh(config.console_port)
    lab.prepare(rehearse=args.rehearse, seed=config.seed)
    status = run_setup(folder, arguments, address)
    if "search" in Lab(folder).notes["steps"]:
        print(f"to fly: ./run search {shlex.quote(f'config:={lab.file}')}")
    else:
        print(f"to go on: ./run setup {shlex.quote(str(folder))}")
    return status
