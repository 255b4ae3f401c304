"""The planner node: waypoints, belief and status out, and the operator's services."""

from collections.abc import Callable
from functools import partial

from geometry_msgs.msg import PoseStamped
from std_srvs.srv import Trigger

from beluga_mab.common import codec, topics
from beluga_mab.mission.inputs import read_inputs
from beluga_mab.mission.journal import JOURNAL, Journal
from beluga_mab.mission.planner import Planner, RefusalError
from beluga_mab.nodes.base import BelugaNode, run


class PlannerNode(BelugaNode):
    """One for the whole search. It is never given the field's true values."""

    def __init__(self) -> None:
        super().__init__("planner")
        self._planner = Planner(
            self,
            self.config,
            read_inputs(self.folder)._replace(values=[]),
            Journal(self.folder / JOURNAL),
            memory=self.scratch / "planner.json",
        )
        for name in topics.SERVICES:
            self.create_service(Trigger, name, partial(self._serve, getattr(self._planner, name)))
        for vehicle in range(self.config.vehicles):
            self.listen(topics.GOAL, vehicle, partial(self._on_goal, vehicle))

    def _serve(
        self, action: Callable[[], None], _: Trigger.Request, response: Trigger.Response
    ) -> Trigger.Response:
        try:
            action()
        except RefusalError as refusal:
            response.success, response.message = False, str(refusal)
        else:
            response.success, response.message = True, str(self._planner.status.phase)
        return response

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
