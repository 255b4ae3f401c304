"""Record a run in rosbag2's format: MCAP files and a metadata.yaml."""

import json
import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, get_args

from mcap import records
from mcap.data_stream import RecordBuilder
from mcap.writer import CompressionType, Writer

from beluga_mab.analysis import schemas
from beluga_mab.analysis.serialisation import encoder, serialise, to_diagnostics
from beluga_mab.analysis.storage import BagTopic, read_messages, splits, without_copies
from beluga_mab.common.files import write_atomic
from beluga_mab.common.records import Health
from beluga_mab.common.topics import DIAGNOSTICS, Qos, Topic

CHUNK_BYTES = 1 << 18
"""About four seconds of one vehicle: the most that one damaged chunk loses."""

BATCH = 500
"""Messages that are written together. Between steps of a simulation, each takes twice as long."""

_FOREVER = "{sec: 9223372036, nsec: 854775807}"


class _Split(NamedTuple):
    name: str
    start: int
    end: int
    counts: Mapping[BagTopic, int]


class BagWriter:
    """Writes the next split of the bag in `folder`, and leaves earlier splits as they are.

    Stamps are the times of logging, in seconds. Any method raises OSError when the disk is full.
    """

    def __init__(self, folder: Path, *, namespace: str = "") -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._earlier = splits(folder)
        numbers = [path.name.rpartition("_")[2].partition(".")[0] for path in self._earlier]
        number = max((int(text) + 1 for text in numbers if text.isdecimal()), default=0)
        self._path = folder / f"{folder.resolve().name}_{number}.mcap"
        self._prefix = f"/{namespace.strip('/')}/".replace("//", "/")
        self._stream = self._path.open("xb")
        self._mcap = Writer(self._stream, CHUNK_BYTES, CompressionType.LZ4)
        self._mcap.start("ros2", "beluga_mab")
        self._encoder: Callable[[Topic, int], Callable[[Any], bytes]] = cache(encoder)
        self._channel = cache(self._find_channel)
        self._channels: dict[BagTopic, int] = {}
        self._waiting: list[tuple[Topic, int, Any, int]] = []
        self._counts: Counter[int] = Counter()
        self._start, self._end = 2**63, 0

    def write(self, topic: Topic, index: int, item: Any, stamp: float) -> None:
        """Log serialised bytes, a record or, if the topic has none, a `schemas.new_message`.

        `index` is the vehicle or camera of a topic that has one.
        """
        if not (topic.record or isinstance(item, bytes)):
            item = serialise(item)
        self._waiting.append((topic, index, item, round(stamp * 1e9) if stamp > 0 else 0))
        if len(self._waiting) >= BATCH or topic.qos == "camera":
            self._write_waiting()

    def write_health(self, parts: Sequence[Health], stamp: float) -> None:
        """Log the health of some parts on /diagnostics."""
        self.write(DIAGNOSTICS, 0, to_diagnostics(parts, stamp), stamp)

    def flush(self) -> None:
        """Make everything so far readable if the process is killed."""
        self._write_waiting()
        self._mcap.flush()

    def close(self) -> None:
        """Finish this split and list all of them in metadata.yaml."""
        if self._stream.closed:
            return
        with self._stream:
            self._write_waiting()
            self._mcap.finish()
            self._stream.flush()
            os.fsync(self._stream.fileno())
        counts = {topic: self._counts[channel] for topic, channel in self._channels.items()}
        own = _Split(self._path.name, min(self._start, self._end), self._end, counts)
        earlier = [split for split in map(_survey, without_copies(self._earlier)) if split.counts]
        write_atomic(self._path.with_name("metadata.yaml"), _metadata([*earlier, own]))

    def _write_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        for topic, index, item, time in waiting:
            data = item if isinstance(item, bytes) else self._encoder(topic, index)(item)
            channel = self._channel(topic, index)
            self._mcap.add_message(channel, time, data, time)
            self._counts[channel] += 1
            self._start, self._end = min(self._start, time), max(self._end, time)

    def _find_channel(self, topic: Topic, index: int) -> int:
        name = topic.name(index)
        name = name if name.startswith("/") else self._prefix + name
        stored = BagTopic(name, topic.type, schemas.definition(topic.type), _offer(topic.qos))
        if stored not in self._channels:
            self._channels[stored] = self._declare(stored)
        return self._channels[stored]

    def _declare(self, topic: BagTopic) -> int:
        """Declare a topic, and again outside the chunk so that damage cannot take it along."""
        text, metadata = topic.definition.encode(), {"offered_qos_profiles": topic.qos}
        schema = self._mcap.register_schema(topic.type, "ros2msg", text)
        channel = self._mcap.register_channel(topic.name, "cdr", schema, metadata)
        builder = RecordBuilder()
        records.Schema(schema, text, "ros2msg", topic.type).write(builder)
        records.Channel(channel, topic.name, "cdr", metadata, schema).write(builder)
        self._stream.write(builder.end())
        return channel


