"""The console at `setup`'s bench, where it has the boards to itself and stands in for a planner."""

from pathlib import Path
from typing import Any

from std_msgs.msg import Float64

from beluga_mab.bringup.graph import FINISHING
from beluga_mab.common import topics
from beluga_mab.common.errors import BelugaError
from beluga_mab.common.operator_socket import STOPS, Address, Reply, Server
from beluga_mab.console.frames import Frames
from beluga_mab.console.guide import Guide
from beluga_mab.mission.lab import Lab
from beluga_mab.nodes.base import BelugaNode

_NO_SEARCH = "no search is running at this step of the set-up"


class Bench:
    """Every way of stopping a search ends the step that is under way, and with it any pulse."""

    def __init__(self, node: BelugaNode[Any], folder: Path, frames: Frames) -> None:
        self._node = node
        vehicles = range(node.settings.vehicles if node.simulated else 0)
        self._holds = [node.advertise(topics.HOLD, vehicle) for vehicle in vehicles]
        self.guide = Guide(
            Lab(folder), frames, scratch=node.scratch, hands=self._hold, leave=self._leave
        )
        self._operator = Server(Address.of(node.context.get_domain_id(), node.root), self.call)
        node.listen(topics.EMERGENCY_STOP, 0, lambda down: self.press_stop() if down else None)

    def work(self) -> None:
        """Answer `./run call`, and the terminal's stop key."""
        self._operator.poll()

    def close(self) -> None:
        """Leave the motors off, and tell the launch that all is well."""
        self.guide.job.close()
        self._operator.close()
        (self._node.scratch / FINISHING).write_text("0")

    def press_stop(self) -> None:
        """End the step, and allow no pulse until `reset`."""
        self.guide.job.latched = True
        self.guide.job.stop.set()

    def call(self, service: str) -> Reply:
        """Grant only the services that stop, and the one that releases an emergency stop."""
        job = self.guide.job
        if service == "emergency_stop":
            self.press_stop()
        elif service in STOPS:
            job.stop.set()
        elif service == "reset":
            job.latched = False
        else:
            return False, _NO_SEARCH
        return True, "the motors are off"

    def drive(self, vehicle: int, forward: float, turn: float, up: float) -> None:
        """Refuse."""
        raise BelugaError(_NO_SEARCH)

    def go_to(self, vehicle: int, x: float, y: float) -> None:
        """Refuse."""
        raise BelugaError(_NO_SEARCH)

    def set_gain(self, vehicle: int, name: str, value: float) -> Reply:
        """Refuse."""
        return False, _NO_SEARCH

    def _hold(self, vehicle: int, height: float) -> None:
        if self._holds:
            self._holds[vehicle].publish(Float64(data=height))

    def _leave(self) -> None:
        self._node.exit_status = 0
