"""What a search takes from files and from its seed, as a run's folder stores it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from beluga_mab.common.errors import InputError
from beluga_mab.common.files import read_bytes

INPUTS = "inputs.json"
FORMAT = 1
MAX_INPUTS_BYTES = 50_000_000


class Inputs(NamedTuple):
    """The arms, their true values (none with a real sensor), and what the policy is given."""

    points: list[list[float]]
    values: list[float]
    sequence: list[int]
    prior: list[tuple[int, float]]
    source: str = ""
    """A `common.source.Source` as JSON."""
    drawn: bool = False
    """Whether the values are those of a random field."""
    later_values: Sequence[float] = ()
    """What they become at `world.field_change`."""
    prior_places: Sequence[Sequence[float] | None] = ()
    """Where each of the first readings of `prior` was taken, if not at its arm."""

    def without_truth(self) -> Self:
        """What the planner may know."""
        return self._replace(values=[], later_values=())

    def as_json(self) -> str:
        """The text of inputs.json."""
        return json.dumps({"format": FORMAT, **self._asdict()})


def read_inputs(folder: Path) -> Inputs:
    """The inputs stored in a run's folder."""
    try:
        fields = json.loads(read_bytes(folder / INPUTS, max_bytes=MAX_INPUTS_BYTES))
        if (found := fields.pop("format")) != FORMAT:
            raise ValueError(f"format {found!r} is not {FORMAT}, and needs a newer beluga_mab")
        _check_stored(inputs := Inputs(**fields))
        return inputs
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{folder} is not a run's folder: {INPUTS}: {error}") from None


def _check_stored(inputs: Inputs) -> None:
    arms, readings = len(inputs.points), [value for _, value in inputs.prior]
    fields, places = (inputs.values, inputs.later_values), [p for p in inputs.prior_places if p]
    points = [*inputs.points, *places]
    if np.shape(points)[1:] != (3,) or not {*map(np.shape, fields)} <= {(0,), (arms,)}:
        raise ValueError("each point should have x, y and z, and one value")
    if len(inputs.prior_places) > len(readings):
        raise ValueError("its prior has more places than readings")
    if not all(np.isfinite(part).all() for part in (points, *fields, readings)):
        raise ValueError("its points and values should be finite numbers")
    if not {*inputs.sequence, *(arm for arm, _ in inputs.prior)} <= set(range(arms)):
        raise ValueError("its sequence or prior names an arm that it does not have")
