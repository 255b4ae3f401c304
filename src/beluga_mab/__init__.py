"""Gaussian-bandit search with the Beluga underwater vehicle."""

from __future__ import annotations

from pkgutil import extend_path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from beluga_mab.bandit.search import Search

__all__ = ["Search"]

# Lets a checkout find `beluga_mab.msg`, which colcon generates in the install space.
__path__ = extend_path(__path__, __name__)


def __getattr__(name: str) -> object:
    """Import `Search` on first use, so that nodes and `--help` do not load Numba."""
    if name == "Search":
        from beluga_mab.bandit.search import Search

        return Search
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
