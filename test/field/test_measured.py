"""Fields as surveys, GIS programs and data servers write them."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from beluga_mab.common.errors import InputError
from beluga_mab.common.notes import Notes
from beluga_mab.common.tank import Tank
from beluga_mab.field.measured import read_points
from beluga_mab.field.prior import read_prior
from beluga_mab.field.scene import build_arms, place_table
from beluga_mab.field.settings import FieldSettings
from beluga_mab.field.thinning import thin

# Six by four places, 20 m apart, with a peak at (80, 20).
PLACES = [(x, y) for x in range(0, 120, 20) for y in range(0, 80, 20)]
VALUES = [round(7 + 3 * math.exp(-(math.dist(p, (80, 20)) ** 2) / 900), 3) for p in PLACES]
PEAK = PLACES.index((80, 20))
ARMS = np.array([(x - 50, y - 30, 0) for x, y in PLACES]) * 2.7 / math.hypot(50, 30) + (0, 0, 2)


def rows(form, places=PLACES, values=VALUES):
    return "".join(
        form.format(x=x, y=y, v=v, n=n) + "\n"
        for n, ((x, y), v) in enumerate(zip(places, values, strict=True))
    )


def on_earth(longitude, latitude):
    """The places in degrees, with their middle at this point."""
    polar = [
        (math.degrees(math.atan2(x - 50, y - 30)), math.hypot(x - 50, y - 30)) for x, y in PLACES
    ]
    return [Geod(ellps="WGS84").fwd(longitude, latitude, *each)[:2] for each in polar]


@pytest.fixture
def read(tmp_path):
    def read(text, **settings):
        (tmp_path / "f.txt").write_text(text)
        notes = Notes()
        settings = FieldSettings.parse({"table": tmp_path / "f.txt", **settings})
        return place_table(settings, Tank(), notes), notes

    return read


def is_the_field(placed, tolerance=1e-9):
    return placed.values.tolist() == VALUES and np.allclose(placed.points, ARMS, atol=tolerance)


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("Easting (m),Northing (m),Zinc (mg/kg)", "{x},{y},{v}"),
        ("x,y,value\nm,m,degree_C", "{x},{y},{v}"),
        ("FID,POINT_X,POINT_Y,grid_code", "{n},{x},{y},{v}"),
        ('"","E","N","temp"', '"{n}",{x},{y},{v}'),
        ("station,date,x,y,O2,O2_qc,notes,pH", "{n},2020-06-01,{x},{y},{v},{n},calm,7"),
        ("x_km,y_m,T (°C)", "{x}e-3,{y},{v}"),
        ("x,y,T", "{x},{y},{v}"),
        ("x,y,t (s),NO (ppb),QV:ODV", "{x},{y},{n},{v},{n}"),
        ("x,y,elevation", "{x},{y},{v}"),
        ("x,y,depth", "{x},{y},{v}"),
        ("x,y,depth,salinity", "{x},{y},0.5,{v}"),
        ("x,y,elev,value", "{x},{y},{n},{v}"),
        ("", "{x} {y} {v}"),
        ("# x and y are in metres", "  {x}\t{y}   {v}"),
        ("Harbour soundings", "{x}, {y}, {v}"),
        ("X Y Z", "{x} {y} {v}"),
        ('"x" "y" "temp"', '"{n}" {x} {y} {v}'),
        ('"TOA5","CR300"\nRECORD,x,y,temp\nRN,m,m,Deg C\n,Smp,Smp,Avg', "{n},{x},{y},{v}"),
        ("field.pose.position.x,field.pose.position.y,value", "{x},{y},{v}"),
    ],
)
def test_a_table_of_lengths(read, header, form):
    placed, notes = read(f"{header}\n{rows(form)}")
    assert is_the_field(placed)
    assert not notes.warnings
    assert "100 by 60 m are scaled alike to 4.63 by 2.78 m" in notes.remarks[-1]


@pytest.mark.parametrize("middle", [(-63.2, 58), (180, -47), (0, 71), (120, 0), (40, 89.9)])
@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("Lat,Long,chl", "{y},{x},{v}"),
        ("x (longitude),y (latitude),value", "{x},{y},{v}"),
        ("x (deg),y (deg),value", "{x},{y},{v}"),
        (
            "time,latitude,longitude,sst\nUTC,degrees_north,degrees_east,K",
            "2021-01-01T00:00Z,{y},{x},{v}",
        ),
    ],
)
def test_degrees_keep_their_true_shape(read, middle, header, form):
    places = on_earth(*middle)
    placed, notes = read(f"{header}\n{rows(form, places)}")
    assert is_the_field(placed, 0.02 if middle[1] > 89 else 1e-3)
    assert placed.rows.places[PEAK].tolist() == list(places[PEAK])
    assert not notes.warnings


def sexagesimal(angle, letters):
    minutes, seconds = divmod(abs(angle) * 3600, 60)
    return f"{minutes // 60:.0f}°{minutes % 60:.0f}'{seconds:.5f}\"{letters[angle < 0]}"


@pytest.mark.parametrize(
    ("header", "spell"),
    [
        ("lon;lat", lambda x, y: (x % 360, y)),
        ("lon;lat", lambda x, y: (f"{-x}W", f"S {-y}")),
        ("lon;lat", lambda x, y: (sexagesimal(x, "EW"), sexagesimal(y, "NS"))),
        ("Longitude (°W);Latitude (°S)", lambda x, y: (-x, -y)),
        ("Longitude (°W);Latitude (°S)", lambda x, y: (x, y)),
        ("lon;E/W;lat;N/S", lambda x, y: (f"{-x};W", f"{-y};S")),
        ("lon_rad;lat_rad", lambda x, y: (math.radians(x), math.radians(y))),
    ],
)
def test_every_spelling_of_a_hemisphere(read, header, spell):
    places = [spell(*place) for place in on_earth(-70.4, -53.1)]
    assert is_the_field(read(f"{header};value\n" + rows("{x};{y};{v}", places))[0], 1e-3)


@pytest.mark.parametrize("form", ["{x} {y} {v}", "{y} {x} {v}"])
def test_bare_degrees_are_recognised_and_said_to_be(read, form):
    text = rows(form, on_earth(-123.4, 49.3))
    placed, notes = read(text)
    assert is_the_field(placed, 1e-3)
    assert "field.degrees to false" in notes.warnings[0]
    placed, notes = read(text, degrees=False)
    assert not is_the_field(placed, 0.1)
    assert not notes.warnings


def test_bare_degrees_across_the_antimeridian(read):
    assert is_the_field(read(rows("{x} {y} {v}", on_earth(179.99965, -17)))[0], 1e-3)


def test_lengths_that_could_be_degrees_stay_lengths_with_a_warning(read):
    text = rows("{x} {y} {v}", [(x / 20 + 30, y / 20 + 60) for x, y in PLACES])
    placed, notes = read(text)
    assert is_the_field(placed)
    assert "field.degrees to true" in notes.warnings[0]
    assert np.ptp(read(text, degrees=True)[0].points[:, 1]) > 4


def grid(header, values=VALUES, end="\n"):
    north_first = np.reshape(values, (6, 4)).T[::-1]
    return header + "".join(" ".join(map(str, row)) + end for row in north_first)


@pytest.mark.parametrize(
    ("header", "end"),
    [
        ("ncols 6\nnrows 4\nxllcorner -10\nyllcorner -10\ncellsize 20\n", "\n"),
        (
            "NROWS\t4\r\nNCOLS\t6\r\nXLLCENTER 0\r\nYLLCENTER 0,0\r\nCELLSIZE 20\r\n",
            " ",
        ),
        ("ncols 6\nnrows 4\nxllcenter 0\nyllcenter 0\ndx 20\ndy 20\nNODATA_value nan\n", "\n\n"),
    ],
)
def test_an_esri_grid(read, header, end):
    placed, _ = read(grid(header, end=end))
    found = dict(zip(map(tuple, placed.rows.places.tolist()), placed.values, strict=True))
    assert found == dict(zip(PLACES, VALUES, strict=True))
    assert placed.points[placed.values.argmax()] == pytest.approx(ARMS[PEAK])


def test_a_grid_in_degrees_with_its_own_code(read):
    header = "ncols 6\nnrows 4\nxllcorner 5\nyllcorner 60\ncellsize 0.001\nNODATA_value 0\n"
    placed, notes = read(grid(header, [0, *VALUES[1:]]))
    assert len(placed.values) == 23
    east, north, _ = np.ptp(placed.points, axis=0)
    assert east / north == pytest.approx(5 / 3 * 0.5, rel=0.01)
    assert "1 point of 24 with no value (line 10)" in notes.warnings[0]


@pytest.mark.parametrize(
    ("header", "deep", "shallow"),
    [
        ("depth (m)", 9, 1),
        ("Depth", -9, -1),
        ("z (ft, down)", 9, 1),
        ("height", 1, 9),
        ("elevation", -9, -1),
        ("pressure (dbar)", 9, 1),
    ],
)
def test_layers_are_kept_apart_the_right_way_up(read, header, deep, shallow):
    text = rows(f"{{x}},{{y}},{deep},{{v}}") + rows(f"{{x}},{{y}},{shallow},-{{v}}")
    placed, notes = read(f"x,y,{header},temp\n{text}")
    assert placed.values.tolist() == VALUES + [-v for v in VALUES]
    assert placed.points[:, 2].tolist() == [0.6] * 24 + [2.0] * 24
    assert f"from {deep} to {shallow} is stretched" in notes.remarks[-1]


def test_averaging_names_the_columns_that_differ(read):
    text = rows("{x},{y},May,{v}") + "80,20,June,0\n"
    placed, notes = read(f"x,y,month,value\n{text}")
    assert placed.values[PEAK] == 5
    assert (
        "averaged 2 rows at 1 place (lines 19, 26), although they differ in 'month'"
        in notes.warnings[0]
    )


@pytest.mark.parametrize("name", ["Oxygen", "oxygen (mg/L)"])
def test_one_of_several_measurements_is_named(read, name):
    text = "x,y,depth,temp,Oxygen (mg/L)\n" + rows("{x},{y},3,{n},{v}")
    with pytest.raises(InputError, match=r"'temp', 'Oxygen \(mg/L\)'; name one with field.column"):
        read(text)
    assert is_the_field(read(text, column=name)[0])


@pytest.mark.parametrize(
    "code",
    [
        -9999,
        -999,
        -99.9,
        -999.900024,
        999,
        9999,
        99999,
        -32768,
        -6999,
        -9.99e9,
        255,
        99.99,
        1e30,
        -3.4028235e38,
        9.96921e36,
        -9.99e-29,
    ],
)
@pytest.mark.parametrize("holes", [[0], [0, 3, 20, 23], [PEAK], [n for n in range(24) if n % 3]])
def test_a_code_is_as_an_empty_cell(read, code, holes):
    coded, empty = (
        read(
            "x,y,value\n"
            + rows("{x},{y},{v}", values=[fill if n in holes else v for n, v in enumerate(VALUES)])
        )
        for fill in (code, "")
    )
    assert coded[0].points.tolist() == empty[0].points.tolist()
    assert coded[0].values.tolist() == empty[0].values.tolist()
    assert f"no-data code {code:.10g} (line" in coded[1].warnings[0]


@pytest.mark.parametrize(
    "values",
    [
        [50_000 if n == PEAK else 1 + n % 2 for n in range(24)],
        [round(999 * math.exp(-(math.dist(p, (80, 20)) ** 2) / 150)) for p in PLACES],
        [min(round(v * 5000) - 35_000, 9999) for v in VALUES],
        [-999 if n == 5 else -100 * n for n in range(24)],
        [99 if n == PEAK else 5 for n in range(24)],
        [v * 1e25 for v in VALUES],
    ],
)
def test_a_true_peak_is_no_code(read, values):
    assert read("x,y,value\n" + rows("{x},{y},{v}", values=values))[0].values.tolist() == values


def test_a_spike_is_kept_and_named(read):
    placed, notes = read("x,y,value\n" + rows("{x},{y},{v}", values=[*VALUES[:-1], -4321]))
    assert placed.values[-1] == -4321
    assert "-4321 (line 25) is kept" in notes.warnings[0]


@pytest.mark.parametrize(
    ("depths", "odd", "lines"), [((1, 5), -99, 48), ((-1, -5), 0.02, 49)], ids=["code", "surface"]
)
def test_one_odd_depth_neither_flips_nor_squeezes_the_layers(read, depths, odd, lines):
    text = "".join(rows(f"{{x}},{{y}},{depth},{{v}}") for depth in depths)
    heights = read(f"x,y,depth,value\n{text}0,0,{odd},7\n")[0].points[:, 2]
    assert len(heights) == lines
    assert heights[0] - heights[24] > 1


@pytest.mark.parametrize("header", ["x,y", "east,north", "east (m/s),north (m/s)"])
def test_indices_and_velocities_beside_degrees_are_no_place(read, header):
    text = f"{header},lon,lat,value\n" + rows("{n},0,{x},{y},{v}", on_earth(14, 62))
    placed, notes = read(text)
    assert is_the_field(placed, 1e-3)
    assert "the place is 'lon' and 'lat'" in notes.remarks[0]


def test_a_first_row_of_gaps_is_named_as_any_other(read):
    placed, notes = read("x,y,value\nNA,NA,NA\n" + rows("{x},{y},{v}"))
    assert is_the_field(placed)
    assert "(line 2)" in notes.warnings[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y,depth,nitrate\n0,0,1,BDL\n0,1,2,BDL\n1,0,3,4\n", "'nitrate' holds 'BDL'"),
        ("x,y,depth,temp\n0,0,1,14 °C\n0,1,2,15 °C\n", "'temp' holds '14 °C'"),
        ("id,x,y,value\nA0,0,0,1\n#A1,0,1,2\nA2,1,0,3\n", "line 3: '#A1' could begin a remark"),
    ],
)
def test_no_column_or_row_is_passed_over_for_being_hard_to_read(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_screening_can_be_told_of_a_code_or_turned_off(read):
    text = "x,y,value\n" + rows("{x},{y},{v}") + "10,10,0\n30,10,-9999\n"
    assert is_the_field(read(text, no_data=0)[0])
    assert read(text, screen=False)[0].values.tolist() == [*VALUES, 0, -9999]


@pytest.mark.parametrize(
    "stray",
    ["0,0,7", "0,0,7\n0,0,8\n" * 20, "612000,0,7", "-9999,-9999,7", ",,7", "61200,4800000,7"],
)
def test_a_stray_place_is_left_out_and_named(read, stray):
    places = [(x + 612_000, y + 4_800_000) for x, y in PLACES]
    placed, notes = read("easting,northing,value\n" + rows("{x},{y},{v}", places) + stray)
    assert is_the_field(placed)
    assert " 26" in notes.warnings[0].partition("(line")[2]


@pytest.mark.parametrize("header", ["lon,lat,value", "x,y,value"])
@pytest.mark.parametrize("stray", ["0,0,7", "999,999,7", "70.4,53.1,7"])
def test_a_lost_fix_among_degrees(read, header, stray):
    placed, notes = read(f"{header}\n{stray}\n" + rows("{x},{y},{v}", on_earth(-70.4, 53.1)))
    assert is_the_field(placed, 1e-3)
    assert "(line 2)" in notes.warnings[0]


def test_stations_ever_farther_apart_are_kept_and_two_sites_are_named(read):
    placed, notes = read("x,y,value\n" + "".join(f"{3**n},0,{n}\n" for n in range(7)))
    assert (len(placed.values), notes.warnings) == (7, [])
    far = rows("{x},{y},{v}", [(x + 50_000, y) for x, y in PLACES])
    placed, notes = read("x,y,value\n" + rows("{x},{y},{v}") + far)
    assert len(placed.values) == 48
    assert "shrinks to a dot" in notes.warnings[0]


@pytest.mark.parametrize("sign", [1, -1])
def test_thinning_keeps_a_narrow_peak(read, sign):
    text = "".join(
        f"{x},{y},{sign * 40 * ((x, y) == (7, 12))}\n" for x in range(30) for y in range(30)
    )
    placed, notes = read("x,y,value\n" + text, max_arms=30, minimise=sign < 0)
    assert (len(placed.values), placed.values.sum()) == (30, sign * 40)
    assert "900 places are thinned evenly to 30" in notes.remarks[-1]


@given(st.integers(0, 1000))
def test_thinning_takes_the_farthest_point_each_time(seed):
    points, chosen = np.random.default_rng(seed).random((60, 3)) * (1, 3, 0.2), [0]
    for _ in range(14):
        chosen.append(np.linalg.norm(points[:, None] - points[chosen], axis=2).min(axis=1).argmax())
    assert thin(points, 15).tolist() == sorted(chosen)


GRID = "ncols {}\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize {}\n1 2\n3 {}\n"


@pytest.mark.parametrize(
    ("text", "settings", "cause"),
    [
        ("x (cubits),y (cubits),value\n0,0,1\n1,1,2", {}, "'cubits', which is not known"),
        ("x,y,depth (kg),value\n0,0,1,1\n1,1,2,2", {}, "'kg', which is not known"),
        ("x (deg),y (m),value\n0,0,1\n1,1,2", {}, "units of one kind"),
        ("x (km),y,value\n0,0,1\n1,1,2", {}, "units of one kind"),
        ("x (deg N),y (deg E),value\n0,0,1\n1,1,2", {}, "points the wrong way"),
        ("lon,lat,value\n1131.0,4807.03,1\n1131.1,4807.04,2", {}, "line 2.*decimal degrees"),
        ("x,y,value\n0,0,1\n1,1,2", {"column": "pH"}, "the columns are 'x', 'y', 'value'"),
        ("x,y,depth,temp\n0,0,1,\n1,1,2,", {}, "'temp' is empty"),
        ("x,y,value\n0,0,<0.5\n1,1,2", {}, "line 2: value is '<0.5'"),
        ("x,y,z,T\n0,0,1,7\n1,1,2,8", {}, "could be 'z', 'T'"),
        ("a,b,c\n0,0,1\n1,1,2", {}, "no column named 'x', 'y'"),
        ("0 0 1 5\n1 1 2 6", {}, "needs a header"),
        (GRID.format(2_000_000_000, 1, 4), {}, "over the limit"),
        (GRID.format(3, 1, 4), {}, "holds 4 cells"),
        (GRID.format(2, 1, "4 5"), {}, "holds more cells"),
        (GRID.format(2, 0, 4), {}, "cellsize or dx, as a number above 0"),
        (GRID.format(2, 1, "four"), {}, "line 7: 'four' is not a number"),
    ],
)
def test_a_field_that_cannot_be_read_is_refused_with_the_cause(read, text, settings, cause):
    with pytest.raises(InputError, match=cause):
        read(text, **settings)


CELLS = st.sampled_from(
    ["0", "1", "-2.5", "60.001", "999", "-9999", "1e30", "1e308", "1e-320", "", "NA", "m", "5N"]
)


@given(
    st.sampled_from(["x,y,value", "lon,lat,z", "x,y,depth,t", "", GRID.format(2, 1, "")]),
    st.lists(st.lists(CELLS, min_size=3, max_size=3).map(",".join), max_size=8),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_field_is_placed_in_the_tank_or_refused(tmp_path_factory, header, lines):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join([header, *lines]))
    try:
        placed = place_table(FieldSettings(table=path), Tank(), Notes())
    except InputError as error:
        assert "any.csv" in str(error)
    else:
        assert np.isfinite(placed.values).all()
        assert np.hypot(*placed.points[:, :2].T).max() < 2.7001


def test_a_layout_in_degrees_and_depths_is_in_metres(tmp_path):
    (tmp_path / "l.csv").write_text("lon,lat,depth_cm\n" + rows("{x},{y},50", on_earth(9, 55)))
    points = read_points(tmp_path / "l.csv", max_points=100)
    assert points[-1] - points[0] == pytest.approx([100, 60, 0], abs=0.01)
    assert points[0, 2] == -0.5


@pytest.fixture
def prior(tmp_path):
    def prior(text, field=None, **settings):
        (tmp_path / "prior.csv").write_text(text)
        settings, notes = FieldSettings(**settings), Notes()
        points = field.points if field else build_arms(settings, Tank())
        return read_prior(tmp_path / "prior.csv", points, field, settings, notes), notes

    return prior


def test_a_prior_in_the_tanks_frame(prior):
    readings, notes = prior("x,y,temp\n0.1,0,5\n-2.4,-0.8,6\n0,0,-9999\n5,5,7\n0,0,8\n")
    assert readings == [(18, 5), (0, 6), (18, 8)]
    assert ["(line 4)" in notes.warnings[0], "(line 5)" in notes.warnings[1]] == [True, True]


@pytest.mark.parametrize("header", ["lon,lat,pH,chl", "x,y,pH,chl"])
def test_a_prior_in_the_coordinates_of_the_field_is_rescaled_with_it(read, prior, header):
    places = on_earth(14, 62)
    field = read("lon,lat,chl\n" + rows("{x},{y},{v}", places), standardise=True)[0]
    readings, _ = prior(
        f"{header}\n" + rows("{x},{y},{n},{v}", places[15:18], VALUES[15:18]), field
    )
    assert readings == [(arm, pytest.approx(field.values[arm])) for arm in (15, 16, 17)]
    assert prior("x,y,value\n{},{},3\n".format(*field.points[4]), field)[0] == [(4, 3)]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("header", ["x,y", "x (ft),y (ft)"])
def test_a_prior_among_a_small_fields_places_is_in_its_frame_and_unit(read, prior, header, seed):
    grid = np.mgrid[:11, :11].reshape(2, -1).T / 5
    field = read(f"{header},value\n" + rows("{x},{y},{v}", grid, range(121)))[0]
    places = np.random.default_rng(seed).uniform(0, 2, (12, 2))
    readings, _ = prior("x,y,value\n" + rows("{x},{y},{v}", places, range(12)), field)
    assert [arm for arm, _ in readings] == (np.round(5 * places) @ (11, 1)).tolist()


def test_a_runs_samples_are_in_the_tanks_frame(read, prior):
    grid = np.mgrid[:11, :11].reshape(2, -1).T / 5
    field = read("x,y,value\n" + rows("{x},{y},{v}", grid, range(121)))[0]
    x, y, _ = field.points[96] + 0.05
    assert prior(f"step,arm,x,y,value\n1,96,{x},{y},3\n", field)[0] == [(96, 3)]
    assert prior("arm,x,y,value\n24,0.4,0.4,3\n", field)[0] == [(24, 3)]


def test_a_lone_reading_across_the_tank_is_no_stray(prior):
    readings, _ = prior("x,y,value\n0,0,1\n0.01,0,2\n0,0.01,3\n0.01,0.01,4\n-2.4,-0.8,5\n")
    assert readings[-1] == (0, 5)


def test_a_prior_with_very_many_rows_is_averaged(prior):
    readings, notes = prior("x,y,value\n" + "0,0,1\n0,0,2\n" * 3000)
    assert readings == [(18, 1.5)]
    assert "6,000 readings at 1 arm are too many" in notes.warnings[0]


@pytest.mark.parametrize(
    ("text", "settings", "cause"),
    [
        ("lon,lat,value\n1,1,5\n", {}, "in longitude and latitude, but the arms in lengths"),
        ("x,y,value\n500,100,5\n", {}, "where this run has no arm"),
        ("x,y,value\n0,0,5\n", {"heights": (1, 2)}, "needs a column z"),
    ],
)
def test_a_prior_that_fits_no_arms_is_refused(prior, text, settings, cause):
    with pytest.raises(InputError, match=cause):
        prior(text, **settings)
