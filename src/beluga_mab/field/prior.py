"""A table of earlier measurements, as readings at the arms."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.errors import InputError
from beluga_mab.common.headings import plain, split_heading
from beluga_mab.common.kernels import Floats
from beluga_mab.common.notes import Notes, counted, name_lines
from beluga_mab.field.cleaning import screen
from beluga_mab.field.columns import find_named
from beluga_mab.field.measured import Placed
from beluga_mab.field.readings import FieldRows, read_rows
from beluga_mab.field.settings import SAME_ARM_M, TableSettings
from beluga_mab.field.thinning import thin_keeping_peak

MAX_READINGS = 5000
"""Beyond this, the readings at each arm are averaged."""

MAX_ARM_PAIRS = 1_250_000
"""Arms with a reading times all arms, which sets the belief's memory: 250 MB."""

_TANK = "the tank's frame"
_OF_A_RUN = ("step", "visits")  # columns of samples.csv and map.csv, beside `arm`
_ON_AN_ARM = 0.01  # m
_FAR_MORE = 0.25  # share of the rows

_Match = tuple[NDArray[np.intp], Floats, NDArray[np.bool_]]


def read_prior(
    path: Path, points: Floats, field: Placed | None, settings: TableSettings, notes: Notes
) -> list[tuple[int, float]]:
    """Each row as (arm, value). Places are the tank's, or those of the `field`'s own file."""
    preferred = settings.column or (split_heading(field.rows.value_title)[0] if field else "")
    settings = settings.model_copy(update={"column": None, "degrees": field and field.rows.degrees})
    rows, table = read_rows(path, settings, notes, preferred=preferred)
    if rows.degrees is None and not (field and _overlap(rows, field.rows)):
        rows = replace(rows, degrees=False)
    rows = screen(rows, settings, notes, strays=False)  # the arms show which those are
    frames = _frames(rows, field)
    if not frames:
        kinds = ("longitude and latitude", "lengths")[:: 1 if rows.degrees else -1]
        raise InputError(f"prior: {path} has its places in {kinds[0]}, but the arms in {kinds[1]}")
    matches = {frame: _nearest(places, points) for frame, places in frames.items()}
    of_a_run = table and find_named(table, "arm") and any(find_named(table, n) for n in _OF_A_RUN)
    frame = _TANK if of_a_run and _TANK in matches else _likelier_frame(matches)
    arms, gaps, near = matches[frame]
    if near.mean() < 0.5:
        raise InputError(
            f"prior: {path}: {counted((~near).sum(), 'point')} of {len(near):,} lie where this run "
            f"has no arm ({name_lines(rows.lines[~near])}); give places in {' or '.join(frames)}"
        )
    if not near.all():
        notes.warnings.append(
            f"{path.name}: left out {counted((~near).sum(), 'point')} far from any arm "
            f"({name_lines(rows.lines[~near])})."
        )
    arms, values = arms[near], rows.values[near]
    notes.remarks.append(
        f"{path.name}: the prior is {counted(len(arms), 'reading')} in {frame}, each at its "
        f"nearest arm, which is up to {gaps[near].max():.2f} m away in the tank."
    )
    if field:
        units = rows.value_unit, field.rows.value_unit
        if all(units) and plain(units[0]) != plain(units[1]):
            notes.warnings.append(
                f"{path.name}: values in {units[0]!r} are taken as they are, for a field in "
                f"{units[1]!r}."
            )
        if frame != _TANK:
            values = field.rescale[0] + field.rescale[1] * values
    return _fewer(arms, values, points, settings, path.name, notes)


def _likelier_frame(matches: dict[str, _Match]) -> str:
    """The field's frame, unless the rows lie right on arms in the tank's, or far more lie there."""
    first = next(iter(matches))
    (_, own_gaps, own_near), (_, gaps, near) = matches[first], matches.get(_TANK, matches[first])
    on_arms = np.median(gaps) < min(_ON_AN_ARM, np.median(own_gaps) - 1e-6)
    return _TANK if on_arms or near.mean() > own_near.mean() + _FAR_MORE else first


def _overlap(rows: FieldRows, field: FieldRows) -> bool:
    """Whether rows without a unit lie among those of a field, and so are in its unit."""
    middle = np.nanmedian(rows.places[:, :2], axis=0)
    low, high = field.places[:, :2].min(axis=0), field.places[:, :2].max(axis=0)
    return bool((np.abs(middle - (low + high) / 2) <= (high - low).max()).all())


def _frames(rows: FieldRows, field: Placed | None) -> dict[str, Floats]:
    """The rows' places in the tank, for each frame that they could be given in."""
    frames, axes = {}, len(rows.sizes)
    if field and rows.degrees == field.rows.degrees:
        own = rows.in_the_units_of(field.rows)
        places = field.placement.in_tank(field.placement.plane(own), own.heights)
        frames[f"the coordinates of {field.rows.path.name}"] = places[:, :axes]
    if not rows.degrees:
        frames[_TANK] = np.column_stack([rows.flat, rows.heights])[:, :axes]
    return frames


def _nearest(places: Floats, points: Floats) -> _Match:
    """Each place's arm, its distance, and whether that is within the spacing of the arms there."""
    from scipy.spatial import KDTree

    layered = len(np.unique(points[:, :2], axis=0)) < len(points)
    if layered and places.shape[1] < 3:
        raise InputError("prior: the arms lie in layers, so the table needs a column z or depth")
    axes = places.shape[1] if np.ptp(points[:, 2]) else 2
    tree = KDTree(points[:, :axes])
    gaps, arms = tree.query(places[:, :axes])
    spacing = np.nan_to_num(tree.query(points[:, :axes], k=2)[0][:, 1], posinf=0.0)
    return arms, gaps, gaps <= np.maximum(spacing[arms], SAME_ARM_M)


def _fewer(
    arms: NDArray[np.intp],
    values: Floats,
    points: Floats,
    settings: TableSettings,
    name: str,
    notes: Notes,
) -> list[tuple[int, float]]:
    """The readings, averaged and thinned if they are more than a belief can start from."""
    distinct, which = np.unique(arms, return_inverse=True)
    most = MAX_ARM_PAIRS // len(points)
    if len(arms) > MAX_READINGS or len(distinct) > most:
        means = np.bincount(which, values) / np.bincount(which)
        kept = thin_keeping_peak(points[distinct], -means if settings.minimise else means, most)
        notes.warnings.append(
            f"{name}: {len(arms):,} readings at {counted(len(distinct), 'arm')} are too many for a "
            f"prior, which is their mean at each of {counted(len(kept), 'arm')}."
        )
        arms, values = distinct[kept], means[kept]
    return list(zip(arms.tolist(), values.tolist(), strict=True))
