import math

import pytest

from beluga_mab.common import cells
from beluga_mab.common.errors import InputError
from beluga_mab.common.headings import Wanted
from beluga_mab.common.tables import Table
from beluga_mab.common.units import parse_unit

X = Wanted(("x",), ("meter",))


def x_of(folder, text):
    (folder / "t.csv").write_text(text)
    table = Table(folder / "t.csv", [X])
    return table.convert(table.require(X), "meter").tolist()


@pytest.mark.parametrize(
    "header",
    [
        *("x (ft),n", "X [Feet],n", "x_ft,n", "x/ft,n", '"x, ft",n', "x ft,n", "X IN FEET,n"),
        *("x(FT),n", "x..ft.,n", "x {foot},n", "x (ft.),n", '"x\n(ft)",n', "x （ft）,n"),
        *("x,n\nft,", "x,n\n[ft],[-]", "x,n\n\nfeet,m", "# x,n\n# ft,m", "x_ft,n\nft,m"),
        *("x (ft),x_error", "x_ft,x_min"),
    ],
)
def test_a_unit_is_found_wherever_people_write_it(tmp_path, header):
    assert x_of(tmp_path, f"{header}\n10,1\n") == [pytest.approx(3.048)]


def test_a_unit_in_a_table_with_spaces_between_its_cells(tmp_path):
    assert x_of(tmp_path, "n [s]  x (cm)\n1\t 50\n") == [0.5]


@pytest.mark.parametrize(
    ("text", "base", "size"),
    [
        ("MM", "meter", 1e-3),
        ("Km", "meter", 1e3),
        ("M", "meter", 1),
        ("µm", "meter", 1e-6),
        ("in", "meter", 0.0254),
        ("nautical miles", "meter", 1852),
        ("US survey feet", "meter", 1200 / 3937),
        ("m, UTM 33N", "meter", 1),
        ("m below sea level", "meter", 1),
        ("NS", "second", 1e-9),
        ("usec", "second", 1e-6),
        ("hours since 2020-01-01 00:00", "second", 3600),
        ("degrees_north", "radian", math.pi / 180),
        ("°T", "radian", math.pi / 180),
        ("Decimal Degrees", "radian", math.pi / 180),
        ("mrad", "radian", 1e-3),
        ("Counts", "count", 1),
        ("px", "pixel", 1),
    ],
)
def test_the_size_of_a_unit(text, base, size):
    assert parse_unit(text, base).size == pytest.approx(size, rel=1e-9)


@pytest.mark.parametrize(
    "unit", ["cubits", "kg", "m/s", "m s-1", "deg", "px", "Mm", "9**9**9", "%"]
)
@pytest.mark.parametrize("form", ["x ({})\n1\n", "x,n\n{},\n1,2\n"])
def test_a_unit_that_is_unknown_doubtful_or_no_length_is_refused(tmp_path, form, unit):
    with pytest.raises(InputError, match=r"not known as a unit of length|line 2: x is '9"):
        x_of(tmp_path, form.format(unit))


def test_a_heading_and_a_row_of_units_must_agree(tmp_path):
    with pytest.raises(InputError, match="line 2: x is in 'm ft'"):
        x_of(tmp_path, "x (m)\nft\n1\n")


@pytest.mark.parametrize(
    ("cell", "angle"),
    [
        ("41.5S", -41.5),
        ("N 41°30'", 41.5),
        ("41°30′36″ n", 41.51),
        ("-0:30:00", -0.5),
        ("41 30,6 N", 41.51),
    ],
)
def test_degrees_minutes_and_seconds(cell, angle):
    assert cells.degrees(cell, "NS") == pytest.approx(angle)
    assert math.isnan(cells.degrees("41.5E", "NS"))
