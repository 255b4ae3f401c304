"""The names under which cells are stored."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic_core import to_json

from beluga_mab.bandit.policy_files import neighbours
from beluga_mab.common.notes import legible
from beluga_mab.common.settings import Settings

if TYPE_CHECKING:
    from beluga_mab.study.problem import Problem

# A key holds these settings, in this order, and any other only where it has been changed.
_POLICY = (
    *("policy", "length_scale", "kernel", "noise_sd", "prior_mean", "prior_sd", "travel_weight"),
    *("exploration", "sequence", "options", "label", "length_scale_ratio", "prior"),
    "knows_horizon",
)
_FIELD = ("length_scale", "kernel", "mean", "sd", "table", "standardise", "max_arms", "minimise")
_CELL = (
    *("policy", "layout", "field", "noise_sd", "steps", "trials", "seed", "vehicles"),
    *("allocation", "separation", "speed", "dwell", "fly", "mission"),
)

# Change one whenever such trials come to give other results from the same settings.
_LEARNING_REVISION, _FLIGHT_REVISION = "-learnt2", "-flown3"


def settings_key(problem: "Problem") -> str:
    """A name that changes with any setting or file that a cell's results depend on."""
    cell, truth = problem.cell, problem.cell.field
    policy, told = _keyed(cell.policy, _POLICY), _keyed(problem.policy, _POLICY)
    for name, default in (("length_scale", 5.0), ("kernel", "exponential")):
        if name not in cell.policy.model_fields_set:  # as they were before they could be left open
            policy[name], told[name] = default, told[name] or getattr(truth, name)
    settings = _keyed(cell, _CELL) | {"policy": policy, "field": _keyed(truth, _FIELD)}
    settings.pop("answers", None)
    digest = hashlib.sha256(to_json(_plain(settings)) + to_json(_plain(told)))
    for array in (problem.points, problem.values, problem.sequence):
        digest.update(b"" if array is None else np.asarray(array).tobytes())
    for path in _code(problem.policy.policy, truth.function or ""):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def revision(problem: "Problem") -> str:
    """What sets a cell apart from one with the same trials, or that an earlier version ran."""
    cell, learnt = problem.cell, _LEARNING_REVISION * problem.policy.learns
    return learnt + _FLIGHT_REVISION * bool(cell.fly) + "-unscored" * (not cell.answers)


def _keyed(settings: Settings, names: tuple[str, ...]) -> dict[str, Any]:
    values = settings.model_dump()
    return {name: values[name] for name in (*names, *settings.model_dump(exclude_defaults=True))}


def _code(*references: str) -> Iterator[Path]:
    """Each file of the user's that a FILE.py:FUNCTION names, and those beside it that it uses."""
    for reference in references:
        if file := reference.rpartition(":")[0]:
            yield Path(file)
            yield from (Path(file).parent / name for name in neighbours(Path(file)))


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return legible(value) if isinstance(value, str | Path) else value
