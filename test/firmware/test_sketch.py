"""The compiled sketch on an emulated Uno, in the chip's own time."""

import math
import random
import struct

import pytest
from firmware.uno import Uno, build
from link.rig import IN_AIR, ON_FLOOR, Pair

from beluga_mab.common.records import Command, Level
from beluga_mab.link import messages
from beluga_mab.link.framing import FrameParser, pack
from beluga_mab.link.messages import AIR, FLOOR


@pytest.fixture
def uno(tmp_path_factory):
    uno = Uno(build(tmp_path_factory))
    uno.run(0.01, 140)
    return uno


def ask(uno, topic, counts, seconds=0.1):
    uno.run(0.03, counts)
    uno.receive(pack(1, topic))
    return FrameParser(1).feed(uno.run(seconds, counts))


def connect(uno):
    return ask(uno, 0, 140, 0.16)


def command(thrust=100, vertical=50, tail=0.0, *, name=b"", length=None):
    head = struct.pack("<4I", 0, 0, 0, len(name) if length is None else length)
    return pack(1, 102, head + name + struct.pack("<hhf", vertical, thrust, tail))


def motors(uno, data=b"", seconds=0.02):
    uno.receive(data)
    uno.run(seconds, 140)
    return uno.output().thrust, uno.output().vertical


def height(uno, counts):
    return struct.unpack("<f", FrameParser(1).feed(uno.run(0.04, counts))[-1][1])[0]


def logs(frames):
    return " ".join(messages.unpack_log(body).text for topic, body in frames if topic == 7)


def test_a_session_negotiates_drives_and_measures(uno):
    pair = Pair(uno).run(0.6)
    assert (pair.session.revision, pair.session.health(pair.now).level) == (1, Level.OK)
    assert pair.session.take_height() == pytest.approx(1.5, abs=0.005)
    for thrust, tail, vertical in [(255, math.pi / 2, -1), (-50, 0.5, 100), (1, -9, -255)]:
        output = pair.run(0.02, Command(1.0, thrust, tail, vertical)).output
        assert (output.thrust, output.vertical) == (thrust, vertical)
        assert output.tail == pytest.approx(max(tail, -math.pi / 2), abs=0.001)
    before = pair.session.heights
    assert 90 <= pair.run(1).session.heights - before <= 100
    assert pair.session.bad_frames == 0


def test_it_starts_off_and_obeys_nobody_before_negotiation(uno):
    assert (uno.servo_us, uno.pin(2)) == (1472, True)
    assert motors(uno, command()) == (0, 0)
    connect(uno)
    assert motors(uno, command(name=b"map")) == (100, 50)


def test_the_motors_stop_250_ms_after_the_last_command(uno):
    connect(uno)
    uno.receive(command())
    while not uno.output().thrust:
        uno.run(0.0002, 140)
    assert motors(uno, pack(1, 10, bytes(8)) * 20, 0.247) == (100, 50)
    assert motors(uno, seconds=0.005) == (0, 0)


@pytest.mark.parametrize("topic", [0, 11])
def test_a_host_that_comes_or_goes_stops_the_motors(uno, topic):
    connect(uno)
    assert motors(uno, command()) == (100, 50)
    assert motors(uno, pack(1, topic)) == (0, 0)


def test_wrong_ids_lengths_and_values_move_nothing(uno):
    connect(uno)
    payload = command()[7:-1]
    for frame in (
        *(pack(1, topic, payload) for topic in (0, 99, 100, 103, 125, 102 + 256, 65535)),
        *(pack(1, 102, (payload * 13)[:size]) for size in (0, 23, 25, 255, 256, 280, 300)),
        command(length=1),
        command(thrust=256),
        command(vertical=-32768),
        command(tail=math.nan),
        command(tail=1.6),
        command()[:-1] + b"\0",
        pack(0, 102, payload),
    ):
        assert motors(uno, frame, 0.005 + len(frame) / 5000) == (0, 0)
    assert motors(uno, command()) == (100, 50)


def test_the_command_straight_after_noise_or_a_cut_frame_is_obeyed(uno):
    connect(uno)
    rng = random.Random(0)
    for thrust in range(1, 32):
        damage = rng.randbytes(40) + b"\xff" + command(200)[:thrust]
        assert motors(uno, damage + command(thrust), 0.025)[0] == thrust


def test_calibration_is_kept_over_a_reset_and_a_torn_write(uno):
    assert "calibrate the pressure sensor" in logs(connect(uno))
    assert (126, b"") in ask(uno, 100, 160)
    assert (127, b"") in ask(uno, 101, 700)
    for _ in range(2):
        uno.reset()
        assert logs(connect(uno)) == ""
        assert [height(uno, counts) for counts in (160, 430, 700)] == pytest.approx(
            [2.3876, 1.3843, 0.381], abs=1e-3
        )
        uno.write_eeprom(16, b"\x90")
    uno.write_eeprom(24, b"\x90")
    uno.reset()
    assert "calibrate the pressure sensor" in logs(connect(uno))


def test_no_call_can_make_the_calibration_invalid(uno):
    connect(uno)
    for topic, counts in [(101, 140), (100, 613), (101, 20), (100, 900), (100, 0), (101, 1023)]:
        assert "refused" in logs(ask(uno, topic, counts))
    uno.receive(command())
    assert "motors are running" in logs(ask(uno, 100, 160))
    assert [height(uno, 140), height(uno, 613)] == pytest.approx([2.3876, 0.381], abs=1e-3)


def test_a_session_calibrates_it(uno):
    pair = Pair(uno).run(0.6)
    for service, place, reads in [(AIR, IN_AIR, 2.3876), (FLOOR, ON_FLOOR + 0.2, 0.381)]:
        pair.height = place
        pair.run(0.05).session.call(service)
        assert pair.run(0.15).session.take_height() == pytest.approx(reads, abs=1e-3)
        assert service in pair.session.answered
