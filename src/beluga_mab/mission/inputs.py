"""What a search takes from files and from its seed, settled once so that it can be resumed."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from beluga_mab.bandit.settings import POLICIES
from beluga_mab.common.inputs import Inputs, read_inputs
from beluga_mab.common.notes import Notes, legible
from beluga_mab.common.source import Source
from beluga_mab.mission.config import Config
from beluga_mab.mission.defaults import NOISE_RATIO, field_scale, fill_defaults
from beluga_mab.mission.preflight import check_faults, check_files
from beluga_mab.planning.feasibility import check_arms, check_count, check_safety
from beluga_mab.sensing.settings import SensorNodeSettings

if TYPE_CHECKING:
    from beluga_mab.field.measured import Placed


def prepare(config: Config) -> tuple[Config, Inputs]:
    """Read and check every file that `config` names, and fill in the defaults that follow."""
    from beluga_mab.field.prior import read_prior
    from beluga_mab.field.sequences import read_sequence
    from beluga_mab.mission.earlier_run import with_earlier_run

    check_files(config)
    check_faults(config)
    check_safety(config)
    if config.resume:
        return config, read_inputs(config.resume)
    notes = Notes()
    inputs, table = _lay_out(config, notes, check=partial(check_arms, config))
    points, values = np.array(inputs.points), np.array(inputs.values)
    sequence = read_sequence(config.sequence, points) if config.sequence else []
    inputs = inputs._replace(sequence=sequence)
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


def prepare_sensor(settings: SensorNodeSettings) -> tuple[SensorNodeSettings, Inputs]:
    """As `prepare`, for a sensor that runs alone."""
    inputs, _ = _lay_out(settings, Notes(), check=partial(check_count, settings))
    if settings.sensor.topic or settings.sensor.noise_sd is not None:
        return settings, inputs
    noise_sd = NOISE_RATIO * field_scale(settings.field, np.array(inputs.values))[1]
    sensor = settings.sensor.model_copy(update={"noise_sd": noise_sd})
    return settings.model_copy(update={"sensor": sensor}), inputs


def _lay_out(
    config: SensorNodeSettings, notes: Notes, *, check: Callable[[np.ndarray], None]
) -> tuple[Inputs, "Placed | None"]:
    """The arms with their true values, and the table that they come from. `check` sees the arms."""
    from beluga_mab.field.scene import build_arms, place_table, random_field

    field, real = config.field, config.sensor.topic
    table = place_table(field, config.tank, notes) if field.table else None
    points = table.points if table else build_arms(field, config.tank)
    check(points)  # before a field is drawn on too many
    if real or table:
        values = table.values if table and not real else np.empty(0)
    else:
        values = random_field(field, points, config.rng("field"))
    later = _later_field(config, points, values).tolist() if config.world.field_change else ()
    inputs = Inputs(points.tolist(), values.tolist(), [], [], later_values=later)
    return inputs._replace(drawn=not (table or real)), table


def _later_field(config: SensorNodeSettings, points: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Another random field, or else a table turned half round the middle of its arms."""
    from scipy.spatial import KDTree

    from beluga_mab.field.scene import random_field

    if not config.field.table:
        return random_field(config.field, points, config.rng("later field"))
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
