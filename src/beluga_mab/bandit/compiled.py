"""How the beliefs and policies are compiled."""

import sys
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, cast

from numba import njit
from numba.core import event

_PACKAGE = Path(__file__).parents[1]
_CALLEES = ("common/kernels", "bandit/compiled", "bandit/belief", "bandit/ucl", "bandit/policies")
DIGEST = zlib.crc32(b"".join((_PACKAGE / f"{name}.py").read_bytes() for name in _CALLEES))


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that allocates nothing, and so needs no reference counting.

    Turning that off takes Numba's private `_nrt`, and makes a study's step of UCL four times as
    fast. Numba's cache watches only the function's own file. The cache's name therefore carries a
    digest of the files whose functions are compiled into others.
    """
    function.__qualname__ = f"{function.__name__}_{DIGEST:08x}"
    jit = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"}, _nrt=False)  # type: ignore[call-overload]
    return cast("Function", jit(function))


class _Announcer(event.Listener):
    """Numba tells it of each compilation, but not of code that comes from the cache."""

    said = False

    def on_start(self, _: object) -> None:
        if not self.said:
            self.said = True
            print("compiling the planner, which only a first start needs", file=sys.stderr)

    def on_end(self, _: object) -> None:
        pass


def announcing_compilation() -> AbstractContextManager[object]:
    """A context in which the wait for the compiler is explained, in one line."""
    return cast(
        "AbstractContextManager[object]", event.install_listener("numba:compile", _Announcer())
    )
