"""The planner node: waypoints, belief and status out, and the operator's services."""

import os
import sys
from functools import partial

from geometry_msgs.msg import PoseStamped
from std_srvs.srv import Trigger

from beluga_mab.bringup.graph import CAUSE, FINISHING, GAVE_UP
from beluga_mab.common import codec, topics
from beluga_mab.common.inputs import read_inputs
from beluga_mab.common.operator_socket import Address, Server
from beluga_mab.components.planner import Planner, RefusalError
from beluga_mab.nodes.base import BelugaNode, run
from beluga_mab.planning.journal import JOURNAL, Journal
from beluga_mab.planning.readiness import SILENT_S, START_WITHIN_S

POLL_S = 0.02


class PlannerNode(BelugaNode):
    """One for the whole search. It is never given the field's true values."""

    def __init__(self) -> None:
        super().__init__("planner")
        self._planner = Planner(
            self,
            self.config,
            read_inputs(self.folder).without_truth(),
            Journal(self.folder / JOURNAL),
            memory=self.scratch / "planner.json",
        )
        for name in topics.SERVICES:
            self.create_service(Trigger, name, partial(self._serve, name))
        for vehicle in range(self.config.vehicles):
            self.listen(topics.GOAL, vehicle, partial(self._on_goal, vehicle))
        address = Address.of(os.environ.get("ROS_DOMAIN_ID") or 0, self.root)
        self._server = Server(address, self._planner.serve)
        self._recorder_missed = False
        self.every(0.5, self._watch_recorder)

    def work(self) -> float:
        """Answer `./run call`."""
        self._server.poll()
        return POLL_S

    def close(self) -> None:
        """Have `./run call` wait for our successor."""
        self._server.close()

    def _serve(self, name: str, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success, response.message = self._planner.serve(name)
        return response

    def _watch_recorder(self) -> None:
        """The recorder writes to the terminal and ends the launch. If it hangs, we do both."""
        readiness = self._planner.readiness
        silence = readiness.silence("recorder")
        if not readiness.has_heard("recorder"):
            silence -= START_WITHIN_S
        if silence < SILENT_S or (self.scratch / FINISHING).exists():
            self._recorder_missed = False
        elif silence > SILENT_S + self.config.patience:
            (self.scratch / CAUSE).write_text(f"the recorder has been silent for {silence:.0f} s")
            self.exit_status = GAVE_UP
        elif not self._recorder_missed:
            self._recorder_missed = True
            print("the recorder has fallen silent; the search waits for it", file=sys.stderr)

    def _on_goal(self, vehicle: int, goal: PoseStamped) -> None:
        stamp = codec.to_seconds(goal.header.stamp)
        try:
            if goal.header.frame_id not in ("", topics.MAP_FRAME):
                raise RefusalError(f"its frame should be {topics.MAP_FRAME}")
            if stamp and not self.is_fresh(stamp):
                raise RefusalError("its stamp is not of the present")
            self._planner.go_to(vehicle, goal.pose.position.x, goal.pose.position.y)
        except RefusalError as refusal:
            self.get_logger().warning(f"goal refused: {refusal}")


if __name__ == "__main__":
    run(PlannerNode)
