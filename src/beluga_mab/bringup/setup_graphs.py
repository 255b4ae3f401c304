"""The launches of `setup`, one after another, all behind one address of the console.

The work is done at the bench, where no controller runs and the console opens the boards itself.
The bench may ask for a drive or a first search. Each is an ordinary search, and returns to it.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from beluga_mab.bringup.console_address import ConsoleAddress
from beluga_mab.bringup.launch_plan import LaunchPlan
from beluga_mab.bringup.search_graph import search_graph
from beluga_mab.bringup.stop_key import stop_key
from beluga_mab.bringup.supervisor import supervise
from beluga_mab.common.errors import BelugaError
from beluga_mab.common.operator_socket import Address, Listing
from beluga_mab.mission.config import Config
from beluga_mab.mission.lab import Lab
from beluga_mab.mission.pattern import pattern_arguments


def run_setup(folder: Path, arguments: Sequence[str], address: ConsoleAddress) -> int:
    """Go on until the user finishes at the bench, or interrupts. Returns the exit status."""
    options: dict[str, Any] = {"lab": str(folder)}
    while True:
        (lab := Lab(folder)).note(next="", failed=None)
        ended = supervise(_bench_graph(lab.config(*arguments), address, options))
        options["browser"] = False
        lab = Lab(folder)
        if ended.interrupted or not (stage := lab.notes["next"]):
            return 0 if ended.interrupted else ended.status
        run = lab.fresh(stage)
        try:
            config = _flight(lab, stage, run, arguments)
            ended = supervise(search_graph(config, address, stage=stage, **options))
        except (BelugaError, OSError) as error:
            lab.conclude(stage, str(error), "poor")
            continue
        _conclude(lab, stage, run, ended.cause)
        if ended.interrupted:
            return ended.status


def _bench_graph(config: Config, console: ConsoleAddress, options: dict[str, Any]) -> LaunchPlan:
    plan = LaunchPlan(config)
    address = Address.of(plan.domain.id, config.root)
    plan.held.callback(Listing(address).release)
    plan.held.enter_context(stop_key(address))
    plan.config = config.model_copy(update={"out": Path(plan.graph.scratch), "speed": 1.0})
    if config.backend == "sim":
        plan.add("simulator", frames=True)
    plan.add_console(console, role="main", frames=True, stage="bench", **options)
    return plan


def _flight(lab: Lab, stage: str, run: Path, arguments: Sequence[str]) -> Config:
    pattern = (
        pattern_arguments(lab.config(*arguments), lab.files) if stage == "drive" else arguments
    )
    return lab.config(*pattern, f"out:={run}", "autostart:=false", "rviz:=false")


def _conclude(lab: Lab, stage: str, run: Path, cause: str) -> None:
    if not (file := run / "summary.json").exists():
        lab.conclude(stage, f"It ended without a result: {cause or 'interrupted'}.", "poor")
        return
    summary = json.loads(file.read_bytes())
    completed, warnings = summary["outcome"] == "completed", summary["warnings"]
    grade = "poor" if not completed else "usable" if warnings else "good"
    text = f"It {summary['outcome']} after {summary['steps']} waypoints."
    if any("acts the wrong way" in warning for warning in warnings):
        lab.forget("motors")
        text, warnings = "A motor acted the wrong way, so check the motors' directions again.", []
    lab.conclude(stage, text, grade, warnings=warnings, run=run.name)
