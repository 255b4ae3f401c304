"""An earlier run's folder as the prior of a new search."""

from itertools import zip_longest
from pathlib import Path

import numpy as np

from beluga_mab.common.errors import InputError
from beluga_mab.common.inputs import INPUTS, Inputs, read_inputs
from beluga_mab.common.records import Sample
from beluga_mab.field.settings import SAME_ARM_M
from beluga_mab.planning.journal import JOURNAL, read_journal


def with_earlier_run(inputs: Inputs, folder: Path) -> Inputs:
    """`inputs` with that run's samples, and its own prior, each at the arm that it was nearest."""
    earlier = read_inputs(folder)
    samples = [entry for entry in read_journal(folder / JOURNAL) if isinstance(entry, Sample)]
    readings = earlier.prior + [(sample.arm, sample.value) for sample in samples]
    if not readings:
        raise InputError(f"prior: {folder} holds no samples")
    if not all(0 <= arm < len(earlier.points) for arm, _ in readings):
        raise InputError(f"prior: {folder / JOURNAL} names an arm that {INPUTS} does not have")
    points, nearest = np.array(inputs.points), {}
    for arm in {arm for arm, _ in readings}:
        gaps = np.linalg.norm(points - earlier.points[arm], axis=1)
        if gaps.min() > SAME_ARM_M:
            place = ", ".join(f"{value:g}" for value in earlier.points[arm])
            raise InputError(f"prior: {folder} has samples at ({place}), where this run has no arm")
        nearest[arm] = int(gaps.argmin())
    if (inputs.drawn or earlier.drawn) and not _same_field(earlier, inputs, nearest):
        raise InputError(
            f"prior: {folder} searched another field, so its samples say nothing about this one. "
            "A random field is the same only with the same seed and the same `field` settings"
        )
    places = [place for _, place in zip_longest(earlier.prior, earlier.prior_places)]
    places += [sample.place for sample in samples]
    return inputs._replace(
        prior=[(nearest[arm], value) for arm, value in readings],
        prior_places=places if any(places) else (),
    )


def _same_field(earlier: Inputs, inputs: Inputs, nearest: dict[int, int]) -> bool:
    if not (earlier.values and inputs.values):
        return False
    then, now = np.take(earlier.values, [*nearest]), np.take(inputs.values, [*nearest.values()])
    return bool(np.allclose(then, now, rtol=1e-9, atol=1e-3 * np.ptp(inputs.values)))
