"""`call`: the operator's services, where the `ros2` command is not installed."""

import argparse
import sys

from beluga_mab.common.topics import SERVICES


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("service", choices=SERVICES)
    parser.add_argument("--namespace", default="/tank", help="of the search (default: /tank)")


def run(args: argparse.Namespace) -> int:
    """Call the service and print the answer. The status is 1 if the planner refuses."""
    from beluga_mab.nodes.supervisor import require_ros

    require_ros("or use `ros2 service call`")
    from beluga_mab.nodes.client import trigger

    granted, message = trigger(f"/{args.namespace.strip('/')}/{args.service}".replace("//", "/"))
    print(message, file=sys.stdout if granted else sys.stderr)
    return 0 if granted else 1
