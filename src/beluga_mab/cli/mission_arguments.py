"""The `name:=value` arguments that `search` and `simulate` share."""

import argparse
from typing import Any


class _Help(argparse.Action):
    """Lists the parameters too, importing the configuration only when asked."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any) -> None:
        from beluga_mab.mission.arguments import describe_arguments

        print(f"usage: {parser.prog} [name:=value ...]\n\n{parser.description}\n")
        for name, (default, meaning) in describe_arguments().items():
            print(f"  {name:<20}{meaning}" + f" [{default}]" * (default != "null"))
        print("\nOthers are written section.key:=value; docs/reference.md lists them all.")
        parser.exit()


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.conflict_handler = "resolve"
    group = parser.add_argument_group("parameters")
    group.add_argument("-h", "--help", action=_Help, nargs=0)
    parser.add_argument("arguments", nargs="*", metavar="name:=value")
