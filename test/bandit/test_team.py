import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beluga_mab.bandit.team import Team, split
from beluga_mab.common.errors import InputError

CORNERS = [(-2, -2, 2), (-2, 2, 2), (2, -2, 2), (2, 2, 2)]


def reach(team, vehicle, place):
    """The arms that a vehicle can be given."""
    given = (team.assign(vehicle, place, np.arange(37) == arm) for arm in range(37))
    arms = {arm for arm in given if arm is not None}
    team.release(vehicle)
    return arms


@pytest.mark.parametrize("allocation", ["free", "regions"])
def test_a_team_of_one_is_the_plain_search(make, tank, allocation):
    alone, team = make("adaptive_ucl"), Team(make("adaptive_ucl"), allocation=allocation)
    place = tank[5]
    for reward in np.random.default_rng(0).normal(75, 40, 50):
        arm = team.assign(0, place, np.ones(37, bool))
        assert arm == alone.ask(position=place)
        alone.tell(arm, reward)
        team.search.tell(arm, reward)
        place = tank[arm]


@pytest.mark.parametrize("policy", ["ucb", "ucl", "adaptive_ucl", "thompson", "lawnmower"])
def test_no_two_vehicles_hold_one_arm(make, policy):
    team = Team(make(policy), vehicles=4, allocation="free")
    team.hold(3, 0)
    assert len({0, *(team.assign(vehicle, CORNERS[0]) for vehicle in range(3))}) == 4


def test_each_vehicle_gets_the_region_that_it_is_in(make, tank):
    team = Team(make(), vehicles=4, allocation="regions")
    regions = [reach(team, vehicle, CORNERS[3 - vehicle]) for vehicle in range(4)]
    assert sorted(arm for region in regions for arm in region) == list(range(37))
    for region, corner in zip(regions, CORNERS[::-1], strict=True):
        assert np.array_equal(np.sign(tank[list(region)].mean(axis=0)), np.sign(corner))


def test_the_others_take_over_from_a_retired_vehicle_until_it_rejoins(make):
    team = Team(make(), vehicles=2, allocation="regions")
    team.assign(1, CORNERS[3])
    assert len(reach(team, 0, CORNERS[0])) == 18
    team.retire(1)
    assert team.assign(1, CORNERS[3]) is None
    assert len(reach(team, 0, CORNERS[0])) == 37
    team.rejoin(1)
    assert len(reach(team, 1, CORNERS[3])) == 19


def test_a_vehicle_whose_region_is_masked_works_elsewhere(make):
    team = Team(make(), vehicles=2, allocation="regions")
    for arm in reach(team, 0, CORNERS[0]):
        team.search.mask(arm)
    assert team.assign(0, CORNERS[0]) >= 18


@given(st.integers(1, 40), st.integers(1, 3), st.integers(1, 8))
def test_regions_share_out_every_arm_evenly(arms, axes, parts):
    regions = split(np.random.default_rng(arms).random((arms, axes)), np.arange(arms), parts)
    assert len(regions) == parts
    assert sorted(np.concatenate(regions)) == list(range(arms))
    assert np.ptp([len(region) for region in regions]) <= 1


def test_an_unknown_allocation_is_refused(make):
    with pytest.raises(InputError, match="regions"):
        Team(make(), vehicles=2, allocation="auction")
