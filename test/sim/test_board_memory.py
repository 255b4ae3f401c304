import pytest

from beluga_mab.common import topics
from beluga_mab.common.errors import InputError
from beluga_mab.link.messages import AIR, FLOOR
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.driver import Mission
from beluga_mab.mission.inputs import prepare
from beluga_mab.sim.board import BLANK_COUNTS


def start(path, vehicles=2):
    words = "vision:=ideal", f"vehicles:={vehicles}", f"world.board_memory:={path}"
    return Mission(*prepare(load_config(words)))


def calibrate(mission, vehicle, air):
    mission.tank.boards[vehicle].calibration |= {AIR: air, FLOOR: 613}
    mission.step()


def test_each_calibration_outlasts_the_run_and_the_others_stay_blank(tmp_path):
    path = tmp_path / "boards.yaml"
    calibrate(start(path), 1, 141)
    calibrate(start(path, vehicles=1), 0, 139)
    stored = [board.calibration for board in start(path, vehicles=3).tank.boards]
    assert stored == [{AIR: 139, FLOOR: 613}, {AIR: 141, FLOOR: 613}, BLANK_COUNTS]


@pytest.mark.parametrize("text", ["format: 2", "boards: {beluga1: {air: 140}}", "[1]"])
def test_a_damaged_memory_is_refused_by_name(tmp_path, text):
    (path := tmp_path / "boards.yaml").write_text(text)
    with pytest.raises(InputError, match=r"boards\.yaml"):
        prepare(load_config([f"world.board_memory:={path}"]))


def test_a_memory_that_cannot_be_written_is_reported_once(tmp_path):
    path, events = tmp_path / "gone" / "boards.yaml", []
    with pytest.raises(InputError, match="no folder"):
        start(path)
    path.parent.mkdir()
    mission = start(path)
    mission.bus.listen(topics.EVENTS, 0, events.append)
    path.parent.rmdir()
    calibrate(mission, 0, 140)
    mission.step()
    assert [event.kind for event in events].count("board_memory") == 1
