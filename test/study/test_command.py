import csv
import io
import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

from beluga_mab.cli.main import main
from beluga_mab.study import catalogue, grid, runner, tables
from beluga_mab.study.figures import Picture
from beluga_mab.study.problem import prepare
from beluga_mab.study.thesis import step_response

POLICY = Path(__file__).parents[2] / "examples" / "epsilon_greedy.py"


@pytest.fixture
def study(tmp_path):
    """Run a small study into a folder, and return the exit status."""
    (tmp_path / "s.yaml").write_text(
        "title: <b>Mine</b>\nsteps: 12\ntrials: 130\npolicies:\n"
        f"- thompson\n- {{policy: ucl, label: '=$1^$<i>'}}\n- '{POLICY}:epsilon_greedy'\n"
    )
    file = str(tmp_path / "s.yaml")
    return lambda out, *words: main(["study", file, "--out", str(tmp_path / out), *words])


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def texts(svg):
    return {text.text for text in ElementTree.parse(svg).iterfind(".//{*}text")}


def test_a_study_writes_tables_figures_and_a_page(study, tmp_path, capsys):
    assert study("out") == 0
    out = tmp_path / "out"
    results, curves = rows(out / "results.csv"), rows(out / "curves.csv")
    assert [row["label"] for row in results] == ["thompson", "'=$1^$<i>", "epsilon_greedy"]
    assert len(curves) == 3 * 12
    assert float(curves[-1]["regret"]) == pytest.approx(float(results[-1]["regret"]))
    page = (out / "report.html").read_text()
    assert page.count("data:image/png") == len(list(out.glob("figures/*.png"))) == 2
    assert "<b>" not in page
    assert "<i>" not in page
    assert "epsilon_greedy" in capsys.readouterr().out
    assert {"<b>Mine</b>", "=$1^$<i>"} <= texts(out / "figures" / "s_1_regret.svg")
    pdf = (out / "figures" / "s_1_regret.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf


def test_every_trial_is_written_and_differences_are_paired_by_trial(study, tmp_path, capsys):
    assert study("out") == 0
    trials, differences = (rows(tmp_path / "out" / f"{n}.csv") for n in ("trials", "differences"))
    regrets = np.array([float(row["regret"]) for row in trials]).reshape(3, 130)
    means = [float(row["regret"]) for row in rows(tmp_path / "out" / "results.csv")]
    assert regrets.mean(axis=1) == pytest.approx(means)
    pairs = [(int(row["cell"]), int(row["minus_cell"])) for row in differences]
    assert pairs == [(1, 0), (2, 0), (2, 1)]
    for row, (cell, baseline) in zip(differences, pairs, strict=True):
        low, high = stats.ttest_rel(regrets[cell], regrets[baseline]).confidence_interval()
        assert float(row["regret"]) == pytest.approx((high + low) / 2)
        assert float(row["regret_ci95"]) == pytest.approx((high - low) / 2)
    assert "Paired differences" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "axis", "lines"),
    [
        ("noise_sd: [1, 9, 30]\npolicies: [ucb, ucl]", "noise_sd", {"ucb", "ucl"}),
        ("policies: [ucb, {policy: ucl, exploration: [0, 1, 2]}]", "exploration", {"ucb", "ucl"}),
        ("policy: ucl\nfield: {sd: [1, 2]}\nseed: [1, 2, 3]\naxis: field.sd", "field_sd", set()),
    ],
)
def test_a_swept_value_is_an_axis(tmp_path, text, axis, lines):
    (tmp_path / "s.yaml").write_text(f"steps: 5\ntrials: 3\n{text}")
    (study,) = catalogue.find(str(tmp_path / "s.yaml"))
    picture = next(iter(study.show(runner.run(prepare(study.cells), workers=1))))
    assert {axis, "Cumulative regret", *lines} <= texts(io.BytesIO(picture.files("")["svg"]))


def test_each_row_of_the_thesis_has_its_own_label_and_its_true_ratio():
    cells = [cell for study in catalogue.find("thesis") for cell in study.cells if not cell.fly]
    small = [cell.model_copy(update={"trials": 1, "steps": 2}) for cell in cells]
    problems = prepare(small)
    assert len({problem.key() for problem in problems}) < len(problems)
    for cell, result in zip(small, runner.run(problems, workers=1), strict=True):
        row = tables.contender(result) | tables.scenario(result)
        if row["policy"] == "ucl":
            ratio = row["length_scale"] / row["field_length_scale"]
            assert row["length_scale_ratio"] == pytest.approx(ratio)
        given = cell.policy.model_fields_set
        assert ("λ/λ* = " in row["label"]) == ("length_scale_ratio" in given)
        assert ("λ = " in row["label"]) == ("length_scale" in given)


def test_no_column_states_a_setting_that_had_no_effect(tmp_path):
    (tmp_path / "f.csv").write_text("x,y,value\n0,0,10\n1,0,20\n")
    policies = ["adaptive_ucl", "lawnmower", {"policy": "ucl", "length_scale_ratio": 3}]
    described = {"policy": policies, "field": str(tmp_path / "f.csv"), "steps": 2, "trials": 1}
    results = runner.run(prepare(grid.cells(described)), workers=1)
    told = [tables.contender(result) for result in results]
    assert [row["length_scale"] for row in told] == [None, 5, 15]
    assert [row["length_scale_ratio"] for row in told] == [None] * 3
    assert told[-1]["label"] == "ucl, λ = 15"
    assert not {"field_mean", "field_sd", "layout_spacing"} & set(tables.scenario(results[0]))


