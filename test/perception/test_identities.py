import math

import numpy as np
import pytest

from beluga_mab.common.records import State

START = [
    State(0, 1.2, 1.0, 2.2, 0.5),
    State(0, -1.2, 1.0, 0.6, 2.0),
    State(0, -1.2, -1.0, 1.4, -2.0),
    State(0, 1.2, -1.0, 2.0, 3.0),
]


def turning(one, states, rates, frames):
    """Show hulls that turn at these radians a frame, and return where they end."""
    for _ in range(frames):
        states = [s._replace(yaw=s.yaw + rates.get(v, 0)) for v, s in enumerate(states)]
        assert all(metres < 0.03 for _, _, metres, _ in one.show(states))
    return states


def named(rig, states):
    one = rig(vehicles=len(states))
    states = turning(one, states, {}, 15)
    for vehicle in reversed(range(len(states))):
        one.tracker.call(vehicle, one.time)
        states = turning(one, states, {vehicle: -0.03}, 16)
        assert one.tracker.identified == [other >= vehicle for other in range(len(states))]
        states = turning(one, states, {vehicle: 0.06}, 8)
    one.tracker.call(-1, one.time)
    return one


def test_no_hull_is_named_without_a_roll_call(rig):
    one = rig(vehicles=4)
    assert not any(one.show(START) for _ in range(8))
    assert (one.tracker.identified, one.tracker.unidentified) == ([False] * 4, 4)


def test_a_roll_call_names_each_hull(rig):
    one = named(rig, START)
    assert {row[0] for row in one.show(START)} == {0, 1, 2, 3}
    assert one.tracker.unidentified == 0


@pytest.mark.parametrize(
    ("before", "during"),
    [({}, {}), ({}, {0: -0.03, 1: 0.03}), ({}, {0: -0.03, 1: -0.03}), ({1: -0.03}, {1: -0.025})],
    ids=["none turns", "opposite turns", "two turn", "coasting"],
)
def test_an_unclear_answer_names_nobody(rig, before, during):
    one = rig(vehicles=2)
    states = turning(one, START[:2], before, 15)
    one.tracker.call(0, one.time)
    turning(one, states, during, 25)
    assert one.tracker.identified == [False, False]


def test_a_vehicle_that_is_wired_to_turn_the_other_way_is_named_too(rig):
    one = rig(vehicles=2)
    states = turning(one, START[:2], {}, 15)
    one.tracker.call(1, one.time)
    turning(one, states, {1: 0.03}, 25)
    assert one.tracker.identified == [False, True]


@pytest.mark.parametrize(
    ("heights", "yaw", "aside"),
    [((2.2, 0.8), math.pi / 2, 0), ((2.0, 1.6), 2.4, 0), ((2.0, 2.0), math.pi, 0.15)],
    ids=["over", "obliquely", "brushing"],
)
def test_identities_survive_a_crossing_in_which_the_blobs_merge(rig, heights, yaw, aside):
    def crossing(along):
        x, y = 1.0 + along * math.cos(yaw), 1.7 + aside + along * math.sin(yaw)
        return [State(0, 1.0 + along, 1.7, heights[0], 0.0), State(0, x, y, heights[1], yaw)]

    one = named(rig, crossing(-0.8))
    for along in np.arange(-0.8, 0.8, 0.012):
        seen = one.show(crossing(along))
        assert {row[0] for row in seen} == {0, 1}
        assert max(row[2] for row in seen) < 0.04
        assert max(row[3] for row in seen) < 8


def test_a_merged_hull_leaving_the_frame_does_not_cling_to_its_edge(rig, cameras):
    def pair(u):
        places = [cameras[0].unproject(np.array(a), np.array(b), z) for a, b, z in spots(u)]
        return [State(0, *places[0], 0.6, -1.5), State(0, *places[1], 2.2, 0.2)]

    def spots(u):
        return (u, 250.0, 0.6), (u + 12, 274.0 + max(u - 40, 0), 2.2)

    one = named(rig, pair(100.0))
    for u in np.arange(100.0, -15.0, -0.7):
        assert max(row[2] for row in one.show(pair(u))) < 0.04


def test_a_short_blackout_keeps_identities_and_a_long_one_needs_a_new_call(rig):
    one = named(rig, START[:2])
    one.time += 1.0
    drifted = [state._replace(x=state.x + 0.25) for state in START[:2]]
    turning(one, drifted, {}, 2)
    assert one.tracker.identified == [True, True]
    one.time += 5.0
    assert not any(one.show(drifted) for _ in range(15))
    assert (one.tracker.identified, one.tracker.unidentified) == ([False, False], 2)
    one.tracker.call(0, one.time)
    turning(one, drifted, {0: -0.03}, 16)
    assert one.tracker.identified == [True, False]


def test_one_stray_stamp_costs_no_identity(rig):
    one = named(rig, START[:2])
    assert one.tracker.process(0, 500.0, one.renderer.render(0, 500.0, START[:2])) == []
    assert {row[0] for row in one.show(START[:2])} == {0, 1}
