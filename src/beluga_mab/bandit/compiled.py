"""How the beliefs and policies are compiled."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit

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
