"""What a search takes from files and from its seed, settled once so that it can be resumed."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from beluga_mab.bandit.settings import POLICIES
from beluga_mab.common.errors import InputError
from beluga_mab.common.files import read_bytes
from beluga_mab.common.notes import Notes, legible
from beluga_mab.common.records import Arms, Sample
from beluga_mab.common.source import Source
from beluga_mab.field.settings import SAME_ARM_M
from beluga_mab.mission.config import MAX_STEPS, Config
from beluga_mab.mission.feasibility import check_arms, check_safety
from beluga_mab.mission.journal import JOURNAL, read_journal
from beluga_mab.mission.preflight import check_faults, check_files

if TYPE_CHECKING:
    from beluga_mab.field.measured import Placed

INPUTS = "inputs.json"
FORMAT = 1
MAX_INPUTS_BYTES = 50_000_000
DEFAULT_STEPS = 120

# The thesis's noise and prior SD, in SDs of its field.
NOISE_RATIO, PRIOR_RATIO = 30 / 25, 20 / 25


class Inputs(NamedTuple):
    """The arms, their true values (none with a real sensor), and what the policy is given."""

    points: list[list[float]]
    values: list[float]
    sequence: list[int]
    prior: list[tuple[int, float]]
    source: str = ""
    """A `common.source.Source` as JSON."""

    def arms(self, *, minimise: bool) -> Arms:
        """The record that describes the arms to the rest of the graph."""
        x, y, z = zip(*self.points, strict=True)
        return Arms(0.0, x, y, z, tuple(self.values), minimise)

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
    if np.shape(inputs.points) != (arms, 3) or np.shape(inputs.values) not in ((0,), (arms,)):
        raise ValueError("each point should have x, y and z, and one value")
    if not all(np.isfinite(part).all() for part in (inputs.points, inputs.values, readings)):
        raise ValueError("its points and values should be finite numbers")
    if not {*inputs.sequence, *(arm for arm, _ in inputs.prior)} <= set(range(arms)):
        raise ValueError("its sequence or prior names an arm that it does not have")


def prepare(config: Config) -> tuple[Config, Inputs]:
    """Read and check every file that `config` names, and fill in the defaults that follow."""
    from beluga_mab.field.prior import read_prior
    from beluga_mab.field.scene import build_arms, build_field, place_table
    from beluga_mab.field.sequences import read_sequence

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
    if config.prior and not config.prior.is_dir():
        prior = read_prior(config.prior, points, table, config.field, notes)
    else:
        prior = _earlier_samples(config.prior, points) if config.prior else []
    update = _scales(config, values) | {"steps": _steps(config, sequence)}
    inputs = Inputs(
        points.tolist(), values.tolist(), sequence, prior, _source(table, notes).as_json()
    )
    config = config.model_copy(update=update)
    options = config.search_options()
    if None in options.values() or config.options or config.policy not in POLICIES:
        from beluga_mab.bandit.search import Search

        Search(points, sequence=sequence or None, **options)  # only it can judge these
    notes.show()
    return config, inputs


def _source(table: "Placed | None", notes: Notes) -> Source:
    warnings, remarks = ([*map(legible, dict.fromkeys(s))] for s in (notes.warnings, notes.remarks))
    source = Source(warnings=warnings, notes=remarks)
    if not table:
        return source
    rows = table.rows
    file, places = legible(rows.path.name), rows.places.T.tolist()
    return source._replace(file=file, value=rows.value_title, titles=rows.titles, places=places)


def _steps(config: Config, sequence: list[int]) -> int | None:
    if sequence and (config.steps or 0) > len(sequence):
        raise InputError(f"steps: {config.sequence} has only {len(sequence)} arms")
    if sequence:
        return config.steps or min(len(sequence), MAX_STEPS)
    return config.steps or (None if config.time_budget else DEFAULT_STEPS)


def _scales(config: Config, values: np.ndarray) -> dict[str, Any]:
    """Unless they are given, noise and prior stand to a virtual field as the thesis's do to its.

    Nothing is assumed about a real sensor's field.
    """
    field, given = config.field, config.model_fields_set
    if config.sensor.topic:
        return dict.fromkeys({"noise_sd", "prior_mean", "prior_sd"} - given)
    own_units = field.table and not field.standardise
    mean, sd = (float(values.mean()), float(values.std())) if own_units else (field.mean, field.sd)
    sd = sd or 1.0
    stated = config.noise_sd if "noise_sd" in given else None
    noise = next(x for x in (config.sensor.noise_sd, stated, NOISE_RATIO * sd) if x is not None)
    defaults = {"noise_sd": noise, "prior_mean": mean, "prior_sd": PRIOR_RATIO * sd}
    update: dict[str, Any] = {key: value for key, value in defaults.items() if key not in given}
    return update | {"sensor": config.sensor.model_copy(update={"noise_sd": noise})}


def _earlier_samples(folder: Path, points: np.ndarray) -> list[tuple[int, float]]:
    """An earlier run's samples, and its own prior, each at the arm that it was taken nearest."""
    earlier = read_inputs(folder)
    samples = [entry for entry in read_journal(folder / JOURNAL) if isinstance(entry, Sample)]
    readings = earlier.prior + [(sample.arm, sample.value) for sample in samples]
    if not readings:
        raise InputError(f"prior: {folder} holds no samples")
    if not all(0 <= arm < len(earlier.points) for arm, _ in readings):
        raise InputError(f"prior: {folder / JOURNAL} names an arm that {INPUTS} does not have")
    nearest = {}
    for arm in {arm for arm, _ in readings}:
        gaps = np.linalg.norm(points - earlier.points[arm], axis=1)
        if gaps.min() > SAME_ARM_M:
            place = ", ".join(f"{value:g}" for value in earlier.points[arm])
            raise InputError(f"prior: {folder} has samples at ({place}), where this run has no arm")
        nearest[arm] = int(gaps.argmin())
    return [(nearest[arm], value) for arm, value in readings]
