import pytest
from link.rig import Pair, make_board

from beluga_mab.common.errors import InputError
from beluga_mab.common.records import RATE, Command
from beluga_mab.link.settings import LinkSettings
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.driver import Mission
from beluga_mab.mission.inputs import prepare


@pytest.mark.parametrize(
    ("names", "expected"),
    [("", (120, 0.3, -40)), ("Thrust, tail", (-120, -0.3, -40)), (["vertical"], (120, 0.3, 40))],
)
def test_the_named_motors_are_sent_with_the_opposite_sign(names, expected):
    pair = Pair(make_board(), LinkSettings.parse({"reversed": names})).run(0.5)
    assert pair.run(0.01, Command(1.0, 120, 0.3, -40)).output[1:4] == pytest.approx(expected, 0.02)


@pytest.mark.parametrize("names", ["rudder", "thrust,rudder", 5, True])
def test_only_motors_can_be_reversed(names):
    with pytest.raises(InputError, match="reversed"):
        LinkSettings.parse({"reversed": names})


def test_a_vehicle_can_have_its_own():
    own = "per_vehicle:={beluga2.link.reversed: 'vertical,tail', beluga3.link.reversed: ''}"
    config = load_config(["vehicles:=3", "link.reversed:=thrust", own])
    wiring = [config.of_vehicle(vehicle).link.reversed for vehicle in range(3)]
    assert wiring == [("thrust",), ("vertical", "tail"), ()]


def test_a_reversed_vehicle_behind_a_reversing_link_flies_as_a_sound_one():
    def fly(*words):
        mission = Mission(*prepare(load_config(["vision:=ideal", *words])))
        for _ in range(round(15 * RATE)):
            mission.step()
        return mission.tank.world.state(0)

    sound = fly()
    assert abs(complex(sound.x, sound.y)) > 0.3
    every = "thrust,vertical,tail"
    assert fly(f"world.reversed:={every}", f"link.reversed:={every}") == sound
