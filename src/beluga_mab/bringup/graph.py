"""The node graph as data, and what the end of each node means for the others.

Both launchers follow it: `supervisor` and `ros_launch`. The second runs under the Python of a stock
ROS, so this file imports only the standard library.
"""

import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from signal import Signals
from typing import Literal

PACKAGE = "beluga_mab"
LAUNCH_VARIABLES = "BELUGA_MAB_SESSION", "BELUGA_MAB_SCRATCH", "BELUGA_MAB_RUN"
"""In a node's environment: its launch's id, that launch's temporary folder, and the run's."""

CONSOLE_VARIABLE = "BELUGA_MAB_CONSOLE"
"""The console's port and token. A ROS parameter would show the token to all, and enter the bag."""

CAUSE = "cause"
"""The file, in the scratch folder, that tells the nodes why they are being shut down."""

FINISHING = "finishing"
"""The file that shows the main node to be writing its results, and then holds the exit status."""

MAX_RESTARTS = 10
GAVE_UP = 2
"""The exit status of a node that a restart would not help."""

GRACE_S, FINISHING_S = 5.0, 120.0
"""How long a node may take to end, and the main one once it has begun to write its results."""

Role = Literal["main", "needed", "optional", "viewer"]


@dataclass(frozen=True)
class NodeSpec:
    """One process.

    The run ends with its `main` node, and fails without a `needed` one. A `viewer` stays until it
    is closed, and the `optional` nodes, which draw for it, stay as long.
    """

    executable: str
    namespace: str
    params_file: str
    environment: dict[str, str] = field(hash=False)
    role: Role = "needed"
    package: str = PACKAGE
    arguments: list[str] = field(default_factory=list, hash=False)

    def describe_exit(self, code: int) -> str:
        """How the node ended, in words."""
        how = f"was killed by {Signals(-code).name}" if code < 0 else f"ended, with status {code}"
        return f"the node {self.namespace.rstrip('/')}/{self.executable} {how}"


@dataclass
class Graph:
    """The nodes of one launch, and the temporary folder that they share."""

    scratch: str
    respawn: bool
    log_level: str
    nodes: list[NodeSpec] = field(default_factory=list)


class Lifecycle:
    """Follows the nodes as they end. `status` and `cause` then give the launch's outcome.

    `on_finish` is called once the run's own nodes have ended, with whether the main one did so in
    order.
    """

    def __init__(self, graph: Graph, on_finish: Callable[[bool], None]) -> None:
        self._graph, self._on_finish = graph, on_finish
        self._restarts: Counter[NodeSpec] = Counter()
        self._orderly = self._ending = False
        self.running = set(graph.nodes)
        self.interrupted = False
        self.status, self.cause = 1, ""

    def on_exit(self, node: NodeSpec, code: int) -> bool:
        """Note a node's exit `code`, and return whether to start it again."""
        if node.role == "main" and code == 0 and (status := self._note(FINISHING)):
            self._orderly = self._ending = True
            if not self.cause:
                self.status = int(status)
        elif not (self._ending or self.interrupted or node.role == "viewer"):
            self._restarts[node] += 1
            if self._graph.respawn and code != GAVE_UP and self._restarts[node] <= MAX_RESTARTS:
                _say(f"{node.describe_exit(code)}; restarting it")
                return True
            if node.role == "optional":
                _say(f"{node.describe_exit(code)}; the rest goes on without it")
            else:
                self._fail(node.describe_exit(code))
        self.running.remove(node)
        if node.role in ("main", "needed") and not self._with_role("main", "needed"):
            self._on_finish(self._orderly)
            if self._with_role("viewer") and not self.interrupted:
                _say("rviz stays open until you close it, or press Ctrl-C")
        return False

    def to_stop(self) -> set[NodeSpec]:
        """The nodes that should now be told to end."""
        if self.interrupted or (self._ending and not self._with_role("viewer")):
            return set(self.running)
        return self._with_role("main", "needed") if self._ending else set()

    def _fail(self, cause: str) -> None:
        self._ending, self.cause = True, self._note(CAUSE) or cause  # the node may give its own
        Path(self._graph.scratch, CAUSE).write_text(self.cause)
        _say(f"error: {self.cause}")

    def _with_role(self, *roles: Role) -> set[NodeSpec]:
        return {node for node in self.running if node.role in roles}

    def _note(self, name: str) -> str:
        path = Path(self._graph.scratch, name)
        return path.read_text() if path.exists() else ""


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
