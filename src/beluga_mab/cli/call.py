"""`call`: the operator's services, straight to the planner of the search that is running."""

import argparse
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor

from beluga_mab.common.errors import BelugaError, InputError
from beluga_mab.common.operator_socket import STOPS, Address, Reply, call, running_searches
from beluga_mab.common.topics import SERVICES

_NAMESPACE = re.compile(r"(?=.{,200}$)([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", re.ASCII)


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("service", choices=SERVICES)
    parser.add_argument("--namespace", help="of the search, if several run or it runs elsewhere")


def run(args: argparse.Namespace) -> int:
    """Make the request and print the answer. The status is 1 if a planner refuses."""
    running = running_searches()
    chosen = [address for address in running if _is_meant(address, args.namespace)]
    if not chosen:
        return _show(*_call_elsewhere(args, running))
    if len(chosen) == 1:
        return _show(*call(chosen[0], args.service))
    if args.service not in STOPS:
        raise BelugaError(
            f"several searches are running: {', '.join(map(str, chosen))}; "
            "choose one with --namespace or ROS_DOMAIN_ID"
        )
    with ThreadPoolExecutor(len(chosen)) as pool:  # a planner that hangs must hold up no other
        answers = {address: pool.submit(call, address, args.service) for address in chosen}
    status = 0
    for address, answer in answers.items():
        granted, message = (False, str(error)) if (error := answer.exception()) else answer.result()
        status |= _show(granted, f"{address}: {message}")
    return status


def _is_meant(address: Address, namespace: str | None) -> bool:
    domain = os.environ.get("ROS_DOMAIN_ID", "").strip()
    return address == Address.of(
        domain if domain.isdecimal() else address.domain,
        address.namespace if namespace is None else namespace,
    )


def _call_elsewhere(args: argparse.Namespace, running: list[Address]) -> Reply:
    """Through ROS, for a search of another user or computer."""
    beyond = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "SUBNET"
    others = f"; this user runs only {', '.join(map(str, running))}" if running else ""
    if args.namespace is None and not (beyond or os.environ.get("ROS_STATIC_PEERS")):
        domain = os.environ.get("ROS_DOMAIN_ID")
        raise BelugaError(
            f"no search is running{f' in ROS domain {domain}' if domain else ''}{others}. "
            "For that of another user or computer, give its --namespace"
        )
    namespace = "tank" if args.namespace is None else args.namespace.strip("/")
    if not _NAMESPACE.fullmatch(namespace):
        raise InputError(f"--namespace: {args.namespace!r} is not a ROS namespace, such as /tank")
    from beluga_mab.bringup.supervisor import require_ros

    require_ros("or use `ros2 service call`")
    from beluga_mab.nodes.client import trigger

    try:
        return trigger(f"/{namespace}/{args.service}".replace("//", "/"))
    except BelugaError as error:
        raise BelugaError(f"{error}{others}") from None


def _show(granted: bool, message: str) -> int:
    print(message, file=sys.stdout if granted else sys.stderr)
    return 0 if granted else 1
