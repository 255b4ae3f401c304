"""What a policy is told of its problem, where the study's file says nothing."""

from collections.abc import Callable
from typing import Any

import numpy as np

from beluga_mab.bandit.settings import NEEDS
from beluga_mab.common.kernels import Floats
from beluga_mab.study.settings import Cell, ContenderSettings


def assumptions(cell: Cell, draw_examples: Callable[[], Floats]) -> ContenderSettings:
    """The policy's settings. `draw_examples` gives some of the cell's fields, one a row.

    The truth is given, as in the thesis. Where it differs from trial to trial, a policy that can
    learn it is told nothing, and one that cannot is given its average.
    """
    field, policy = cell.field, cell.policy
    can_learn = policy.policy not in NEEDS
    mean, sd, noise_sd = field.mean, field.sd, cell.noise_sd
    if not field.random or cell.noise_share is not None:
        examples = draw_examples()
        if not field.random:
            mean, sd = float(examples.mean()), float(examples.std(axis=1).mean())
        if cell.noise_share is not None:
            noise_sd = cell.noise_share * float(np.ptp(examples, axis=1).mean())
    told: dict[str, Any] = {"noise_sd": noise_sd, "prior_mean": mean, "prior_sd": 0.8 * sd or 1.0}
    told |= {"kernel": field.kernel, "length_scale": field.length_scale}
    if can_learn and field.function and policy.prior == "master":
        told = dict.fromkeys(told)
    if can_learn and field.random and cell.noise_share is not None:
        told["noise_sd"] = None
    given = policy.model_dump(exclude_unset=True)
    if ContenderSettings.parse(told | given).learns:
        told |= {"kernel": None, "length_scale": None}
    told |= given
    if "length_scale_ratio" in given and "length_scale" not in given:
        told["length_scale"] = field.length_scale
    if told["length_scale"]:
        told["length_scale"] *= policy.length_scale_ratio
    return ContenderSettings.parse(told)
