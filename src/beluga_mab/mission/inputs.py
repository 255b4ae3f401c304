"""What a search takes from files and from its seed, settled once so that it can be resumed."""

from typing import TYPE_CHECKING

import numpy as np

from beluga_mab.bandit.settings import POLICIES
from beluga_mab.common.inputs import Inputs, read_inputs
from beluga_mab.common.notes import Notes, legible
from beluga_mab.common.source import Source
from beluga_mab.mission.config import Config
from beluga_mab.mission.defaults import fill_defaults
from beluga_mab.mission.preflight import check_faults, check_files
from beluga_mab.planning.feasibility import check_arms, check_safety

if TYPE_CHECKING:
    from beluga_mab.field.measured import Placed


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
