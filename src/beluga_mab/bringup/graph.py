"""The node graph, described once as data. `bringup.supervisor` and `bringup.ros_launch` run it."""

import os
import shutil
import tempfile
import uuid
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from signal import Signals
from typing import Any, Literal

from beluga_mab.bringup import dds
from beluga_mab.common import topics
from beluga_mab.common.errors import InputError
from beluga_mab.common.records import Phase
from beluga_mab.common.share import SHARE
from beluga_mab.mission.config import Config
from beluga_mab.mission.results import NOT_COMPLETED

PACKAGE = "beluga_mab"
CAUSE = "cause"
"""The file, in the scratch folder, that tells the nodes why they are being shut down."""

FINISHING = "finishing"
"""The file, in the scratch folder, that shows the main node to be writing its results."""

MAX_RESTARTS = 10
GAVE_UP = 2
"""The exit status of a node that a restart would not help."""

Action = Literal["ignore", "restart", "shut down"]


@dataclass(frozen=True)
class NodeSpec:
    """One process. The graph ends with its `main` node, and outlives an `optional` one."""

    executable: str
    namespace: str
    parameters: Mapping[str, Any] = field(default_factory=dict, hash=False)
    environment: Mapping[str, str] = field(default_factory=dict, hash=False)
    role: Literal["main", "needed", "optional"] = "needed"
    package: str = PACKAGE
    arguments: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        """The node's full name."""
        return f"{self.namespace.rstrip('/')}/{self.executable}"


class Graph:
    """The nodes of one launch, their scratch folder, and what the end of each node means."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.session = uuid.uuid4().hex[:12]
        self.nodes: list[NodeSpec] = []
        self.status: int | None = None
        self.cause = ""
        self.held: list[Any] = []
        """Locks that last as long as the launch."""
        self.salvage: Callable[[Phase, str], None] | None = None
        """Called with the outcome at the end, if the main node did not end in order."""
        self._restarts: Counter[NodeSpec] = Counter()
        self.domain = dds.Domain(config)
        self._scratch = tempfile.TemporaryDirectory(prefix="beluga_mab_")
        self.scratch = Path(self._scratch.name)
        self.configure(config)

    def configure(self, config: Config) -> None:
        """Give the nodes this configuration."""
        self.config = config
        (self.scratch / "config.json").write_text(config.as_json())

    def add(
        self,
        executable: str,
        *,
        vehicle: int = -1,
        role: Literal["main", "needed"] = "needed",
        clock: bool = False,
        frames: bool = False,
        **parameters: Any,
    ) -> None:
        """Add one of our nodes. `clock`: it needs /clock. `frames`: it sends or takes images."""
        namespace = self.config.root + (f"/{topics.vehicle_name(vehicle)}" if vehicle >= 0 else "")
        parameters |= {
            "config": str(self.scratch / "config.json"),
            "session": f"s{self.session}",
            "vehicle": vehicle,
            "use_sim_time": clock and self.config.backend == "sim",
        }
        environment = self.domain.environment(self.scratch, frames=frames)
        self.nodes.append(NodeSpec(executable, namespace or "/", parameters, environment, role))

    def add_rviz(self) -> None:
        """Add rviz, if it is asked for or, by default, if it is installed and can be shown."""
        installed = shutil.which("rviz2") is not None
        if self.config.rviz and not installed:
            raise InputError("rviz: rviz2 is not on PATH; source a ROS 2 install that has it")
        screen = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        if self.config.rviz or (self.config.rviz is None and installed and screen):
            self.nodes.append(
                NodeSpec(
                    "rviz2",
                    self.config.root or "/",
                    {"use_sim_time": self.config.backend == "sim"},
                    self.domain.environment(self.scratch, frames=True),
                    "optional",
                    "rviz2",
                    ("-d", str(SHARE / "config" / "search.rviz")),
                )
            )

    def ros_arguments(self) -> list[str]:
        """What every node is given after `--ros-args`, besides its namespace and parameters."""
        level, file = self.config.log_level, self.config.params_file
        return ["--log-level", level, *(["--params-file", str(file)] if file else [])]

    def on_exit(self, node: NodeSpec, code: int, *, ending: bool = False) -> Action:
        """What to do about a node's exit `code`. `ending`: the graph is being shut down anyway."""
        if node.role == "main" and code in (0, NOT_COMPLETED):
            self.status = code if self.status is None else self.status
            self.salvage = None
            return "ignore" if ending else "shut down"
        if ending or node.role == "optional":
            return "ignore"
        self._restarts[node] += 1
        if self.config.respawn and code != GAVE_UP and self._restarts[node] <= MAX_RESTARTS:
            return "restart"
        if self.status is None:
            if not (cause := self.scratch / CAUSE).exists():  # else the node has given its own
                cause.write_text(describe_exit(node, code))
            self.status, self.cause = 1, cause.read_text()
        return "shut down"

    def close(self) -> None:
        """Clean up, once every node has ended."""
        try:
            if self.salvage:
                self.salvage(*interruption(self.scratch))
        finally:
            for lock in (self.domain, *self.held):
                lock.release()
            self._scratch.cleanup()


def interruption(scratch: Path) -> tuple[Phase, str]:
    """The outcome and reason for a search whose nodes are being shut down."""
    cause = scratch / CAUSE
    return (Phase.FAILED, cause.read_text()) if cause.exists() else (Phase.STOPPED, "interrupted")


def describe_exit(node: NodeSpec, code: int) -> str:
    """How a node ended, in words."""
    how = f"was killed by {Signals(-code).name}" if code < 0 else f"ended early, with status {code}"
    return f"the node {node.label} {how}"
