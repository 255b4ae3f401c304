"""Runs that repeat one experiment: their means, and the differences between such groups."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from beluga_mab.common.statistics import Estimate, estimate, unpaired_difference

METRICS = {
    "steps": "Steps",
    "time_s": "Time (s)",
    "distance_m": "Distance (m)",
    "regret": "Regret",
    "shortfall": "Answer's shortfall",
    "probability": "Stated probability",
}

_INCIDENTAL = {
    *("seed", "format", "out", "resume", "namespace", "port", "speed", "rviz", "network"),
    *("autostart", "respawn", "log_level", "record_images"),
}
"""Settings in which the repeats of one experiment may differ."""


class Run(NamedTuple):
    """A run's settings and figures. `trial` is equal for runs of one seed on one known field."""

    settings: dict[str, Any]
    figures: dict[str, Any]
    trial: tuple[Any, int] | None


def settings_of(config: Mapping[str, Any]) -> dict[str, Any]:
    """What makes the experiment, under the names that the command line uses."""

    def flat(values: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for key, value in values.items():
            if isinstance(value, Mapping) and key != "options":
                yield from flat(value, f"{prefix}{key}.")
            else:
                yield f"{prefix}{key}", value

    return {key: value for key, value in flat(config, "") if key not in _INCIDENTAL}


def names(runs: Sequence[Run]) -> list[str]:
    """Each run's group: its policy, and its value of every other setting in which runs differ."""
    seen: dict[str, set[str]] = {}
    for run in runs:
        for key, value in run.settings.items():
            seen.setdefault(key, set()).add(_text(value))
    differing = [key for key, values in seen.items() if len(values) > 1 and key != "policy"]

    def name(settings: dict[str, Any]) -> str:
        given = [key for key in differing if settings.get(key) not in (None, {}, [])]
        policy = str(settings.get("policy", "unknown"))
        return ", ".join([policy, *(f"{key}={_text(settings[key])}" for key in given)])

    return [name(run.settings) for run in runs]


def gather(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """The groups, without runs that were only partly recorded. Empty if no run is a repeat."""
    groups: dict[str, list[Run]] = {}
    for name, run in zip(names(runs), runs, strict=True):
        if not run.figures["partial"]:
            groups.setdefault(name, []).append(run)
    return groups if any(len(members) > 1 for members in groups.values()) else {}


def means(runs: Sequence[Run]) -> dict[str, Estimate]:
    """Each metric, or NaN where any run lacks it."""
    return {metric: estimate(_values(runs, metric)) for metric in METRICS}


def paired(runs: Sequence[Run], baseline: Sequence[Run]) -> bool:
    """Whether each run met the same field and noise as exactly one of the baseline's."""
    trials = {run.trial for run in runs}
    same = trials == {run.trial for run in baseline}
    return same and None not in trials and len(trials) == len(runs) == len(baseline)


def differences(runs: Sequence[Run], baseline: Sequence[Run]) -> dict[str, Estimate]:
    """Each metric less the baseline's: run by run if they are `paired`."""
    if not paired(runs, baseline):
        return {m: unpaired_difference(_values(runs, m), _values(baseline, m)) for m in METRICS}
    partner = {run.trial: run for run in baseline}
    partners = [partner[run.trial] for run in runs]
    return {
        metric: estimate(_values(runs, metric) - _values(partners, metric)) for metric in METRICS
    }


def _values(runs: Sequence[Run], metric: str) -> np.ndarray:
    return np.array([run.figures[metric] for run in runs], np.float64)


def _text(value: Any) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