def _survey(path: Path) -> _Split:
    counts: Counter[BagTopic] = Counter()
    start, end = 2**63, 0
    for topic, time, _ in read_messages(path, []):
        counts[topic] += 1
        start, end = min(start, time), max(end, time)
    return _Split(path.name, start, end, counts)


def _offer(qos: Qos) -> str:
    """The QoS with which `ros2 bag play` should publish a topic."""
    durability = "transient_local" if qos in ("latched", "history") else "volatile"
    history = "keep_all" if qos == "history" else "keep_last"
    return (
        f"[{{history: {history}, depth: {1 if qos == 'latched' else 10}, reliability: reliable, "
        f"durability: {durability}, deadline: {_FOREVER}, lifespan: {_FOREVER}, "
        f"liveliness: automatic, liveliness_lease_duration: {_FOREVER}, "
        "avoid_ros_namespace_conventions: false}]"
    )


def _extent(parts: Sequence[_Split], indent: str) -> list[str]:
    filled = [split for split in parts if split.counts] or parts
    start, end = min(split.start for split in filled), max(split.end for split in filled)
    return [
        f"{indent}starting_time: {{nanoseconds_since_epoch: {start}}}",
        f"{indent}duration: {{nanoseconds: {end - start}}}",
        f"{indent}message_count: {sum(sum(split.counts.values()) for split in parts)}",
    ]


def _metadata(parts: Sequence[_Split]) -> str:
    """metadata.yaml in version 9, which Jazzy and later read."""
    counts: Counter[BagTopic] = Counter()
    for split in parts:
        for topic, count in split.counts.items():
            # A topic is listed once, whichever versions of its type the splits have.
            qos = topic.qos if topic.qos in map(_offer, get_args(Qos)) else _offer("stream")
            counts[BagTopic(topic.name, topic.type, qos=qos)] += count
    lines = ["version: 9", "storage_identifier: mcap", *_extent(parts, "")]
    lines.append("topics_with_message_count:" + ("" if counts else " []"))
    for topic, count in counts.items():
        lines += [
            "  - topic_metadata:",
            f"      name: {json.dumps(topic.name)}",
            f"      type: {topic.type}",
            "      serialization_format: cdr",
            f"      offered_qos_profiles: {topic.qos}",
            '      type_description_hash: ""',
            f"    message_count: {count}",
        ]
    lines += ['compression_format: ""', 'compression_mode: ""']
    lines += [f"relative_file_paths: {json.dumps([split.name for split in parts])}", "files:"]
    for split in parts:
        lines += [f"  - path: {json.dumps(split.name)}", *_extent([split], "    ")]
    lines += ["custom_data: ~", "ros_distro: jazzy"]
    return "\n  ".join(["rosbag2_bagfile_information:", *lines]) + "\n"
