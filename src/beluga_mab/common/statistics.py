"""Means and differences of means, with 95% intervals."""

from typing import Any, NamedTuple

import numpy as np

from beluga_mab.common.kernels import Floats

NORMAL_95 = 1.959964
"""95% of a normal distribution lies within so many SDs of its mean."""


class Estimate(NamedTuple):
    """A mean, and half the width of its 95% interval."""

    mean: Any
    ci95: Any


def estimate(values: Floats) -> Estimate:
    """Over the first axis, by Student's t. One value has no interval."""
    count, mean = len(values), values.mean(axis=0)
    if count < 2:
        return Estimate(mean, mean * np.nan)
    return Estimate(mean, _student(count - 1) * values.std(axis=0, ddof=1) / count**0.5)


def unpaired_difference(first: Floats, second: Floats) -> Estimate:
    """The mean of `first` less that of `second`, by Welch's t."""
    difference = first.mean() - second.mean()
    counts = np.array([len(first), len(second)])
    if counts.min() < 2:
        return Estimate(difference, np.nan)
    variances = np.array([first.var(ddof=1), second.var(ddof=1)]) / counts
    if not (total := variances.sum()):
        return Estimate(difference, 0.0)
    freedom = 1 / ((variances / total) ** 2 / (counts - 1)).sum()
    return Estimate(difference, _student(freedom) * total**0.5)


def share_interval(share: float, count: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share of `count` cases, which has a width even at 0 and 1."""
    weight = NORMAL_95**2 / count
    middle = (share + weight / 2) / (1 + weight)
    reach = (weight * share * (1 - share) + weight**2 / 4) ** 0.5 / (1 + weight)
    return min(max(middle - reach, 0.0), share), max(min(middle + reach, 1.0), share)


def with_interval(mean: float, ci95: float | None) -> str:
    """`12.3 ± 1.5`, to two digits of the interval; the mean alone if it has none."""
    if np.isnan(mean):
        return ""
    if ci95 is None or not ci95 > 1e-9 * abs(mean):
        return f"{mean:,.0f}" if abs(mean) >= 1000 else f"{mean:.4g}"
    digits = min(max(1 - int(np.floor(np.log10(ci95))), 0), 12)
    return f"{mean:z,.{digits}f} ± {ci95:,.{digits}f}"


def _student(freedom: float) -> Any:
    from scipy.special import stdtrit  # slow to load, and one run's report needs no interval

    return stdtrit(freedom, 0.975)
