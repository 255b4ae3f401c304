"""The maps that rviz shows: the belief on the tank's floor, and smaller maps beside the tank.

All lie in the plane z = 0, where they hide no vehicle, and where rviz's goal tool picks its point.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from beluga_mab.analysis import drawing
from beluga_mab.analysis.glyphs import (
    ABOVE_TILES,
    BLACK,
    RED,
    STEEL,
    TEXT,
    WHITE,
    Glyph,
    label,
    ring,
    segments,
)
from beluga_mab.common.records import Arms, Belief

MAX_ARMS = 2500
"""More arms than this are drawn more coarsely."""

COUNTED_CELL = 1 / 8
"""On tiles that are smaller than this, in tank radii, a dot stands for the number of visits."""

TRUTH, MEAN, SD = "true field", "belief", "SD of the belief"

# In tank radii: the room for the small maps and for each title, and the y of the colour scales.
_LEFT, _TOP, _WIDTH, _DEPTH, _TITLE, _SCALES = 1.2, 1.25, 1.3, 2.35, 0.2, -1.2
_SCALE_TILES_PER_RADIUS = 20
_CROSS = np.array([(-1, -1, 0), (1, 1, 0), (-1, 1, 0), (1, -1, 0)]) / 3

Limits = tuple[float, float]


class FloorMaps:
    """The small maps have a row for each quantity and a column for each layer of arms."""

    def __init__(self, arms: Arms, radius: float, *, truth: Sequence[float], unit: str) -> None:
        places = np.array([arms.x, arms.y, arms.z], np.float64).T
        self._radius, self._unit, self._minimise = radius, unit, arms.minimise
        self._truth = np.array(truth) if len(truth) == len(places) else None
        self._layer, self._heights = drawing.layers(places)
        self._floor = places * (1, 1, 0)
        stride = math.ceil(len(places) / MAX_ARMS)
        self._shown = np.arange(0, len(places), stride)
        self._cell = drawing.cell_size(places) * math.sqrt(stride)
        self._layered = len(self._heights) > 1
        self._rows = [TRUTH] * (self._truth is not None) + [MEAN] * self._layered + [SD]
        depth = _DEPTH / max(len(self._rows), 2) - _TITLE
        self._diameter = radius * min(_WIDTH / len(self._heights), depth)

    def field(self) -> list[Glyph]:
        """The true field where it is known, the small maps' titles, and the scales' colours."""
        size = 1.1 * TEXT * self._radius
        glyphs = [
            self._scale(0, -0.8, 0.8, drawing.VALUES),
            self._scale(1, _LEFT + 0.2, _LEFT + 0.85, drawing.DOUBT),
        ]
        middle, gap = (len(self._heights) - 1) / 2, np.array([0, _TITLE * self._radius, 0])
        above = gap / 2 + (0, self._diameter / 2, 0)
        for index, row in enumerate(self._rows):
            glyphs.append(label("titles", index, row, self._centre(middle, index) + above, size))
        for layer, height in enumerate(self._heights if self._layered else ()):
            at, fitting = self._centre(layer, 0) + above + 1.2 * gap, min(size, self._diameter / 3)
            glyphs.append(label("heights", layer, f"{height:.1f} m", at, fitting, STEEL))
        if self._truth is not None:
            glyphs.append(self._small_map(TRUTH, self._truth, drawing.span(self._truth)))
        return glyphs

    def belief(self, belief: Belief, visited: Sequence[int], masked: Sequence[int]) -> list[Glyph]:
        """The mean in the answer's layer, with the answer, visits and arms left out; and the SD."""
        count = len(self._floor)
        if not (len(belief.mean) == len(belief.sd) == count and 0 <= belief.best < count):
            return []
        mean, sd, layer = np.array(belief.mean), np.array(belief.sd), self._layer[belief.best]
        limits, doubt = drawing.span(mean if self._truth is None else self._truth), _doubt(sd)
        here = self._layer == layer
        arms, edge = self._shown[here[self._shown]], 0.95 * self._cell
        glyphs = [
            _tiles("mean", self._floor[arms], edge, drawing.shade(mean[arms], limits)),
            self._small_map(SD, sd, doubt, drawing.DOUBT),
            *self._numbers(limits, doubt, self._heights[layer]),
        ]
        if belief.step:
            answer = self._floor[belief.best] + (0, 0, ABOVE_TILES)
            glyphs.append(ring("answer", 0, answer, max(edge / 2, 0.15), WHITE, 0.05))
        if self._layered:
            glyphs.append(self._small_map(MEAN, mean, limits))
        visited, masked = ([a for a in s if 0 <= a < count and here[a]] for s in (visited, masked))
        if masked:
            ends = self._floor[masked[:MAX_ARMS], None] + edge * _CROSS + (0, 0, ABOVE_TILES)
            glyphs.append(segments("left out", 0, ends.reshape(-1, 3), edge / 20, RED))
        return glyphs + (self._visits(visited, drawing.shares(mean, limits)) if visited else [])

    def _visits(self, visited: Sequence[int], lightness: Any) -> list[Glyph]:
        arms, counts = np.unique(visited, return_counts=True)
        if self._cell < COUNTED_CELL * self._radius:
            dots = self._floor[arms[:MAX_ARMS]] + (0, 0, ABOVE_TILES)
            return [_tiles("visits", dots, self._cell / 2)]
        size = min(self._cell / 2.5, TEXT * self._radius)
        places = (self._floor[arms] + (0, 0, size / 2)).tolist()
        return [
            label("visits", arm, str(count), at, size, BLACK if lightness[arm] > 0.7 else WHITE)
            for arm, count, at in zip(arms.tolist(), counts.tolist(), places, strict=True)
        ]

    def _centre(self, column: Any, row: Any) -> Any:
        x = _LEFT * self._radius + (column + 0.5) * self._diameter
        y = (_TOP - (row + 1) * _TITLE) * self._radius - (row + 0.5) * self._diameter
        return np.stack(np.broadcast_arrays(x, y, 0.0), axis=-1)

    def _small_map(
        self, row: str, values: Any, limits: Limits, stops: tuple[str, ...] = drawing.VALUES
    ) -> Glyph:
        arms, shrink = self._shown, 0.5 * self._diameter / self._radius
        places = self._centre(self._layer[arms], self._rows.index(row)) + shrink * self._floor[arms]
        return _tiles(row, places, shrink * self._cell, drawing.shade(values[arms], limits, stops))

    def _scale(self, index: int, left: float, right: float, stops: tuple[str, ...]) -> Glyph:
        count = round(_SCALE_TILES_PER_RADIUS * (right - left))
        x, step = np.linspace(left, right, count, retstep=True)
        places = self._radius * np.column_stack([x, np.full_like(x, _SCALES), 0 * x])
        tiles = _tiles("scales", places, 0, drawing.shade(x, (left, right), stops))
        return tiles._replace(id=index, scale=(step * self._radius, 0.07 * self._radius, 0.01))

    def _numbers(self, limits: Limits, doubt: Limits, height: float) -> list[Glyph]:
        """The ends of the two colour scales, and between them what they measure."""
        title = MEAN + f" at {height:.1f} m" * self._layered + f" ({self._unit})" * bool(self._unit)
        title += ", lowest is best" * self._minimise
        places = -0.8, 0.0, 0.8, _LEFT + 0.2, _LEFT + 0.85
        texts = _figure(limits[0], limits), title, _figure(limits[1], limits)
        radius, y = self._radius, (_SCALES - 0.16) * self._radius
        return [
            label("scale numbers", index, text, (x * radius, y, 0), 0.8 * TEXT * radius)
            for index, (x, text) in enumerate(
                zip(places, (*texts, "0", _figure(doubt[1], doubt)), strict=True)
            )
        ]


def _tiles(group: str, places: Any, edge: float, colours: Any = ()) -> Glyph:
    return Glyph(group, 0, "CUBE_LIST", (edge, edge, 0.01), points=places, colours=colours)


def _doubt(sd: Any) -> Limits:
    return 0.0, drawing.span(sd, 0.0)[1]


def _figure(value: float, limits: Limits) -> str:
    """With the digits that it takes to tell apart a hundredth of the scale."""
    low, high = limits
    digits = 2 + math.ceil(math.log10(max(abs(low), abs(high)) / (high - low)))
    return f"{float(f'{value:.{max(digits, 3)}g}'):.12g}"
