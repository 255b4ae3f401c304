"""Policies that users write themselves."""

import runpy
import sys
import traceback
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from beluga_mab.bandit.policy_files import neighbours, original_of
from beluga_mab.common.errors import InputError
from beluga_mab.common.kernels import Floats


class Situation(NamedTuple):
    """What a policy knows. Arrays have one entry an arm, and higher is always better."""

    mean: Floats
    sd: Floats  # already reduced for samples under way
    visits: Floats  # steps taken or under way
    distance: Floats  # from the vehicle; zero before it has a position
    noise_sd: float
    step: int  # the one being chosen, counted from 1
    horizon: int | None
    seed: int  # new for each step, and the same when a search is replayed

    def rng(self) -> np.random.Generator:
        """A generator for this step."""
        return np.random.default_rng(self.seed)


Scorer = Callable[..., ArrayLike]
"""`function(situation, **options)`, giving a score for each arm."""

_offered: dict[Path, Path] = {}


def load_policy(reference: str) -> Scorer:
    """The function that `FILE.py:FUNCTION` names. The file is run as Python."""
    file, _, name = reference.rpartition(":")
    path = original_of(Path(file).resolve())
    if not path.is_file():
        raise InputError(f"policy {reference}: there is no file {path}")
    function = _run(path, path.stat().st_mtime_ns).get(name)
    if not callable(function):
        raise InputError(f"policy {reference}: {path.name} defines no function {name!r}")

    @wraps(function)
    def explained(*arguments: object, **options: object) -> ArrayLike:
        try:
            return cast(ArrayLike, function(*arguments, **options))
        except Exception as error:
            raise _failure(path, error) from error

    return explained


@cache
def _run(path: Path, version: int) -> dict[str, object]:
    _offer_modules(path)
    try:
        return runpy.run_path(str(path))
    except Exception as error:
        raise _failure(path, error) from error


def _offer_modules(policy: Path) -> None:
    """Let a policy import the modules beside it. Python keeps only one module of each name."""
    for name in neighbours(policy):
        if name.suffix == ".py":
            module = policy.parent / name
            first = _offered.setdefault(name, module)
            if first.exists() and first.read_bytes() != module.read_bytes():
                raise InputError(
                    f"{first} and {module} differ, but one program can import only one of them; "
                    "give each its own name"
                )
            if str(policy.parent) not in sys.path:
                sys.path.append(str(policy.parent))


def _failure(path: Path, error: Exception) -> InputError:
    """What went wrong in a user's code, and on which of its lines."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
    return InputError(f"{path}{''.join(lines[-1:])}: {type(error).__name__}: {error}")
