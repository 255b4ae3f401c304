"""A launch's temporary folder, and the clearing of what killed launches have left."""

import contextlib
import fcntl
import os
import shutil
import subprocess
import tempfile
import zlib
from pathlib import Path

from beluga_mab.common.errors import InputError

_PREFIX = "beluga_mab_"
IN_USE = "in_use"
"""The file that shows a folder to have been locked. It is as old as the launch."""


class Scratch:
    """A private folder, on which each process that uses it holds a shared lock."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or Path(tempfile.mkdtemp(prefix=_PREFIX))
        self.path.mkdir(0o700, exist_ok=True)
        self._lock = os.open(self.path, os.O_RDONLY | os.O_NOFOLLOW)
        if os.fstat(self._lock).st_uid != os.getuid():
            raise InputError(f"{self.path} is another user's; set another TMPDIR")
        fcntl.flock(self._lock, fcntl.LOCK_SH)
        if not (self.path / IN_USE).exists():
            (self.path / IN_USE).touch()

    def release(self) -> None:
        """Remove the folder."""
        shutil.rmtree(self.path, ignore_errors=True)
        os.close(self._lock)


def meeting_place(domain: int, namespace: str) -> Path:
    """The folder in which a simulator and bridges that no launch has started find each other."""
    name = f"{_PREFIX}{os.getuid()}_{domain}_{zlib.crc32(namespace.encode()):08x}"
    return Path(tempfile.gettempdir(), name)


def clear_leftovers() -> None:
    """Remove the folders, and Fast DDS's shared memory, that no process holds any more."""
    for mark in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{IN_USE}"):
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            lock = os.open(mark.parent, os.O_RDONLY | os.O_NOFOLLOW)
            stack.callback(os.close, lock)
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.fstat(lock).st_uid == os.getuid():
                shutil.rmtree(mark.parent)
    if fastdds := shutil.which("fastdds"):
        subprocess.run([fastdds, "shm", "clean"], capture_output=True, check=False)
