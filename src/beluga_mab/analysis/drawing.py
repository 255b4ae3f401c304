"""Colours and shapes that the report, the film and rviz share."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beluga_mab.analysis.log import Array
from beluga_mab.common.share import SHARE
from beluga_mab.common.topics import vehicle_name

VALUES = ("440154", "472d7b", "3b528b", "2c728e", "21918c", "28ae80", "5ec962", "addc30", "fde725")
"""Nine stops of viridis (van der Walt and Smith, CC0), for the field and the belief."""

DOUBT = ("f4f1fa", "cbc1e6", "9a88c9", "6a51a3", "3a1d73")
COUNTS = ("fdf3e1", "fbd08f", "f59e42", "d9600f", "8c2d04")
VEHICLES = ("d81b60", "e6a800", "00b0f5", "8038ff")
"""These stay apart for readers who lack any one kind of cone."""

DASHES = ((), (8, 5), (1.5, 4), (9, 5, 1, 5))
"""Lengths of stroke and gap, in pixels, that tell lines apart without their colours."""

URDF = SHARE / "urdf" / "beluga.urdf"

MAX_LAYERS = 8
_PROBES = 64

Limits = tuple[float, float]


def rgb(colour: str) -> tuple[int, int, int]:
    """The three bytes of a hexadecimal colour."""
    red, green, blue = bytes.fromhex(colour)
    return red, green, blue


def vehicle_colour(index: int) -> str:
    """The colour that stands for a vehicle everywhere."""
    return VEHICLES[index % len(VEHICLES)]


def vehicle_style(index: int) -> dict[str, Any]:
    """A `vehicle` for plan.js."""
    return {
        "name": vehicle_name(index),
        "number": index + 1,
        "colour": f"#{vehicle_colour(index)}",
        "dash": list(DASHES[index % len(DASHES)]),
    }


def scene(
    tank_radius: float, points: ArrayLike, keep_out: Iterable[Sequence[float]]
) -> dict[str, Any]:
    """A `scene` for plan.js, from rows of each arm's x, y and z and each zone's x, y and radius."""
    places = np.asarray(points, np.float64).reshape(-1, 3)
    layer, heights = layers(places)
    return {
        "radius": float(tank_radius),
        "cell": cell_size(places),
        "hull": [list(corner) for corner in hull_outline()],
        "points": places.round(3).tolist(),
        "layer": layer.tolist(),
        "heights": heights.tolist(),
        "keepOut": [[float(number) for number in zone] for zone in keep_out],
    }


@cache
def hull_outline() -> tuple[tuple[float, float], ...]:
    """A vehicle from above, in metres, nose along +x: a line round the hull in its URDF."""
    parts = ElementTree.parse(URDF).findall("link/visual/material[@name='hull']/..")
    ribs = []
    for part in parts:
        given = {key: value for element in part.iter() for key, value in element.items()}
        ribs.append((float(given["xyz"].split()[0]), float(given["radius"])))
    nose, tail = max(x + radius for x, radius in ribs), min(x - radius for x, radius in ribs)
    left = sorted(ribs, reverse=True)[::2]
    return (round(nose, 3), 0), *left, (round(tail, 3), 0), *((x, -y) for x, y in left[::-1])


def span(*arrays: Any) -> Limits:
    """The range of the finite values in some arrays, widened if it would be empty."""
    values = np.concatenate([np.empty(0), *(np.ravel(a) for a in arrays if a is not None)])
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    margin = 0.0 if high - low > 1e-13 * abs(high) else max(abs(high) / 100, not high)
    return low - margin, high + margin


def shares(values: Any, limits: Limits) -> Array:
    """Where values lie between two limits, from 0 to 1."""
    scaled = (np.asarray(values, np.float64) - limits[0]) / (limits[1] - limits[0])
    return np.asarray(np.nan_to_num(scaled).clip(0, 1))


def shade(values: Any, limits: Limits, stops: tuple[str, ...] = VALUES) -> Array:
    """A row of red, green and blue, from 0 to 1, for each value."""
    places = shares(values, limits) * (len(stops) - 1)
    channels = np.array([rgb(stop) for stop in stops]).T / 255
    return np.column_stack([np.interp(places, range(len(stops)), c) for c in channels])


def layers(points: Array) -> tuple[NDArray[np.intp], Array]:
    """Each arm's layer and each layer's height. Arms at many heights are cut into slices."""
    heights, index = np.unique(points[:, 2].round(3), return_inverse=True)
    if len(heights) > MAX_LAYERS:
        edges = np.linspace(heights[0], heights[-1], MAX_LAYERS + 1)
        used, index = np.unique(np.digitize(points[:, 2], edges[1:-1]), return_inverse=True)
        heights = (edges[used] + edges[used + 1]) / 2
    return index, heights


def cell_size(points: Array) -> float:
    """The edge of the square that stands for an arm: the usual gap between neighbours."""
    gaps = []
    for probe in points[:: len(points) // _PROBES + 1]:
        distances = np.abs(points[:, :2] - probe[:2]).max(axis=1)
        gaps.append(distances[distances > 1e-6].min(initial=1.0))
    return float(np.median(gaps)) if gaps else 1.0
