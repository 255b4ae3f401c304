"""From the rows of a file to one value at each place. What is left out or averaged is told."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from beluga_mab.common.errors import InputError
from beluga_mab.common.notes import Notes, counted, name_lines
from beluga_mab.common.settings import MAX_MAGNITUDE
from beluga_mab.common.tables import Table
from beluga_mab.field import geographic, screening
from beluga_mab.field.readings import FieldRows, read_rows
from beluga_mab.field.settings import TableSettings

MAX_COORDINATE = 1e15
MAX_VALUE = MAX_MAGNITUDE / 10


def read_measured(path: Path, settings: TableSettings, notes: Notes) -> FieldRows:
    """One row for each place of a field, in the order of the file."""
    rows, table = read_rows(path, settings, notes)
    field = _average(screen(rows, settings, notes), table, notes)
    if len(field.values) < 2:
        raise InputError(f"{path}: a field needs values at two places or more")
    return field


def screen(
    rows: FieldRows, settings: TableSettings, notes: Notes, *, strays: bool = True
) -> FieldRows:
    """The rows that hold a measurement at a place of the survey, with `degrees` settled."""
    if settings.degrees is not None and rows.degrees is None:
        rows = replace(rows, degrees=settings.degrees)
    rows = _without(rows, np.isnan(rows.values), "with no value", notes)
    placed = np.abs(rows.places).max(axis=1) < MAX_COORDINATE
    rows = _without(rows, ~placed, "with no place", notes)
    if settings.no_data is not None:
        code = f"with the no-data code {settings.no_data:.10g}"
        rows = _without(rows, rows.values == settings.no_data, code, notes)
    if rows.degrees:
        if (unearthly := ~geographic.on_earth(rows.flat)).mean() > 0.5:
            example = f"line {rows.lines[unearthly.argmax()]}: {_place(rows, unearthly)}"
            raise InputError(
                f"{rows.path}, {example} is no longitude and latitude; they "
                "should be decimal degrees, or degrees, minutes and seconds with marks between"
            )
        rows = _without(rows, unearthly, "with no place on Earth", notes)
    if settings.screen:
        rows = _without_codes(rows, notes)
        rows = _without_strays(rows, notes) if strays else rows
    if (huge := np.abs(rows.values) > MAX_VALUE).any():
        raise InputError(
            f"{rows.path}, {name_lines(rows.lines[huge])}: a value is over {MAX_VALUE:g}"
        )
    return _settle_degrees(rows, notes) if rows.degrees is None else rows


def _without(rows: FieldRows, unwanted: np.ndarray, why: str, notes: Notes) -> FieldRows:
    if not unwanted.any():
        return rows
    if unwanted.all():
        raise InputError(
            f"{rows.path}: a field needs values at two places or more, but it has only rows {why}"
        )
    notes.warnings.append(
        f"{rows.path.name}: left out {counted(unwanted.sum(), 'point')} of {len(unwanted):,} "
        f"{why} ({name_lines(rows.lines[unwanted])})."
    )
    return rows.take(~unwanted)


def _without_codes(rows: FieldRows, notes: Notes) -> FieldRows:
    codes, peaks = screening.find_codes(rows.values, rows.flat)
    for peak in peaks:
        notes.warnings.append(
            f"{rows.path.name}: {peak:.10g} ({name_lines(rows.lines[rows.values == peak])}) is "
            "kept, since the values around it lead up to it; if it is a code, set field.no_data."
        )
    named = ", ".join(f"{code:.10g}" for code in codes[:5])
    rows = _without(rows, np.isin(rows.values, codes), f"with the no-data code {named}", notes)
    for spike in screening.find_spikes(rows.values, rows.flat):
        notes.warnings.append(
            f"{rows.path.name}: {spike:.10g} ({name_lines(rows.lines[rows.values == spike])}) is "
            "kept, though far from every other value; if it is a code, set field.no_data to it."
        )
    if len(rows.sizes) > 2:
        levels = rows.places[:, 2]
        codes = screening.find_codes(levels, rows.flat)[0]
        positive = (levels[~np.isin(levels, codes)] >= 0).all()
        coded = np.isin(levels, [c for c in codes if abs(c) >= 999 or (c < 0 and positive)])
        rows = _without(rows, coded, f"with a no-data code for {rows.titles[2]!r}", notes)
    return rows


def _without_strays(rows: FieldRows, notes: Notes) -> FieldRows:
    flat = rows.flat if rows.degrees is False else geographic.unwrapped(rows.flat)
    if rows.degrees:
        flat = geographic.project(flat, geographic.middle(flat))
    if not (strays := screening.find_strays(flat)).any():
        return rows
    place = _place(rows, strays)
    return _without(rows, strays, f"far from all the others, as at {place}", notes)


def _settle_degrees(rows: FieldRows, notes: Notes) -> FieldRows:
    name, flat = rows.path.name, rows.flat
    if geographic.look_like_degrees(flat):
        notes.warnings.append(
            f"{name}: x and y have no unit, and are taken for longitude and latitude; if they are "
            "lengths, set field.degrees to false, and if latitude is first, head them lat and lon."
        )
        return replace(rows, degrees=True)
    if geographic.look_like_degrees(flat[:, ::-1]) and not geographic.on_earth(flat).any():
        notes.warnings.append(
            f"{name}: x and y have no unit, and are taken for latitude and longitude, in that "
            "order; if they are lengths, set field.degrees to false."
        )
        places = rows.places[:, [1, 0, 2][: len(rows.sizes)]]
        return replace(rows, places=places, titles=("y", "x", *rows.titles[2:]), degrees=True)
    if geographic.could_be_degrees(flat):
        notes.warnings.append(
            f"{name}: x and y have no unit, and are taken for lengths; if they are longitude and "
            "latitude, set field.degrees to true."
        )
    return replace(rows, degrees=False)


def _average(rows: FieldRows, table: Table | None, notes: Notes) -> FieldRows:
    """Rows at one place become their mean. A grid has no such rows."""
    if not table:
        return rows
    places = np.column_stack([rows.flat, rows.heights])
    if rows.degrees:
        places[:, 0] = np.round(places[:, 0] % 360, 10)
    order = np.lexsort(places.T)
    starts = np.append(True, np.diff(places[order], axis=0).any(axis=1))
    if starts.all():
        return rows
    leader = np.empty(len(order), np.intp)  # the first row at each row's place
    leader[order] = order[starts][np.cumsum(starts) - 1]
    first, counts = np.unique(leader), np.bincount(leader)
    repeats = np.flatnonzero(leader != np.arange(len(leader)))
    differing = _differing(table, rows.lines[repeats], rows.lines[leader[repeats]])
    others = [title for title in differing if title not in (*rows.titles, rows.value_title)]
    shared = counts[leader] > 1
    notes.warnings.append(
        f"{rows.path.name}: averaged {counted(shared.sum(), 'row')} at "
        f"{counted((counts > 1).sum(), 'place')} ({name_lines(rows.lines[shared])})"
        + (
            f", although they differ in {', '.join(map(repr, others[:8]))}; keep only the rows "
            "that belong together, or head a column z or depth for layers."
            if others
            else "."
        )
    )
    return replace(rows.take(first), values=np.bincount(leader, rows.values)[first] / counts[first])


def _differing(table: Table, lines: np.ndarray, others: np.ndarray) -> list[str]:
    """The titles of the columns in which any of these lines differs from its counterpart."""
    ours, theirs = (np.searchsorted(table.lines, each).tolist() for each in (lines, others))
    titles = []
    for column in table.columns:
        text = table.text(column)
        if any(text[a].strip() != text[b].strip() for a, b in zip(ours, theirs, strict=True)):
            titles.append(table.title(column))
    return titles


def _place(rows: FieldRows, which: np.ndarray) -> str:
    return "({:.10g}, {:.10g})".format(*rows.places[which.argmax(), :2])
