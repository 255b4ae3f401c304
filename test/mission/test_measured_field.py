"""A search of a measured field answers in the file's own terms, wherever its results go."""

import csv
import json
import shutil

from beluga_mab.cli.main import main

ROWS = "".join(
    f"{57 + north / 1000},{-6 + east / 500},{depth},{1 + 8 * (east == 2 * north == depth / 4)}\n"
    for east in range(3)
    for north in range(3)
    for depth in (2, 8)
)


def test_the_answer_the_map_and_the_notes_come_with_the_run_and_its_bag(tmp_path, capsys):
    field, run = tmp_path / "<i>loch.csv", tmp_path / "run"
    field.write_text(f"Lat,Lon,Depth (ft),chl\n0,0,2,1\n{ROWS}")
    words = [f"field:={field}", f"prior:={field}", "noise_sd:=0.05", "steps:=1", "vision:=ideal"]
    assert main(["simulate", *words, f"out:={run}"]) == 0
    place = "Lon = -5.996, Lat = 57.001, Depth (ft) = 8 in "
    printed, summary = capsys.readouterr().out, json.loads((run / "summary.json").read_text())
    assert place in printed
    assert "far from all the others, as at (0, 0) (line 2)" in summary["warnings"][0]
    assert summary["warnings"][0] in printed
    assert any("is stretched" in note for note in summary["source"]["notes"])
    own = {"file_lon": -5.996, "file_lat": 57.001, "file_depth": 8}
    assert own.items() <= summary["answer"].items()
    arms = list(csv.DictReader((run / "map.csv").read_text().splitlines()))
    (best,) = (arm for arm in arms if arm["best"] == "1")
    assert {key: float(best[key]) for key in own} == own
    page = (run / "report.html").read_text()
    assert f"{place}&lt;i&gt;loch.csv" in page
    assert "<i>loch" not in page

    bag = shutil.move(run / "bag", tmp_path / "alone")
    assert main(["analyze", str(bag), "--out", str(tmp_path / "again")]) == 0
    for name in ("summary.json", "map.csv", "answer.csv"):
        assert (tmp_path / "again" / name).read_text() == (run / name).read_text()
    again = [f"prior:={run / 'map.csv'}", *words[2:], f"out:={tmp_path / 'next'}"]
    assert main(["simulate", words[0], *again]) == 0
    assert "18 readings in the tank's frame" in capsys.readouterr().err
