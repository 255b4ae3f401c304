"""What the closed-loop measurements share: many seeded missions, and a Markdown table."""

import argparse
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np

from beluga_mab.analysis.log import RunLog
from beluga_mab.analysis.summary import summarise
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.driver import fly

Summary = dict[str, Any]


def options(description: str, seeds: int) -> argparse.ArgumentParser:
    """The arguments of a measurement."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seeds", type=int, default=seeds, help="missions for each row")
    parser.add_argument("--first", type=int, default=1000, help="the first seed")
    parser.add_argument("--jobs", type=int, default=2, help="processes")
    return parser


def fly_one(words: Sequence[str]) -> RunLog:
    """One mission with ideal vision."""
    return fly(load_config(["vision:=ideal", *words]))


def _summary(words: Sequence[str]) -> Summary:
    log = fly_one(words)
    return summarise(log) | {"events": [event.kind for event in log.events]}


def fly_all(missions: Iterable[Sequence[str]], jobs: int) -> list[Summary]:
    """Each mission's summary, with the kinds of its events."""
    with ProcessPoolExecutor(jobs) as pool:
        return list(pool.map(_summary, missions))


def column(summaries: Sequence[Summary], key: str) -> np.ndarray:
    """One figure of each summary."""
    return np.array([summary[key] for summary in summaries])


def count(summaries: Sequence[Summary], *kinds: str) -> int:
    """How many events of these kinds there were."""
    return sum(kind in kinds for summary in summaries for kind in summary["events"])


def interval(values: np.ndarray, digits: int = 0) -> str:
    """A mean with its 95% interval."""
    half = 1.96 * values.std(ddof=1) / np.sqrt(len(values))
    return f"{values.mean():.{digits}f} ± {half:.{digits}f}"


def heading(*cells: str) -> None:
    """Begin a table."""
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: object) -> None:
    """Print a row of the table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)
