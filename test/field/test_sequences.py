import numpy as np
import pytest
from scipy.io import savemat

from beluga_mab.common.errors import InputError
from beluga_mab.field.layouts import disc
from beluga_mab.field.sequences import read_sequence

POINTS = disc(2.7, 0.8, [2.0])
EXPORT = {**dict(zip("xyz", POINTS.T, strict=True)), "arms": [1.0, 37, 37, 5], "regretUCB": [0, 1]}


@pytest.mark.parametrize(
    "text",
    [
        "arm\n18\n0\n",
        "Step;Arm\r\n1;18\r\n2;0\r\n",
        "x,y\n0,0\n-2.4,-0.8\n",
        "x_cm,y_cm\n0,0\n-240,-80\n",
    ],
)
def test_a_table_of_arms_or_places(tmp_path, text):
    (tmp_path / "s.csv").write_text(text)
    assert read_sequence(tmp_path / "s.csv", POINTS) == [18, 0]


@pytest.mark.parametrize("oned_as", ["row", "column"])
def test_the_thesis_export_counts_from_one_and_is_matched_by_place(tmp_path, oned_as):
    savemat(tmp_path / "s.mat", EXPORT, oned_as=oned_as, do_compression=True)
    assert read_sequence(tmp_path / "s.mat", POINTS) == [0, 36, 36, 4]
    assert read_sequence(tmp_path / "s.mat", POINTS[::-1]) == [36, 0, 0, 32]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"arms": [1, 0]}, "step 2 is arm 0"),
        ({"arms": np.ones((2, 2))}, "one list"),
        ({"x": [0.0]}, "equally long"),
        ({"x": POINTS[:, 0] + 0.3}, "no arm"),
        ({"arms": np.ones(1_000_001, np.uint8)}, "limit of 1,000,000"),
        ({"y": "text"}, "MATLAB"),
    ],
)
def test_a_wrong_export_is_refused(tmp_path, change, message):
    savemat(tmp_path / "s.mat", EXPORT | change)
    with pytest.raises(InputError, match=message):
        read_sequence(tmp_path / "s.mat", POINTS)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("s.csv", "arm\n1\n37\n", "step 2 is arm 37"),
        ("s.csv", "arm\n1.5\n", "arm 1.5"),
        ("s.csv", "arm\none\n", "line 2"),
        ("s.csv", "1\n2\n", "header row with arm, or x, y"),
        ("s.mat", "not MATLAB's", "-v7"),
    ],
)
def test_a_wrong_file_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_sequence(tmp_path / name, POINTS)


def test_places_in_layers_need_their_height(tmp_path):
    (tmp_path / "s.csv").write_text("x,y\n0,0\n")
    with pytest.raises(InputError, match="needs a column z"):
        read_sequence(tmp_path / "s.csv", disc(2.7, 0.8, [1.0, 2.0]))
