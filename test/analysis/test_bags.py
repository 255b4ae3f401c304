"""Bags that we write, read by other libraries; and bags that others write or damage, read by us."""

import errno
import random
import resource
import shutil
import signal
import sqlite3
import struct
import tracemalloc
from contextlib import closing

import lz4.frame
import pytest
import zstandard
from analysis.made_up import make_bag, make_log, script
from hypothesis import given
from hypothesis import strategies as st
from mcap.data_stream import RecordBuilder
from mcap.reader import make_reader
from mcap.records import Chunk
from mcap.stream_reader import StreamReader
from mcap.writer import MCAP0_MAGIC
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from beluga_mab.analysis.bag_reader import FRAMES, read_all, read_bag, read_search
from beluga_mab.analysis.bag_writer import BagWriter
from beluga_mab.analysis.errors import BagError
from beluga_mab.analysis.schemas import new_message, typestore
from beluga_mab.analysis.serialisation import encoder
from beluga_mab.analysis.summary import summarise
from beluga_mab.common import codec, topics
from beluga_mab.common.files import read_yaml
from beluga_mab.common.records import Health, Level, Status

RUN = list(script(steps=20))
SUMMARY = summarise(make_log(RUN))


@pytest.fixture
def bag(tmp_path):
    return make_bag(tmp_path / "bag", RUN)


def recorded(folder, messages, plugin=StoragePlugin.SQLITE3, mode=CompressionMode.NONE):
    """A bag from rosbags' writer, with a topic that is not ours, logged on the wall clock."""
    writer = Writer(folder, version=9, storage_plugin=plugin)
    writer.set_compression(mode, CompressionFormat.ZSTD)
    with writer:
        chatter = writer.add_connection(
            "/other/config", topics.CONFIG.type, typestore=typestore(topics.CONFIG.type)
        )
        writer.write(chatter, 0, encoder(topics.CONFIG, 0)("hello"))
        connections = {}
        for topic, index, record, stamp in messages:
            if (name := f"/lab/pool/{topic.name(index)}") not in connections:
                connections[name] = writer.add_connection(
                    name, topic.type, typestore=typestore(topic.type)
                )
            data = encoder(topic, index)(record)
            writer.write(connections[name], round((1.8e9 + stamp) * 1e9), data)
    return folder


def test_rosbags_reads_our_splits_from_the_definitions_in_them(tmp_path):
    bag = make_bag(make_bag(tmp_path / "bag", RUN[:999]), RUN[999:])
    with AnyReader([bag]) as reader:
        assert reader.message_count == len(RUN)
        assert reader.duration == pytest.approx(60e9, abs=1)
        named = {connection.topic: connection for connection in reader.connections}
        offers = {name: c.ext.offered_qos_profiles[0].durability.name for name, c in named.items()}
        samples = [
            codec.decode(topics.SAMPLES.record, reader.deserialize(data, connection.msgtype))
            for connection, _, data in reader.messages([named["/sim/samples"]])
        ]
    assert samples == [record for topic, _, record, _ in RUN if topic is topics.SAMPLES]
    assert offers["/sim/arms"] == "TRANSIENT_LOCAL"
    assert offers["/sim/beluga1/odometry"] == "VOLATILE"


def test_the_mcap_library_reads_by_our_indexes_and_accepts_our_checksums(tmp_path):
    writer = BagWriter(tmp_path)
    for message in RUN:
        writer.write(*message)
    writer.write(topics.IMAGE, 1, frame := bytes(range(256)) * 4000, 61.0)
    writer.close()
    with next(tmp_path.glob("*.mcap")).open("rb") as stream:
        reader = make_reader(stream, validate_crcs=True)
        assert reader.get_summary().statistics.message_count == len(RUN) + 1
        part = list(reader.iter_messages(["/beluga1/height"], reverse=True))
        assert [m.log_time for _, _, m in part] == [round(k / 30 * 1e9) for k in range(1800, 0, -1)]
        assert [m.data for _, _, m in reader.iter_messages(["/camera2/image_raw"])] == [frame]


