"""A marker for rviz as plain data. `analysis.markers` makes messages of them."""

import math
import unicodedata
from typing import Any, Literal, NamedTuple

import numpy as np

from beluga_mab.common.topics import MAP_FRAME

WHITE, BLACK, STEEL, RED, AMBER = "ffffff", "10161d", "9aa8b6", "ff5a4d", "ffc247"

ABOVE_TILES = 0.04
"""The height, in metres, of a line that lies on the floor's map."""

TEXT = 0.075
"""The height of ordinary text, in tank radii."""

_CIRCLE = np.array([(math.cos(a), math.sin(a), 0.0) for a in np.linspace(0, math.tau, 49)])


class Glyph(NamedTuple):
    """`group` and `id` identify it; `colours` has a row for each point. It moves with `frame`."""

    group: str
    id: int
    kind: Literal["CUBE_LIST", "CYLINDER", "LINE_LIST", "LINE_STRIP", "SPHERE", "TEXT_VIEW_FACING"]
    scale: tuple[float, float, float]
    colour: str = WHITE
    alpha: float = 1.0
    position: Any = (0.0, 0.0, 0.0)
    yaw: float = 0.0
    points: Any = ()
    colours: Any = ()
    text: str = ""
    frame: str = MAP_FRAME


def label(group: str, id: int, text: str, at: Any, size: float, colour: str = WHITE) -> Glyph:
    """Text that is centred on a place. It is made ASCII, since rviz's font has little else."""
    if not text.isascii():
        plain = unicodedata.normalize("NFKD", text).replace("°", "deg ").replace("μ", "u")
        text = plain.encode("ascii", "ignore").decode()
    scale = (0.4 * size, 0.0, size)  # x is the width of a space
    return Glyph(group, id, "TEXT_VIEW_FACING", scale, colour, position=at, text=text)


def line(group: str, id: int, points: Any, width: float, colour: str) -> Glyph:
    """A line through some points."""
    return Glyph(group, id, "LINE_STRIP", (width, 0.0, 0.0), colour, points=points)


def segments(group: str, id: int, ends: Any, width: float, colour: str) -> Glyph:
    """A line between each two of `ends`."""
    return Glyph(group, id, "LINE_LIST", (width, 0.0, 0.0), colour, points=ends)


def ring(group: str, id: int, at: Any, radius: float, colour: str, width: float = 0.03) -> Glyph:
    """A level circle."""
    points = radius * (_CIRCLE if radius > 0.5 else _CIRCLE[::3])
    return line(group, id, points, width, colour)._replace(position=at)
