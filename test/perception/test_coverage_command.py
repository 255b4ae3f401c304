"""`coverage`: the picture, and the arms that it names."""

import json

import numpy as np
import pytest

from beluga_mab.cli.main import main
from beluga_mab.perception.images import read_image


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        return main(["coverage", *words]), *capsys.readouterr()

    return run


def grey_share(path):
    """The share of the picture that is the grey of what no camera sees."""
    return (read_image(path) == 166).all(axis=2).mean()


def test_the_labs_cameras_cover_every_arm(run, tmp_path):
    status, out, _ = run()
    assert (status, out) == (0, f"all 37 arms can be sampled\npicture: {tmp_path}/coverage.png\n")
    assert grey_share(tmp_path / "coverage.png") < 0.002


def test_lost_cameras_leave_their_half_out_and_the_earlier_picture_is_kept(run, tmp_path):
    (tmp_path / "coverage.png").write_text("mine")
    status, out, err = run("--json", "--without", "2", "1", "field.keep_out:=[[0,-1.6,0.3]]")
    result = json.loads(out)
    assert (status, result["cameras"], result["lost"], result["arms"]) == (0, 4, [1, 2], 36)
    assert len(result["left_out"]) == 15
    assert {arm["y"] for arm in result["left_out"]} == {0.8, 1.6, 2.4}
    assert 0.15 < grey_share(tmp_path / "coverage.png") < 0.3
    assert (tmp_path / "coverage.png.1.bak").read_text() == "mine"
    assert "coverage.png.1.bak" in err


def test_many_layers_share_panels_and_a_long_list_is_cut_short(run, tmp_path):
    heights = np.linspace(0.6, 2.0, 8).round(2).tolist()
    status, out, _ = run(f"field.heights:={heights}", "--out", "a/b.png", "--without", *"1234")
    lines = out.splitlines()
    assert status == 0
    assert lines[0].startswith("296 of 296 arms would be left out")
    assert lines[1] == "  arm 0 at (-2.40, -0.80, 0.60) m"
    assert lines[-2] == "  and 256 more, which --json lists"
    assert read_image(tmp_path / "a/b.png").shape == (1300, 1650, 3)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--without 0", "from 1 to 4"),
        ("--without 5", "from 1 to 4"),
        ("--without camera1", "from 1 to 4"),
        ("--out notes.txt", "end in .png"),
        ("tank.radus:=4", "did you mean 'radius'"),
        ("tracker.cameras:=absent.yaml", "absent.yaml"),
        ("field.heights:=9", "below the surface"),
        ("picture.png", "name:=value"),
    ],
)
def test_bad_input_gives_one_message_and_no_file(run, tmp_path, words, cause):
    status, out, err = run(*words.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert not list(tmp_path.iterdir())
