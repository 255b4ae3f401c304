"""A cell made ready to run, and the random numbers of its trials."""

import hashlib
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic_core import to_json

from beluga_mab.bandit.policy_files import neighbours
from beluga_mab.bandit.priors import check_capacity
from beluga_mab.bandit.search import Search
from beluga_mab.bandit.settings import MAX_ARMS
from beluga_mab.common.kernels import EXACT_POINTS, KERNELS, Floats, draw_fields
from beluga_mab.common.notes import Notes, legible
from beluga_mab.field import layouts, measured
from beluga_mab.field.sequences import read_sequence
from beluga_mab.study.settings import Cell, ContenderSettings, LayoutSettings, TruthSettings

BLOCK = 125
"""Trials that share one random stream, where there are few arms."""

DISC_HEIGHT = 2.0

# Stored cells are named by these, in this order, and by other settings only where they are changed.
_KEYED_FIELD = (
    *("length_scale", "kernel", "mean", "sd", "table", "standardise", "max_arms", "minimise"),
)


class Draws(NamedTuple):
    """For each trial: the field, the prior means, the noise of each step and the policy's seed."""

    fields: Floats
    priors: Floats
    noise: Floats
    seeds: list[int]


@dataclass(frozen=True)
class Problem:
    """A cell with its files read, so that a worker needs none but a user's policy."""

    cell: Cell
    policy: ContenderSettings
    points: Floats
    values: Floats | None
    sequence: list[int] | None

    @property
    def own_policy(self) -> Path | None:
        """The file of a user's policy."""
        file = self.policy.policy.rpartition(":")[0]
        return Path(file) if file else None

    @property
    def compiled(self) -> bool:
        """Whether the trials run wholly in compiled code."""
        return self.cell.vehicles == 1 and not (self.cell.fly or self.own_policy)

    @property
    def block(self) -> int:
        """Trials that share one random stream."""
        return BLOCK if len(self.points) <= EXACT_POINTS else 1

    def key(self) -> str:
        """A name that changes with anything that the cell's results depend on."""
        cell = self.cell.model_dump()
        changed = self.cell.field.model_dump(exclude_defaults=True)
        cell["field"] = {name: cell["field"][name] for name in (*_KEYED_FIELD, *changed)}
        digest = hashlib.sha256(to_json(_plain(cell)))
        digest.update(to_json(_plain(self.policy.model_dump())))
        for array in (self.points, self.values, self.sequence):
            digest.update(b"" if array is None else np.asarray(array).tobytes())
        if own := self.own_policy:
            for name in (Path(own.name), *neighbours(own)):
                digest.update((own.parent / name).read_bytes())
        return digest.hexdigest()[:16]

    def search(self, *, prior_mean: ArrayLike | None = None, seed: int = 0) -> Search:
        """A new search by the cell's policy."""
        options = self.policy.search_options()
        if options["prior_mean"] is not None and prior_mean is not None:
            options["prior_mean"] = prior_mean
        return Search(
            self.points,
            horizon=self.cell.steps if self.policy.knows_horizon else None,
            seed=seed,
            sequence=self.sequence,
            minimise=self.cell.field.minimise,
            **options,
        )

    def draws(self, start: int, stop: int) -> Draws:
        """The random numbers of some trials of one block. They are the same for every policy."""
        cell, arms = self.cell, len(self.points)
        block, first = divmod(start, self.block)
        last = first + stop - start
        streams = [np.random.default_rng([cell.seed, block, stream]) for stream in range(4)]
        if self.values is None:
            kernel = KERNELS.index(cell.field.kernel)
            unit = draw_fields(self.points, kernel, cell.field.length_scale, streams[0], self.block)
            fields = cell.field.mean + cell.field.sd * unit[first:last]
        else:
            fields = np.tile(self.values, (stop - start, 1))
        priors = np.full(fields.shape, self.policy.prior_mean or 0.0)
        if self.policy.prior == "specific":
            priors = fields + streams[1].normal(0, self.policy.prior_sd or 0, (last, arms))[first:]
        noise = streams[2].normal(0, cell.noise_sd, (last, cell.steps))[first:]
        return Draws(fields, priors, noise, streams[3].integers(2**32, size=last)[first:].tolist())


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return legible(value) if isinstance(value, str | Path) else value


def prepare(cells: list[Cell], notes: Notes | None = None) -> list[Problem]:
    """Read the cells' files, each once, and refuse any cell that could not be run.

    What was made of the tables is added to `notes`, or else printed.
    """
    told = notes or Notes()
    scene = cache(partial(_scene, notes=told))
    problems = []
    for cell in cells:
        points, values = scene(cell.layout, cell.field if cell.field.table else None)
        if values is not None:  # what a policy is told by default is true of the table
            truth = {"mean": float(values.mean()), "sd": float(values.std())}
            policy = cell.model_copy(update={"field": cell.field.model_copy(update=truth)})
        else:
            policy = cell
        path = cell.policy.sequence
        sequence = read_sequence(path, points) if path else None
        problem = Problem(cell, policy.assumptions(), points, values, sequence)
        check_capacity(problem.search().belief, cell.steps)
        problems.append(problem)
    if not notes:
        told.show()
    return problems


def _scene(
    layout: LayoutSettings, field: TruthSettings | None, notes: Notes
) -> tuple[Floats, Floats | None]:
    if field and field.table:
        heights = DISC_HEIGHT - layout.height, DISC_HEIGHT
        arms = measured.read_arms(field.table, field, notes, radius=layout.radius, heights=heights)
        return arms.points, arms.values
    if layout.table:
        return measured.read_points(layout.table, max_points=MAX_ARMS), None
    if layout.shape == "disc":
        return layouts.disc(layout.radius, layout.spacing, [DISC_HEIGHT]), None
    axes = ("line", "rectangle", "volume").index(layout.shape) + 1
    return layouts.box((layout.length, layout.width, layout.height)[:axes], layout.spacing), None
