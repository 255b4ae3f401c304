"""`simulate`: the search in one process, as fast as it will go."""

import argparse
from contextlib import ExitStack

from beluga_mab.cli.mission_arguments import configure as configure


def run(args: argparse.Namespace) -> int:
    """Fly the search, and leave the same folder as `search` does."""
    from beluga_mab.mission.arguments import load_config

    config = load_config(args.arguments)  # a mistake is reported before the long imports

    from beluga_mab.common import topics
    from beluga_mab.common.records import Phase
    from beluga_mab.common.signals import catching_signals
    from beluga_mab.mission.driver import Mission, check_simulable
    from beluga_mab.mission.folder import RunFolder
    from beluga_mab.mission.inputs import prepare
    from beluga_mab.mission.progress_display import ProgressDisplay
    from beluga_mab.mission.results import write_results

    config, inputs = prepare(config)
    check_simulable(config)
    with ExitStack() as stack:
        folder = RunFolder(config, inputs)
        stack.callback(folder.release)
        config = folder.config
        mission = Mission(config, inputs, folder=folder.path)
        signals = stack.enter_context(catching_signals())
        with ProgressDisplay() as display:
            mission.bus.listen(topics.STATUS, 0, display.show)
            mission.bus.listen(topics.EVENTS, 0, display.tell)
            while not (mission.ended or signals):
                mission.step()
            mission.planner.end(Phase.STOPPED, "interrupted")
            log = mission.close()
        return write_results(
            folder.path, config, mission.planner.status, None if config.resume else log
        )
