"""The `analyze` command: its tables, its comparison, its film and its refusals."""

import csv
import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from analysis.made_up import make_bag, make_log, script
from scipy import stats

from beluga_mab.analysis import drawing
from beluga_mab.analysis.summary import summarise
from beluga_mab.cli.main import main
from beluga_mab.common import topics
from beluga_mab.common.records import Event


def rows(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream))


def analyze(*words):
    return main(["analyze", *map(str, words)])


@pytest.fixture
def run(tmp_path):
    return make_bag(tmp_path / "run" / "bag", script(steps=4)).parent


def test_it_needs_neither_ros_nor_a_plotting_library(run, tmp_path):
    code = (
        "import sys; from beluga_mab.cli.main import main; assert not main(sys.argv[1:]);"
        "assert not {'rclpy', 'matplotlib', 'pandas', 'scipy', 'numba', 'cv2'} & set(sys.modules)"
    )
    words = [sys.executable, "-c", code, "analyze", run, "--out", tmp_path / "out", "--json"]
    printed = subprocess.run(words, check=True, capture_output=True).stdout
    assert json.loads(printed) == summarise(make_log(script(steps=4)))


def test_the_tables_hold_the_answer_the_map_and_the_samples(run, tmp_path):
    assert analyze(run, "--out", tmp_path, "--csv") == 0
    log = make_log(script(steps=4))
    arms, belief = log.last(topics.ARMS), log.last(topics.BELIEF)
    table = rows(tmp_path / "map.csv")
    for name, values in (("x", arms.x), ("mean", belief.mean), ("sd", belief.sd)):
        assert tuple(float(row[name]) for row in table) == values
    assert sum(int(row["visits"]) for row in table) == 4
    (answer,) = rows(tmp_path / "answer.csv")
    assert (
        [row["arm"] for row in table if row["best"] == "1"] == [answer["arm"]] == [str(belief.best)]
    )
    samples = rows(tmp_path / "samples.csv")
    assert [float(row["value"]) for row in samples] == [sample.value for sample in log.samples]
    assert sum(float(row["regret"]) for row in samples) == pytest.approx(summarise(log)["regret"])
    poses = rows(tmp_path / "csv" / "beluga1_odometry.csv")
    assert (len(poses), poses[0]["yaw_rate_variance"]) == (360, "0.0001")


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    event = topics.EVENTS, 0, Event(1.0, -1, "log", '=SUM(1,2)\n"x"'), 1.0
    bag = make_bag(tmp_path / "bag", [*script(steps=1), event])
    assert analyze(bag, "--out", tmp_path, "--csv") == 0
    row = rows(tmp_path / "csv" / "events.csv")[-1]
    assert (row["vehicle"], row["text"]) == ("-1", '\'=SUM(1,2)\n"x"')


def test_earlier_results_are_kept(run, tmp_path, capsys, monkeypatch):
    (run / "report.html").write_text("mine")
    assert analyze(run, "--out", run) == 2
    assert "--force" in capsys.readouterr().err and (run / "report.html").read_text() == "mine"
    assert analyze(run, "--out", run, "--force") == 0
    monkeypatch.chdir(tmp_path)
    assert analyze(run) == analyze(run) == 0
    assert (tmp_path / "analysis_2" / "report.html").exists()


def test_several_bags_are_compared(run, tmp_path, capsys):
    other = make_bag(tmp_path / "b" / "run" / "bag", script(steps=6, vehicles=2, virtual=False))
    assert analyze(run, other, "--out", tmp_path / "out") == 0
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("λ (m)", "Time (s)", "Mean speed (m/s)", "unknown"))
    table = rows(tmp_path / "out" / "comparison.csv")
    assert [(row["run"], row["steps"]) for row in table] == [("run", "4"), ("run_2", "6")]
    for row in table:
        summary = json.loads((tmp_path / "out" / row["run"] / "summary.json").read_text())
        assert float(row["distance_m"]) == summary["distance_m"]
    assert "different fields" in (tmp_path / "out" / "comparison.html").read_text()


def repeats(folder, policy, seeds, **options):
    """A bag for each seed, with one more step for each."""
    for seed in seeds:
        run = list(script(steps=2 + seed + (policy == "ucb"), seed=seed, **options))
        topic, index, config, stamp = run[0]
        config = config.replace("ucl", policy) + f"namespace: lab{seed}\n"
        yield make_bag(folder / f"{policy}{seed}", [(topic, index, config, stamp), *run[1:]])


