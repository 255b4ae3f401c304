"""The direct serialiser against `common.codec` with rosbags' serialiser."""

import contextlib
import typing
from functools import partial

import numpy as np
import pytest
from analysis.made_up import blank, typestore
from hypothesis import given
from hypothesis import strategies as st

from beluga_mab.analysis import cdr, schemas
from beluga_mab.analysis.bag_reader import UNREADABLE
from beluga_mab.analysis.log import stored
from beluga_mab.common import codec, topics
from beluga_mab.common.records import Health, Level, State

TOPICS = list({topic.record: topic for topic in topics.TOPICS if topic.record}.values())
FLOATS = st.floats(-1e6, 1e6)
VALUES = {
    float: FLOATS,
    int: st.integers(-1, 2**31 - 1),
    bool: st.booleans(),
    str: st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=12),
    tuple[float, ...]: st.lists(FLOATS, max_size=3).map(tuple),
}
each_topic = pytest.mark.parametrize("topic", TOPICS, ids=lambda topic: topic.record.__name__)


def any_record(kind):
    if kind is str:
        return VALUES[str]
    fields = {name: VALUES[hint] for name, hint in typing.get_type_hints(kind).items()}
    fields["stamp"] = st.floats(0, 2e9)
    if kind is State:
        fields["variance"] = st.tuples(*[FLOATS] * 8)
    return st.builds(kind, **fields)


@each_topic
@given(data=st.data())
def test_bytes_and_records_are_those_of_the_slow_route(topic, data):
    record, store = data.draw(any_record(topic.record)), typestore()
    message = codec.encode(
        record, blank(topic.type), vehicle=2, array=partial(np.array, dtype=float)
    )
    assert cdr.packer(topic, 2)(record) == store.serialize_cdr(message, topic.type)
    if topic.record is not str:
        message.header.frame_id = data.draw(VALUES[str])
    expected = codec.decode(topic.record, message)
    for little_endian in (True, False):
        written = store.serialize_cdr(message, topic.type, little_endian=little_endian)
        assert cdr.unpacker(topic)(bytes(written)) == expected
    if topic.record is not str:
        assert stored(record.stamp) == expected.stamp


@each_topic
@given(data=st.data())
def test_damaged_bytes_give_a_record_or_a_known_error(topic, data):
    damaged = bytearray(cdr.packer(topic, 0)(data.draw(any_record(topic.record))))
    damaged[data.draw(st.integers(0, min(len(damaged) - 1, 60)))] = data.draw(st.integers(0, 255))
    with contextlib.suppress(*UNREADABLE):
        record = cdr.unpacker(topic)(bytes(damaged[: data.draw(st.integers(0, 1000))]))
        assert isinstance(record, topic.record)


def test_health_survives_a_diagnostic_array():
    parts = [Health("link", Level.WARN, "noisy", (("bad", "3"),)), Health("pose", Level.OK, "")]
    assert schemas.unpack_health(schemas.pack_health(parts, 1.5)) == (parts, 1.5)
