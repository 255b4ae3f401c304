"""Write one indexed MCAP file (mcap.dev/spec).

The mcap library lays out the declarations and the summary. Messages and chunks are framed here,
because its writer spends several microseconds on each message and copies frames again.
"""

import os
import zlib
from collections import defaultdict
from pathlib import Path
from struct import Struct

import lz4.frame
from mcap import records
from mcap.data_stream import RecordBuilder
from mcap.opcode import Opcode

MAGIC = b"\x89MCAP0\r\n"
MESSAGE = Struct("<BQHIQQ")
"""Opcode, length, channel, sequence number, log time and publish time."""

CHUNK = Struct("<BQQQQII")
"""Opcode, length, first and last time, size, checksum and length of the compression's name."""

CHUNK_BYTES = 1 << 18
"""About four seconds of one vehicle: the most that a cut file loses."""

_INDEX_ENTRY = Struct("<QQ").pack
_INDEX_HEAD = Struct("<BQHI").pack
_MESSAGE = int(Opcode.MESSAGE)


class McapWriter:
    """A new file. It never opens one that exists."""

    def __init__(self, path: Path) -> None:
        self._stream = path.open("xb")
        self._schemas: dict[str, records.Schema] = {}
        self._channels: list[records.Channel] = []
        self._indexes: list[records.ChunkIndex] = []
        self._chunk = bytearray()
        self._times: list[int] = []
        self._entries: defaultdict[int, bytearray] = defaultdict(bytearray)
        self.counts: defaultdict[int, int] = defaultdict(int)
        """Messages written out so far, by channel."""
        self._stream.write(MAGIC)
        self._put(records.Header("ros2", "beluga_mab"))

    @property
    def span(self) -> tuple[int, int]:
        """The earliest and the latest time written out, in nanoseconds."""
        return (
            min((index.message_start_time for index in self._indexes), default=0),
            max((index.message_end_time for index in self._indexes), default=0),
        )

    def add_channel(self, topic: str, message_type: str, *, definition: str, qos: str) -> int:
        """Declare a topic, outside any chunk so that a damaged chunk cannot take it along."""
        if message_type not in self._schemas:
            self._schemas[message_type] = records.Schema(
                id=len(self._schemas) + 1,
                name=message_type,
                encoding="ros2msg",
                data=definition.encode(),
            )
            self._put(self._schemas[message_type])
        channel = records.Channel(
            id=len(self._channels) + 1,
            topic=topic,
            message_encoding="cdr",
            metadata={"offered_qos_profiles": qos},
            schema_id=self._schemas[message_type].id,
        )
        self._channels.append(channel)
        self._put(channel)
        return channel.id

    def add(self, channel: int, time: int, data: bytes) -> None:
        """Append a message logged at `time` nanoseconds."""
        chunk = self._chunk
        self._times.append(time)
        self._entries[channel] += _INDEX_ENTRY(time, len(chunk))
        chunk += MESSAGE.pack(_MESSAGE, 22 + len(data), channel, 0, time, time)
        chunk += data
        if len(chunk) >= CHUNK_BYTES:
            self._end_chunk()

    def flush(self) -> None:
        """Hand everything so far to the system, without waiting for the disk."""
        self._end_chunk()
        self._stream.flush()

    def close(self) -> None:
        """Write the summary and the footer."""
        with self._stream:
            self._end_chunk()
            self._put(records.DataEnd(0))
            start, end = self.span
            statistics = records.Statistics(
                attachment_count=0,
                channel_count=len(self._channels),
                channel_message_counts=self.counts,
                chunk_count=len(self._indexes),
                message_count=sum(self.counts.values()),
                message_end_time=end,
                message_start_time=start,
                metadata_count=0,
                schema_count=len(self._schemas),
            )
            summary = self._stream.tell()
            self._put(*self._schemas.values(), *self._channels, statistics, *self._indexes)
            self._put(records.Footer(summary, 0, 0))
            self._stream.write(MAGIC)
            self._stream.flush()
            os.fsync(self._stream.fileno())

    def _put(self, *items: records.McapRecord) -> None:
        builder = RecordBuilder()
        for item in items:
            item.write(builder)
        self._stream.write(builder.end())

    def _end_chunk(self) -> None:
        if not self._times:
            return
        plain, times, entries = self._chunk, self._times, self._entries
        self._chunk, self._times, self._entries = bytearray(), [], defaultdict(bytearray)
        # A chunk this large is mostly a camera frame, whose noise does not compress.
        name = b"lz4" if len(plain) < 2 * CHUNK_BYTES else b""
        data = lz4.frame.compress(plain) if name else plain
        first, last, start = min(times), max(times), self._stream.tell()
        length = CHUNK.size - 9 + len(name) + 8 + len(data)
        head = CHUNK.pack(
            Opcode.CHUNK, length, first, last, len(plain), zlib.crc32(plain), len(name)
        )
        self._stream.writelines([head, name, len(data).to_bytes(8, "little"), data])
        end = self._stream.tell()
        offsets = {}
        for channel, index in entries.items():
            offsets[channel] = self._stream.tell()
            head = _INDEX_HEAD(Opcode.MESSAGE_INDEX, 6 + len(index), channel, len(index))
            self._stream.write(head + index)
            self.counts[channel] += len(index) // 16
        self._indexes.append(
            records.ChunkIndex(
                chunk_length=end - start,
                chunk_start_offset=start,
                compression=name.decode(),
                compressed_size=len(data),
                message_end_time=last,
                message_index_length=self._stream.tell() - end,
                message_index_offsets=offsets,
                message_start_time=first,
                uncompressed_size=len(plain),
            )
        )
