"""Policies that users write themselves."""

import inspect
import runpy
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial, wraps
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from beluga_mab.bandit import checks
from beluga_mab.bandit.answer import Mixture, square_root
from beluga_mab.bandit.policy_files import neighbours, original_of
from beluga_mab.common.errors import InputError
from beluga_mab.common.kernels import Floats

MAX_DRAWN_ARMS = 4096
_BLOCK = 256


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
    points: Floats
    time_left: float  # seconds; infinite without a budget
    mixture: Mixture

    def rng(self) -> np.random.Generator:
        """A generator for this step."""
        return np.random.default_rng(self.seed)

    def covariance(self, arm: int) -> Floats:
        """One arm's covariance with every arm, given the readings that are in."""
        arm, row = checks.arm(arm, len(self.mean)), np.zeros(len(self.mean))
        for start in range(0, len(row), _BLOCK):
            arms = np.append(np.arange(start, min(start + _BLOCK, len(row))), arm)
            parts = list(self.mixture(arms))
            centre = np.dot([part.weight for part in parts], [part.mean for part in parts])
            for weight, mean, covariance in parts:
                gap = mean - centre
                row[arms[:-1]] += weight * (covariance[-1] + gap[-1] * gap)[:-1]
        return row

    def draws(self, count: int = 1, arms: Sequence[int] | None = None) -> Floats:
        """Fields drawn from the posterior, one a row, at every arm or at the `arms` listed."""
        listed = range(len(self.mean)) if arms is None else arms
        if len(listed) > MAX_DRAWN_ARMS:
            raise InputError(f"draws cover at most {MAX_DRAWN_ARMS:,} arms; list some in `arms`")
        chosen = np.array([checks.arm(arm, len(self.mean)) for arm in listed], np.int64)
        rng = np.random.default_rng([self.seed, 1])
        fields = rng.standard_normal((checks.count("count", count), len(chosen)))
        lots, share = rng.uniform(0, 1 - 1e-6, len(fields)), 0.0
        for weight, mean, covariance in self.mixture(chosen):
            if (own := (share <= lots) & (lots < share + weight)).any():
                fields[own] = mean + fields[own] @ square_root(covariance).T
            share += weight
        return fields


Scorer = Callable[..., ArrayLike]
"""`function(situation, **options)`, giving a score for each arm."""

_offered: dict[Path, Path] = {}


class OwnPolicy:
    """A user's function with its options, held to one score an arm. A file's is pickled by name."""

    def __init__(self, policy: str | Scorer, options: Mapping[str, object]) -> None:
        self._arguments = policy, dict(options)
        self._function = partial(policy if callable(policy) else load_policy(policy), **options)
        if isinstance(policy, str):
            self._arguments = str(Path(policy).absolute()), dict(options)
        try:
            inspect.signature(self._function).bind(None)
        except (TypeError, ValueError) as error:
            raise InputError(f"the policy does not take these options: {error}") from None

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return OwnPolicy, self._arguments

    def __call__(self, situation: Situation) -> Floats:
        """A score for each arm."""
        scores = np.asarray(self._function(situation), dtype=np.float64)
        if scores.shape != situation.mean.shape or np.isnan(scores).any():
            raise InputError(
                f"a policy should return a score, not NaN, for each of {len(situation.mean)} arms"
            )
        return np.minimum(scores, 1e300)


def load_policy(reference: str, *, role: str = "policy") -> Scorer:
    """The function that `FILE.py:FUNCTION` names. The file is run as Python."""
    file, _, name = reference.rpartition(":")
    path = original_of(Path(file).resolve())
    if not path.is_file():
        raise InputError(f"{role} {reference}: there is no file {path}")
    function = _run(path, path.stat().st_mtime_ns).get(name)
    if not callable(function):
        raise InputError(f"{role} {reference}: {path.name} defines no function {name!r}")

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
