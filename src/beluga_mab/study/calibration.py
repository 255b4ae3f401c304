"""Stated probabilities against the share of answers that were right."""

from collections.abc import Iterator, Mapping

import numpy as np

from beluga_mab.common.statistics import Estimate, share_interval
from beluga_mab.study.figures import Picture, Series, lines
from beluga_mab.study.results import Result
from beluga_mab.study.tables import Row

EDGES = (0.0, 0.2, 0.4, 0.6, 0.8, 0.9, 1.0)


def rows(result: Result) -> Iterator[Row]:
    """The answers at all checkpoints, in bins of the probability that they stated.

    A trial's answers are far from independent, so each trial counts once in a bin that it reached.
    """
    if not result.problem.cell.checkpoints:
        return
    stated, right = result.arrays["every_probability"], result.arrays["every_right"]
    bins = np.where(np.isnan(stated), -1, np.digitize(stated, EDGES[1:-1]))
    for index in np.unique(bins[bins >= 0]).tolist():
        inside = bins == index
        weights = inside / inside.sum(axis=1, keepdims=True).clip(1)
        trials = int(inside.any(axis=1).sum())
        probability, share = (
            float(np.average(values[inside], weights=weights[inside])) for values in (stated, right)
        )
        low, high = share_interval(share, trials)
        yield {
            "stated_from": EDGES[index],
            "stated_to": EDGES[index + 1],
            "trials": trials,
            "probability": probability,
            "right": share,
            "right_low": low,
            "right_high": high,
        }


def picture(name: str, title: str, results: Mapping[str, Result]) -> Picture:
    """A reliability diagram, in which honest answers lie on the diagonal or above it."""
    series, columns = [], ("probability", "right", "right_low", "right_high")
    for label, result in results.items():
        table = np.array([[row[column] for column in columns] for row in rows(result)])
        stated, right, low, high = table.reshape(-1, len(columns)).T
        series.append(Series(label, stated, Estimate(right, [right - low, high - right])))
    labels = ("Stated probability that the answer is the best arm", "Share that were right")
    return lines(name, title, labels, series, points=True, ideal=((0, 1), (0, 1)))
