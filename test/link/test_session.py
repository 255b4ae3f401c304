import itertools
import math
import random
import struct
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from link.rig import Pair, commands_in, make_board

from beluga_mab.common.records import Command, Level
from beluga_mab.link import messages
from beluga_mab.link.errors import LinkError
from beluga_mab.link.framing import FrameParser, pack
from beluga_mab.link.messages import AIR, TYPES, BoardLog, Endpoint
from beluga_mab.link.session import Session
from beluga_mab.link.settings import LinkSettings

FORWARD = Command(12.5, thrust=120, tail=0.3, vertical=-40)


def announcement(revision=0, *, ids=range(130, 136), buffer=280):
    return [
        pack(revision, kind, messages.pack_endpoint(Endpoint(number, name, *types, buffer)))
        for number, ((kind, name), types) in zip(ids, TYPES.items(), strict=True)
    ]


def connected(settings=None, **options):
    session = Session(settings)
    session.poll(0.0)
    session.receive(b"".join(announcement(**options)), 0.1)
    assert session.ready
    session.poll(0.1)
    return session


def heights(*values):
    return b"".join(pack(0, 130, struct.pack("<f", z)) for z in values)


@pytest.mark.parametrize("size", [1, 64, 100_000])
def test_the_labs_recording_has_no_bad_frame(data, size):
    stream = (data / "serial" / "lab_firmware_rev0.bin").read_bytes()
    session, seen = Session(), []
    for at in range(0, len(stream), size):
        session.receive(stream[at : at + size], 0.0)
        seen.append(session.take_height())
    seen = [z for z in seen if z is not None]
    assert (session.revision, session.heights, session.bad_frames) == (0, 5297, 0)
    assert seen[-1] == pytest.approx(1.501, abs=1e-3)
    assert size > 64 or seen[0] == pytest.approx(-282.55, abs=0.01)
    assert len(session.answered) == 2
    assert Counter(topic for topic, _ in FrameParser(0).feed(stream))[messages.TIME] == 5


@pytest.mark.parametrize("revision", [0, 1])
def test_finds_the_revision_and_drives(revision):
    pair = Pair(make_board(revision=revision)).run(0.5).run(0.01, FORWARD)
    assert pair.session.revision == revision
    assert pair.session.health(pair.now).level == Level.OK
    assert pair.session.take_height() == pytest.approx(1.5, abs=0.01)
    assert pair.session.take_height() is None
    assert pair.output == Command(12.5, 120, math.radians(17), -40)
    assert pair.run(30).session.connections == 1  # So its time requests were answered.
    assert pair.board.misuse == 0


@pytest.mark.parametrize("revision", [0, 1])
@pytest.mark.parametrize("boot", [2.0, 2.2])
def test_requests_repeat_until_a_booting_board_answers(revision, boot):
    pair = Pair(make_board(revision=revision, boot=boot)).run(1.9)
    assert "no answer" in pair.session.health(pair.now).message
    assert {data for _, data in pair.writes} == {pack(0, 0), pack(1, 0)}
    assert min(b[0] - a[0] for a, b in itertools.pairwise(pair.writes)) > 0.02
    assert pair.run(0.9).session.ready


def test_nothing_follows_hard_on_a_request_in_the_wrong_revision():
    session = Session()
    assert [session.poll(0.0), session.poll(0.3)] == [pack(0, 0), pack(1, 0)]
    session.receive(pack(0, 10, bytes(8)) + b"".join(announcement()), 0.301)
    assert session.poll(0.32) == b""
    reply = FrameParser(0).feed(session.poll(0.4, time=1000.25))[0]
    assert reply == (10, struct.pack("<II", 1000, 250_000_000))


def test_ids_come_from_negotiation():
    session = connected(ids=(140, 141, 142, 110, 111, 112))
    session.call(AIR)
    session.command(FORWARD, 0.2)
    assert [topic for topic, _ in FrameParser(0).feed(session.poll(0.2))] == [110, 112]
    session.receive(pack(0, 141), 0.2)
    assert session.answered == {AIR}


@pytest.mark.parametrize("name", [b"depth_", b"set_air", b"cmd_inputs"])
def test_an_incomplete_handshake_is_repeated(name):
    pair = Pair(make_board(), tamper=lambda data: data.replace(name, b"")).run(0.2)
    assert not pair.session.ready
    pair.tamper = bytes
    assert pair.run(0.2).session.ready


def test_a_board_without_a_service_flies_with_a_warning():
    pair = Pair(make_board(), tamper=lambda data: data.replace(b"set_air", b"tes_air")).run(2)
    health = pair.session.health(pair.now)
    assert (health.level, health.message) == (Level.WARN, f"the board does not offer {AIR}")
    assert pair.run(0.01, FORWARD).output.thrust == 120
    with pytest.raises(LinkError, match=AIR):
        pair.session.call(AIR)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"98ee24", b"89ee24", "MD5 89ee24"),
        (b"73fcbf", b"37fcbf", "MD5 37fcbf"),
        (b"cmd_", b"dmc_", "does not announce cmd_inputs"),
    ],
)
def test_a_foreign_board_is_named_and_never_driven(old, new, cause):
    pair = Pair(make_board(), tamper=lambda data: data.replace(old, new))
    for _ in range(40):
        pair.run(0.1, FORWARD)
    health = pair.session.health(pair.now)
    assert health.level == Level.ERROR
    assert cause in health.message
    assert not commands_in(b"".join(data for _, data in pair.writes))


