import numpy as np
import pytest

from beluga_mab.common.errors import InputError
from beluga_mab.field import functions
from beluga_mab.field.functions import FAMILIES, lay_over, unit_function
from beluga_mab.field.layouts import box, disc


def arms(family):
    return box([6, 6], 6 / 14) if FAMILIES[family].axes == 2 else box([6, 6, 6], 1.2)


@pytest.mark.parametrize(
    ("cost", "place", "least"),
    [
        (functions.branin, [-np.pi, 12.275], 0.397887),
        (functions.branin, [9.42478, 2.475], 0.397887),
        (functions.hartmann3, [0.114614, 0.555649, 0.852547], -3.86278),
        (functions.six_hump_camel, [0.0898, -0.7126], -1.0316),
        (functions.michalewicz, [2.2029, 1.5708], -1.8013),
        (functions.ackley, [0, 0], 0),
        (functions.styblinski_tang, [-2.903534] * 3, -39.16617 * 3),
        (functions.levy, [1, 1, 1], 0),
    ],
)
def test_standard_functions_have_their_known_minima(cost, place, least):
    assert cost(np.array([place], float))[0] == pytest.approx(least, abs=1e-4)
    around = place + np.random.default_rng(0).normal(0, 0.2, (500, len(place)))
    assert cost(around).min() > least - 1e-4


@pytest.mark.parametrize("family", FAMILIES)
def test_each_seed_gives_another_field_with_a_range_of_one(family):
    points = arms(family)
    fields = np.array([lay_over(family, points, seed)(points) for seed in range(12)])
    assert fields.min(axis=1) == pytest.approx(0)
    assert fields.max(axis=1) == pytest.approx(1)
    assert len(set(fields.argmax(axis=1))) >= 5
    assert np.array_equal(fields[3], lay_over(family, points, 3)(points))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_field_is_continuous_between_arms(family):
    points = arms(family)
    field, path = lay_over(family, points, 0), np.linspace(points[0], points[-1], 3000)
    values = field(path)
    assert 0 < np.abs(np.diff(values)).max() < 0.05
    assert field(path[1234]) == pytest.approx(values[1234], abs=1e-4)


def test_the_narrow_one_of_two_peaks_is_the_higher():
    points = box([1, 1], 0.02)
    for seed in range(10):
        values = unit_function("two_peaks", seed)(points)
        away = np.linalg.norm(points - points[values.argmax()], axis=1)
        assert values[away < 0.1].min() < 0.65 < values[away > 0.4].max() < 0.8 < values.max()


def test_a_field_fits_arms_with_more_or_fewer_axes():
    flat, layers = disc(3, 0.5, [1.0]), disc(3, 0.5, [1.0, 2.0])
    values = lay_over("plume", flat[:, :2], 0)(flat[:, :2])
    assert lay_over("plume", flat, 0)(flat) == pytest.approx(values)
    assert lay_over("plume", layers, 0)(layers) == pytest.approx(np.repeat(values, 2))
    assert np.ptp(lay_over("hartmann3", flat, 0)(flat)) == pytest.approx(1)


def test_an_unknown_family_and_a_single_arm_are_refused():
    with pytest.raises(InputError, match="'brannin'; use branin, "):
        lay_over("brannin", box([1, 1], 0.5), 0)
    with pytest.raises(InputError, match="same value at every arm"):
        lay_over("branin", np.zeros((1, 2)), 0)
