"""The graph of a search."""

from collections.abc import Iterable
from functools import partial

from beluga_mab.bringup.graph import Graph
from beluga_mab.common.operator_socket import Address, Listing
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.folder import RunFolder
from beluga_mab.mission.inputs import prepare
from beluga_mab.mission.params_file import plain_params
from beluga_mab.mission.results import salvage


def search_graph(arguments: Iterable[str]) -> Graph:
    """Check `name:=value` arguments, make the run's folder and describe the nodes."""
    config, inputs = prepare(load_config(arguments))
    params = config.params_file and plain_params(config.params_file, config)
    graph = Graph(config)
    try:
        graph.add_rviz()
        graph.held.append(Listing(Address.of(graph.domain.id, config.root)))
        folder = RunFolder(config, inputs)
    except BaseException:
        graph.close()
        raise
    graph.held.append(folder)
    graph.salvage = partial(salvage, folder.path, config)
    update = {"out": folder.path}
    if params:
        update["params_file"] = graph.scratch / "params.yaml"
        update["params_file"].write_text(params, "utf-8")
    graph.configure(folder.config.model_copy(update=update))
    simulated, images = config.backend == "sim", config.vision == "images"

    # Those that take longest to start come first.
    graph.add("planner", clock=True)
    if simulated:
        graph.add("simulator", frames=images)
    if images:
        graph.add("tracker", clock=True, frames=True)
    for vehicle in range(config.vehicles):
        if config.board == "rosserial":
            graph.add("bridge", vehicle=vehicle, clock=True)
        graph.add("estimator", vehicle=vehicle, clock=True)
        graph.add("controller", vehicle=vehicle)
    graph.add("sensor")
    graph.add("recorder", role="main", clock=True, frames=config.record_images)
    graph.add("visualizer")
    return graph
