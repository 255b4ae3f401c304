import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from beluga_mab.common.errors import InputError
from beluga_mab.common.notes import Notes
from beluga_mab.common.tank import Tank
from beluga_mab.field.placement import Placement
from beluga_mab.field.scene import build_arms, place_table, random_field
from beluga_mab.field.settings import FieldSettings


def build(seed=0, **settings):
    field = FieldSettings.parse(settings)
    if field.table:
        placed = place_table(field, Tank(), Notes())
        return placed.points, placed.values
    points = build_arms(field, Tank())
    return points, random_field(field, points, np.random.default_rng(seed))


@pytest.fixture
def table(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "field.csv").write_text(text, encoding=encoding)
        return tmp_path / "field.csv"

    return write


@pytest.mark.parametrize(("spacing", "arms"), [(0.8, 37), (0.1, 2289)])
def test_the_thesis_grids(spacing, arms):
    points, values = build(spacing=spacing)
    assert points.shape == (arms, 3)
    assert points.tolist() == sorted(points.tolist())
    assert (points[:, 2] == 2).all()
    assert np.array_equal(values, build(spacing=spacing)[1])
    assert not np.array_equal(values, build(1, spacing=spacing)[1])


def test_layers_and_keep_out_zones():
    points = build_arms(FieldSettings(heights=(2, 1), keep_out=((0, 0, 0.9),)), Tank())
    assert len(points) == 2 * (37 - 5)
    assert set(points[:, 2]) == {1, 2}
    assert np.hypot(points[:, 0], points[:, 1]).min() > 0.9


def test_a_table_keeps_its_values_and_order(table):
    path = table("x,y,value\n500,40,3\n100,40,7\n300,40,NA\n300,40,1\n100,40,9\n")
    points, values = build(table=path)
    assert points == pytest.approx(np.array([[2.7, 0, 2], [-2.7, 0, 2], [0, 0, 2]]))
    assert values.tolist() == [3, 8, 1]
    standard = build(table=path, standardise=True)[1]
    assert (standard.mean(), standard.std()) == pytest.approx((75, 25))


def test_a_spreadsheets_table_with_heights(table):
    path = table(
        "Survey\r\n\r\nValue;Z (cm);X;Y\r\n1,5;0;0;0\r\n2,5;50;1;0\r\n4;100;1;1\r\n", "utf-16"
    )
    points, values = build(table=path, heights=[1, 2])
    assert points[:, 2] == pytest.approx([1, 1.5, 2])
    assert values.tolist() == [1.5, 2.5, 4]


def test_a_large_table_is_thinned_evenly(table):
    rows = "".join(f"{x},{y},{x}\n" for x in range(40) for y in range(40))
    points, values = build(table=table("x,y,value\n" + rows), max_arms=100)
    assert len(points) == 100
    assert pdist(points).min() > 0.25
    assert np.corrcoef(points[:, 0], values)[0, 1] == pytest.approx(1)


@given(st.lists(st.tuples(*[st.floats(-1e7, 1e7, width=32)] * 3), min_size=2, max_size=20))
def test_fitting_keeps_shapes_and_stays_inside(places):
    places = np.array(places)
    if np.ptp(places[:, :2], axis=0).max() > 1e-6:
        fitted = Placement.around(places, 2.7, (0.6, 2.0)).in_tank(places[:, :2], places[:, 2])
        before, after = pdist(places[:, :2]), pdist(fitted[:, :2])
        assert np.hypot(fitted[:, 0], fitted[:, 1]).max() == pytest.approx(2.7)
        assert after / after.max() == pytest.approx(before / before.max(), abs=1e-6)
        assert 0.6 <= fitted[:, 2].min() <= fitted[:, 2].max() <= 2.0


@pytest.mark.parametrize(("name", "arms"), [("meuse_zinc", 155), ("maunga_whau_elevation", 2500)])
def test_real_surveys(data, name, arms):
    points, values = build(table=data / "fields" / f"{name}.csv")
    assert len(points) == len(values) == arms
    assert np.hypot(points[:, 0], points[:, 1]).max() <= 2.7 + 1e-9


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"clearance": 4}, "clearance"),
        ({"heights": 3}, "below the surface"),
        ({"keep_out": [[0, 0, 9]]}, "every arm"),
        ({"keep_out": [[0, 0, -1]]}, "keep_out"),
        ({"spacing": 1e-6}, "million"),
        ({"table": "absent.csv"}, "absent.csv"),
    ],
)
def test_bad_settings_are_refused_by_name(settings, message):
    with pytest.raises(InputError, match=message):
        build(**settings)


@pytest.mark.parametrize("rows", ["1,1,5\n", "1,1,\n2,2,\n"])
def test_a_table_needs_two_places(table, rows):
    with pytest.raises(InputError, match="two places"):
        build(table=table("x,y,value\n" + rows))
