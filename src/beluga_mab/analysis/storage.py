"""Read rosbag2's storage files, MCAP and sqlite3, from front to back and without changing them.

No index or metadata is needed, so a file that was cut short gives all that it still holds.
"""

import heapq
import io
import re
import shutil
import sqlite3
import struct
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import lz4.frame
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, McapRecord, Message, Schema
from mcap.stream_reader import breakup_chunk
from mcap.writer import MCAP0_MAGIC
from zstandard import ZstdError

from beluga_mab.analysis.errors import BagError

MAX_RECORD_BYTES = 1 << 30

COMPARED_MESSAGES = 200
"""Two files that begin with the same so many messages may be copies of one split."""

REORDERED_MESSAGES, REORDERED_BYTES = 50_000, 100_000_000
"""How far out of its place a message that was compressed by itself may have been stored."""

_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
_SQLITE = b"SQLite format 3"
_ZSTD = b"\x28\xb5\x2f\xfd"
_RECORD = struct.Struct("<BQ")
_DEFINITIONS = (
    "SELECT topic_type, CAST(encoded_message_definition AS TEXT) FROM message_definitions "
    "WHERE encoding = 'ros2msg'"
)
_DAMAGE = (McapError, struct.error, ValueError, OverflowError, RuntimeError, KeyError, ZstdError)


class BagTopic(NamedTuple):
    """A topic as a file declares it. `definition` is .msg text and `qos` is YAML, or empty."""

    name: str
    type: str
    definition: str = ""
    qos: str = ""


class StoredMessage(NamedTuple):
    """A serialised message, and the time of its logging in nanoseconds."""

    topic: BagTopic
    time: int
    data: bytes


def splits(folder: Path) -> list[Path]:
    """The storage files in a folder, in the order of their numbers."""
    files = (
        path
        for path in folder.iterdir()
        if path.name.endswith(_SUFFIXES) and not path.name.startswith(".") and path.is_file()
    )
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), path.name))


def find_files(path: Path) -> list[Path]:
    """The storage files of a bag, given its folder, its run's folder or one of its files."""
    if not path.exists():
        raise BagError(f"{path}: no such bag")
    if path.name == "metadata.yaml":
        path = path.parent
    if not path.is_dir():
        files = [path] if path.name.endswith(_SUFFIXES) and path.is_file() else []
    else:
        files = splits(path / "bag" if (path / "bag").is_dir() else path)
    if not files:
        raise BagError(f"{path}: not a bag; give a run's folder, or one with .mcap or .db3 files")
    return files


def run_folder(path: Path) -> Path:
    """The folder around a bag, from which the file names in its configuration are counted."""
    return find_files(path)[0].absolute().parent.parent


def without_copies(files: list[Path]) -> list[Path]:
    """One file for each split: the most complete, where one was unpacked, converted or copied."""
    if len(files) < 2:
        return files
    groups: dict[Path, list[Path]] = {}
    firsts: dict[object, Path] = {}
    for file in files:
        beginning = frozenset(islice(_digests(file, []), COMPARED_MESSAGES))
        marks = [mark for mark in (unpacked_name(file), beginning) if mark]
        first = next((firsts[mark] for mark in marks if mark in firsts), file)
        firsts |= dict.fromkeys(marks, first)
        groups.setdefault(first, []).append(file)
    copies = {copy for group in groups.values() if group[1:] for copy in _copies(group)}
    return [file for file in files if file not in copies]


def unpacked_name(file: Path) -> str:
    """A file's name, as it is after `zstd -d` or `ros2 bag play`."""
    return file.name.removesuffix(".zstd")


def _copies(group: list[Path]) -> list[Path]:
    """Those of some similar files that add nothing to the most complete one."""
    damage: dict[Path, list[str]] = {file: [] for file in group}
    held = {file: set(_digests(file, damage[file])) for file in group}
    best = max(group, key=lambda file: (len(held[file]), not damage[file]))
    others = (file for file in group if file != best)
    return [f for f in others if unpacked_name(f) == unpacked_name(best) or held[f] <= held[best]]


def _digests(file: Path, damage: list[str]) -> Iterator[int]:
    return (hash((topic.name, time, data)) for topic, time, data in read_messages(file, damage))


def read_splits(files: list[Path], damage: list[str]) -> Iterator[StoredMessage]:
    """Every message of a bag's files once, as it was published. Losses are added to `damage`.

    With `--compression-mode message`, rosbag2's threads store each message as they finish it.
    Such messages are put back in the order of their times.
    """
    waiting: list[tuple[int, int, StoredMessage]] = []
    held = 0
    messages = chain.from_iterable(read_messages(file, damage) for file in without_copies(files))
    for count, message in enumerate(messages):
        heapq.heappush(waiting, (message.time, count, message))
        held += len(message.data)
        most = REORDERED_MESSAGES if message.data.startswith(_ZSTD) else 0
        while len(waiting) > most or held > REORDERED_BYTES:
            _, _, first = heapq.heappop(waiting)
            held -= len(first.data)
            yield _unpacked(first)
    yield from (_unpacked(message) for _, _, message in sorted(waiting))


def _unpacked(message: StoredMessage) -> StoredMessage:
    if message.data.startswith(_ZSTD):  # CDR starts with a zero
        with suppress(*_DAMAGE):  # left packed, it is counted among the unreadable ones
            return message._replace(data=_decompress(message.data, MAX_RECORD_BYTES))
    return message


