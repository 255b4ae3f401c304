import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beluga_mab.common.errors import InputError
from beluga_mab.common.headings import Wanted
from beluga_mab.common.tables import Table

X, VALUE = Wanted(("x",), ("meter",)), Wanted(("value",))
EXPECTED = {"x": [1.5, -2.0], "value": [1250.25, 3.0]}


def read(folder, content, gaps=False):
    path = folder / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    table = Table(path, [X, VALUE])
    x, value = table.require(X), table.require(VALUE)
    return {
        "x": table.convert(x, "meter").tolist(),
        "value": table.numbers(value, gaps=gaps).tolist(),
    }


@pytest.mark.parametrize(
    "content",
    [
        "x,value\n1.5,1250.25\n-2,3\n",
        "\ufeffX , Value\r\n1.5 , 1250.25\r\n\r\n-2,3\r\n,\r\n",
        "Zinc, by site\n\nvalue;x\n1.250,25;1,5\n3;\u22122\n",
        "sep=;\nx;value;note\n1,5;1250,25;a\n-2;3;\n",
        'x,value\n1.5,"1,250.25"\n-2,3\n',
        "x   value\n1.5   1250.25\n-2  3\n",
        "# x,value\n1.5,1250.25\n# a remark\n-2,3\n",
        "# x value\n1.5 1250.25\n-2 3\n",
        "Plot of x and value\nx value\n1.5 1250.25\n-2 3\n",
        "x,value\n# x and value are means\n1.5,1250.25\n-2,3\n",
        "| x | value |\n|---|---:|\n| 1.5 | 1250.25 |\n| -2 | 3 |\n",
        "site,x,value\n#1,1.5,1250.25\n#2,-2,3\n",
        'x,value,note\n1.5,1250.25,"two\nlines"\n-2,3,\n',
        "x\tvalue\n1,5\t1.250,25\n-2\t3\n",
        "x,value\n１．５,1250.25\n-2,3\n",
        "x (cm),value\n150,1250.25\n-200,3\n",
        "x\tvalue\n1.5\t1250.25\n-2\t3\n".encode("utf-16"),
        "x,value,Größe\n1.5,1250.25,\n-2,3,é\n".encode("cp1252"),
    ],
)
def test_every_spelling_gives_the_clean_result(tmp_path, content):
    assert read(tmp_path, content) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("x,y\n1,2\n", "no column named 'value'"),
        ("x,value\n", "no rows"),
        ("x,value\n1,\n", "line 2: value is empty"),
        ("x,value\n1,2\n#REF!,3\n", "line 3: x is '#REF!'"),
        ("x,value\n1,inf\n", "finite"),
        ("x,value\n1,5,2,5\n", "4 cells under 2 headings"),
        ("x;value\n1;1,250\n", "decimal mark or a thousands"),
        ('x,value,note\n1,2,"\n3,4,\n5,6,"\n', "line 2: a quotation mark is not closed"),
        ("x,value\n1_0,2\n", "line 2: x is '1_0'"),
        ("site,x,value\nA,1,2\nB,2,3\nTotal,3,5\n", "line 4: sums up"),
        ("\n", "is empty"),
        pytest.param("x,value\n" + "\n" * 2_100_000, "2,000,000 rows", id="rows"),
        pytest.param("x,value" + ",a" * 1000 + "\n1,2", "1,000 columns", id="columns"),
        pytest.param("x,value" + ",a" * 500 + "\n1,2" * 60_000, "25,000,000 cells", id="cells"),
        pytest.param("x,value\n" + "1," * 60_000, "100,000 characters", id="line"),
        ("x,value,X\n1,2,3\n", "two columns"),
        (b"PK\3\4\24\0\6\0", "not a text file"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


def test_gaps_are_nan_only_where_allowed(tmp_path):
    assert math.isnan(read(tmp_path, "x,value\n1,NA\n", gaps=True)["value"][0])


@given(
    st.lists(st.tuples(*[st.floats(-1e12, 1e12)] * 2), min_size=1, max_size=8),
    st.sampled_from(",\t|"),
)
def test_floats_survive_a_round_trip(tmp_path_factory, rows, separator):
    lines = [separator.join(map(str, row)) for row in [("x", "value"), *rows]]
    table = read(tmp_path_factory.getbasetemp(), "\n".join(lines))
    np.testing.assert_array_equal(np.transpose([table["x"], table["value"]]), rows)


@given(st.text('0123456789.,;"\n\t e-x', max_size=60))
def test_any_body_is_read_or_refused(tmp_path_factory, body):
    try:
        table = read(tmp_path_factory.getbasetemp(), "x,value\n" + body)
    except InputError as error:
        assert "table.csv" in str(error)
    else:
        assert np.isfinite(table["value"]).all()
