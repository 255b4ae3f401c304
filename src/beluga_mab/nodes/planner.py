"""The planner node: waypoints, belief and status out; the operator's services, and the action."""

import math
import sys
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseStamped
from std_srvs.srv import Trigger

from beluga_mab.bringup.graph import CAUSE, FINISHING, GAVE_UP
from beluga_mab.common import codec, topics
from beluga_mab.common.inputs import read_inputs
from beluga_mab.common.operator_socket import Address, Listing, Server
from beluga_mab.common.records import NOTE, OUTCOMES, Event, Health, Phase
from beluga_mab.components.planner import Planner, RefusalError
from beluga_mab.mission.arguments import settle
from beluga_mab.mission.progress_display import ProgressDisplay
from beluga_mab.nodes.base import BelugaNode
from beluga_mab.nodes.process import run
from beluga_mab.nodes.search_action import SearchAction
from beluga_mab.planning.journal import JOURNAL, Journal
from beluga_mab.planning.parameter_log import PARAMETER_LOG, ParameterLog
from beluga_mab.planning.readiness import SILENT_S
from beluga_mab.planning.settings import PlannerNodeSettings
from beluga_mab.planning.watchdog import Watchdog

POLL_S = 0.02
LINGER_S = 1.0
"""How long a planner that runs alone repeats the outcome, before it ends."""


class PlannerNode(BelugaNode[PlannerNodeSettings]):
    """One for the whole search. It never passes the field's true values to the policy.

    Alone, it does what a launch would: it makes the run's folder and, if no recorder has joined
    it, writes the results.
    """

    def __init__(self) -> None:
        super().__init__("planner", PlannerNodeSettings)
        settings, inputs = self.settings, read_inputs(self.folder)
        self._planner = planner = Planner(
            self,
            settings,
            inputs.without_truth(),
            Journal(self.folder / JOURNAL),
            memory=self.scratch / "planner.json" if self.launched else None,
            alone=not self.launched,
        )
        own = settings.values(PlannerNodeSettings)
        ParameterLog(self, own, planner.readiness, self.folder / PARAMETER_LOG)
        for name in topics.SERVICES:
            self.create_service(Trigger, name, partial(self._serve, name))
        self._action = SearchAction(self, planner, inputs.points)
        for vehicle in range(settings.vehicles):
            self.listen(topics.GOAL, vehicle, partial(self._on_goal, vehicle))
        self._publish_event = self.sender(topics.EVENTS)
        self._server = Server(self._address, planner.serve)
        self._recorder = Watchdog(planner.clock, "recorder", settings.patience)
        self.listen_to_health(self._on_health)
        self._ends_at = math.inf
        if self.launched:
            self.every(0.5, self._watch_recorder)
        else:
            self._display = ProgressDisplay()
            self.listen(topics.STATUS, 0, self._display.show)
            self.listen(topics.EVENTS, 0, self._display.tell)
            self.every(0.1, self._finish_when_due)

    def configure(self, given: dict[str, Any]) -> PlannerNodeSettings:
        """Alone, the node checks its inputs and makes the run's folder."""
        self._address = Address.of(self.context.get_domain_id(), self.root)
        if self.launched:
            return super().configure(given)
        from beluga_mab.mission.folder import RunFolder
        from beluga_mab.mission.inputs import prepare

        config, inputs = prepare(settle(given | {"namespace": self.root or "/"}))
        self._listing = Listing(self._address)
        folder = RunFolder(config, inputs, PlannerNodeSettings)
        self.folder = folder.path
        self._config = folder.config.model_copy(update={"out": folder.path})
        return self._config

    def work(self) -> float:
        """Answer `./run call`."""
        self._server.poll()
        return POLL_S

    def close(self) -> None:
        """Have `./run call` wait for our successor."""
        self._server.close()

    def interrupt(self) -> None:
        """A launch may start us again. Alone, this is the end of the search."""
        if self.launched:
            super().interrupt()
        else:
            self._planner.end(Phase.STOPPED, "interrupted")

    def _finish_when_due(self) -> None:
        status = self._planner.status
        if status.phase in OUTCOMES:
            self._ends_at = min(self._ends_at, self.steady() + LINGER_S)
        if self.steady() < self._ends_at or self.exit_status is not None:
            return
        from beluga_mab.mission.results import NOT_COMPLETED, write_results

        self._display.close()
        if self._recorder.heard_within(SILENT_S + LINGER_S):
            self.exit_status = 0 if status.phase == Phase.COMPLETED else NOT_COMPLETED
        else:
            self.exit_status = write_results(self.folder, self._config, status)

    def _serve(self, name: str, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success, response.message = self._planner.serve(name)
        return response

    def _on_health(self, health: Health) -> None:
        if health.name == "recorder":
            self._recorder.feed()

    def _watch_recorder(self) -> None:
        """The recorder writes to the terminal and ends the launch. If it hangs, we do both."""
        if not (self.scratch / FINISHING).exists():
            notice = "the recorder has fallen silent; the search waits for it"
            say = partial(print, notice, file=sys.stderr)
            self._recorder.check(on_silent=say, on_lost=self._give_up)

    def _give_up(self, reason: str) -> None:
        (self.scratch / CAUSE).write_text(reason)
        self.exit_status = GAVE_UP

    def _on_goal(self, vehicle: int, goal: PoseStamped) -> None:
        stamp = codec.to_seconds(goal.header.stamp)
        try:
            if goal.header.frame_id not in ("", topics.MAP_FRAME):
                raise RefusalError(f"its frame should be {topics.MAP_FRAME}")
            if stamp and not self.is_fresh(stamp):
                raise RefusalError("its stamp is not of the present")
            self._planner.go_to(vehicle, goal.pose.position.x, goal.pose.position.y)
        except RefusalError as refusal:
            self.get_logger().warning(text := f"goal refused: {refusal}")
            self._publish_event(Event(self.stamp(), vehicle, NOTE, text))


if __name__ == "__main__":
    run(PlannerNode)