def _decompress(data: bytes, max_bytes: int) -> bytes:
    if zstandard.frame_content_size(data) > max_bytes:
        raise ValueError("an impossible size")
    return zstandard.decompress(data, max_bytes)


def read_messages(path: Path, damage: list[str]) -> Iterator[StoredMessage]:
    """Every whole message of one file, in the order written. Losses are added to `damage`."""
    if path.suffix == ".mcap":
        yield from _read_mcap(path, damage)
    elif path.suffix == ".db3" and not Path(f"{path}-wal").exists():
        yield from _read_sqlite(path, "?immutable=1", damage)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch, unpacked_name(path))
            if path.suffix == ".zstd":
                _expand(path, copy, damage)
                yield from read_messages(copy, damage)
            else:  # SQLite folds a write-ahead log into its database, so it is given a copy.
                for end in ("", "-wal"):
                    shutil.copyfile(f"{path}{end}", f"{copy}{end}")
                yield from _read_sqlite(copy, "", damage)


def _expand(path: Path, copy: Path, damage: list[str]) -> None:
    with path.open("rb") as source, copy.open("wb") as target:
        try:
            stream = zstandard.ZstdDecompressor().stream_reader(source, read_across_frames=True)
            target.write(start := stream.read(len(_SQLITE)))
            if start.startswith((MCAP0_MAGIC, _SQLITE)):
                shutil.copyfileobj(stream, target)
        except ZstdError:
            damage.append(f"{path.name} is damaged")


def _read_sqlite(path: Path, options: str, damage: list[str]) -> Iterator[StoredMessage]:
    try:
        with closing(sqlite3.connect(path.resolve().as_uri() + options, uri=True)) as database:
            database.execute("PRAGMA writable_schema = ON")  # opens a file that lost its end
            definitions: dict[str, str] = {}
            with suppress(sqlite3.DatabaseError):  # before Iron, rosbag2 stored none
                definitions.update(database.execute(_DEFINITIONS))
            topics = {
                number: BagTopic(name, kind, definitions.get(kind, ""))
                for number, name, kind in database.execute("SELECT id, name, type FROM topics")
            }
            rows = database.execute(
                "SELECT topic_id, CAST(timestamp AS INTEGER), CAST(data AS BLOB) "
                "FROM messages ORDER BY id"
            )
            for topic, time, data in rows:
                yield StoredMessage(topics[topic], time, bytes(data))
    except (sqlite3.DatabaseError, TypeError, *_DAMAGE):
        damage.append(f"{path.name} is cut short or damaged")


def _read_mcap(path: Path, damage: list[str]) -> Iterator[StoredMessage]:
    types: dict[int, tuple[str, str]] = {}
    topics: dict[int, BagTopic] = {}
    skipped = 0
    for opcode, body in _whole_records(path, damage):
        try:
            for record in _contents(opcode, body):
                if isinstance(record, Message):
                    yield StoredMessage(topics[record.channel_id], record.log_time, record.data)
                elif isinstance(record, Schema):
                    text = record.data if record.encoding == "ros2msg" else b""
                    types[record.id] = record.name, text.decode(errors="replace")
                elif isinstance(record, Channel):
                    kind, definition = types.get(record.schema_id, ("", ""))
                    qos = record.metadata.get("offered_qos_profiles", "")
                    topics[record.id] = BagTopic(record.topic, kind, definition, qos)
        except _DAMAGE:
            skipped += 1
    if skipped:
        damage.append(f"{path.name} has {skipped} damaged chunk(s)")


def _whole_records(path: Path, damage: list[str]) -> Iterator[tuple[int, bytes]]:
    """Records up to where a file was cut. mcap's own readers give up at the first bad one."""
    with path.open("rb") as stream:
        if not MCAP0_MAGIC.startswith(stream.read(len(MCAP0_MAGIC))):
            damage.append(f"{path.name} is not an MCAP file")
            return
        while len(head := stream.read(_RECORD.size)) == _RECORD.size:
            opcode, length = _RECORD.unpack(head)
            if opcode in (Opcode.DATA_END, Opcode.FOOTER):
                return
            if not opcode or length > MAX_RECORD_BYTES or len(body := stream.read(length)) < length:
                break
            yield opcode, body
    damage.append(f"{path.name} is cut short")


def _contents(opcode: int, body: bytes) -> list[McapRecord]:
    """The declarations and messages in a record. mcap would unpack a chunk of any size."""
    if opcode != Opcode.CHUNK:
        record = _RECORD.pack(opcode, len(body)) + body
        return breakup_chunk(Chunk("", record, 0, 0, 0, len(record)))
    chunk = Chunk.read(ReadDataStream(io.BytesIO(body)))
    data, size = chunk.data, chunk.uncompressed_size
    if size > MAX_RECORD_BYTES:
        raise ValueError("an impossible size")
    if chunk.compression == "zstd":
        data = _decompress(data, size)
    elif chunk.compression == "lz4":
        data = lz4.frame.LZ4FrameDecompressor().decompress(data, size)
    if len(data) != size:
        raise ValueError("a wrong size")
    return breakup_chunk(replace(chunk, compression="", data=data), validate_crc=True)
