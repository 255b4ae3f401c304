"""The link's error."""

from beluga_mab.common.errors import BelugaError


class LinkError(BelugaError):
    """The board cannot be reached, or cannot do what was asked."""


class StoppedError(LinkError):
    """A procedure was told to stop before its end."""
