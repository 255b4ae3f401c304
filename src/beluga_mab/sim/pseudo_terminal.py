"""A pseudo-terminal behind a symbolic link, as udev presents a USB serial port."""

import contextlib
import os
import tty
from pathlib import Path
from typing import Self


class PseudoTerminal:
    """The board's end of a serial line whose other end is `path`. Nothing here blocks."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._ends: tuple[int, ...] = ()
        self._board = -1
        self.plug()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.unplug()

    def fileno(self) -> int:
        """The descriptor to wait on, while plugged in. It changes with each `plug`."""
        return self._board

    def plug(self) -> None:
        """Make a new port appear at `path`, in place of any link that a killed process left."""
        self.unplug()
        if self.path.is_symlink():
            self.path.unlink()
        # The host's end stays open here too: without that, reads fail whenever no host has it.
        self._board, host = self._ends = os.openpty()
        tty.setraw(host)
        os.set_blocking(self._board, False)
        self.path.symlink_to(os.ttyname(host))

    def unplug(self) -> None:
        """Make the port vanish."""
        if self._ends:
            self.path.unlink(missing_ok=True)
        for end in self._ends:
            os.close(end)
        self._ends, self._board = (), -1

    def read(self) -> bytes:
        """What the host has written since the last call."""
        try:
            return os.read(self._board, 65536) if self._ends else b""
        except BlockingIOError:
            return b""

    def write(self, data: bytes) -> None:
        """Send to the host. As on a wire, what it leaves unread for long is lost."""
        if data and self._ends:
            with contextlib.suppress(BlockingIOError):
                os.write(self._board, data)
