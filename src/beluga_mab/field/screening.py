"""Tell no-data codes from measurements, and stray places from the survey."""

import numpy as np
from numpy.typing import NDArray

from beluga_mab.common.kernels import Floats

_NINES = [float("9" * n + "." + "9" * k) for n in range(2, 11) for k in range(5)]
_NINES += [float(f"9.{'9' * k}e{n}") for n in range(5, 20) for k in range(2, 5)]
_NEARLY_NINES = [float(f"{a}{'9' * n}{b}") for n in (2, 3, 4) for a, b in ("69", "79", "98", "97")]
_INTEGER_LIMITS = [2**bits - 1 for bits in (8, 15, 16, 31, 32)]
_INTEGER_LIMITS += [less - 2**bits for bits in (7, 15, 31) for less in (0, 1)]
_CODES = [sign * n for n in (*_NINES, *_NEARLY_NINES) for sign in (1, -1)]
_CODES += [*_INTEGER_LIMITS, -888, -8888, -7777, -1e9, -1e10]
_SEA_BIRD_FLAG = -9.99e-29
_FILL = 1e20  # and beyond: 1e30, netCDF's 9.97e36, the largest single float

_CONTINUES_THE_DATA = 0.9  # share of the way from the median to a code that other values go
_LEAST_SHOULDER = 0.02  # share of that way that the values around a true peak go
_SHOULDER_RANK = 0.85  # share of all values that those exceed
_NEIGHBOURS = 4
_PEAK_PLACES = 50

SPIKE_FACTOR = 10.0
"""A spike is this many times as far from the other values as they range."""

STRAY_FACTOR = 10.0
"""A stray is this many times as far from the middle as every place that is kept."""

MOST_STRAYS = 0.2
"""Share of the places. More are a second site."""


def find_codes(values: Floats, places: Floats) -> tuple[list[float], list[float]]:
    """The values that stand for "no data", and those that look so but are the top of a peak.

    Only a customary code is ever taken for one, and only if it lies beyond all other values.
    """
    distinct = np.unique(values)
    ordinary = distinct[np.abs(distinct) < _FILL]
    fill = np.abs(distinct) >= _FILL
    if (len(ordinary) and np.abs(ordinary).max() > _FILL / 1e6) or fill.sum() > 4:
        fill &= np.abs(distinct) > 1e6 * np.median(np.abs(distinct))  # the field itself is so large
    certain = fill | (distinct == _SEA_BIRD_FLAG)
    single = np.where(fill, 0, distinct).clip(-_FILL, _FILL).astype(np.float32)
    customary = np.isin(single, np.array(_CODES, np.float32))  # -999.9 may come as -999.900024
    codes, peaks = distinct[certain].tolist(), []
    known = ~np.isin(values, distinct[certain | customary])
    if not known.any():
        return codes + distinct[customary & (distinct <= -999)].tolist(), []
    rest = values[known]
    median = float(np.median(rest))
    for code in distinct[customary].tolist():
        rise = (rest - median) / (code - median or 1.0)
        if rest.min() <= code <= rest.max() or rise.max() > _CONTINUES_THE_DATA:
            continue
        at_code = values == code
        if code in (99, 99.9) and at_code.sum() == 1:
            continue
        implausible = code < 0 and (code <= -9999 or rest.min() >= 0)
        if not implausible and _has_shoulders(places[at_code], places[known], rise):
            peaks.append(code)
        else:
            codes.append(code)
    return codes, peaks


def find_spikes(values: Floats, places: Floats) -> list[float]:
    """The highest or lowest value, if it lies far from all others and nothing leads up to it."""
    distinct, spikes = np.unique(values), []
    for extreme, rest in ((distinct[-1], distinct[:-1]), (distinct[0], distinct[1:])):
        if len(rest) > 2 and np.abs(rest - extreme).min() > SPIKE_FACTOR * np.ptp(rest):
            others = values != extreme
            median = np.median(values[others])
            rise = (values[others] - median) / (extreme - median)
            if not _has_shoulders(places[~others], places[others], rise):
                spikes.append(float(extreme))
    return spikes


def _has_shoulders(top: Floats, places: Floats, rise: Floats) -> bool:
    around: set[int] = set()
    count = min(_NEIGHBOURS, len(places))
    for place in top[:: -(-len(top) // _PEAK_PLACES)]:
        distances = np.square(places - place).sum(axis=1)
        around.update(np.argpartition(distances, count - 1)[:count].tolist())
    least = max(_LEAST_SHOULDER, np.quantile(rise, _SHOULDER_RANK, method="lower"))
    return bool(np.median(rise[list(around)]) >= least)


def find_strays(places: Floats) -> NDArray[np.bool_]:
    """The few rows that lie so far from the others that those would shrink to a dot."""
    distinct = np.unique(places[:, 0] + 1j * places[:, 1])
    middle = complex(np.median(distinct.real), np.median(distinct.imag))
    away = np.sort(np.abs(distinct - middle))
    fewest = max(len(away) - max(int(MOST_STRAYS * len(away)), 1), 3)
    gaps = np.flatnonzero(away[fewest:] > STRAY_FACTOR * away[fewest - 1 : -1])
    if not gaps.size:
        return np.zeros(len(places), bool)
    distances = np.abs(places[:, 0] + 1j * places[:, 1] - middle)
    return np.asarray(distances > 2 * away[fewest - 1 + gaps[0]])
