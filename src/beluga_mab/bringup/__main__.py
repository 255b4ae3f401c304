"""The `bringup` process: does for a launch file what needs more than a stock ROS's libraries.

It reads requests from one descriptor and answers on it, a JSON value a line. It checks the
arguments, makes the run's folder and holds the launch's locks, but starts no node.
"""

import json
import socket
import sys
from dataclasses import asdict
from typing import IO, TYPE_CHECKING, Any

from beluga_mab.common.errors import BelugaError
from beluga_mab.common.signals import catching_signals
from beluga_mab.components.settings import SETTINGS_OF, key_of
from beluga_mab.mission.arguments import describe_arguments, load_config
from beluga_mab.mission.config import Config
from beluga_mab.mission.params_file import check_sim_time

if TYPE_CHECKING:
    from beluga_mab.bringup.launch_plan import LaunchPlan


def _describe(launch_file: str) -> dict[str, Any]:
    """The arguments, and the sections whose keys are arguments too."""
    sections = {key.partition(".")[0] for key in Config.declarations() if "." in key}
    if launch_file == "search":
        return {
            "arguments": describe_arguments(),
            "sections": [*sections, "options", "per_vehicle"],
        }
    from beluga_mab.bringup.replay_graph import OF_PERCEPTION, describe_replay

    return {"arguments": describe_replay(), "sections": [*sections.intersection(OF_PERCEPTION)]}


def _search_graph(request: dict[str, Any]) -> "LaunchPlan":
    """What a parent launch sets for every node counts as arguments, which ours override."""
    from beluga_mab.bringup.search_graph import search_graph

    inherited = [
        f"{key}:={value if isinstance(value, str) else json.dumps(value)}"
        for name, value in request["parameters"].items()
        for key in {key_of(kind, name) for kind in SETTINGS_OF.values()} - {None}
    ]
    config = load_config([*inherited, *request["arguments"]], within=request["within"])
    for file in request["files"]:
        print(f"warning: {file} sets nothing in a search; give it as params_file", file=sys.stderr)
    if "use_sim_time" in request["parameters"]:
        check_sim_time(request["parameters"]["use_sim_time"], config)
    return search_graph(config)


def _replay_graph(request: dict[str, Any]) -> "LaunchPlan":
    from beluga_mab.bringup.replay_graph import replay_graph

    return replay_graph(request["arguments"], request["within"])


def _serve(channel: IO[str]) -> None:
    def answer(**content: Any) -> None:
        print(json.dumps(content), file=channel, flush=True)

    request = json.loads(channel.readline())
    if "arguments" not in request:
        answer(**_describe(request["launch_file"]))
        return
    try:
        plan = (_search_graph if request["launch_file"] == "search" else _replay_graph)(request)
    except (BelugaError, OSError) as error:
        answer(error=str(error))
        return
    answer(**asdict(plan.graph))
    # If the launcher is killed its nodes still need their folder, and the next launch clears it.
    for request in map(json.loads, channel):
        if "orderly" in request:
            plan.finish(request["orderly"])
        else:
            plan.close()
        answer()


if __name__ == "__main__":
    with catching_signals():  # Ctrl-C is the launcher's to act on
        _serve(socket.socket(fileno=int(sys.argv[1])).makefile("rw"))
