"""The analysis layer's error."""

from beluga_mab.common.errors import InputError


class BagError(InputError):
    """A bag that cannot be read, or that does not hold a search."""