@pytest.mark.parametrize("namespace", ["", "/", "tank", "/a/b_2/"])
def test_the_namespace_is_found(tmp_path, namespace):
    log = read_bag(make_bag(tmp_path, script(steps=2, vehicles=2), namespace=namespace))
    assert (log.namespace, log.vehicles) == (namespace.strip("/"), 2)


def test_any_name_of_a_bag_serves(bag):
    for path in (bag, bag.parent, bag / "bag_0.mcap", bag / "metadata.yaml", str(bag)):
        assert summarise(read_bag(path)) == SUMMARY


def test_two_searches_in_a_bag_need_a_choice(bag):
    make_bag(bag, script(steps=1), namespace="tank")
    with pytest.raises(BagError, match="under /sim and /tank; choose one with --namespace"):
        read_bag(bag)
    with pytest.raises(BagError, match="no search under /pool"):
        read_bag(bag, namespace="pool")
    assert len(read_bag(bag, namespace="/tank").samples) == 1


@pytest.mark.parametrize(
    ("plugin", "mode"),
    [
        (StoragePlugin.SQLITE3, CompressionMode.NONE),
        (StoragePlugin.SQLITE3, CompressionMode.FILE),
        (StoragePlugin.SQLITE3, CompressionMode.MESSAGE),
        (StoragePlugin.MCAP, CompressionMode.NONE),
        (StoragePlugin.MCAP, CompressionMode.STORAGE),
        (StoragePlugin.MCAP, CompressionMode.FILE),
    ],
)
def test_other_storages_give_the_same_summary(tmp_path, plugin, mode):
    assert summarise(read_bag(recorded(tmp_path / "bag", RUN, plugin, mode))) == SUMMARY


def test_splits_are_read_in_the_order_of_their_numbers(tmp_path):
    size = len(RUN) // 12 + 1
    for number in range(12):
        part = recorded(tmp_path / f"bag_{number}", RUN[number * size : (number + 1) * size])
        shutil.move(next(part.glob("*.db3")), tmp_path)
    assert summarise(read_bag(tmp_path)) == SUMMARY


def test_a_restart_adds_a_split_and_leaves_the_killed_one(tmp_path):
    half = len(RUN) // 2
    killed = BagWriter(tmp_path / "live" / "bag", namespace="sim")
    for message in RUN[:half]:
        killed.write(*message)
    killed.flush()
    bag = shutil.copytree(tmp_path / "live" / "bag", tmp_path / "bag")
    killed.close()
    before = (bag / "bag_0.mcap").read_bytes()
    again = [message for message in RUN[:half] if message[0].qos == "history"]
    summary = summarise(read_bag(make_bag(bag, again + RUN[half:])))
    assert (bag / "bag_0.mcap").read_bytes() == before
    assert summary == SUMMARY | {
        "partial": True,
        "notes": ["bag_0.mcap is cut short"],
        "warnings": ["Partial recording: bag_0.mcap is cut short."],
    }
    listed = read_yaml(bag / "metadata.yaml")["rosbag2_bagfile_information"]
    assert [file["message_count"] for file in listed["files"]] == [half, len(again + RUN[half:])]
    (bag / "bag_0.mcap").unlink()
    assert read_bag(bag).damage == ["bag_0.mcap is missing"]


