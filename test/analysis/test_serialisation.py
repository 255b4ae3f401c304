"""Records through their bytes and back, and bags whose definitions are not today's."""

import contextlib
import math
import typing
from collections import namedtuple

import pytest
from analysis.made_up import make_bag, script
from hypothesis import given
from hypothesis import strategies as st
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from beluga_mab.analysis.bag_reader import read_bag, read_search
from beluga_mab.analysis.log import stored
from beluga_mab.analysis.schemas import definition, new_message
from beluga_mab.analysis.serialisation import (
    UNREADABLE,
    decoder,
    encoder,
    from_diagnostics,
    serialise,
    to_diagnostics,
)
from beluga_mab.common import topics
from beluga_mab.common.records import Health, Level, Sample, State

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
    if kind in (str, bool):
        return VALUES[kind]
    fields = {name: VALUES[hint] for name, hint in typing.get_type_hints(kind).items()}
    fields["stamp"] = st.floats(0, 2e9)
    if kind is State:
        fields["variance"] = st.tuples(*[FLOATS] * 8)
    return st.builds(kind, **fields)


@each_topic
@given(data=st.data())
def test_a_record_comes_back_from_its_bytes(topic, data):
    record = data.draw(any_record(topic.record))
    found = decoder(topic)(encoder(topic, 2)(record))
    if topic.record is State:
        assert math.remainder(found.yaw - record.yaw, math.tau) == pytest.approx(0, abs=1e-9)
        record = record._replace(yaw=found.yaw)
    is_plain = topic.record in (str, bool)
    assert found == (record if is_plain else record._replace(stamp=stored(record.stamp)))


@each_topic
@given(data=st.data())
def test_damaged_bytes_give_a_record_or_a_known_error(topic, data):
    damaged = bytearray(encoder(topic, 0)(data.draw(any_record(topic.record))))
    damaged[data.draw(st.integers(0, min(len(damaged) - 1, 60)))] = data.draw(st.integers(0, 255))
    with contextlib.suppress(*UNREADABLE):
        record = decoder(topic)(bytes(damaged[: data.draw(st.integers(0, 1000))]))
        assert isinstance(record, topic.record)


def test_health_survives_a_diagnostic_array():
    parts = [Health("link", Level.WARN, "noisy", (("bad", "3"),)), Health("pose", Level.OK, "")]
    data = serialise(to_diagnostics(parts, 1.5))
    assert from_diagnostics(decoder(topics.DIAGNOSTICS)(data)) == (parts, 1.5)


SAMPLE = Sample(2.5, 1, 7, 3, 61.5, 1.5, session="a", en_route=True, x=0.25, flown=9.0, wild=4)
TODAY = definition(topics.SAMPLES.type)


def bag_of_one_sample(folder, text, plugin=StoragePlugin.MCAP, **changes):
    """A bag from a version in which Sample.msg reads `text`."""
    store, kind = get_typestore(Stores.ROS2_JAZZY), topics.SAMPLES.type
    store.register(get_types_from_msg(text, kind))
    values = SAMPLE._asdict() | changes | {"header": new_message("std_msgs/msg/Header")}
    values["header"].stamp.sec, values["header"].stamp.nanosec = 2, 500_000_000
    message = store.types[kind](**{name: values[name] for name, _ in store.fielddefs[kind][1]})
    with Writer(folder, version=9, storage_plugin=plugin) as writer:
        connection = writer.add_connection("/sim/samples", kind, typestore=store)
        writer.write(connection, 0, store.serialize_cdr(message, kind))
    return folder


@pytest.mark.parametrize("plugin", StoragePlugin)
def test_a_field_that_a_newer_bag_adds_is_ignored(tmp_path, plugin):
    text = TODAY.replace("int32 arm", "string probe\nfloat32 salinity\nint32 arm")
    bag = bag_of_one_sample(tmp_path / "bag", text, plugin, probe="oxygen", salinity=3.5)
    log = read_bag(bag)
    assert (log.samples, log.damage) == ([SAMPLE], [])


@pytest.mark.parametrize("plugin", StoragePlugin)
def test_a_field_that_an_older_bag_lacks_has_its_default(tmp_path, plugin):
    text = TODAY.replace("float64 flown", "#").replace("int64 waypoint", "int16 waypoint")
    bag = bag_of_one_sample(tmp_path / "bag", text, plugin)
    assert read_bag(bag).samples == [SAMPLE._replace(flown=0.0)]


def test_a_record_that_gains_a_field_is_read_from_todays_bag(tmp_path):
    fields = [*Sample._fields, "salinity"]
    later = namedtuple("Sample", fields, defaults=[35.0])
    bag = make_bag(tmp_path, [(topics.SAMPLES, 0, SAMPLE, 0.0)])
    (message,) = read_search(bag, "sim")
    found = message._replace(topic=topics.SAMPLES._replace(record=later)).decode()
    assert found == later(*SAMPLE, salinity=35.0)


def test_each_split_is_read_by_its_own_definitions(tmp_path):
    bag = bag_of_one_sample(tmp_path / "bag", TODAY.replace("int32 wild", "#"))
    log = read_bag(make_bag(bag, script(steps=2)))
    assert (log.samples[0], len(log.samples), log.damage) == (SAMPLE._replace(wild=0), 3, [])


def test_a_missing_field_without_a_default_is_reported(tmp_path):
    bag = bag_of_one_sample(tmp_path / "bag", TODAY.replace("float64 value", "#"))
    assert read_bag(make_bag(bag, script(steps=1))).damage == [
        "1 message(s) on /sim/samples are unreadable (it lacks a field that has no default)"
    ]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (TODAY.replace("float64 value", "string value"), "its field value has another type"),
        (TODAY.replace("string frame_id", "int32 frame_id"), "std_msgs/msg/Header"),
        ("string[1000000000] names\n" + TODAY, "1 to 2,000 elements"),
        ("Header[0] none\n" + TODAY, "1 to 2,000 elements"),
        ("#" * 100_000 + "\n" + TODAY, "over 100,000 characters"),
        ("Sample itself\n" + TODAY, "recursion"),
        ("lab_msgs/Unknown other\n" + TODAY, "lab_msgs/msg/Unknown"),
        ("?", "Could not parse"),
    ],
    ids=lambda text: text[:24],
)
def test_a_definition_that_cannot_be_used_is_refused_with_the_reason(text, reason):
    with pytest.raises(ValueError, match=f"the stored type cannot be used: .*{reason}"):
        decoder(topics.SAMPLES, text)(encoder(topics.SAMPLES, 0)(SAMPLE))
