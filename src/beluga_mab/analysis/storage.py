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
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import lz4.frame
import zstandard
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode

from beluga_mab.analysis.errors import BagError
from beluga_mab.analysis.mcap_writer import CHUNK, MAGIC, MESSAGE

MAX_RECORD_BYTES = 1 << 30

COMPARED_MESSAGES = 200
"""Two files that begin with the same so many messages may be copies of one split."""

REORDERED_MESSAGES, REORDERED_BYTES = 50_000, 100_000_000
"""How far out of its place a message that was compressed by itself may have been stored."""

_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
_SQLITE = b"SQLite format 3"
_ZSTD = b"\x28\xb5\x2f\xfd"
_RECORD = struct.Struct("<BQ")
_DAMAGE = (McapError, struct.error, ValueError, RuntimeError, KeyError, zstandard.ZstdError)


class Connection(NamedTuple):
    """A topic's full name and its type."""

    name: str
    type: str


Message = tuple[Connection, int, bytes]
"""A connection, the time of logging in nanoseconds, and the serialised message."""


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
    return map(hash, read_messages(file, damage))


def read_splits(files: list[Path], damage: list[str]) -> Iterator[Message]:
    """Every message of a bag's files once, as it was published. Losses are added to `damage`.

    With `--compression-mode message`, rosbag2's threads store each message as they finish it.
    Such messages are put back in the order of their times.
    """
    waiting: list[tuple[int, int, Connection, bytes]] = []
    held = count = 0
    for file in without_copies(files):
        for message in read_messages(file, damage):
            connection, time, data = message
            if not data.startswith(_ZSTD):  # CDR starts with a zero
                if waiting:
                    yield from _unpacked(sorted(waiting))
                    waiting, held = [], 0
                yield message
                continue
            heapq.heappush(waiting, (time, count := count + 1, connection, data))
            held += len(data)
            while len(waiting) > REORDERED_MESSAGES or held > REORDERED_BYTES:
                held -= len(waiting[0][-1])
                yield from _unpacked([heapq.heappop(waiting)])
    yield from _unpacked(sorted(waiting))


def _unpacked(messages: Iterable[tuple[int, int, Connection, bytes]]) -> Iterator[Message]:
    for time, _, connection, data in messages:
        with suppress(*_DAMAGE):  # left packed, it is counted among the unreadable ones
            data = _decompress(data, MAX_RECORD_BYTES)
        yield connection, time, data


def _decompress(data: bytes, max_bytes: int) -> bytes:
    if zstandard.frame_content_size(data) > max_bytes:
        raise ValueError("an impossible size")
    return zstandard.decompress(data, max_bytes)


def read_messages(path: Path, damage: list[str]) -> Iterator[Message]:
    """Every whole message of one file, in the order written. Losses are added to `damage`."""
    if path.suffix == ".mcap":
        yield from _McapFile(path, damage).messages()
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
            if start.startswith((MAGIC, _SQLITE)):
                shutil.copyfileobj(stream, target)
        except zstandard.ZstdError:
            damage.append(f"{path.name} is damaged")


def _read_sqlite(path: Path, options: str, damage: list[str]) -> Iterator[Message]:
    try:
        with closing(sqlite3.connect(path.resolve().as_uri() + options, uri=True)) as database:
            database.execute("PRAGMA writable_schema = ON")  # opens a file that lost its end
            topics = database.execute("SELECT id, name, type FROM topics")
            connections = {row[0]: Connection(*row[1:]) for row in topics}
            rows = database.execute(
                "SELECT topic_id, CAST(timestamp AS INTEGER), CAST(data AS BLOB) "
                "FROM messages ORDER BY id"
            )
            for topic, time, data in rows:
                yield connections[topic], time, bytes(data)
    except (sqlite3.DatabaseError, TypeError, *_DAMAGE):
        damage.append(f"{path.name} is cut short or damaged")


class _McapFile:
    def __init__(self, path: Path, damage: list[str]) -> None:
        self._path = path
        self._damage = damage
        self._types: dict[int, str] = {}
        self._connections: dict[int, Connection] = {}

    def messages(self) -> Iterator[Message]:
        skipped = 0
        for opcode, record in self._records():
            try:
                yield from self._parse(_open_chunk(record) if opcode == Opcode.CHUNK else record)
            except _DAMAGE:
                skipped += 1
        if skipped:
            self._damage.append(f"{self._path.name} has {skipped} damaged chunk(s)")

    def _records(self) -> Iterator[tuple[int, bytes]]:
        with self._path.open("rb") as stream:
            if not MAGIC.startswith(stream.read(len(MAGIC))):
                self._damage.append(f"{self._path.name} is not an MCAP file")
                return
            while len(head := stream.read(_RECORD.size)) == _RECORD.size:
                opcode, length = _RECORD.unpack(head)
                if opcode in (Opcode.DATA_END, Opcode.FOOTER):
                    return
                if not opcode or length > MAX_RECORD_BYTES:
                    break
                if len(body := stream.read(length)) < length:
                    break
                yield opcode, head + body
        self._damage.append(f"{self._path.name} is cut short")

    def _parse(self, data: bytes) -> Iterator[Message]:
        connections, message = self._connections, int(Opcode.MESSAGE)
        start, size = 0, len(data)
        while start < size:
            if data[start] == message:
                _, length, channel, _, time, _ = MESSAGE.unpack_from(data, start)
                end = start + 9 + length
                yield connections[channel], time, data[start + 31 : end]
            else:
                opcode, length = _RECORD.unpack_from(data, start)
                end = start + 9 + length
                if not opcode:
                    raise ValueError("not a record")
                if opcode == Opcode.SCHEMA:
                    schema = records.Schema.read(_body(data[start:end]))
                    self._types[schema.id] = schema.name
                elif opcode == Opcode.CHANNEL:
                    new = records.Channel.read(_body(data[start:end]))
                    connections[new.id] = Connection(new.topic, self._types.get(new.schema_id, ""))
            start = end


def _body(record: bytes) -> ReadDataStream:
    return ReadDataStream(io.BytesIO(record[_RECORD.size :]))


def _open_chunk(record: bytes) -> bytes:
    size, crc, length = CHUNK.unpack_from(record)[4:]
    compression, data = record[CHUNK.size : CHUNK.size + length], record[CHUNK.size + length + 8 :]
    if size > MAX_RECORD_BYTES:
        raise ValueError("an impossible size")
    if compression == b"zstd":
        data = _decompress(data, size)
    elif compression == b"lz4":
        data = lz4.frame.LZ4FrameDecompressor().decompress(data, size)
    if len(data) != size or crc not in (0, zlib.crc32(data)):
        raise ValueError("a wrong checksum")
    return data
