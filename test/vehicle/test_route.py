import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.ndimage import label

from beluga_mab.vehicle.route import find_route, is_free, nearest_free

FENCE = 2.7
AXIS = np.linspace(-FENCE, FENCE, 109)
GRID = np.stack(np.meshgrid(AXIS, AXIS, indexing="ij"), axis=-1)

coordinates = st.integers(-19, 19).map(lambda n: n / 10)
points = st.tuples(coordinates, coordinates)
circles = st.lists(st.tuples(coordinates, coordinates, st.floats(0.2, 1.0)), min_size=1, max_size=6)


def clearance(places, obstacles):
    gaps = [np.linalg.norm(places - np.array([x, y]), axis=-1) - r for x, y, r in obstacles]
    return np.min([*gaps, FENCE - np.linalg.norm(places, axis=-1)], axis=0)


@given(points, circles)
def test_no_free_point_is_nearer_than_the_nearest(point, obstacles):
    found = nearest_free(point, obstacles, FENCE)
    free = GRID[clearance(GRID, obstacles) >= 0]
    assert clearance(np.array(found), obstacles) > -1e-5
    assert math.dist(found, point) <= np.linalg.norm(free - point, axis=1).min() + 1e-6


@given(points, points, circles)
def test_a_route_stays_clear_and_is_found_wherever_a_flood_fill_has_room(start, end, obstacles):
    assume(is_free(start, obstacles, FENCE) and is_free(end, obstacles, FENCE))
    route = find_route(start, end, obstacles, FENCE)
    for a, b in pairwise([start, *route]):
        assert clearance(np.linspace(a, b, 100), obstacles).min() > -1e-5
    regions, _ = label(clearance(GRID, obstacles) > 0.06)
    first, last = (regions[tuple(np.abs(AXIS - v).argmin() for v in p)] for p in (start, end))
    if first and first == last:
        assert route[-1] == end


def test_the_way_round_one_circle_is_near_the_shortest():
    route = [(-2.0, 0.0), *find_route((-2.0, 0.0), (2.0, 0.0), [(0, 0, 1)], FENCE)]
    length = sum(math.dist(a, b) for a, b in pairwise(route))
    assert length == pytest.approx(2 * math.sqrt(3) + math.pi / 3, rel=0.02)


def test_a_tank_full_of_circles_has_no_free_point():
    assert nearest_free((0, 0), [(0, 0, 3)], FENCE) is None
