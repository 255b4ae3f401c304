"""A cell made ready to run, and the random numbers of its trials."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from beluga_mab.bandit.policies import CODES
from beluga_mab.bandit.priors import check_capacity
from beluga_mab.bandit.search import Search
from beluga_mab.bandit.settings import MAX_ARMS
from beluga_mab.common.errors import InputError
from beluga_mab.common.kernels import EXACT_POINTS, KERNELS, FieldFunction, Floats, draw_fields
from beluga_mab.common.notes import Notes
from beluga_mab.field import layouts, measured
from beluga_mab.field.continuous import MAX_CONTINUOUS_ARMS
from beluga_mab.field.sequences import read_sequence
from beluga_mab.study import keys
from beluga_mab.study.assumptions import assumptions
from beluga_mab.study.functions import field_function
from beluga_mab.study.settings import Cell, ContenderSettings, LayoutSettings, TruthSettings

BLOCK = 125
"""Trials that share one random stream, where there are few arms."""

EXAMPLES = 16
"""Fields from which the average truth is taken, where it differs from trial to trial."""

DISC_HEIGHT = 2.0


class Draws(NamedTuple):
    """For each trial: the field, the prior means, the noise of each step and the policy's seed."""

    fields: Floats
    priors: Floats
    noise: Floats
    seeds: list[int]
    noise_sd: Floats
    functions: list[FieldFunction]  # the fields at any place, if they come from a function


@dataclass(frozen=True)
class Problem:
    """A cell with its files read, so that a worker needs none but a user's code."""

    cell: Cell
    policy: ContenderSettings
    points: Floats
    values: Floats | None
    sequence: list[int] | None

    @property
    def compiled(self) -> bool:
        """Whether the trials' arms are chosen in compiled code."""
        cell = self.cell
        plain = cell.vehicles == 1 and not (cell.fly or cell.timed or cell.probe_faults)
        return plain and self.policy.policy in CODES

    @property
    def block(self) -> int:
        """Trials that share one random stream."""
        return BLOCK if len(self.points) <= EXACT_POINTS else 1

    def key(self) -> str:
        """A name that changes with anything that the cell's results depend on."""
        return keys.settings_key(self) + keys.revision(self)

    def search(self, *, prior_mean: ArrayLike | None = None, seed: int = 0) -> Search:
        """A new search by the cell's policy."""
        cell, options = self.cell, self.policy.search_options()
        if options["prior_mean"] is not None and prior_mean is not None:
            options["prior_mean"] = prior_mean
        if self.policy.knows_horizon:
            options |= {"horizon": cell.steps, "time_budget": cell.time_budget}
        return Search(
            self.points,
            seed=seed,
            sequence=self.sequence,
            minimise=cell.field.minimise,
            **cell.model_dump(include={"speed", "dwell", "stop_probability", "vehicles"}),
            **options,
        )

    def draws(self, start: int, stop: int) -> Draws:
        """The random numbers of some trials of one block. They are the same for every policy."""
        cell, arms = self.cell, len(self.points)
        block, first = divmod(start, self.block)
        last = first + stop - start
        streams = (np.random.default_rng([cell.seed, block, stream]) for stream in range(4))
        field_rng, prior_rng, noise_rng, seed_rng = streams
        chosen = slice(first, last)
        fields, functions = _fields(
            cell.field, self.points, self.values, field_rng, self.block, chosen
        )
        priors = np.full(fields.shape, self.policy.prior_mean or 0.0)
        if self.policy.prior == "specific":
            priors = fields + prior_rng.normal(0, self.policy.prior_sd or 0, (last, arms))[first:]
        noise_sd = np.full(len(fields), cell.noise_sd)
        if cell.noise_share is not None:
            noise_sd = cell.noise_share * np.ptp(fields, axis=1)
        noise = noise_rng.standard_normal((last, cell.max_steps))[first:]
        noise *= noise_sd[:, None]
        seeds = seed_rng.integers(2**32, size=last)[first:].tolist()
        return Draws(fields, priors, noise, seeds, noise_sd, functions)


def _fields(
    field: TruthSettings,
    points: Floats,
    values: Floats | None,
    rng: np.random.Generator,
    count: int,
    chosen: slice,
) -> tuple[Floats, list[FieldFunction]]:
    """Some of `count` fields: their values at the arms, and their functions if they have any."""
    if values is not None:
        return np.tile(values, (len(range(count)[chosen]), 1)), []
    if field.function:
        seeds = rng.integers(2**32, size=count)[chosen].tolist()
        functions = [field_function(field, points, seed) for seed in seeds]
        return np.array([function(points) for function in functions]), functions
    unit = draw_fields(points, KERNELS.index(field.kernel), field.length_scale, rng, count)
    return field.mean + field.sd * unit[chosen], []


def prepare(cells: list[Cell], notes: Notes | None = None) -> list[Problem]:
    """Read the cells' files, each once, and refuse any cell that could not be run.

    What was made of the tables is added to `notes`, or else printed.
    """
    told = notes or Notes()
    scenes: dict[str, tuple[Floats, Floats | None]] = {}
    problems = []
    for cell in cells:
        name = cell.as_json(include={"layout", "field"} if cell.field.table else {"layout"})
        if name not in scenes:
            scenes[name] = _scene(cell.layout, cell.field, told)
        points, values = scenes[name]
        if cell.probe_lag and not cell.field.function and len(points) > MAX_CONTINUOUS_ARMS:
            raise InputError(
                f"probe_lag: needs the field between the arms, which is known for at most "
                f"{MAX_CONTINUOUS_ARMS:,} arms unless it is a function; there are {len(points):,}"
            )
        policy = assumptions(cell, partial(_examples, cell.field, points, values))
        path = cell.policy.sequence
        sequence = read_sequence(path, points) if path else None
        problem = Problem(cell, policy, points, values, sequence)
        check_capacity(problem.search().belief, cell.max_steps)
        problems.append(problem)
    if not notes:
        told.show()
    return problems


def _examples(field: TruthSettings, points: Floats, values: Floats | None) -> Floats:
    count = EXAMPLES if values is None and len(points) <= EXACT_POINTS else 1
    return _fields(field, points, values, np.random.default_rng(0), count, slice(None))[0]


def _scene(
    layout: LayoutSettings, field: TruthSettings, notes: Notes
) -> tuple[Floats, Floats | None]:
    if field.table:
        heights = DISC_HEIGHT - layout.height, DISC_HEIGHT
        arms = measured.read_arms(field.table, field, notes, radius=layout.radius, heights=heights)
        return arms.points, arms.values
    if layout.table:
        return measured.read_points(layout.table, max_points=MAX_ARMS), None
    if layout.shape == "disc":
        return layouts.disc(layout.radius, layout.spacing, [DISC_HEIGHT]), None
    axes = ("line", "rectangle", "volume").index(layout.shape) + 1
    return layouts.box((layout.length, layout.width, layout.height)[:axes], layout.spacing), None
