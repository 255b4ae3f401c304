"""A launch's temporary folder, and the clearing of what killed launches have left."""

import contextlib
import fcntl
import math
import os
import shutil
import tempfile
import time
import zlib
from pathlib import Path

from beluga_mab.common.errors import InputError

_PREFIX = "beluga_mab_"
IN_USE = "in_use"
"""The file that shows a folder to have been locked. It is as old as the launch."""

_STARTING_S = 1.0
"""A segment's lock file may be so young, and not locked yet."""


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
    """Remove the folders, and Fast DDS's shared-memory segments, that no process holds any more.

    Its small port files stay. Their names are used again, so removing one can cut off a live node.
    """
    for mark in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{IN_USE}"):
        if _is_abandoned(mark.parent):
            shutil.rmtree(mark.parent, ignore_errors=True)
    for lock in Path("/dev/shm").glob(f"fastrtps_{'[0-9a-f]' * 16}_el"):
        if _is_abandoned(lock, older_than=_STARTING_S):
            lock.with_name(lock.name.removesuffix("_el")).unlink(missing_ok=True)
            lock.unlink(missing_ok=True)


def _is_abandoned(path: Path, *, older_than: float = -math.inf) -> bool:
    """Whether a file or folder is this user's, and nobody has a lock on it."""
    with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW)
        stack.callback(os.close, descriptor)
        status = os.fstat(descriptor)
        if status.st_uid == os.getuid() and time.time() - status.st_mtime > older_than:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    return False
