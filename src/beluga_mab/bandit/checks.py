"""Checks on the arguments of a search. Each returns its argument as the core needs it."""

import math
import numbers
import operator
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from beluga_mab.bandit.belief import Ints
from beluga_mab.bandit.settings import MAX_ARMS
from beluga_mab.common.errors import InputError
from beluga_mab.common.kernels import Floats


def _finite(name: str, values: ArrayLike) -> Floats:
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} should be an array of numbers: {error}") from None
    if not np.isfinite(array).all():
        raise InputError(f"{name} should hold only finite numbers")
    return array


def points(values: ArrayLike) -> Floats:
    """Places as (arms, 1 to 3); a flat list is a line."""
    array = _finite("points", values)
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim != 2 or not len(array) or not 1 <= array.shape[1] <= 3:
        raise InputError(f"points should have the shape (arms, 1 to 3), not {array.shape}")
    if len(array) > MAX_ARMS:
        raise InputError(f"{len(array):,} arms are over the limit of {MAX_ARMS:,}")
    array.flags.writeable = False
    return array


def place(values: ArrayLike, dimensions: int) -> Floats:
    """A position in three dimensions. Coordinates that the arms do not have are dropped."""
    array = _finite("position", values).ravel()
    if not dimensions <= len(array) <= 3:
        raise InputError(f"position should have {dimensions} coordinates, not {len(array)}")
    padded = np.zeros(3)
    padded[:dimensions] = array[:dimensions]
    return padded


def per_arm(name: str, values: ArrayLike | None, arms: int) -> Floats:
    """One number for each arm, from as many, from one for all, or zero from none."""
    array = _finite(name, 0.0 if values is None else values)
    if array.shape not in ((), (arms,)):
        raise InputError(f"{name} should have one value for each of {arms} arms, not {array.shape}")
    return array if array.ndim else np.full(arms, array)


def arm(value: int, arms: int) -> int:
    """The number of an arm."""
    try:
        index = operator.index(value)
    except TypeError:
        index = -1
    if not 0 <= index < arms:
        raise InputError(f"no arm {value!r}; arms are integers from 0 to {arms - 1}")
    return index


def count(name: str, value: object) -> int:
    """A whole number that is not negative."""
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < 2**128 or value % 1:
        raise InputError(f"{name} should be a whole number from 0 up, not {value!r}")
    return int(value)  # type: ignore[call-overload,no-any-return]


def seed(value: int | None) -> int:
    """A well-mixed seed, so that neighbouring seeds share no steps. None is a fresh one."""
    entropy = None if value is None else count("seed", value)
    return int(np.random.SeedSequence(entropy).generate_state(1, np.uint64)[0]) >> 2


def sequence(values: Sequence[int] | None, arms: int) -> Ints:
    """A list of arms."""
    route = _finite("sequence", () if values is None else values).ravel()
    if not len(route):
        raise InputError("the sequence policy needs `sequence`, a list of arms")
    if (wrong := route[(route < 0) | (route >= arms) | (route % 1 != 0)]).size:
        raise InputError(f"sequence: no arm {wrong[0]:g}; arms are integers from 0 to {arms - 1}")
    return route.astype(np.int64)


def number(name: str, value: object, *, least: float = -math.inf) -> float:
    """A finite number."""
    if not isinstance(value, numbers.Real) or not least <= float(value) < 1e100 > -float(value):
        bound = f", at least {least:g}" if least > -math.inf else ""
        raise InputError(f"{name} should be a finite number{bound}, not {value!r}")
    return float(value)
