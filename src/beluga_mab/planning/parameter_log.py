"""Keeps a record of every node's parameters, and checks them against the planner's."""

import contextlib
import json
from pathlib import Path
from typing import Any

from beluga_mab.bandit.settings import ROUTE_POLICIES
from beluga_mab.common import topics
from beluga_mab.common.records import NOTE, Event, Parameters
from beluga_mab.common.wire import Wire
from beluga_mab.planning.readiness import Readiness

PARAMETER_LOG = "parameters.jsonl"

_MAY_DIFFER = ("control.", "out")
"""Gains change in flight and from vehicle to vehicle. Whatever else two nodes take must agree."""

_NEWS_S = 5.0
_ONLOOKERS = ("visualizer", "console", "player")


class ParameterLog:
    """Writes a line with all of a node's values when it is first heard, and one for each change."""

    def __init__(self, wire: Wire, own: dict[str, Any], readiness: Readiness, path: Path) -> None:
        self._wire, self._own, self._readiness, self._path = wire, own, readiness, path
        self._latest: dict[str, dict[str, Any]] = {}
        self._written = set(path.read_bytes().splitlines() if path.exists() else ())
        self._publish_event = wire.sender(topics.EVENTS)
        wire.listen(topics.PARAMETERS, 0, self._on_parameters)

    def _on_parameters(self, parameters: Parameters) -> None:
        node, before = parameters.node, self._latest.get(parameters.node, {})
        try:
            values = dict(json.loads(parameters.values))
        except (ValueError, TypeError):
            return
        if node not in _ONLOOKERS:
            self._compare(node, values)
        self._latest[node] = before | values
        news = {key: value for key, value in values.items() if before.get(key, ...) != value}
        line = json.dumps({"stamp": parameters.stamp, "node": node, "values": news}).encode()
        if not news or line in self._written:  # a restarted planner hears the history again
            return
        with contextlib.suppress(OSError), self._path.open("ab") as file:  # the journal will tell
            file.write(line + b"\n")
        if abs(parameters.stamp - self._wire.stamp()) > _NEWS_S:
            return  # it was before this planner's time
        for key in sorted(news.keys() & before.keys()):
            text = f"{node}: {key} was changed from {before[key]} to {news[key]}"
            self._publish_event(Event(parameters.stamp, -1, NOTE, text))

    def _compare(self, node: str, values: dict[str, Any]) -> None:
        self._readiness.disagreements.pop(node, None)
        for key in sorted(values.keys() & self._own.keys()):
            theirs, ours = _portable(values[key]), _portable(self._own[key])
            # Of the policy, the sensor only needs to know whether it reads along the path.
            if key == "policy" and (theirs in ROUTE_POLICIES) == (ours in ROUTE_POLICIES):
                continue
            if theirs != ours and not key.startswith(_MAY_DIFFER):
                self._readiness.disagreements[node] = (
                    f"{node}: its {key} is {json.dumps(theirs)}, but the planner's is "
                    f"{json.dumps(ours)}; start both with the same"
                )


def _portable(value: Any) -> Any:
    """Another computer, or a run's folder, may keep the same file in another place."""
    if isinstance(value, list):
        return [_portable(item) for item in value]
    return Path(value).name if isinstance(value, str) and value.startswith("/") else value
