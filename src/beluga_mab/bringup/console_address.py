"""Where the console is served, and the secret that opens it."""

import secrets
import socket
from typing import NamedTuple, Self

from beluga_mab.common.errors import InputError

LOOPBACK = "127.0.0.1"


class ConsoleAddress(NamedTuple):
    """The launch chooses it, so that an open page finds a restarted console again."""

    port: int
    token: str

    @classmethod
    def fresh(cls, port: int = 0) -> Self:
        """A new token, for this port or else for any that is free."""
        with listen(port) as probe:
            return cls(probe.getsockname()[1], secrets.token_urlsafe(24))

    @classmethod
    def from_text(cls, text: str) -> Self:
        """The inverse of `as_text`."""
        port, token = text.split()
        return cls(int(port), token)

    def as_text(self) -> str:
        """The value for the node's environment."""
        return f"{self.port} {self.token}"

    @property
    def url(self) -> str:
        """What to open in a browser."""
        return f"http://{LOOPBACK}:{self.port}/?token={self.token}"


def listen(port: int) -> socket.socket:
    """A listening socket that no other computer can reach."""
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0].lower()
        raise InputError(f"console_port: {port}: {cause}; choose another, or 0 for any") from None
