"""The virtual field between its arms."""

import numpy as np
import pytest

from beluga_mab.common.kernels import KERNELS, correlation, distances, draw_fields
from beluga_mab.field import layouts
from beluga_mab.field.continuous import ContinuousField

ARMS = layouts.disc(2.7, 0.8, (2.0,))


def drawn(kernel, seed, length_scale=1.5):
    rng = np.random.default_rng(seed)
    values = 75 + 25 * draw_fields(ARMS, KERNELS.index(kernel), length_scale, rng, 1)[0]
    options = {"kernel": kernel, "length_scale": length_scale, "sd": 25, "rng": rng}
    return values, ContinuousField.drawn(ARMS, values, **options)


@pytest.mark.parametrize("length_scale", [0.3, 5, 100])
@pytest.mark.parametrize("kernel", KERNELS)
def test_a_random_field_has_its_arms_values(kernel, length_scale):
    values, field = drawn(kernel, 0, length_scale)
    assert field(ARMS) == pytest.approx(values, abs=0.01)
    assert field(ARMS + 1e-7) == pytest.approx(values, abs=0.1)


@pytest.mark.parametrize("kernel", ["exponential", "matern52"])
def test_between_the_arms_it_is_as_rough_as_its_kernel(kernel):
    places = np.array([[0.4, 0.4, 2.0], [0.5, 0.4, 2.0], [0.0, 0.0, 2.0], [0.4, 0.4, 1.5]])
    draws = np.array([drawn(kernel, seed)[1](places) for seed in range(300)])
    found = np.square(draws[:, 1:] - draws[:, :1]).mean(axis=0)
    rho = correlation(KERNELS.index(kernel), distances(places[:1], places[1:])[0] / 1.5)
    assert found == pytest.approx(2 * 25**2 * (1 - rho), rel=0.25)


def test_a_table_is_interpolated_nearly_straight():
    field = ContinuousField(ARMS, 21 + ARMS[:, 0])
    places = np.random.default_rng(0).uniform((-1.5, -1.5, 2), (1.5, 1.5, 2), (600, 3))
    assert field(ARMS) == pytest.approx(21 + ARMS[:, 0])
    assert field(places) == pytest.approx(21 + places[:, 0], abs=0.02)