def test_repeats_are_grouped_and_paired_by_seed(tmp_path, capsys):
    bags = [*repeats(tmp_path, "ucl", [0, 1, 2]), *repeats(tmp_path, "ucb", [2, 0, 1])]
    cut_short = make_bag(tmp_path / "cut", list(script(steps=9, seed=7))[:-1])
    assert analyze(*bags, cut_short, "--out", tmp_path / "out") == 0
    runs = rows(tmp_path / "out" / "comparison.csv")
    assert [row["group"] for row in runs] == ["ucl"] * 3 + ["ucb"] * 3 + ["ucl"]
    ucl, ucb = rows(tmp_path / "out" / "groups.csv")
    assert (ucl["runs"], ucl["steps"], ucb["steps"]) == ("3", "3.0", "4.0")
    assert float(ucl["steps_ci95"]) == pytest.approx(4.3027 / 3**0.5, rel=1e-4)
    regrets = np.array([float(row["regret"]) for row in runs])
    low, high = stats.ttest_rel(regrets[[4, 5, 3]], regrets[:3]).confidence_interval()
    (row,) = rows(tmp_path / "out" / "differences.csv")
    assert (row["group"], row["minus"], row["paired"]) == ("ucb", "ucl", "1")
    assert float(row["regret"]) == pytest.approx((high + low) / 2)
    assert float(row["regret_ci95"]) == pytest.approx((high - low) / 2)
    assert "3.0 ± 2.5" in capsys.readouterr().out
    assert "3.0 ± 2.5" in (tmp_path / "out" / "comparison.html").read_text()


def test_runs_with_a_real_sensor_are_grouped_by_their_settings_and_never_paired(tmp_path):
    alone = repeats(tmp_path / "a", "ucl", [0, 1, 4], virtual=False)
    team = repeats(tmp_path / "b", "ucl", [0, 1, 4], virtual=False, vehicles=2)
    assert analyze(*alone, *team, "--out", tmp_path / "out") == 0
    (row,) = rows(tmp_path / "out" / "differences.csv")
    assert (row["group"], row["minus"]) == ("ucl, vehicles=2", "ucl, vehicles=1")
    assert (row["paired"], row["regret"], row["shortfall_ci95"]) == ("0", "", "")
    low, high = stats.ttest_ind([2, 2, 6], [2, 3, 6], equal_var=False).confidence_interval()
    assert float(row["steps_ci95"]) == pytest.approx((high - low) / 2)


def test_what_is_missing_is_named(tmp_path, capsys):
    def without(*dropped):
        folder = tmp_path / dropped[0].name().replace("/", "_")
        return make_bag(folder, (m for m in script(steps=2) if m[0] not in dropped))

    (tmp_path / "notes.mcap").write_text("these are my notes")
    (tmp_path / "empty").mkdir()
    for path, problem in (
        (tmp_path / "absent", "no such bag"),
        (tmp_path / "empty", "not a bag"),
        (tmp_path / "notes.mcap", "not an MCAP file"),
        (without(topics.ARMS, topics.BELIEF), "missing topics under /sim: arms, belief"),
    ):
        assert analyze(path, "--out", tmp_path / "out") == 2
        assert problem in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
    assert analyze(without(topics.ODOMETRY, topics.TRUTH), "--out", tmp_path / "out") == 0
    assert "warning" in (warned := capsys.readouterr().err) and "beluga1/odometry" in warned
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["distance_m"] is None


@pytest.mark.parametrize(("kind", "speed"), [("mp4", 8), ("webm", 60)])
def test_the_film_shows_each_vehicle_where_it_was(tmp_path, kind, speed):
    run = list(script(steps=4, vehicles=2, virtual=kind == "mp4"))
    bag = make_bag(tmp_path / "bag", run)
    options = [] if kind == "mp4" else ["--video-format", kind, "--video-speed", speed]
    assert analyze(bag, "--out", tmp_path, "--video", *options) == 0
    film = cv2.VideoCapture(str(tmp_path / f"search.{kind}"))
    frames = []
    while (frame := film.read()[1]) is not None:
        frames.append(frame)
    assert len(frames) / film.get(cv2.CAP_PROP_FPS) == pytest.approx(6 / speed, abs=0.07)
    for vehicle in range(2):
        state = make_log(run).last(topics.ODOMETRY, vehicle)
        column, row = round(360 + state.x * 330 / 3.2), round(372 - state.y * 330 / 3.2)
        colour = drawing.rgb(drawing.vehicle_colour(vehicle))[::-1]
        assert np.abs(frames[-1][row, column] - np.array(colour)).max() < 40
