"""The graph of a search."""

from functools import partial
from typing import Any

from beluga_mab.bringup.console_address import ConsoleAddress
from beluga_mab.bringup.launch_plan import LaunchPlan
from beluga_mab.bringup.stop_key import stop_key
from beluga_mab.common.operator_socket import Address, Listing
from beluga_mab.components.settings import OF_EACH_VEHICLE
from beluga_mab.mission.config import Config
from beluga_mab.mission.folder import RunFolder
from beluga_mab.mission.inputs import prepare
from beluga_mab.mission.results import salvage


def search_graph(
    config: Config, console: ConsoleAddress | None = None, **console_options: Any
) -> LaunchPlan:
    """Check the search's inputs, make the run's folder and describe the nodes."""
    if config.console and not console:
        console = ConsoleAddress.fresh(config.console_port)
    config, inputs = prepare(config)
    plan = LaunchPlan(config)
    address = Address.of(plan.domain.id, config.root)
    try:
        plan.add_rviz()
        plan.held.callback(Listing(address).release)
        folder = RunFolder(config, inputs)
    except BaseException:
        plan.close()
        raise
    plan.held.callback(folder.release)
    plan.held.enter_context(stop_key(address))
    plan.salvage = partial(salvage, folder.path, config)
    plan.config = folder.config.model_copy(update={"out": folder.path})
    images = config.vision == "images"

    # Those that take longest to start come first.
    plan.add("planner")
    if config.backend == "sim":
        plan.add("simulator", frames=images)
    if images:
        plan.add("tracker", frames=True)
    for vehicle in range(config.vehicles):
        for node in OF_EACH_VEHICLE:
            if node != "bridge" or config.board == "rosserial":
                plan.add(node, vehicle=vehicle)
    plan.add("sensor")
    plan.add("recorder", role="main", frames=config.record_images)
    plan.add("visualizer", role="optional")
    if console:
        plan.add_console(console, **console_options)
    return plan
