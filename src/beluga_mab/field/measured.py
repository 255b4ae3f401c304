"""Fields and layouts that users bring as tables, made into arms."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.errors import InputError
from beluga_mab.common.headings import Wanted
from beluga_mab.common.kernels import Floats
from beluga_mab.common.notes import Notes, counted
from beluga_mab.common.tables import Table
from beluga_mab.field import columns, geographic
from beluga_mab.field.cleaning import read_measured
from beluga_mab.field.placement import Placement
from beluga_mab.field.readings import FieldRows, read_place, upward_size
from beluga_mab.field.settings import TableSettings
from beluga_mab.field.thinning import thin_keeping_peak

_SPOT = 0.04  # share of the radius within which arms are as good as one
_FEW_SPOTS = 8


class Placed(NamedTuple):
    """The arms, their values, and the rows of the file that they are.

    A value of the file becomes `rescale[0] + rescale[1] * value`.
    """

    points: Floats
    values: Floats
    rows: FieldRows
    placement: Placement
    rescale: tuple[float, float]


def read_points(path: Path, *, max_points: int) -> Floats:
    """A layout, in metres: a line of x alone, or places and perhaps their heights."""
    line = Wanted(columns.X.names, ("meter",))
    table = Table(path, *columns.SHAPES, [line], max_rows=max_points)
    if (x := table.find(line)) and not table.find(columns.Y):
        axes = [table.convert(x, "meter")]
    else:
        axes, sizes, degrees = read_place(table, columns.find_place(table), gaps=False)
        flat = np.column_stack(axes) * sizes
        if degrees and not geographic.on_earth(flat).all():
            raise InputError(f"{path}: longitude and latitude should be in decimal degrees")
        axes = list((geographic.project(flat, geographic.middle(flat)) if degrees else flat).T)
    if layer := table.find(columns.HEIGHT):
        numbers = table.numbers(layer)
        axes.append(numbers * upward_size(table, layer, numbers, Notes()))
    return np.column_stack(axes)


def read_arms(
    path: Path,
    settings: TableSettings,
    notes: Notes,
    *,
    radius: float,
    heights: Sequence[float],
    keep_out: Sequence[tuple[float, float, float]] = (),
) -> Placed:
    """Fit a measured field into a disc, and make arms of its places."""
    field = read_measured(path, settings, notes)
    placement = Placement.fitting(field, radius, heights)
    points = placement.in_tank(placement.plane(field), field.heights)
    _describe(field, placement, points, notes)
    name, kept = field.path.name, np.flatnonzero(clear_of(points, keep_out))
    if covered := len(points) - len(kept):
        notes.remarks.append(f"{name}: field.keep_out covers {counted(covered, 'place')}.")
    if len(kept) > settings.max_arms:
        notes.remarks.append(
            f"{name}: {len(kept):,} places are thinned evenly to {settings.max_arms:,} "
            "(field.max_arms)."
        )
        reward = field.values[kept] * (-1 if settings.minimise else 1)
        kept = kept[thin_keeping_peak(points[kept], reward, settings.max_arms)]
    values, rescale = field.values[kept], (0.0, 1.0)
    if settings.standardise:
        gain = settings.sd / (values.std() or 1.0)
        rescale = settings.mean - gain * values.mean(), gain
        notes.remarks.append(
            f"{name}: values with a mean of {values.mean():.6g} and an SD of {values.std():.4g} "
            f"are rescaled to {settings.mean:g} and {settings.sd:g}."
        )
        values = standardise(values, settings.mean, settings.sd)
    return Placed(points[kept], values, field.take(kept), placement, rescale)


def _describe(field: FieldRows, placement: Placement, points: Floats, notes: Notes) -> None:
    name, spans = field.path.name, np.ptp(points[:, :2], axis=0)
    east, north = spans / placement.scale
    notes.remarks.append(
        f"{name}: {east:,.6g} by {north:,.6g} m are scaled alike to {spans[0]:.2f} by "
        f"{spans[1]:.2f} m in the tank."
    )
    if np.ptp(field.heights):
        lowest, highest = field.places[[field.heights.argmin(), field.heights.argmax()], 2]
        notes.remarks.append(
            f"{name}: {field.titles[2]!r} from {lowest:g} to {highest:g} is stretched over heights "
            f"from {placement.heights[0]:g} to {placement.heights[1]:g} m."
        )
    some = points[:: len(points) // 10_000 + 1] @ (1, 1j, 0)
    spots = len(np.unique(np.round(some / (_SPOT * (spans.max() or 1.0) / 2))))
    if spots <= min(_FEW_SPOTS, len(np.unique(some)) / 3):
        notes.warnings.append(
            f"{name}: the places lie in groups so far apart that each shrinks to a dot in the "
            "tank; keep the rows of one site."
        )


def clear_of(points: Floats, keep_out: Sequence[tuple[float, float, float]]) -> NDArray[np.bool_]:
    """Whether each point is outside every circle (x, y, radius)."""
    clear = np.ones(len(points), bool)
    for x, y, radius in keep_out:
        clear &= np.hypot(points[:, 0] - x, points[:, 1] - y) > radius
    if not clear.any():
        raise InputError("field.keep_out covers every arm")
    return clear


def standardise(values: Floats, mean: float, sd: float) -> Floats:
    """The values, shifted and scaled to this mean and SD."""
    return np.asarray(mean + sd * (values - values.mean()) / (values.std() or 1.0))
