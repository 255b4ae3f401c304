"""How the beliefs and policies are compiled."""

import sys
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit, typeof
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_CALLEES = ("common/kernels.py", "bandit/compiled.py", "bandit/belief.py", "bandit/policies.py")
DIGEST = zlib.crc32(b"".join((_PACKAGE / name).read_bytes() for name in _CALLEES))


def compiled(function: Function) -> Function:
    """Compile a function that allocates nothing, and so needs no reference counting.

    Numba's cache watches only the function's own file. The cache's name therefore carries a digest
    of the files whose functions are inlined into others.
    """
    function.__qualname__ = f"{function.__name__}_{DIGEST:08x}"
    options = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}
    jit = njit(cache=True, nogil=True, forceinline=True, _nrt=False, **options)  # type: ignore[call-overload]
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


class Shortcut:
    """Calls a compiled function without working out its arguments' types, after the first time.

    That is most of the cost of a call. The types must be the same in every call.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.call: Callable[..., Any] = self._first

    def _first(self, *arguments: Any) -> Any:
        self.call = self._function.compile(tuple(map(typeof, arguments)))  # type: ignore[attr-defined]
        return self.call(*arguments)
