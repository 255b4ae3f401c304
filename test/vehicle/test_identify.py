import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from vehicle.logbook import as_run, compass, drive, respelt, save
from vehicle.rig import NIMBLE

from beluga_mab.analysis.bag_writer import BagWriter
from beluga_mab.cli.main import main
from beluga_mab.common import topics
from beluga_mab.common.errors import InputError
from beluga_mab.common.records import Arms, Command, State, Status
from beluga_mab.vehicle.identification.fit import fit_profile
from beluga_mab.vehicle.identification.logs import read_run
from beluga_mab.vehicle.identification.prediction import cut_windows, predict, predict_lab, score
from beluga_mab.vehicle.identification.validation import check_runs, doubts
from beluga_mab.vehicle.settings import Profile, load_profile


def identify(capsys, *words):
    assert main(["identify", *map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_command_learns_an_unknown_vehicle_from_runs_other_than_the_checked(tmp_path, capsys):
    for seed in range(3):
        save(tmp_path / f"{seed}.csv", drive(seed))
    out = tmp_path / "out"
    result = identify(capsys, tmp_path, "--check", tmp_path / "2.csv", "--out", out)
    assert (result["held_out"], result["fit_runs"], result["check_runs"]) == (True, 2, 1)
    for key in ("xy_rms_m", "yaw_rms_rad"):
        assert result["fitted"][key] < 0.25 * result["lab"][key]
    assert (result["trusted"], result["warnings"]) == (True, [])
    profile = load_profile(out / "profile.yaml")
    assert profile.model_dump() == result["profile"]
    assert profile.motor_lag == pytest.approx(NIMBLE.motor_lag, abs=0.12)
    assert (out / "prediction.png").read_bytes().startswith(b"\x89PNG")
    assert main(["identify", str(tmp_path / "0.csv"), "--out", str(out)]) == 2
    assert "not empty" in capsys.readouterr().err
    assert load_profile(out / "profile.yaml") == profile


def test_a_bag_scores_as_its_table_does(tmp_path, capsys, monkeypatch):
    rows = drive(0, seconds=20)
    bag = BagWriter(tmp_path / "run" / "bag")
    bag.write(topics.ARMS, 0, Arms(0.0, (0.0,), (0.0,), (2.0,)), 0.0)
    bag.write(topics.STATUS, 0, Status(0.0, "running"), 0.0)
    for t, x, y, z, yaw, *inputs in rows.tolist():
        bag.write(topics.ODOMETRY, 0, State(t, x, y, z, yaw), t)
        bag.write(topics.COMMAND, 0, Command(t, *inputs), t)
    bag.close()
    monkeypatch.chdir(tmp_path)
    result = identify(capsys, tmp_path / "run")
    windows = cut_windows([read_run(save(tmp_path / "run.csv", rows))])
    assert not result["held_out"]
    assert result["lab"] == pytest.approx(score(predict_lab(windows), windows)._asdict(), rel=0.02)
    assert len(list(tmp_path.glob("runs/identify_*/profile.yaml"))) == 1


def test_the_fit_beats_the_labs_model_on_real_runs_left_out(data):
    windows = cut_windows([read_run(path) for path in sorted((data / "runs").glob("*.csv"))])
    fitted = np.empty_like(windows.end)
    for fold in range(3):
        out = windows.run % 3 == fold
        fitted[:, out] = predict(fit_profile(windows.take(~out)), windows.take(out))
    ours, labs = score(fitted, windows), score(predict_lab(windows), windows)
    assert ours.xy_rms_m < 0.65 * labs.xy_rms_m
    assert ours.yaw_rms_rad < 0.65 * labs.yaw_rms_rad


def test_the_labs_model_predicts_its_own_log():
    windows = cut_windows([as_run(drive(0, Profile()))])
    assert np.diff(windows.time).mean() == pytest.approx(0.5, abs=0.01)
    assert np.array(score(predict_lab(windows), windows)) == pytest.approx(0, abs=0.04)


@given(st.integers(20, 120))
def test_a_prediction_uses_no_later_pose(row):
    rows = drive(0, seconds=10)
    changed = rows.copy()
    changed[row:, 1:5] += 0.3
    before, after = cut_windows([as_run(rows)]), cut_windows([as_run(changed)])
    earlier = before.time < rows[row, 0]
    assert earlier.any()
    assert predict(NIMBLE, before)[:, earlier] == pytest.approx(predict(NIMBLE, after)[:, earlier])


@pytest.mark.parametrize("jump", [5.0, -100.0])
def test_no_prediction_spans_a_jump_in_time(jump):
    rows = drive(0, Profile(), seconds=20)
    rows[170:, 0] += jump
    rows[170:, 1] += 10
    windows = cut_windows([as_run(rows)])
    assert len(windows.time) > 25
    assert score(predict_lab(windows), windows).xy_rms_m < 0.05


@pytest.mark.parametrize(
    ("column", "factor", "message"),
    [
        (0, 1000, "in seconds"),
        (0, -1, "rises"),
        (1, 1000, "metres"),
        (4, 180 / np.pi, r"yaw \(deg\)"),
        (5, 10, "counts"),
        (6, 180 / np.pi, r"servo \(deg\)"),
        (slice(5, 8), 0, "no motor runs"),
        (1, np.nan, "no row"),
    ],
)
def test_a_log_that_cannot_be_right_is_refused_with_the_cause(tmp_path, column, factor, message):
    rows = drive(0, seconds=10)
    rows[:, column] *= factor
    with pytest.raises(InputError, match=message):
        fit_profile(cut_windows([read_run(save(tmp_path / "run.csv", rows))]))


@pytest.fixture(scope="module")
def log():
    return drive(1, seconds=40)


@pytest.mark.parametrize(
    ("column", "heading", "spell", "cause"),
    [
        (0, "t (ticks)", float, "'ticks', which is not known as a unit of time"),
        (5, "thrust (%)", float, "'%', which is not known"),
        (3, "z", lambda z: 2.38 - z, "z is a depth"),
        (4, "yaw (deg)", compass, "does not travel along its heading"),
        (4, "yaw", lambda yaw: yaw + np.pi / 2, "does not travel along its heading"),
        (4, "yaw", lambda yaw: yaw + np.pi, "180° off"),
        (5, "thrust", np.negative, "positive thrust drives the vehicle backwards[^;]*$"),
        (6, "servo", np.negative, "the tail is reversed"),
        (7, "vertical", np.negative, "vertical command lowers z"),
    ],
)
def test_a_log_that_goes_the_wrong_way_gives_no_profile(
    tmp_path, capsys, log, column, heading, spell, cause
):
    good = save(tmp_path / "good.csv", drive(2, seconds=20))
    bad = respelt(tmp_path / "bad.csv", log, column, heading, spell)
    assert main(["identify", str(good), str(bad), "--out", str(tmp_path / "out")]) == 2
    assert re.search(f"bad.csv: .*{cause}", capsys.readouterr().err)
    assert not (tmp_path / "out").exists()


def test_a_doubtful_profile_says_so_wherever_it_goes(tmp_path, capsys, log):
    level = log * [1, 1, 1, 0, 1, 1, 1, 0] + [0, 0, 0, 1.5, 0, 0, 0, 0]
    assert (
        main(["identify", str(save(tmp_path / "a.csv", level)), "--out", str(tmp_path / "o")]) == 0
    )
    printed, result = capsys.readouterr(), json.loads((tmp_path / "o/errors.json").read_text())
    assert "Do not trust" in printed.out
    assert not result["trusted"]
    for text in (printed.err, result["warnings"][0], (tmp_path / "o/profile.yaml").read_text()):
        assert "too little climbing" in text
    assert load_profile(tmp_path / "o/profile.yaml").model_dump() == result["profile"]


@pytest.mark.parametrize(
    ("change", "doubt"),
    [
        (
            lambda rows: np.column_stack([rows[:, :5], np.roll(rows[:, 5:], -15, 0)]),
            "motor_lag ended at its bound of 0.5",
        ),
        (lambda rows: rows + np.eye(8)[4] * 0.7, "° off its heading"),
        (
            lambda rows: np.column_stack(
                [rows[:, :3], 1.5 + 0.1 * np.sin(rows[:, 0] / 2), rows[:, 4:]]
            ),
            "little of the height",
        ),
    ],
)
def test_a_fit_that_the_model_cannot_bear_out_is_doubted(log, change, doubt):
    runs = [as_run(change(log))]
    windows = cut_windows(runs)
    assert doubt in " ".join(doubts(runs, windows, fit_profile(windows)))


def test_no_real_run_is_taken_for_a_reversed_one(data):
    runs = [read_run(path) for path in sorted((data / "runs").glob("*.csv"))]
    check_runs(runs, cut_windows(runs))
    for motor, name in enumerate(("thrust", "servo", "vertical")):
        flipped = [run._replace(inputs=run.inputs * (1 - 2 * np.eye(3)[motor])) for run in runs]
        with pytest.raises(InputError, match=f"positive {name}"):
            check_runs(flipped, cut_windows(flipped))
