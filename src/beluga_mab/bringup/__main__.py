"""The `bringup` process: does for a launch file what needs more than a stock ROS's libraries.

It reads requests from one descriptor and answers on it, a JSON value a line. It checks the
arguments, makes the run's folder and holds the launch's locks, but starts no node.
"""

import json
import socket
import sys
from dataclasses import asdict
from typing import IO, Any

from beluga_mab.common.errors import BelugaError, InputError
from beluga_mab.common.signals import catching_signals
from beluga_mab.mission.arguments import describe_arguments, load_config
from beluga_mab.mission.config import Config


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


def _check_sim_time(request: dict[str, Any]) -> None:
    """A parent's `use_sim_time` must not be taken to mean that no real motor will turn."""
    if request["launch_file"] == "search" and request["use_sim_time"] is not None:
        simulated = load_config(request["arguments"], within=request["within"]).backend == "sim"
        if request["use_sim_time"] and not simulated:
            raise InputError("use_sim_time: the tank runs on real time; leave it out, or false")
        if simulated and not request["use_sim_time"]:
            print("warning: use_sim_time is false, but a simulation needs it", file=sys.stderr)


def _serve(channel: IO[str]) -> None:
    def answer(**content: Any) -> None:
        print(json.dumps(content), file=channel, flush=True)

    request = json.loads(channel.readline())
    if "arguments" not in request:
        answer(**_describe(request["launch_file"]))
        return
    if request["launch_file"] == "search":
        from beluga_mab.bringup.search_graph import search_graph as make_plan
    else:
        from beluga_mab.bringup.replay_graph import replay_graph as make_plan
    try:
        _check_sim_time(request)
        plan = make_plan(request["arguments"], request["within"])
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
