"""What rviz shows of the tank, the vehicles and the search's status."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np

from beluga_mab.analysis import drawing
from beluga_mab.analysis.glyphs import (
    ABOVE_TILES,
    AMBER,
    RED,
    STEEL,
    TEXT,
    WHITE,
    Glyph,
    label,
    line,
    ring,
    segments,
)
from beluga_mab.common.records import Belief, Phase, State, Status, Waypoint
from beluga_mab.common.tank import Tank
from beluga_mab.common.topics import body_frame, camera_name, vehicle_name
from beluga_mab.perception.camera import Camera
from beluga_mab.vehicle.route import Point

Zone = tuple[float, float, float]
"""A keep-out zone's x, y and radius."""

_FRUSTUM = np.array([(-1, -0.75, 1.5), (1, -0.75, 1.5), (1, 0.75, 1.5), (-1, 0.75, 1.5)]) * 0.13
_LINE_LENGTH = 84


def scene(tank: Tank, cameras: Sequence[Camera], keep_out: Sequence[Zone]) -> list[Glyph]:
    """The wall up to the water's surface, the cameras and the keep-out zones."""
    floor = ring("tank", 0, (0, 0, 0), tank.radius, STEEL)
    up = np.array([0, 0, tank.water_level])
    posts = [end for foot in floor.points[3::6] for end in (foot, foot + up)]
    glyphs = [
        floor,
        ring("tank", 1, up, tank.radius, "4aa3df", 0.02),
        segments("tank", 2, posts, 0.01, STEEL),
    ]
    for index, camera in enumerate(cameras):
        apex, rim = camera.position, _FRUSTUM @ camera.rotation.T + camera.position
        edges = [end for k in range(4) for end in (apex, rim[k], rim[k], rim[k - 1])]
        glyphs.append(segments("cameras", index, edges, 0.012, STEEL))
        at = np.add(apex, (0, 0.22, 0.05))
        glyphs.append(label("camera names", index, camera_name(index), at, 0.15, STEEL))
    for index, (x, y, radius) in enumerate(keep_out):
        size, middle = (2 * radius, 2 * radius, tank.water_level), (x, y, tank.water_level / 2)
        glyphs.append(Glyph("keep out", index, "CYLINDER", size, RED, 0.12, middle))
        glyphs.append(ring("keep-out rims", index, (x, y, ABOVE_TILES), radius, RED))
        glyphs.append(label("keep-out names", index, "keep out", (x, y, 0.15), 0.2))
    return glyphs


def vehicle(index: int, state: State, *, stale: bool, missed: bool) -> list[Glyph]:
    """A vehicle's name, three SDs of its position, and a plumb line to its outline on the floor.

    They follow its tf frame, as its robot model does, unless the pose is `stale`. One that is
    `missed` is said to have no pose.
    """
    colour, floor = drawing.vehicle_colour(index), ABOVE_TILES - state.z
    outline = [(x, y, floor) for x, y in drawing.hull_outline()]
    plumb = [(0.0, 0.0, 0.0), (0.0, 0.0, floor)]
    x, y, z, *_ = (max(6 * math.sqrt(abs(variance)), 0.001) for variance in state.variance)
    name = vehicle_name(index) + (": no pose" if missed else "")
    glyphs = [
        line("outlines", index, [*outline, *outline[:1]], 0.04, colour),
        segments("plumb lines", index, plumb, 0.015, colour),
        Glyph("covariance", index, "SPHERE", (max(x, y), max(x, y), z), WHITE, 0.4),
        label("names", index, name, (0, 0, 0.3), 0.2, RED if missed else WHITE),
    ]
    if not stale:
        return [glyph._replace(frame=body_frame(index)) for glyph in glyphs]
    return [g._replace(position=np.add(g.position, state.position), yaw=state.yaw) for g in glyphs]


def path(index: int, places: Sequence[Point]) -> Glyph:
    """Where a vehicle has been, on the floor."""
    points = [(x, y, ABOVE_TILES) for x, y in places]
    return line("paths", index, points, 0.025, drawing.vehicle_colour(index))


def waypoint(index: int, goal: Waypoint) -> Glyph:
    """Where a vehicle is heading, on the floor."""
    at = (goal.x, goal.y, ABOVE_TILES)
    return ring("waypoints", index, at, 0.2, drawing.vehicle_colour(index), 0.05)


def status(tank: Tank, report: Status, belief: Belief | None, notice: str) -> list[Glyph]:
    """In front of the tank: the phase, the progress and the answer; and below it a notice."""
    text = f"{report.phase}, step {report.step}" + (f" of {report.steps}" if report.steps else "")
    if belief and belief.step:
        text += f"; answer: arm {belief.best}, probability {belief.probability:.2f}"
    colour = RED if report.phase in (Phase.EMERGENCY, Phase.FAILED) else WHITE
    x, size = 0.55 * tank.radius, TEXT * tank.radius
    glyphs = [label("status", 0, text, (x, -1.54 * tank.radius, 0), size, colour)]
    if lines := textwrap.wrap(notice, _LINE_LENGTH, max_lines=2, placeholder="..."):
        at = (x, -1.73 * tank.radius, 0)
        colour = STEEL if report.phase == Phase.COMPLETED else AMBER
        glyphs.append(label("notice", 0, "\n".join(lines), at, 0.8 * size, colour))
    return glyphs
