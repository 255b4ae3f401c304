"""Shortest ways round circles, inside a circular fence.

Source: A* on a visibility graph (Lozano-Pérez and Wesley, 1979), with a polygon round each circle.
"""

import heapq
import math
from collections.abc import Sequence

Point = tuple[float, float]
Circle = tuple[float, float, float]

_SIDES = 12
_OUTSET = 1.01 / math.cos(math.pi / _SIDES)  # the polygon's edges just miss its circle
_CORNERS = [
    (_OUTSET * math.cos(math.tau * k / _SIDES), _OUTSET * math.sin(math.tau * k / _SIDES))
    for k in range(_SIDES)
]
_GRAZE = 1.2 * _OUTSET * math.sin(math.pi / _SIDES)
_ROUNDING_M = 1e-6


def offset(start: Point, end: Point) -> Point:
    """How far `end` lies east and north of `start`."""
    (x, y), (end_x, end_y) = start, end
    return end_x - x, end_y - y


def towards(start: Point, end: Point, distance: float) -> Point:
    """The point `distance` along the way from `start` to `end`, or `end` if that is nearer."""
    part = distance / max(distance, math.dist(start, end))
    (x, y), (east, north) = start, offset(start, end)
    return x + part * east, y + part * north


def is_free(point: Point, circles: Sequence[Circle], fence: float) -> bool:
    """Whether a point is inside the fence and outside every circle."""
    x, y = point
    for cx, cy, radius in circles:
        if math.hypot(x - cx, y - cy) < radius - _ROUNDING_M:
            return False
    return math.hypot(x, y) <= fence + _ROUNDING_M


def in_sight(start: Point, end: Point, circles: Sequence[Circle]) -> bool:
    """Whether a segment enters no circle. From inside one, any way that gets no deeper will do."""
    (x, y), (dx, dy) = start, offset(start, end)
    length = dx * dx + dy * dy
    for cx, cy, radius in circles:
        along = (cx - x) * dx + (cy - y) * dy
        if along > 0:
            part = along / length if along < length else 1.0
            if math.hypot(x + part * dx - cx, y + part * dy - cy) < radius - _ROUNDING_M:
                return False
    return True


def nearest_free(point: Point, circles: Sequence[Circle], fence: float) -> Point | None:
    """The free point nearest to `point`, or None if the circles fill the tank.

    It is the point itself, its projection on one boundary, or a crossing of two.
    """
    if is_free(point, circles, fence):
        return point
    (x, y), boundaries = point, [*circles, (0.0, 0.0, fence)]
    candidates = []
    for index, (cx, cy, radius) in enumerate(boundaries):
        angles = [math.atan2(y - cy, x - cx)]
        for ox, oy, other in boundaries[:index]:
            apart = math.hypot(ox - cx, oy - cy)
            if abs(radius - other) < apart < radius + other:
                cosine = (apart * apart + radius * radius - other * other) / (2 * apart * radius)
                middle, half = math.atan2(oy - cy, ox - cx), math.acos(max(-1, min(1, cosine)))
                angles += middle - half, middle + half
        candidates += [(cx + radius * math.cos(a), cy + radius * math.sin(a)) for a in angles]
    candidates.sort(key=lambda candidate: math.dist(candidate, point))
    return next((each for each in candidates if is_free(each, circles, fence)), None)


def find_route(start: Point, end: Point, circles: Sequence[Circle], fence: float) -> list[Point]:
    """The corners of a short route, ending with `end`; empty if there is none."""
    if in_sight(start, end, circles):
        return [end]
    normals = {(x + r * c, y + r * s): (c, s) for x, y, r in circles for c, s in _CORNERS}
    waiting = {each: math.dist(each, end) for each in normals if is_free(each, circles, fence)}
    waiting[end], normals[end] = 0.0, (0.0, 0.0)
    before: dict[Point, Point] = {}
    # Sight is checked as an edge leaves the heap, which most edges never do.
    heap = [(math.dist(start, point) + rest, point, start) for point, rest in waiting.items()]
    heapq.heapify(heap)
    while heap:
        total, point, parent = heapq.heappop(heap)
        if point not in waiting or not in_sight(parent, point, circles):
            continue
        before[point] = parent
        if point == end:
            route = [end]
            while before[route[-1]] != start:
                route.append(before[route[-1]])
            return route[::-1]
        flown = total - waiting.pop(point)
        (x, y), (cos, sin) = point, normals[point]
        for other, rest in waiting.items():
            other_x, other_y = other
            dx, dy = other_x - x, other_y - y
            length = math.hypot(dx, dy)
            # A shortest route only grazes the polygons that it bends round.
            if other == end or abs(dx * cos + dy * sin) < _GRAZE * length:
                far_cos, far_sin = normals[other]
                if abs(dx * far_cos + dy * far_sin) < _GRAZE * length:
                    heapq.heappush(heap, (flown + length + rest, other, point))
    return []