def test_cells_of_an_earlier_belief_are_run_again_and_their_results_kept(tmp_path, capsys):
    """The claim and the cells' names are those that 0.1.0 wrote for this study."""
    (tmp_path / "s.yaml").write_text("steps: 5\ntrials: 2\npolicies: [ucl, adaptive_ucl]\n")
    out = tmp_path / "out"
    (out / "cells").mkdir(parents=True)
    digest = "23cc4e3a74affca0070aaeda96bb2f67de58ad98aaf2b55f9179f14dea5a342e"
    (out / "study.json").write_text(f'{{"format": 1, "studies": ["s"], "digest": "{digest}"}}\n')
    (out / "results.csv").write_text("as it was")
    (out / "cells" / "9519b3c89fa115d4.npz").write_text("of the earlier belief")
    for moved in (True, False):
        assert main(["study", str(tmp_path / "s.yaml"), "--out", str(out)]) == 0
        assert ("1 cell had to be run again" in capsys.readouterr().err) == moved
    assert (out / "earlier_1" / "results.csv").read_text() == "as it was"
    assert [path.stem for path in out.glob("earlier_*/cells/*")] == ["9519b3c89fa115d4"]
    assert len(rows(out / "results.csv")) == 2


def test_results_are_the_same_on_one_worker_in_processes_and_on_dask(study, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    study("one", "--workers", "1")
    monkeypatch.setattr(runner, "STEPS_WORTH_PROCESSES", 0)
    monkeypatch.setattr(runner, "STEPS_IN_A_PYTHON_TASK", 500)
    study("two", "--workers", "2")
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, processes=False, **local) as cluster:
        assert study("dask", "--scheduler", cluster.scheduler_address) == 0
    tables = {(tmp_path / out / "curves.csv").read_text() for out in ("one", "two", "dask")}
    assert len(tables) == 1


def test_an_interrupted_study_continues_from_its_finished_cells(study, tmp_path, monkeypatch):
    play, played = runner.play, []

    def interrupted(problem, trials):
        if problem.policy.policy == "ucl":
            raise KeyboardInterrupt
        return play(problem, trials)

    def counted(problem, trials):
        played.append(problem.policy.policy)
        return play(problem, trials)

    monkeypatch.setattr(runner, "play", interrupted)
    assert study("out") == 130
    monkeypatch.setattr(runner, "play", counted)
    assert study("out") == 0
    assert played == ["ucl", "ucl"]
    before = (tmp_path / "out" / "results.csv").read_text()
    next((tmp_path / "out" / "cells").iterdir()).write_bytes(b"PK damaged")
    assert study("out") == 0
    assert (tmp_path / "out" / "results.csv").read_text() == before


def test_other_results_are_never_overwritten(study, tmp_path, capsys):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "report.html").write_text("mine")
    assert study("run") == 2
    assert (tmp_path / "run" / "report.html").read_text() == "mine"
    assert study("out", "--trials", "2") == 0
    assert study("out", "--trials", "3") == 2
    assert "choose a new folder" in capsys.readouterr().err


@pytest.mark.parametrize("name", catalogue.THESIS + catalogue.QUESTIONS)
def test_each_named_study_draws_its_exhibits(name):
    (study,) = catalogue.find(name)
    small = [cell.model_copy(update={"trials": 2, "steps": 3}) for cell in study.cells]
    exhibits = list(study.show(runner.run(prepare(small), workers=1)))
    assert len({exhibit.name for exhibit in exhibits if isinstance(exhibit, Picture)}) >= 1
    for exhibit in {e.draw.__code__: e for e in exhibits if isinstance(e, Picture)}.values():
        assert exhibit.files(study.title)["png"].startswith(b"\x89PNG")


def test_the_height_step_peaks_and_settles_as_in_the_thesis():
    times = np.linspace(0, 8, 8001)
    height = step_response(times)
    assert height.max() == pytest.approx(1.276, abs=1e-3)
    assert times[np.abs(height - 1) > 0.1][-1] == pytest.approx(1.749, abs=1e-3)


def test_what_was_made_of_a_table_is_printed_and_heads_the_page(tmp_path, capsys):
    folder = tmp_path / "caf\udce9"  # a name in Latin-1
    folder.mkdir()
    (folder / "f.csv").write_text("lon,lat,<b>,pH\n5,50,1,7\n5.1,50,-9999,8\n5,50.1,3,9\n")
    (folder / "s.yaml").write_text(
        "{trials: 2, steps: 5, policies: [ucb], field: {table: f.csv, column: <b>}}"
    )
    assert main(["study", str(folder / "s.yaml"), "--out", str(tmp_path / "o"), "--workers=1"]) == 0
    warning = "f.csv: left out 1 point of 3 with the no-data code -9999 (line 3)."
    assert f"warning: {warning}" in capsys.readouterr().err
    assert f'</h1><p class="warning">{warning}' in (tmp_path / "o/report.html").read_text()
    assert "field_column" in (tmp_path / "o/results.csv").read_text()


def test_a_study_knows_the_modules_of_its_policies(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for sign, folder in enumerate((tmp_path / "a", tmp_path / "b")):
        folder.mkdir()
        (folder / "my_sign.py").write_text(f"SIGN = {sign}")
        (folder / "p.py").write_text("from my_sign import SIGN\nf = lambda s: SIGN * s.mean")

    def study(*policies):
        (tmp_path / "s.json").write_text(
            json.dumps({"policies": policies, "steps": 2, "trials": 1})
        )
        return main(["study", "s.json", "--workers", "1"]), capsys.readouterr().err

    status, error = study("a/p.py:f", "b/p.py:f")
    assert status == 2 and "my_sign.py differ" in error
    assert study("a/p.py:f")[0] == 0
    (tmp_path / "a/my_sign.py").write_text("SIGN = -1")
    status, error = study("a/p.py:f")
    assert status == 2 and "holds another study" in error
