"""The serial link: the parser, a simulated step, the commands, and a real bridge process."""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil
from harness import Row, command, timed

from beluga_mab.common.records import RATE, Command
from beluga_mab.link.framing import FrameParser, pack
from beluga_mab.link.messages import FLOAT
from beluga_mab.link.session import Session

sys.path.append(str(Path(__file__).parents[1] / "test"))
from link.bridged import Bridged
from link.rig import Bench, make_board, until

CHUNK = 64


def heights(count, *, damaged=0.0):
    rng = random.Random(count)
    frames = (pack(0, 125, FLOAT.pack(rng.uniform(0.4, 2.4))) for _ in range(count))
    data = b"".join(f[: rng.randrange(11)] if rng.random() < damaged else f for f in frames)
    return [data[at : at + CHUNK] for at in range(0, len(data), CHUNK)]


def parse(chunks):
    parser = FrameParser(0)
    parser.expect(125, FLOAT.size)
    return sum(len(parser.feed(chunk)) for chunk in chunks)


def parse_bytewise(chunks):
    """The usual state machine, which looks at each byte once and never rescans."""
    found = state = topic = size = total = 0
    payload = bytearray()
    for chunk in chunks:
        for byte in chunk:
            total += byte
            if state < 2:
                state, total = state + 1 if byte == 255 else 0, 0
            elif state == 6:
                payload.append(byte)
                state = 7 if len(payload) == size else 6
            elif state < 4:
                topic, state = byte if state == 2 else topic | byte << 8, state + 1
            elif state == 4:
                size, state, payload = byte, 5, bytearray()
            elif state == 5:
                size |= byte << 8
                state = 0 if size > 512 else 6 if size else 7
            else:
                found, state = found + (total & 255 == 255), 0
    return found


def parser_rows():
    for damaged, label in ((0.0, "clean"), (0.1, "10% cut short")):
        for count in (30_000, 300_000):
            chunks = heights(count, damaged=damaged)
            yield Row(
                "Parse frames",
                "Python",
                f"{count:,} heights, {label}",
                timed(lambda chunks=chunks: parse(chunks), repeat=3),
                "byte-wise state machine",
                timed(lambda chunks=chunks: parse_bytewise(chunks), repeat=3),
                f"finds {parse(chunks):,} frames against {parse_bytewise(chunks):,}",
            )
    for size in (100_000, 1_000_000):
        chunks = [b"\xff\xff\0\0\0\2" * 10] * (size // 60)
        seconds = timed(lambda chunks=chunks: parse(chunks), repeat=1)
        yield Row("Parse frames", "Python", f"{size:,} bytes of false headers", seconds)


def step_seconds(rate):
    session, board, now = Session(), make_board(height_rate=rate), 0.0

    def step():
        nonlocal now
        now += 1 / RATE
        session.receive(board.poll(now, 1.5), now)
        session.take_height()
        session.command(Command(now, 100.0, 0.3, -20.0), now)
        board.receive(session.poll(now), now)
        board.output(now)

    return timed(step, number=3000)


def stop_seconds(bridge):
    bridge.drive(100)
    bridge.command(100)
    start = time.perf_counter()
    until(lambda: not bridge.bench.output.thrust, meanwhile=lambda: time.sleep(0.001))
    return time.perf_counter() - start


def bridge_rows(bench):
    with Bridged(bench) as bridge:
        bridge.drive(100)
        process = psutil.Process(bridge.process.pid)
        start, used = time.perf_counter(), sum(process.cpu_times()[:2])
        for _ in range(150):
            bridge.command(100)
            bridge.spin(1 / RATE)
        share = (sum(process.cpu_times()[:2]) - used) / (time.perf_counter() - start)
        size = "1 s of 490 heights and 30 commands"
        yield Row("Bridge CPU", "ROS", size, share, note=f"{share:.1%} of a core")
        stops = [stop_seconds(bridge) for _ in range(10)]
        note = f"slowest {max(stops) * 1000:.0f} ms"
        yield Row(
            "Last command to zero thrust", "ROS", "10 stops", statistics.median(stops), note=note
        )


def rows():
    yield from parser_rows()
    for rate in (30, 490):
        yield Row("Simulated link, one step", "Python", f"{rate} heights/s", step_seconds(rate))
    with (
        tempfile.TemporaryDirectory() as folder,
        Bench(Path(folder) / "port", make_board()) as bench,
    ):
        seconds = timed(lambda: command("board", bench.port, "--json"), repeat=3)
        yield Row("board", "command line", "490 heights/s", seconds, note="listens for 1.2 s")
        yield from bridge_rows(bench)