def test_a_buffer_too_small_for_a_command_is_refused():
    session = Session()
    session.receive(b"".join(announcement(buffer=20)), 0.0)
    assert not session.ready
    assert "too small" in session.health(0.0).message


def test_thrust_is_zero_within_200_ms_of_the_last_command():
    pair = Pair(make_board()).run(0.1).run(0.17, FORWARD)
    assert pair.output.thrust == 120
    assert pair.run(0.03).output == Command(12.5)
    assert not pair.session.moving


def test_a_lost_zero_is_repeated():
    session = connected()
    session.command(FORWARD, 0.1)
    session.poll(0.1)
    assert [len(session.poll(now)) for now in (0.2, 0.3, 0.4, 0.5)] == [0, 31, 0, 31]


@pytest.mark.parametrize("field", ["thrust", "tail", "vertical"])
@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_a_command_that_is_not_finite_stops_the_motors(field, value):
    pair = Pair(make_board()).run(0.1).run(0.01, FORWARD)
    assert pair.run(0.01, FORWARD._replace(**{field: value})).output == Command(12.5)


@given(st.floats(), st.floats(), st.floats(), st.floats())
def test_any_command_reaches_the_wire_in_range(stamp, thrust, tail, vertical):
    session = connected(ids=(125, 126, 127, 100, 101, 102))
    session.command(Command(stamp, thrust, tail, vertical), 0.1)
    (sent,) = commands_in(session.poll(0.1))
    assert max(abs(sent.thrust), abs(sent.vertical)) <= 255
    assert abs(sent.tail) < 1.5708


def test_after_a_reset_the_link_returns_and_no_old_command_is_sent():
    pair = Pair(make_board(boot=1.5)).run(2.2).run(0.01, FORWARD)
    pair.board.reset()
    pair.run(1.1)
    assert "silent" in pair.session.health(pair.now).message
    pair.writes.clear()
    pair.run(2, FORWARD)
    assert pair.session.connections == 2
    assert {c.thrust for c in commands_in(b"".join(data for _, data in pair.writes))} == {0}


def test_a_board_that_hears_but_is_not_heard_is_stopped():
    pair = Pair(make_board()).run(0.1)
    pair.tamper = lambda _: b""
    for _ in range(22):
        pair.run(0.05, FORWARD)
    assert pair.output.thrust == 0


@pytest.mark.parametrize("revision", [0, 1])
def test_heavy_noise_is_reported_and_gives_no_false_height(revision):
    rng = random.Random(1)

    def tamper(data):
        return bytes(rng.randrange(256) if rng.random() < 0.05 else byte for byte in data)

    pair = Pair(make_board(revision=revision)).run(0.5)
    pair.tamper = tamper
    seen = [z for _ in range(6000) if (z := pair.run(0.005).session.take_height()) is not None]
    assert len(seen) > 4000
    assert max(abs(z - 1.5) for z in seen) < 0.04
    assert pair.session.health(pair.now).level == Level.WARN
    pair.tamper = bytes
    assert pair.run(6).session.health(pair.now).level == Level.OK


def test_a_lone_outlier_is_withheld_but_a_step_and_nonsense_pass():
    session, seen = connected(), []
    for z in (1, 1, 1, 9, 1, 1, 2, 2, math.nan, math.nan, -math.inf, -math.inf, -math.inf):
        session.receive(heights(z), 0.2)
        seen.append(session.take_height())
    assert seen[:9] == [None, 1, 1, 1, 1, 1, 1, 2, 2]
    assert math.isnan(seen[9])
    assert seen[-1] == -math.inf


def test_logs_are_passed_on_as_plain_text():
    session = connected()
    session.receive(pack(0, 7, b"\3" + messages.pack_string("leak\x1b[2J\r\n")), 0.2)
    assert list(session.logs) == [BoardLog(3, "leak?[2J")]


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("~pins", struct.pack("<Iii", 2, 3, 11) + bytes(8)),
        ("/gain", struct.pack("<IIfI", 0, 1, 0.5, 0)),
        ("name", bytes(8) + b"\1\0\0\0\2\0\0\0ab"),
        *((name, bytes(12)) for name in ("unknown", "long", "huge")),
    ],
)
def test_parameter_requests_are_answered(name, answer):
    parameters = {"pins": [3, 11], "gain": 0.5, "name": "ab", "long": "x" * 265, "huge": 2**40}
    session = connected(LinkSettings(parameters=parameters))
    session.receive(pack(0, 6, messages.pack_string(name)), 0.1)
    assert FrameParser(0).feed(session.poll(0.1)) == [(6, answer)]
    assert [name in line.text for line in session.logs] == ([True] if answer == bytes(12) else [])


@given(st.lists(st.tuples(st.sampled_from([*range(12), 130, 131]), st.binary(max_size=30))))
def test_whatever_a_board_sends_the_answers_go_to_safe_ids(frames):
    for session in (Session(), connected()):
        for frame in frames:
            session.receive(pack(0, *frame), 0.2)
            session.take_height()
            assert {topic for topic, _ in FrameParser(0).feed(session.poll(0.2))} <= {0, 6, 10}
