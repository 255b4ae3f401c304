"""What rviz shows, as plain shapes in the tank's frame. `nodes.markers` makes messages of them."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from beluga_mab.analysis import drawing
from beluga_mab.common.records import Arms, Belief, State, Status, Waypoint
from beluga_mab.common.tank import Tank
from beluga_mab.common.topics import camera_name, vehicle_name
from beluga_mab.perception.camera import Camera

MAX_ARMS = 2500
"""More arms than this are drawn more coarsely."""

MAX_LABELS = 200

Kind = Literal[
    "CUBE_LIST",
    "CYLINDER",
    "LINE_LIST",
    "LINE_STRIP",
    "SPHERE",
    "TEXT_VIEW_FACING",
    "TRIANGLE_LIST",
]
Vector = tuple[float, float, float]

_WHITE, _STEEL, _WATER, _RED = "ffffff", "9aa8b6", "4aa3df", "ff5a4d"


class Glyph(NamedTuple):
    """A marker. `group` and `id` identify it; `colours` has a row for each point."""

    group: str
    id: int
    kind: Kind
    scale: Vector
    colour: str = _WHITE
    alpha: float = 1.0
    position: Any = (0.0, 0.0, 0.0)
    yaw: float = 0.0
    points: Any = ()
    colours: Any = ()
    text: str = ""


def _label(group: str, id: int, text: str, at: Any, size: float, colour: str = _WHITE) -> Glyph:
    scale = (0.4 * size, 0.0, size)  # x is the width of a space
    return Glyph(group, id, "TEXT_VIEW_FACING", scale, colour, position=at, text=text)


def _ring(group: str, id: int, at: Any, radius: float, colour: str, width: float = 0.03) -> Glyph:
    turn = np.linspace(0, math.tau, 49)
    points = np.column_stack([np.cos(turn), np.sin(turn), 0 * turn]) * radius
    return Glyph(group, id, "LINE_STRIP", (width, 0.0, 0.0), colour, position=at, points=points)


def scene(tank: Tank, cameras: Sequence[Camera]) -> list[Glyph]:
    """The tank, its water and the cameras."""
    floor = _ring("tank", 0, (0, 0, 0), tank.radius, _STEEL)
    up = np.array([0, 0, tank.water_level])
    posts = [end for foot in floor.points[:-1:4] for end in (foot, foot + up)]
    disc = (2 * tank.radius, 2 * tank.radius, 0.005)
    shapes = [
        floor,
        floor._replace(id=1, position=up.tolist()),
        Glyph("tank", 2, "LINE_LIST", (0.01, 0.0, 0.0), _STEEL, points=posts),
        Glyph("water", 0, "CYLINDER", disc, _WATER, 0.08, up.tolist()),
    ]
    corners = np.array([(-1, -0.75, 1.5), (1, -0.75, 1.5), (1, 0.75, 1.5), (-1, 0.75, 1.5)]) * 0.16
    for index, camera in enumerate(cameras):
        position, rim = camera.position, corners @ camera.rotation.T + camera.position
        edges = [end for k in range(4) for end in (position, rim[k], rim[k], rim[k - 1])]
        shapes.append(Glyph("cameras", index, "LINE_LIST", (0.015, 0, 0), _STEEL, points=edges))
        at = np.add(position, (0, 0, 0.15))
        shapes.append(_label("camera names", index, camera_name(index), at, 0.15, _STEEL))
    return shapes


class Maps:
    """The shapes that lie on the arms."""

    def __init__(self, arms: Arms) -> None:
        self._points = np.array([arms.x, arms.y, arms.z], np.float64).T
        self._truth = np.array(arms.value) if len(arms.value) else None
        self._stride = math.ceil(len(self._points) / MAX_ARMS) or 1
        self._cell = drawing.cell_size(self._points) * math.sqrt(self._stride)
        self._layered = len(drawing.layers(self._points)[1]) > 1

    def field(self) -> list[Glyph]:
        """The true field: on the floor, or as beads at the arms if they are at several heights."""
        if self._truth is None:
            return []
        points, edge = self._points[:: self._stride], self._cell * 0.95
        colours = drawing.shade(self._truth[:: self._stride], drawing.span(self._truth))
        scale = (edge / 5,) * 3 if self._layered else (edge, edge, 0.01)
        points = points if self._layered else points * (1, 1, 0)
        return [Glyph("field", 0, "CUBE_LIST", scale, points=points, colours=colours)]

    def belief(self, belief: Belief, visited: Sequence[int]) -> list[Glyph]:
        """The mean as tiles, its SD as rods below them, the visits and the answer."""
        if len(belief.mean) != len(self._points) or not 0 <= belief.best < len(self._points):
            return []
        points, edge = self._points[:: self._stride] - (0, 0, 0.15), self._cell * 0.9
        limits = drawing.span(belief.mean if self._truth is None else self._truth)
        colours = drawing.shade(belief.mean[:: self._stride], limits)
        rods = np.repeat(points, 2, axis=0)
        longest = 0.3 if self._layered else 1.0
        rods[1::2, 2] -= longest * drawing.shares(
            belief.sd[:: self._stride], (0, np.ptp(limits) / 2)
        )
        width, size = min(self._cell / 12, 0.06), min(max(self._cell / 3, 0.08), 0.25)
        shapes = [
            Glyph(
                "mean",
                0,
                "CUBE_LIST",
                (edge, edge, 0.01),
                alpha=0.7,
                points=points,
                colours=colours,
            ),
            Glyph("uncertainty", 0, "LINE_LIST", (width, 0, 0), drawing.DOUBT[2], points=rods),
            _ring("answer", 0, self._points[belief.best] - (0, 0, 0.1), max(edge / 2, 0.2), _WHITE),
        ]
        arms, counts = np.unique(
            [a for a in visited if 0 <= a < len(self._points)], return_counts=True
        )
        for k in np.argsort(-counts)[:MAX_LABELS]:
            shapes.append(
                _label("visits", int(arms[k]), str(counts[k]), self._points[arms[k]], size)
            )
        return shapes


def vehicle(index: int, state: State, path: Sequence[Vector], *, stale: bool) -> list[Glyph]:
    """A vehicle's hull, name and recent path, and the ellipsoid of three SDs of its position."""
    colour, at = drawing.vehicle_colour(index), state.position
    edges = pairwise([*drawing.HULL, drawing.HULL[0]])
    faces = [
        corner
        for first, second in edges
        for corner in (
            *((*first, 0.05), (*second, 0.05), (0.0, 0.0, 0.05)),
            *((*first, 0.05), (*first, -0.1), (*second, -0.1)),
            *((*first, 0.05), (*second, -0.1), (*second, 0.05)),
        )
    ]
    x, y, z = (max(6 * math.sqrt(abs(variance)), 0.001) for variance in state.variance[:3])
    name = vehicle_name(index) + ("\nlost" if stale else "")
    shapes = [
        Glyph("hulls", index, "TRIANGLE_LIST", (1, 1, 1), colour, 1.0, at, state.yaw, faces),
        Glyph("covariance", index, "SPHERE", (x, y, z), _WHITE, 0.4, np.add(at, (0, 0, 0.05))),
        _label("names", index, name, np.add(at, (0, 0, 0.35)), 0.16, _RED if stale else colour),
    ]
    if path:
        shapes.append(Glyph("paths", index, "LINE_STRIP", (0.02, 0, 0), colour, points=[*path, at]))
    return shapes


def waypoint(index: int, goal: Waypoint) -> Glyph:
    """Where a vehicle is heading."""
    return _ring("waypoints", index, (goal.x, goal.y, goal.z), 0.15, drawing.vehicle_colour(index))


def status(tank: Tank, report: Status, belief: Belief | None) -> Glyph:
    """The phase, the progress and the answer, above the far side of the tank."""
    lines = [f"{report.phase} {report.step}" + (f"/{report.steps}" if report.steps else "")]
    if belief and belief.step:
        lines.append(f"best: arm {belief.best}, p={belief.probability:.2f}")
    if report.reason:
        lines.append(report.reason[:100])
    colour = _RED if report.phase in ("emergency", "failed") else _WHITE
    at = (0, tank.radius, tank.water_level + 0.7)
    return _label("status", 0, "\n".join(lines), at, 0.22, colour)
