"""Fixed lists of arms, from CSV or from the thesis's MATLAB exports."""

import math
from pathlib import Path

import numpy as np

from beluga_mab.common.errors import InputError
from beluga_mab.common.headings import Wanted
from beluga_mab.common.kernels import Floats
from beluga_mab.common.tables import MAX_TABLE_BYTES, Table

SAME_PLACE = 0.02
"""A place in a file this near to an arm, in metres, is that arm."""

MAX_STEPS = 1_000_000

_ARM = Wanted(("arm", "arms"), ("count",))
_PLACE = [Wanted(names, ("meter",)) for names in (("x",), ("y",), ("z", "height"))]


def read_sequence(path: Path, points: Floats) -> list[int]:
    """The arms, as indices into `points`, that a file lists.

    A table has a column `arm`, counted from 0, or the places as `x`, `y` and optionally `z`. A .mat
    file has the places as `x`, `y` and `z`, and `arms` counted from 1 into those.
    """
    if path.suffix.lower() == ".mat":
        return _match(path, _read_mat(path), points)
    table = Table(path, [_ARM], _PLACE[:2], max_rows=MAX_STEPS)
    if arm := table.find(_ARM):
        return _indices(path, table.convert(arm, "count"), first=0, count=len(points))
    axes = [table.convert(column, "meter") for column in map(table.find, _PLACE) if column]
    return _match(path, np.column_stack(axes), points)


def _read_mat(path: Path) -> Floats:
    from scipy.io import loadmat, whosmat

    names = ("x", "y", "z", "arms")
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise ValueError(f"over the limit of {MAX_TABLE_BYTES / 1e6:g} MB")
        if any(name in names and math.prod(shape) > MAX_STEPS for name, shape, _ in whosmat(path)):
            raise ValueError(f"over the limit of {MAX_STEPS:,} steps")
        content = loadmat(path, variable_names=names)
        found = {name: np.asarray(content[name], float) for name in names if name in content}
    except Exception as error:  # SciPy has no one error for a damaged file
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise InputError(f"{path}: {cause}; expected a MATLAB file saved with -v7") from None
    if missing := [name for name in ("x", "y", "arms") if name not in found]:
        raise InputError(f"{path}: no variable named {', '.join(missing)}")
    axes = [found[axis].ravel() for axis in "xyz" if axis in found]
    if len({len(axis) for axis in axes}) > 1:
        raise InputError(f"{path}: x, y and z should be equally long")
    if sum(side > 1 for side in found["arms"].shape) > 1 or not found["arms"].size:
        raise InputError(f"{path}: arms should be one list, not of shape {found['arms'].shape}")
    return np.column_stack(axes)[_indices(path, found["arms"].ravel(), first=1, count=len(axes[0]))]


def _indices(path: Path, arms: Floats, *, first: int, count: int) -> list[int]:
    wrong = np.flatnonzero(~np.isin(arms, np.arange(first, first + count)))
    if wrong.size:
        raise InputError(
            f"{path}: step {wrong[0] + 1} is arm {arms[wrong[0]]:g}, "
            f"but the arms count from {first} to {first + count - 1}"
        )
    return [int(arm) - first for arm in arms]


def _match(path: Path, places: Floats, points: Floats) -> list[int]:
    axes = min(places.shape[1], points.shape[1])
    if axes < points.shape[1] and len(np.unique(points[:, :axes], axis=0)) < len(points):
        raise InputError(f"{path}: the arms lie in layers, so the sequence needs a column z")
    arms: dict[tuple[float, ...], int] = {}
    steps = [tuple(place) for place in places[:, :axes].tolist()]
    for step, place in enumerate(steps):
        if place not in arms:
            away = np.linalg.norm(points[:, :axes] - place, axis=1)
            if not away.min() <= SAME_PLACE:
                raise InputError(
                    f"{path}: step {step + 1} is at ({', '.join(f'{v:g}' for v in place)}), where "
                    "there is no arm; set field.spacing and field.heights to match the file"
                )
            arms[place] = int(away.argmin())
    return [arms[place] for place in steps]
