"""The graph of a replay: a player and the viewers, in a namespace of their own."""

import copy
import json
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar

from beluga_mab.analysis.bag_reader import read_bag
from beluga_mab.analysis.log import RunLog
from beluga_mab.analysis.storage import run_folder
from beluga_mab.bringup.console_address import ConsoleAddress
from beluga_mab.bringup.launch_plan import LaunchPlan
from beluga_mab.common.errors import InputError
from beluga_mab.common.files import absolute_path
from beluga_mab.common.settings import Settings, flat, nested, param
from beluga_mab.components.settings import PerceptionSettings
from beluga_mab.mission.arguments import anchor, describe_arguments, load_config
from beluga_mab.mission.config import Config
from beluga_mab.mission.preflight import check_files

NAMESPACE = "replay"
FIRST_MESSAGES = 1000
"""How far into a bag to look for its configuration."""

_OF_THE_LAUNCH = ("speed", "rviz", "console", "console_port", "browser", "network", "log_level")
OF_PERCEPTION = ("tracker", "estimator", "tank", "profile")
_OF_THE_RUN = ("vehicles", *OF_PERCEPTION)


class PlaybackSettings(Settings):
    """What to play, and how."""

    bag: Path = param(..., "", "A run's folder, a bag, or one of a bag's files")
    start: float = param(0.0, "s", "Skip this much of the run", ge=0)
    loop: bool = param(False, "", "Begin again at the end")
    rerun: bool | None = param(
        None, "", "Track the recorded images afresh; by default if a setting of perception is given"
    )
    out: Path | None = param(None, "", "A new folder for a rerun's comparison, report and CSV")
    source: str | None = param(None, "", "The namespace to play, if the bag holds several searches")


class ReplaySettings(PlaybackSettings):
    """A launch also chooses where to play."""

    namespace: str = param("", "", "Play under NAMESPACE/replay, in place of /replay")


class PlayerNodeSettings(PerceptionSettings, PlaybackSettings):
    """What to play, and the perception that a rerun goes through."""

    own_section: ClassVar[str] = ""

    hold: bool = param(False, "", "Keep the last picture up until interrupted")


def describe_replay() -> dict[str, tuple[str, str]]:
    """The default and the meaning of each argument that has no dot in its name."""
    own = {
        name: (
            json.dumps(None if info.is_required() else info.default).strip('"'),
            str(info.description),
        )
        for name, info in ReplaySettings.model_fields.items()
    }
    shared = describe_arguments() | {"speed": ("1", "Times the recorded pace, or max")}
    return own | {name: shared[name] for name in (*_OF_THE_LAUNCH, "profile")}


def prepare_replay(arguments: Iterable[str], within: str = "") -> tuple[ReplaySettings, Config]:
    """Check `name:=value` arguments against the bag, and settle the nodes' configuration."""
    own, changes, perceiving = {}, [], False
    for argument in arguments:
        name, separator, value = argument.partition(":=")
        section = name.lower().partition(".")[0]
        if section in (*_OF_THE_LAUNCH, *OF_PERCEPTION) or not separator:
            changes.append(argument)
            perceiving |= bool(separator) and section in OF_PERCEPTION
        else:
            own[name] = None if value == "null" else value
    settings = ReplaySettings.parse(own)
    bag = absolute_path(settings.bag)
    log = read_bag(bag, namespace=settings.source, limit=FIRST_MESSAGES)
    rerun = perceiving if settings.rerun is None else settings.rerun
    out = settings.out and absolute_path(settings.out)
    for wrong, problem in (
        (
            rerun and not (log.frames or log.config.get("record_images")),
            f"{bag} has no images to track; record them with record_images:=true",
        ),
        (rerun and settings.loop, "loop: a rerun goes through the bag once"),
        (out and not rerun, "out: only a rerun writes files; `analyze` makes reports"),
        (
            out and out.exists() and any(out.iterdir()),
            f"out: {out} is not empty, and is left as it is; name a new folder",
        ),
    ):
        if wrong:
            raise InputError(problem)
    changes.append(f"namespace:={PurePosixPath('/', within, settings.namespace, NAMESPACE)}")
    config = _configure(log, run_folder(bag), changes)
    if rerun:
        check_files(config)
    update = {"bag": bag, "rerun": rerun, "out": out, "source": log.namespace}
    return settings.model_copy(update=update), config


def _configure(log: RunLog, folder: Path, changes: list[str]) -> Config:
    """A simulation's defaults with the run's tank and perception, never its backend or ports."""
    kept = copy.deepcopy({key: log.config[key] for key in _OF_THE_RUN if key in log.config})
    if zones := log.config.get("field", {}).get("keep_out"):
        kept["field"] = {"keep_out": zones}
    anchor(kept, folder)
    return load_config(changes, defaults={"vehicles": log.vehicles} | kept)


def _player_values(settings: ReplaySettings, config: Config) -> dict[str, Any]:
    return config.values(PlayerNodeSettings) | settings.values(PlaybackSettings)


def settle_player(given: dict[str, Any]) -> PlayerNodeSettings:
    """The settings of a player that runs alone: those of its bag's run, under those `given`."""
    values = flat(given, PlayerNodeSettings)
    if not values.get("bag"):
        raise InputError("bag: give the run to play, as in `--ros-args -p bag:=runs/FOLDER`")
    own = {key: values.pop(key) for key in ("hold", "backend", "vehicles") if key in values}
    texts = {
        key: value if isinstance(value, str | Path) else json.dumps(value, default=str)
        for key, value in values.items()
    }
    settings, config = prepare_replay(f"{key}:={text}" for key, text in texts.items())
    return PlayerNodeSettings.parse(nested(_player_values(settings, config) | own))


def replay_graph(arguments: Iterable[str], within: str = "") -> LaunchPlan:
    """Check `name:=value` arguments and describe the nodes."""
    settings, config = prepare_replay(arguments, within)
    console = ConsoleAddress.fresh(config.console_port) if config.console else None
    plan = LaunchPlan(config)
    try:
        plan.add_rviz()
    except BaseException:
        plan.close()
        raise
    parameters = _player_values(settings, config)
    plan.add("player", role="main", frames=True, **parameters, hold=bool(plan.graph.nodes))
    plan.add("visualizer", role="optional")
    if console:
        plan.add_console(console, frames=True, stage="replay")
    return plan
