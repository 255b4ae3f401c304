import pytest

from beluga_mab import Search
from beluga_mab.bandit.settings import LEARNING_POLICIES
from beluga_mab.field.layouts import disc


@pytest.fixture
def tank():
    return disc(2.7, 0.8, [2.0])


@pytest.fixture
def make(tank):
    """A search of the tank with the thesis's priors, but for the options given."""

    def search(policy="ucl", points=tank, **options):
        thesis = {"noise_sd": 30, "prior_mean": 75, "prior_sd": 20}
        thesis |= {} if policy in LEARNING_POLICIES else {"length_scale": 5}
        return Search(points, policy=policy, **thesis | options)

    return search
