"""A run's folder, which is never shared and never overwritten."""

import fcntl
import itertools
import os
import sys
import time
from pathlib import Path

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import write_atomic
from beluga_mab.mission.config import Config
from beluga_mab.mission.inputs import INPUTS, Inputs
from beluga_mab.mission.journal import JOURNAL, Journal

BAG = "bag"


class RunFolder:
    """Makes the folder of a new run, or takes up that of a resumed one, and locks it."""

    def __init__(self, config: Config, inputs: Inputs) -> None:
        self.path = config.resume or config.out or _fresh_folder()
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
                self._recover()
            write_atomic(self.path / "config.yaml", config.as_yaml())
            os.fsync(self._lock)
        except BaseException:
            self.release()
            raise

    def _fill(self, inputs: Inputs) -> None:
        if any(self.path.iterdir()):
            raise InputError(
                f"out: {self.path} is not empty, and is left as it is; name a new folder, "
                "or go on with an unfinished run through resume:="
            )
        write_atomic(self.path / INPUTS, inputs.as_json())

    def _recover(self) -> None:
        from beluga_mab.mission.recovery import restore_journal

        if count := restore_journal(Journal(self.path / JOURNAL), self.path / BAG):
            print(f"{JOURNAL} lacked {count} samples, which the bag has restored", file=sys.stderr)

    def release(self) -> None:
        """Let another search take the folder up."""
        os.close(self._lock)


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
