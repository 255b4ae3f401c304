"""Record a run in rosbag2's format: MCAP files and a metadata.yaml."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from beluga_mab.analysis import cdr, schemas
from beluga_mab.analysis.mcap_writer import McapWriter
from beluga_mab.analysis.storage import Connection, read_messages, splits, without_copies
from beluga_mab.common.files import write_atomic
from beluga_mab.common.records import Health
from beluga_mab.common.topics import DIAGNOSTICS, TOPICS, Qos, Topic

_FOREVER = "{sec: 9223372036, nsec: 854775807}"


class _Split(NamedTuple):
    name: str
    start: int
    end: int
    counts: Mapping[Connection, int]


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
        self._file = McapWriter(self._path)
        self._channels: dict[tuple[str, int], int] = {}
        self._packers: dict[tuple[str, int], tuple[int, Callable[[Any], bytes]]] = {}
        self._connections: dict[Connection, int] = {}
        self._closed = False

    def write(self, topic: Topic, index: int, record: Any, stamp: float) -> None:
        """Log a record. `index` is the vehicle or camera of a topic that has one."""
        try:
            channel, pack = self._packers[topic.pattern, index]
        except KeyError:
            channel, pack = self._channel(topic, index), cdr.packer(topic, index)
            self._packers[topic.pattern, index] = channel, pack
        self._file.add(channel, round(stamp * 1e9) if stamp > 0 else 0, pack(record))

    def write_raw(self, topic: Topic, index: int, data: bytes, stamp: float) -> None:
        """Log a message that is already serialised."""
        self._file.add(self._channel(topic, index), max(round(stamp * 1e9), 0), data)

    def write_health(self, parts: Sequence[Health], stamp: float) -> None:
        """Log the health of some parts on /diagnostics."""
        self.write_raw(DIAGNOSTICS, 0, schemas.pack_health(parts, stamp), stamp)

    def flush(self) -> None:
        """Make everything so far readable if the process is killed."""
        self._file.flush()

    def close(self) -> None:
        """Finish this split and list all of them in metadata.yaml."""
        if self._closed:
            return
        self._closed = True
        self._file.close()
        counts = {name: self._file.counts[channel] for name, channel in self._connections.items()}
        own = _Split(self._path.name, *self._file.span, counts)
        earlier = [split for split in map(_survey, without_copies(self._earlier)) if split.counts]
        write_atomic(self._path.with_name("metadata.yaml"), _metadata([*earlier, own]))

    def _channel(self, topic: Topic, index: int) -> int:
        if (topic.pattern, index) not in self._channels:
            name = topic.name(index)
            connection = Connection(name if name[0] == "/" else self._prefix + name, topic.type)
            if connection not in self._connections:
                self._connections[connection] = self._file.add_channel(
                    *connection, definition=schemas.definition(topic.type), qos=_offer(topic.qos)
                )
            self._channels[topic.pattern, index] = self._connections[connection]
        return self._channels[topic.pattern, index]


def _survey(path: Path) -> _Split:
    counts: Counter[Connection] = Counter()
    start, end = 2**63, 0
    for connection, time, _ in read_messages(path, []):
        counts[connection] += 1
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
    counts: Counter[Connection] = Counter()
    for split in parts:
        counts.update(split.counts)
    lines = ["version: 9", "storage_identifier: mcap", *_extent(parts, "")]
    lines.append("topics_with_message_count:" + ("" if counts else " []"))
    for (name, kind), count in counts.items():
        qos: Qos = next(
            (t.qos for t in TOPICS if t.type == kind and name.endswith(t.pattern.split("}")[-1])),
            "stream",
        )
        lines += [
            "  - topic_metadata:",
            f"      name: {json.dumps(name)}",
            f"      type: {kind}",
            "      serialization_format: cdr",
            f"      offered_qos_profiles: {_offer(qos)}",
            '      type_description_hash: ""',
            f"    message_count: {count}",
        ]
    lines += ['compression_format: ""', 'compression_mode: ""']
    lines += [f"relative_file_paths: {json.dumps([split.name for split in parts])}", "files:"]
    for split in parts:
        lines += [f"  - path: {json.dumps(split.name)}", *_extent([split], "    ")]
    lines += ["custom_data: ~", "ros_distro: jazzy"]
    return "\n  ".join(["rosbag2_bagfile_information:", *lines]) + "\n"