def test_a_bag_cut_at_60_percent_gives_every_whole_chunk_and_is_untouched(bag):
    file = bag / "bag_0.mcap"
    cut = file.read_bytes()[: file.stat().st_size * 6 // 10]
    with file.open("rb") as stream:
        indexes = make_reader(stream).get_summary().chunk_indexes
        whole = sum(index.chunk_start_offset + index.chunk_length <= len(cut) for index in indexes)
        stream.seek(0)
        expected, chunks = 0, 0
        for record in StreamReader(stream, emit_chunks=True).records:
            chunks += isinstance(record, Chunk)
            if type(record).__name__ == "MessageIndex" and chunks <= whole:
                expected += len(record.records)
    file.write_bytes(cut)
    (bag / "metadata.yaml").unlink()
    assert len(list(read_all(bag, []))) == expected > len(RUN) / 2
    summary = summarise(read_bag(bag))
    assert (summary["outcome"], summary["partial"]) == ("failed", True)
    assert summary["sequence"] == SUMMARY["sequence"][: summary["steps"]] != []
    assert (list(bag.iterdir()), file.read_bytes()) == ([file], cut)


def test_a_cut_sqlite_bag_gives_what_it_holds(tmp_path):
    (file,) = recorded(tmp_path / "bag", RUN).glob("*.db3")
    file.write_bytes(cut := file.read_bytes()[: file.stat().st_size * 6 // 10])
    summary = summarise(read_bag(file))
    assert summary["partial"] and "cut short" in summary["notes"][0]
    assert 9 <= summary["steps"] <= 12
    assert file.read_bytes() == cut


def test_a_killed_sqlite_recorder_s_write_ahead_log_is_read(tmp_path):
    (file,) = recorded(tmp_path / "live", RUN[:-1]).glob("*.db3")
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute(
            "INSERT INTO messages (topic_id, timestamp, data) "
            "SELECT id, 0, ? FROM topics WHERE name LIKE '%status'",
            [encoder(topics.STATUS, 0)(RUN[-1][2])],
        )
        bag = shutil.copytree(file.parent, tmp_path / "bag")
    before = {path: path.read_bytes() for path in bag.iterdir()}
    assert summarise(read_bag(bag)) == SUMMARY
    assert {path: path.read_bytes() for path in bag.iterdir()} == before


def test_a_damaged_chunk_costs_only_itself(bag):
    file = bag / "bag_0.mcap"
    with file.open("rb") as stream:
        place = make_reader(stream).get_summary().chunk_indexes[5].chunk_start_offset + 500
    data = bytearray(file.read_bytes())
    data[place] ^= 0xFF
    file.write_bytes(data)
    summary = summarise(read_bag(bag))
    assert summary["notes"][0] == "bag_0.mcap has 1 damaged chunk(s)"
    assert summary["outcome"] == "completed" and summary["steps"] >= 18


def test_a_damaged_first_chunk_does_not_take_the_topics_along(bag):
    file = bag / "bag_0.mcap"
    with file.open("rb") as stream:
        first = make_reader(stream).get_summary().chunk_indexes[0]
    data = bytearray(file.read_bytes())
    data[first.chunk_start_offset + 500] ^= 0xFF
    file.write_bytes(data)
    log = read_bag(bag)
    assert log.damage == ["bag_0.mcap has 1 damaged chunk(s)"]
    assert log.last(topics.ODOMETRY).stamp == 60


@pytest.mark.parametrize("compression", ["lz4", "zstd"])
@pytest.mark.parametrize("claimed", [100, 2**40])
def test_a_chunk_is_not_unpacked_beyond_its_stated_size_or_the_limit(bag, compression, claimed):
    pack = {"lz4": lz4.frame.compress, "zstd": zstandard.compress}[compression]
    builder = RecordBuilder()
    Chunk(compression, pack(bytes(50_000_000)), 0, 0, 0, claimed).write(builder)
    (bag / "bag_1.mcap").write_bytes(MCAP0_MAGIC + builder.end())
    damage = []
    tracemalloc.start()
    assert list(read_all(bag / "bag_1.mcap", damage)) == []
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5_000_000 and "bag_1.mcap has 1 damaged chunk(s)" in damage


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return make_bag(tmp_path_factory.mktemp("small") / "bag", script(steps=3)) / "bag_0.mcap"


@given(changes=st.lists(st.tuples(st.floats(0, 0.999), st.binary(max_size=9)), max_size=4))
def test_a_mutated_bag_is_read_or_refused_by_name(small, changes):
    data = bytearray(small.read_bytes())
    for share, noise in changes:
        place = int(share**3 * len(data))
        data[place : place + 4] = noise
    (mutant := small.parents[1] / "mutant.mcap").write_bytes(data)
    try:
        assert summarise(read_bag(mutant))["steps"] <= 3
    except BagError as error:
        assert "mutant.mcap" in str(error)


def test_a_message_that_does_not_fit_its_definition_is_counted_and_skipped(bag):
    writer = BagWriter(bag, namespace="sim")
    writer.write(topics.STATUS, 0, encoder(topics.STATUS, 0)(Status(0, "x")) + bytes(16), 0)
    writer.close()
    (note,) = read_bag(bag).damage
    assert note.startswith("1 message(s) on /sim/status are unreadable (")


def test_standard_messages_keep_their_names_and_qos_and_are_not_decoded_on_reading(tmp_path):
    urdf = topics.Topic("/lab/robot_description", "std_msgs/msg/String", "latched", None, "")
    marker = new_message("visualization_msgs/msg/Marker", ns="tank", text="wall")
    frame = new_message("geometry_msgs/msg/TransformStamped", child_frame_id="camera1_optical")
    written = {
        "/sim/markers/scene": (topics.SCENE, new_message(topics.SCENE.type, markers=[marker])),
        "/tf": (topics.TF, new_message(topics.TF.type, transforms=[frame])),
        "/lab/robot_description": (urdf, new_message(urdf.type, data="<robot/>")),
    }
    writer = BagWriter(tmp_path, namespace="sim")
    for topic, message in written.values():
        writer.write(topic, 0, message, 0.0)
    writer.write(topics.FIELD, 0, b"no message at all", 0.0)
    writer.close()
    assert summarise(read_bag(make_bag(tmp_path, RUN))) == SUMMARY
    with AnyReader([tmp_path]) as reader:
        chosen = [connection for connection in reader.connections if connection.topic in written]
        found = {c.topic: reader.deserialize(d, c.msgtype) for c, _, d in reader.messages(chosen)}
    assert found["/sim/markers/scene"].markers[0].text == "wall"
    assert found["/tf"].transforms[0].child_frame_id == "camera1_optical"
    assert found["/lab/robot_description"].data == "<robot/>"
    durabilities = [c.ext.offered_qos_profiles[0].durability.name for c in chosen]
    assert durabilities == ["TRANSIENT_LOCAL", "VOLATILE", "TRANSIENT_LOCAL"]


def test_only_changes_of_health_are_kept(bag):
    writer = BagWriter(bag)
    for stamp, level in enumerate([Level.OK, Level.ERROR, Level.ERROR, Level.OK]):
        writer.write_health([Health("link", level, "")], stamp)
    writer.close()
    assert [(at, part.level) for at, part in read_bag(bag).health] == [(1, 2), (3, 0)]


def test_a_file_that_cannot_grow_raises_and_keeps_its_chunks(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    writer = BagWriter(tmp_path)
    resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, limits[1]))
    try:
        with pytest.raises(OSError, match=f"Errno {errno.EFBIG}"):
            for message in RUN:
                writer.write(*message)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert len(read_bag(tmp_path).samples) >= 5
    writer.close()


@pytest.mark.parametrize(
    ("name", "count", "held"),
    [
        ("mcap_bare_file/only_topics.mcap", None, "It holds /"),
        ("mcap_cdr_test", 7, "/array_topic, /test_topic"),
        ("sqlite3_split_no_metadata", None, "/chatter"),
        ("sqlite3_talker", 20, "/rosout, /topic"),
    ],
)
def test_rosbag2_s_own_bags_are_read_whole_and_named_foreign(data, name, count, held):
    damage = []
    messages = list(read_all(data / "bags" / name, damage))
    assert not damage and len(messages) == (count or len(messages)) > 0
    with pytest.raises(BagError, match=r"Missing topics: arms, status, samples") as error:
        read_bag(data / "bags" / name)
    assert held in str(error.value)


def test_the_frames_of_all_sixteen_cameras_are_found(tmp_path):
    writer = BagWriter(tmp_path)
    for message in RUN:
        writer.write(*message)
    for camera in range(16):
        writer.write(FRAMES[camera % 2], camera, bytes([camera]) * 8, 61.0)
    writer.close()
    log = read_bag(tmp_path)
    frames = [
        (m.number, m.data[0]) for m in read_search(tmp_path, log.namespace) if m.topic in FRAMES
    ]
    assert frames == [(camera, camera) for camera in range(16)]
    assert log.frames == 16


def packed(file):
    copy = file.with_name(f"{file.name}.zstd")
    copy.write_bytes(zstandard.compress(file.read_bytes()))
    return copy


@pytest.mark.parametrize("plugin", StoragePlugin)
@pytest.mark.parametrize("cut", ["neither", "packed", "unpacked"])
def test_a_split_that_is_there_packed_and_unpacked_counts_once(tmp_path, plugin, cut):
    bag = recorded(tmp_path / "bag", RUN, plugin)
    (file,) = bag.glob("bag.*")
    if short := {"packed": packed(file), "unpacked": file}.get(cut):
        short.write_bytes(short.read_bytes()[: short.stat().st_size // 2])
    assert summarise(read_bag(bag)) == SUMMARY


def test_a_copy_under_another_name_counts_once_but_a_like_beginning_is_no_copy(tmp_path, bag):
    shutil.copy(bag / "bag_0.mcap", bag / "bag_0 (recovered).mcap")
    assert summarise(read_bag(bag)) == SUMMARY
    alike = make_bag(make_bag(tmp_path / "alike", RUN[:600]), RUN[:300] + RUN[600:])
    assert len(list(read_all(alike, []))) == len(RUN) + 300


def test_a_packed_split_is_not_missing_nor_written_over(tmp_path):
    bag = make_bag(tmp_path / "bag", RUN[:999])
    packed(bag / "bag_0.mcap")
    (bag / "bag_0.mcap").unlink()
    assert read_bag(bag).damage == []
    assert summarise(read_bag(make_bag(bag, RUN[999:]))) == SUMMARY


@pytest.mark.parametrize("plugin", StoragePlugin)
def test_messages_that_threads_compressed_out_of_order_give_the_same_summary(tmp_path, plugin):
    delays = random.Random(0)
    finished = sorted(RUN, key=lambda message: message[3] + 0.5 * delays.random())
    bag = recorded(tmp_path / "bag", finished, plugin, CompressionMode.MESSAGE)
    log, live = read_bag(bag), make_log(RUN)
    assert (
        log.table(topics.ODOMETRY, 0, "x").tolist() == live.table(topics.ODOMETRY, 0, "x").tolist()
    )
    assert summarise(log)["distance_m"] == SUMMARY["distance_m"]


def test_a_probe_of_a_labs_own_type_is_recorded_with_its_definition(tmp_path, monkeypatch):
    (folder := tmp_path / "share/lab_msgs/msg").mkdir(parents=True)
    (folder / "Oxygen.msg").write_text("float64 mg_per_l\nSerial[] serials\n")
    (folder / "Serial.msg").write_text("string text\n")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    bag = BagWriter(tmp_path / "bag")
    probe = topics.Topic("/oxygen", "lab_msgs/msg/Oxygen", "stream", None, "")
    bag.write(probe, 0, struct.pack("<4sdI", b"\0\1\0\0", 8.25, 0), 1.0)
    bag.close()
    with AnyReader([tmp_path / "bag"]) as reader:
        ((connection, _, data),) = reader.messages()
        assert reader.deserialize(data, connection.msgtype).mg_per_l == 8.25
