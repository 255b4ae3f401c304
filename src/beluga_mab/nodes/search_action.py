"""The search as a ROS action, with feedback and cancel."""

from collections.abc import Sequence
from typing import Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.task import Future

from beluga_mab.action import Search
from beluga_mab.common.records import OUTCOMES, Phase
from beluga_mab.components.planner import Planner
from beluga_mab.nodes.base import BelugaNode

ACTION = "search"
FEEDBACK_PERIOD_S = 0.2


class SearchAction:
    """A goal starts the search, or follows it. There is one search, and so one goal at a time.

    In simulation a goal waits for the parts to be ready. On the tank it is then refused, since
    nobody would expect the motors to start later.
    """

    def __init__(
        self, node: BelugaNode[Any], planner: Planner, points: Sequence[Sequence[float]]
    ) -> None:
        self._node, self._planner, self._points = node, planner, points
        self._taken = False
        self._following: tuple[Any, Future] | None = None
        self._server = ActionServer(
            node,
            Search,
            ACTION,
            self._execute,
            goal_callback=self._take,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        node.every(FEEDBACK_PERIOD_S, self._follow)

    def _take(self, _goal: Search.Goal) -> GoalResponse:
        taken, self._taken = self._taken, True
        return GoalResponse.REJECT if taken else GoalResponse.ACCEPT

    async def _execute(self, goal: Any) -> Search.Result:
        self._following = goal, (ended := Future(executor=self._node.executor))
        outcome, reason = await ended
        if goal.is_cancel_requested:
            goal.canceled()
        elif outcome == Phase.COMPLETED:
            goal.succeed()
        else:
            goal.abort()
        self._taken = False
        folder = str(self._node.folder).encode(errors="backslashreplace").decode()
        return self._with_answer(Search.Result(outcome=outcome, reason=reason, folder=folder))

    def _follow(self) -> None:
        if not self._following:
            return
        (goal, ended), planner = self._following, self._planner
        granted, refusal = True, ""
        if goal.is_cancel_requested:
            planner.end(Phase.STOPPED, "the action was cancelled")
        elif not planner.started:
            granted, refusal = planner.serve("start")
        status = planner.status
        if status.phase in OUTCOMES or not (granted or self._node.simulated):
            self._following = None
            over = status.phase in OUTCOMES
            ended.set_result((str(status.phase), status.reason) if over else ("refused", refusal))
        else:
            feedback = Search.Feedback(phase=str(status.phase), reason=status.reason)
            feedback.steps = status.steps
            goal.publish_feedback(self._with_answer(feedback))

    def _with_answer(self, message: Any) -> Any:
        belief = self._planner.dispatcher.belief
        message.step, message.arm = belief.step, belief.best if belief.step else -1
        if belief.step:
            message.position.x, message.position.y, message.position.z = self._points[belief.best]
            message.probability = float(belief.probability)
        return message
