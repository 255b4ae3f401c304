"""Gaussian-bandit search with the Beluga underwater vehicle."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from beluga_mab.bandit.search import Search

__all__ = ["Search"]


def __getattr__(name: str) -> object:
    """Import `Search` on first use, so that nodes and `--help` do not load Numba."""
    if name == "Search":
        from beluga_mab.bandit.search import Search

        return Search
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
