"""What a search takes from files and from its seed, settled once so that it can be resumed."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from beluga_mab.bandit.settings import POLICIES
from beluga_mab.common.errors import InputError
from beluga_mab.common.files import read_bytes
from beluga_mab.common.notes import Notes, legible
from beluga_mab.common.records import Arms
from beluga_mab.common.source import Source
from beluga_mab.mission.config import Config
from beluga_mab.mission.defaults import fill_defaults
from beluga_mab.mission.preflight import check_faults, check_files
from beluga_mab.planning.feasibility import check_arms, check_safety

if TYPE_CHECKING:
    from beluga_mab.field.measured import Placed

INPUTS = "inputs.json"
FORMAT = 1
MAX_INPUTS_BYTES = 50_000_000


class Inputs(NamedTuple):
    """The arms, their true values (none with a real sensor), and what the policy is given."""

    points: list[list[float]]
    values: list[float]
    sequence: list[int]
    prior: list[tuple[int, float]]
    source: str = ""
    """A `common.source.Source` as JSON."""
    drawn: bool = False
    """Whether the values are those of a random field."""
    later_values: Sequence[float] = ()
    """What they become at `world.field_change`."""
    prior_places: Sequence[Sequence[float] | None] = ()
    """Where each of the first readings of `prior` was taken, if not at its arm."""

    def arms(self, config: Config) -> Arms:
        """The record that describes the arms to the rest of the graph."""
        x, y, z = zip(*self.points, strict=True)
        change = tuple(self.later_values), config.world.field_change or 0.0
        return Arms(0.0, x, y, z, tuple(self.values), config.field.minimise, *change)

    def without_truth(self) -> Self:
        """What the planner may know."""
        return self._replace(values=[], later_values=())

    def as_json(self) -> str:
        """The text of inputs.json."""
        return json.dumps({"format": FORMAT, **self._asdict()})


def read_inputs(folder: Path) -> Inputs:
    """The inputs stored in a run's folder."""
    try:
        fields = json.loads(read_bytes(folder / INPUTS, max_bytes=MAX_INPUTS_BYTES))
        if (found := fields.pop("format")) != FORMAT:
            raise ValueError(f"format {found!r} is not {FORMAT}, and needs a newer beluga_mab")
        _check_stored(inputs := Inputs(**fields))
        return inputs
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{folder} is not a run's folder: {INPUTS}: {error}") from None


def _check_stored(inputs: Inputs) -> None:
    arms, readings = len(inputs.points), [value for _, value in inputs.prior]
    fields, places = (inputs.values, inputs.later_values), [p for p in inputs.prior_places if p]
    points = [*inputs.points, *places]
    if np.shape(points)[1:] != (3,) or not {*map(np.shape, fields)} <= {(0,), (arms,)}:
        raise ValueError("each point should have x, y and z, and one value")
    if len(inputs.prior_places) > len(readings):
        raise ValueError("its prior has more places than readings")
    if not all(np.isfinite(part).all() for part in (points, *fields, readings)):
        raise ValueError("its points and values should be finite numbers")
    if not {*inputs.sequence, *(arm for arm, _ in inputs.prior)} <= set(range(arms)):
        raise ValueError("its sequence or prior names an arm that it does not have")


def prepare(config: Config) -> tuple[Config, Inputs]:
    """Read and check every file that `config` names, and fill in the defaults that follow."""
    from beluga_mab.field.prior import read_prior
    from beluga_mab.field.scene import build_arms, build_field, place_table
    from beluga_mab.field.sequences import read_sequence
    from beluga_mab.mission.earlier_run import with_earlier_run

    check_files(config)
    check_faults(config)
    check_safety(config)
    if config.resume:
        return config, read_inputs(config.resume)
    notes = Notes()
    table = place_table(config.field, config.tank, notes) if config.field.table else None
    if table:
        points, values = table.points, np.empty(0) if config.sensor.topic else table.values
    elif config.sensor.topic:
        points, values = build_arms(config.field, config.tank), np.empty(0)
    else:
        check_arms(config, build_arms(config.field, config.tank))  # before the field is drawn
        points, values = build_field(config.field, config.tank, config.rng("field"))
    check_arms(config, points)
    sequence = read_sequence(config.sequence, points) if config.sequence else []
    inputs = Inputs(points.tolist(), values.tolist(), sequence, [])
    inputs = inputs._replace(drawn=not (table or config.sensor.topic))
    if config.world.field_change:
        inputs = inputs._replace(later_values=_later_field(config, points, values).tolist())
    if config.prior and config.prior.is_dir():
        inputs = with_earlier_run(inputs, config.prior)
    elif config.prior:
        inputs = inputs._replace(prior=read_prior(config.prior, points, table, config.field, notes))
    config = fill_defaults(config, values, sequence, notes)
    inputs = inputs._replace(source=_source(config, table, notes).as_json())
    options = config.search_options()
    if None in options.values() or config.options or config.policy not in POLICIES:
        from beluga_mab.bandit.search import Search

        Search(points, sequence=sequence or None, **options)  # only it can judge these
    notes.show()
    return config, inputs


def _later_field(config: Config, points: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Another random field, or else a table turned half round the middle of its arms."""
    from scipy.spatial import KDTree

    from beluga_mab.field.scene import build_field

    if not config.field.table:
        return build_field(config.field, config.tank, config.rng("later field"))[1]
    opposite = points.copy()
    opposite[:, :2] = (points.min(axis=0) + points.max(axis=0) - points)[:, :2]
    return np.asarray(values[KDTree(points).query(opposite)[1]])


def _source(config: Config, table: "Placed | None", notes: Notes) -> Source:
    warnings, remarks = ([*map(legible, dict.fromkeys(s))] for s in (notes.warnings, notes.remarks))
    own_values = table and not (config.sensor.topic or config.field.standardise)
    unit = config.sensor.unit or (table.rows.value_unit if table and own_values else "")
    source = Source(warnings=warnings, notes=remarks, unit=legible(unit))
    if not table:
        return source
    rows = table.rows
    file, places = legible(rows.path.name), rows.places.T.tolist()
    return source._replace(file=file, value=rows.value_title, titles=rows.titles, places=places)
