"""A run's folder, which is never shared and never overwritten."""

import fcntl
import itertools
import os
import sys
import time
from pathlib import Path

from beluga_mab.bandit.settings import POLICIES
from beluga_mab.common.errors import InputError
from beluga_mab.common.files import removed_if_refused, write_atomic
from beluga_mab.common.inputs import INPUTS, Inputs
from beluga_mab.common.named_files import CODE_PARAMETERS, map_files, named_files
from beluga_mab.common.node_settings import NodeSettings
from beluga_mab.components.recorder import BAG
from beluga_mab.mission.config import CONFIG, Config
from beluga_mab.mission.copies import store_copies
from beluga_mab.planning.journal import JOURNAL, Journal


class RunFolder:
    """Makes the folder of a new run, or takes up that of a resumed one, and locks it.

    A planner that runs alone knows only its own `kind` of settings, and stores no others.
    """

    def __init__(
        self, config: Config, inputs: Inputs, kind: type[NodeSettings] | None = None
    ) -> None:
        if config.policy not in POLICIES:
            from beluga_mab.planning.search_state import SearchState

            SearchState(config, inputs)  # tries a user's policy once, before anything is written
        self.path = config.resume or config.out or _fresh_folder()
        with removed_if_refused(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
        self._lock = os.open(self.path, os.O_RDONLY)
        try:
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"{self.path} is in use by a search that is running") from None
            if not config.resume:
                self._fill(inputs)
            else:
                self._recover(config, inputs)
            stored = store_copies(config, self.path)
            write_atomic(self.path / CONFIG, stored.as_yaml(kind))
            os.fsync(self._lock)
        except BaseException:
            self.release()
            raise
        copies = named_files(stored)
        self.config = map_files(
            config, lambda key, path: path if key in CODE_PARAMETERS else self.path / copies[key]
        )
        """What to fly: it names the copies. A user's code stays where it can find its own files."""

    def _fill(self, inputs: Inputs) -> None:
        if any(self.path.iterdir()):
            raise InputError(
                f"out: {self.path} is not empty, and is left as it is; name a new folder, "
                "or go on with an unfinished run through resume:="
            )
        write_atomic(self.path / INPUTS, inputs.as_json())

    def _recover(self, config: Config, inputs: Inputs) -> None:
        from beluga_mab.mission.recovery import check_stored_state, restore_journal

        check_stored_state(self.path, config, inputs)
        if count := restore_journal(Journal(self.path / JOURNAL), self.path / BAG):
            print(f"{JOURNAL} lacked {count} samples, which the bag has restored", file=sys.stderr)

    def release(self) -> None:
        """Let another search take the folder up."""
        os.close(self._lock)


def stored_config(folder: Path, config: Config) -> str:
    """The configuration for a run's bag: as its folder has it, with names counted from there."""
    return (folder / CONFIG).read_text("utf-8") if (folder / CONFIG).exists() else config.as_yaml()


def _fresh_folder() -> Path:
    stem = time.strftime("%Y-%m-%d_%H-%M-%S")
    for number in itertools.count(1):
        path = Path.cwd() / "runs" / (stem if number == 1 else f"{stem}_{number}")
        try:
            path.mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return path
