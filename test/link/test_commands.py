import json
import sys
from types import SimpleNamespace

import pytest
from link.rig import IN_AIR, ON_FLOOR, Bench, Operator, make_board

from beluga_mab.cli.main import main
from beluga_mab.link.messages import AIR, FLOOR


@pytest.mark.parametrize("revision", [0, 1])
def test_board_reports_with_the_motors_off(tmp_path, capsys, revision):
    with Bench(tmp_path / "port", make_board(revision=revision)) as bench:
        assert main(["board", bench.port, "--json"]) == 0
        assert {command[1:4] for command in bench.commands} == {(0, 0, 0)}
    result = json.loads(capsys.readouterr().out)
    assert (result["protocol"], result["bad_frames"], result["warnings"]) == (revision, 0, [])
    assert result["topics"] == ["cmd_inputs", "depth_measurement", AIR, FLOOR]
    assert result["height_m"] == pytest.approx(1.5, abs=0.01)


@pytest.mark.parametrize("counts", [{AIR: -2, FLOOR: -1}, {AIR: 613, FLOOR: 613}])
def test_board_asks_for_calibration_in_valid_json(tmp_path, capsys, counts):
    with Bench(tmp_path / "port", make_board()) as bench:
        bench.board.calibration = counts
        main(["board", bench.port, "--json"])
    output = capsys.readouterr()
    assert "calibrate the pressure sensor" in output.err
    assert json.loads(output.out, parse_constant=pytest.fail)["warnings"]


def test_board_names_what_is_wrong_with_a_port(tmp_path, capsys):
    (tmp_path / "file").write_text("keep")
    with Bench(tmp_path / "deaf", make_board(boot=1000)):
        for words, cause in (
            (["absent"], "no such port"),
            (["file"], "cannot be used as a serial port"),
            (["deaf", "--timeout", "0.3"], "no answer"),
            (["deaf", "--timeout", "nan"], "--timeout"),
            (["deaf", "--baud", "0"], "baud"),
        ):
            assert main(["board", str(tmp_path / words[0]), *words[1:]]) == 2
            assert cause in capsys.readouterr().err
    assert (tmp_path / "file").read_text() == "keep"


@pytest.fixture
def calibrate(tmp_path, monkeypatch, capsys):
    def run(counts, places, *options):
        with Bench(tmp_path / "port", make_board()) as bench:
            bench.board.calibration = dict(zip((AIR, FLOOR), counts, strict=True))
            monkeypatch.setattr(sys, "stdin", Operator(bench, places))
            status = main(["calibrate", "pressure", bench.port, *options])
        counts = tuple(bench.board.calibration.values())
        return SimpleNamespace(status=status, counts=counts, **capsys.readouterr()._asdict())

    return run


@pytest.mark.parametrize(
    ("counts", "options"),
    [((-2, -1), []), ((160, 590), []), ((613, 613), []), ((613, 140), ["--force"])],
)
def test_calibration_from_any_state(calibrate, counts, options):
    result = calibrate(counts, [IN_AIR, ON_FLOOR, IN_AIR], "--json", *options)
    assert result.counts == pytest.approx((140, 613), abs=1)
    assert json.loads(result.out) == pytest.approx({"air_m": 2.388, "floor_m": 0.381}, abs=0.02)


@pytest.mark.parametrize(
    ("places", "cause"),
    [([ON_FLOOR], "to be in the air"), ([IN_AIR, IN_AIR], "to be on the floor"), ([], "ended")],
)
def test_a_mistake_leaves_a_valid_calibration(calibrate, places, cause):
    result = calibrate((140, 613), places)
    assert result.status == 2
    assert cause in result.err
    assert result.counts == pytest.approx((140, 613), abs=1)
