"""A launch in the making: its graph, each node's parameters, and what it holds until the end."""

import json
import os
import shutil
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from beluga_mab.bringup.console_address import ConsoleAddress
from beluga_mab.bringup.dds import Domain
from beluga_mab.bringup.graph import (
    CAUSE,
    CONSOLE_VARIABLE,
    LAUNCH_VARIABLES,
    Graph,
    NodeSpec,
    Role,
)
from beluga_mab.bringup.parameter_values import to_ros
from beluga_mab.bringup.scratch import Scratch, clear_leftovers
from beluga_mab.common.errors import InputError
from beluga_mab.common.records import Phase
from beluga_mab.common.share import SHARE
from beluga_mab.common.topics import vehicle_name
from beluga_mab.components.settings import SETTINGS_OF, name_of
from beluga_mab.mission.config import Config

_OWN_A_CLOCK = ("simulator", "player")


class LaunchPlan:
    """Claims a ROS domain and a temporary folder, and describes the nodes that are added."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.domain = Domain(config)
        clear_leftovers()
        self._session = f"s{uuid.uuid4().hex[:12]}"
        self._scratch = Scratch()
        self.graph = Graph(str(self._scratch.path), config.respawn, config.log_level)
        self.held = ExitStack()
        """Locks that last as long as the run's own nodes."""
        self.salvage: Callable[[Phase, str], None] | None = None
        """Called with the outcome, if the main node did not end in order."""

    def add(
        self,
        executable: str,
        *,
        vehicle: int | None = None,
        role: Role = "needed",
        frames: bool = False,
        **parameters: Any,
    ) -> None:
        """Add one of our nodes, with its share of the configuration. Some handle `frames`."""
        config, namespace = self.config, self.config.root
        if executable in config.without:
            return
        if vehicle is not None:
            config, namespace = config.of_vehicle(vehicle), f"{namespace}/{vehicle_name(vehicle)}"
        if kind := SETTINGS_OF.get(executable):
            own = {name_of(kind, key): value for key, value in config.values(kind).items()}
            parameters = own | parameters
        self._add(executable, namespace, parameters, frames, role=role)

    def add_rviz(self) -> None:
        """Add rviz, if it is asked for or, by default, if it is installed and can be shown."""
        installed = shutil.which("rviz2") is not None
        if self.config.rviz and not installed:
            raise InputError("rviz: rviz2 is not on PATH; source a ROS 2 install that has it")
        if self.config.rviz or (self.config.rviz is None and installed and has_screen()):
            arguments = ["-d", str(SHARE / "config" / "search.rviz")]
            options = {"role": "viewer", "package": "rviz2", "arguments": arguments}
            self._add("rviz2", self.config.root, {}, True, **options)

    def add_console(self, address: ConsoleAddress, **options: Any) -> None:
        """Add the console. By default it opens a browser where rviz does not open."""
        rviz = any(node.role == "viewer" for node in self.graph.nodes)
        browser = has_screen() and not rviz if self.config.browser is None else self.config.browser
        self.add("console", **dict[str, Any](role="optional", browser=browser) | options)
        self.graph.nodes[-1].environment[CONSOLE_VARIABLE] = address.as_text()

    def _add(
        self, name: str, namespace: str, parameters: dict[str, Any], frames: bool, **options: Any
    ) -> None:
        values = {name: to_ros(value) for name, value in parameters.items()}
        values["use_sim_time"] = self.config.backend == "sim" and name not in _OWN_A_CLOCK
        file = self._scratch.path / f"{name}_{len(self.graph.nodes)}.yaml"
        text = json.dumps({"/**": {"ros__parameters": values}}, indent=1, ensure_ascii=False)
        file.write_text(text, "utf-8")
        environment = self.domain.environment(self._scratch.path, frames=frames)
        launch = self._session, self.graph.scratch, str(self.config.out or "")
        environment |= dict(zip(LAUNCH_VARIABLES, launch, strict=True))
        self.graph.nodes.append(NodeSpec(name, namespace or "/", str(file), environment, **options))

    def finish(self, orderly: bool) -> None:
        """End the run, once its own nodes have ended."""
        with self.held:
            if self.salvage and not orderly:
                self.salvage(*interruption(self._scratch.path))

    def close(self) -> None:
        """Clean up, once every node has ended."""
        self.held.close()
        self.domain.release()
        self._scratch.release()


def has_screen() -> bool:
    """Whether a window can be shown."""
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def interruption(scratch: Path) -> tuple[Phase, str]:
    """The outcome and reason for a search whose nodes are being shut down."""
    cause = scratch / CAUSE
    return (Phase.FAILED, cause.read_text()) if cause.exists() else (Phase.STOPPED, "interrupted")
