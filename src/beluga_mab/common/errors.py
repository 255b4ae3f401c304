"""Errors whose message is meant for the user. Each layer derives one class from `BelugaError`."""


class BelugaError(Exception):
    """A problem with a named cause; the command line prints it without a traceback."""


class InputError(BelugaError, ValueError):
    """A file, setting or argument that cannot be used."""
