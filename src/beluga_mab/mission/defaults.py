"""The defaults that follow from a search's field and policy."""

from typing import Any

import numpy as np

from beluga_mab.bandit.settings import NEEDS
from beluga_mab.common.errors import InputError
from beluga_mab.common.notes import Notes
from beluga_mab.field.settings import FieldSettings
from beluga_mab.mission.config import Config
from beluga_mab.planning.settings import MAX_STEPS

DEFAULT_STEPS = 120

LONGEST_WAIT_S = 600.0
"""The time budget of a route that is given only a `stop_probability`."""

# The thesis's noise and prior SD, in SDs of its field.
NOISE_RATIO, PRIOR_RATIO = 30 / 25, 20 / 25

_SCALES = ("noise_sd", "prior_mean", "prior_sd")


def fill_defaults(config: Config, values: np.ndarray, sequence: list[int], notes: Notes) -> Config:
    """The configuration with scales and limit stated, so that it means the same once stored."""
    return config.model_copy(update=_scales(config, values, notes) | _limit(config, sequence))


def _limit(config: Config, sequence: list[int]) -> dict[str, Any]:
    if sequence and (config.steps or 0) > len(sequence):
        raise InputError(f"steps: {config.sequence} has only {len(sequence)} arms")
    if sequence:
        return {"steps": config.steps or min(len(sequence), MAX_STEPS)}
    if config.steps or config.time_budget:
        return {}
    if config.follows_routes and config.stop_probability:
        return {"time_budget": LONGEST_WAIT_S}
    return {"steps": DEFAULT_STEPS}


def field_scale(field: FieldSettings, values: np.ndarray) -> tuple[float, float]:
    """The mean and SD of a virtual field."""
    if field.table and not field.standardise:
        return float(values.mean()), float(values.std()) or 1.0
    return field.mean, field.sd or 1.0


def _scales(config: Config, values: np.ndarray, notes: Notes) -> dict[str, Any]:
    """Unless they are given, noise and prior stand to a virtual field as the thesis's do to its.

    The planner is told them where `field.mean` and `field.sd` state the field's scale. Of a table
    in its own units it is told only what its policy cannot do without, and of a real field nothing.
    """
    field, given = config.field, config.model_fields_set
    unstated = [key for key in _SCALES if key not in given]
    if config.sensor.topic:
        return dict.fromkeys(unstated)
    own_units = field.table and not field.standardise
    mean, sd = field_scale(field, values)
    stated = config.noise_sd if "noise_sd" in given else None
    noise = next(x for x in (config.sensor.noise_sd, stated, NOISE_RATIO * sd) if x is not None)
    truth = {"noise_sd": noise, "prior_mean": mean, "prior_sd": PRIOR_RATIO * sd}
    told = [key for key in unstated if not own_units or key in NEEDS.get(config.policy, ())]
    if own_units and told:
        figures = ", ".join(f"{key} {truth[key]:.4g}" for key in told)
        notes.remarks.append(
            f"{config.policy} cannot learn the field's scale, so it is given {figures}, "
            "from the table's true values."
        )
    update: dict[str, Any] = {key: truth[key] if key in told else None for key in unstated}
    return update | {"sensor": config.sensor.model_copy(update={"noise_sd": noise})}
