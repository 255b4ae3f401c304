"""A trial's field as a function of place: one of a named family, or the user's own."""

import inspect

import numpy as np

from beluga_mab.bandit.own import load_policy
from beluga_mab.bandit.search import MAX_REWARD
from beluga_mab.common.errors import InputError
from beluga_mab.common.kernels import FieldFunction, Floats
from beluga_mab.field.functions import FAMILIES, lay_over
from beluga_mab.study.settings import TruthSettings


def field_function(field: TruthSettings, points: Floats, seed: int) -> FieldFunction:
    """The field of the trial with this seed, for places in the coordinates of `points`."""
    assert field.function
    read: FieldFunction
    if field.function in FAMILIES:
        read = lay_over(field.function, points, seed)
    else:
        read = _own(field.function, field, seed)
    if not field.standardise:
        return read
    values = read(points)
    mean, factor = values.mean(), field.sd / (values.std() or 1.0)
    return lambda places: field.mean + factor * (read(places) - mean)


def _own(reference: str, field: TruthSettings, seed: int) -> FieldFunction:
    function = load_policy(reference, role="field")
    is_random = "rng" in inspect.signature(function).parameters

    def read(places: Floats) -> Floats:
        # A generator in the same state at each call makes it one field throughout the trial.
        seeded = {"rng": np.random.default_rng(seed)} if is_random else {}
        returned = function(places.copy(), **{**field.options, **seeded})
        try:
            values = np.asarray(returned, np.float64).reshape(len(places))
        except (TypeError, ValueError):
            raise InputError(
                f"field {reference}: should return one number for each row of places, "
                f"whose shape was {places.shape}"
            ) from None
        if len(wrong := np.flatnonzero(~(np.abs(values) < MAX_REWARD))):
            raise InputError(
                f"field {reference}: is {values[wrong[0]]} at {places[wrong[0]].tolist()}; "
                "it must be a finite number"
            )
        return values

    return read
