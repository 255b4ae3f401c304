import math
import random
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from beluga_mab.common.records import Command
from beluga_mab.link import messages
from beluga_mab.link.errors import LinkError
from beluga_mab.link.framing import MAX_PAYLOAD, FrameParser, pack

revisions = pytest.mark.parametrize("revision", [0, 1])


def literal(revision, topic, payload):
    """The frame, spelt out from the protocol's definition."""
    size, number = [len(payload) % 256, len(payload) // 256], [topic % 256, topic // 256]
    if revision == 0:
        body = [*number, *size, *payload]
        return bytes([255, 255, *body, 255 - sum(body) % 256])
    body = [*number, *payload]
    return bytes([255, 254, *size, 255 - sum(size) % 256, *body, 255 - sum(body) % 256])


def height(revision, z):
    return pack(revision, 125, struct.pack("<f", z))


def parser_of_heights(revision):
    parser = FrameParser(revision)
    parser.expect(125, 4)
    return parser


def feed_in(parser, data, size):
    return [f for at in range(0, len(data), size) for f in parser.feed(data[at : at + size])]


def test_frames_that_the_labs_firmware_accepts():
    assert pack(0, 0).hex(" ") == "ff ff 00 00 00 00 ff"
    assert pack(1, 0).hex(" ") == "ff fe 00 00 ff 00 00 ff"
    assert pack(0, 100).hex(" ") == "ff ff 64 00 00 00 9b"
    payload = messages.pack_command(Command(0.0, thrust=-50, tail=0.5, vertical=100))
    assert pack(0, 102, payload).hex() == "ffff66001800" + "00" * 16 + "6400ceff0000003f11"


@revisions
@pytest.mark.parametrize("size", [0, 255, 256, 300])
def test_checksums_at_each_size(revision, size):
    payload = random.Random(size).randbytes(size)
    frame = pack(revision, 102, payload)
    assert frame == literal(revision, 102, payload)
    assert FrameParser(revision).feed(frame) == [(102, payload)]


@revisions
def test_a_payload_above_the_boards_buffer_is_refused(revision):
    assert pack(revision, 102, bytes(280), limit=280)
    with pytest.raises(LinkError, match=r"281 bytes.*280"):
        pack(revision, 102, bytes(281), limit=280)


@revisions
@given(st.lists(st.tuples(st.integers(0, 254), st.binary(max_size=40))), st.integers(1, 60))
def test_a_clean_stream_is_read_whole_however_it_is_divided(revision, frames, size):
    parser = FrameParser(revision)
    assert feed_in(parser, b"".join(literal(revision, *f) for f in frames), size) == frames
    assert parser.damaged == 0


@revisions
@given(st.lists(st.sampled_from([0, 4, 7, 125, 251, 254, 255]), max_size=200), st.integers(1, 9))
def test_the_result_for_noise_does_not_depend_on_its_division(revision, noise, size):
    data = height(revision, 1.0) + bytes(noise) + height(revision, 2.0)
    frames = parser_of_heights(revision).feed(data)
    assert feed_in(parser_of_heights(revision), data, size) == frames
    assert frames[-1] == (125, struct.pack("<f", 2.0))


@revisions
@pytest.mark.parametrize("size", [1, 1000])
def test_text_a_doubled_ff_and_a_cut_frame_are_counted_and_dropped(revision, size):
    good = [height(revision, z) for z in (1.0, 1.25, 1.5, 1.75)]
    damage = [b"adc=350\r\n", b"\xff", height(revision, 9.0)[:-3], b""]
    parser = parser_of_heights(revision)
    frames = feed_in(parser, b"".join(a + b for a, b in zip(good, damage, strict=True)), size)
    assert [struct.unpack("<f", payload)[0] for _, payload in frames] == [1.0, 1.25, 1.5, 1.75]
    assert parser.damaged == 3


@revisions
@pytest.mark.parametrize("kept", [1, 2, 3])
def test_a_cut_frame_cannot_borrow_a_checksum_from_the_next(revision, kept):
    following = height(revision, 1.5)
    for first in range(256):
        cut = pack(revision, 125, bytes([first, 1, 2, 3]))[: kept - 5]
        frames = feed_in(parser_of_heights(revision), cut + following, 1)
        assert frames == [(125, struct.pack("<f", 1.5))]


@revisions
def test_heights_that_end_like_a_header_are_not_damage(revision):
    parser = parser_of_heights(revision)
    stream = b"".join(height(revision, z) for z in (1.0, -math.inf, -math.inf, math.nan, 1.0))
    assert len(feed_in(parser, stream, 1)) == 5
    assert parser.damaged == 0


def test_opening_a_port_in_mid_frame_is_not_damage():
    parser = FrameParser(0)
    assert len(parser.feed((height(0, 1.0) * 3)[4:])) == 2
    assert parser.damaged == 0


def mutate(frame, rng):
    at, kind = rng.randrange(len(frame)), rng.randrange(5)
    if kind == 0:
        return frame[:at]
    if kind == 1:
        return frame[:at] + frame[at + 1 :]
    if kind == 2:
        return frame[:at] + b"\xff" + frame[at:]
    return frame[:at] + rng.randbytes(kind - 2) + frame[at + kind - 2 :]


@revisions
def test_the_good_frame_after_each_of_half_a_million_mutated_ones_is_found(revision):
    rng, parser = random.Random(revision), parser_of_heights(revision)
    others = [pack(revision, 10, bytes(8)), pack(revision, 126), pack(revision, 7, b"\2" * 30)]
    victims = [height(revision, rng.uniform(0.4, 2.4)) for _ in range(997)] + others * 100
    payloads = [struct.pack("<f", 100 + number) for number in range(1000)]
    good, wanted = [pack(revision, 125, payload) for payload in payloads], set(payloads)
    for _ in range(500):
        stream = b"".join([mutate(rng.choice(victims), rng) + frame for frame in good])
        found = [payload for _, payload in feed_in(parser, stream, rng.randrange(20, 5000))]
        assert [payload for payload in found if payload in wanted] == payloads


@revisions
@pytest.mark.parametrize("unit", [b"\xff", b"\xff\xff\0\0\0\2", b"\xff\xfe\0\2\xfd\0\0"])
def test_endless_false_headers_are_not_hoarded(revision, unit):
    parser = parser_of_heights(revision)
    for _ in range(20):
        parser.feed(unit * 500)
        assert len(parser._rest) < MAX_PAYLOAD + 20
    assert parser.feed(height(revision, 1.0))[-1] == (125, struct.pack("<f", 1.0))
